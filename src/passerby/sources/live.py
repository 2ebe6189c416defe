"""Cameras and streams. A thread keeps decoding and reconnecting, so a slow consumer drops frames and never lags."""

import threading
import time
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import av
from av.container import InputContainer

from passerby.addresses import public_address
from passerby.errors import InputError, blaming
from passerby.progress import note
from passerby.sources.connection import Camera, is_stored, received
from passerby.sources.decoder import Decoded, Decoder
from passerby.sources.frame import Frame
from passerby.sources.live_clock import Arrival, LiveClock
from passerby.sources.video import stored_frames
from passerby.sources.wall_clock import WallClock

FIRST_WAIT, LONGEST_WAIT = 0.25, 8.0  # seconds between attempts to reconnect
POLL_SECONDS = 0.1
UNTIMED_FORMATS = ("mpjpeg", "mjpeg", "jpeg_pipe")  # FFmpeg makes up timestamps for these, at 25 frames a second
PACKETS_REMEMBERED = 2000  # more than the segments with which a playlist starts again


class Outage(NamedTuple):
    """wait: the seconds until the next attempt to reconnect.
    next_index: of the first frame after it. Earlier ones may still be on their way to the consumer.
    """

    reason: str
    wait: float
    next_index: int


OnOutage = Callable[[Outage], None]


def _note_outage(outage: Outage) -> None:
    note(f"{outage.reason}; reconnecting in {outage.wait:g} s")


def live_frames(
    camera: Camera, fps: float | None, stop: threading.Event, on_outage: OnOutage = _note_outage
) -> Iterator[Frame]:
    """A source that cannot be opened the first time is an error. `fps` is only for a file on a server."""
    name = camera.name or public_address(camera.source)
    with blaming(camera.source, av.FFmpegError):
        container = camera.connect()
        if is_stored(container):
            with container:
                yield from stored_frames(container, name, fps)
            return
        reader = _Reader(camera, name, container, _decoder(camera, container), on_outage)
    reader.start()
    frame = None
    try:
        while following := reader.slot.take(stop):
            yield (frame := following)
    finally:
        reader.slot.close()
        reader.join(1)
        if frame and frame.dropped:
            note(f"{name}: dropped {frame.dropped} frames to keep up")


def _decoder(camera: Camera, container: InputContainer) -> Decoder:
    decoder = Decoder(container, live=True)
    if camera.threads:
        decoder.stream.codec_context.thread_count = camera.threads
    return decoder


class _Slot:
    """Holds the next frame. A newer one takes its place once that has waited as long as it may."""

    def __init__(self) -> None:
        self.closed, self._changed = threading.Event(), threading.Condition()
        self._frame: Frame | None = None
        self._error: BaseException | None = None
        self._dropped = 0

    def put(self, frame: Frame, deadline: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._frame or self.closed.is_set(), deadline - time.monotonic())
            self._dropped += self._frame is not None
            self._frame = replace(frame, dropped=self._dropped)
            self._changed.notify_all()

    def take(self, stop: threading.Event) -> Frame | None:
        with self._changed:
            while not (self._frame or self.closed.is_set() or stop.is_set()):
                self._changed.wait(POLL_SECONDS)
            if self._error:
                raise self._error
            frame, self._frame = self._frame, None
            self._changed.notify_all()
            return frame

    def close(self, error: BaseException | None = None) -> None:
        with self._changed:
            self._error = error
            self.closed.set()
            self._changed.notify_all()


class _Reader(threading.Thread):
    def __init__(
        self, camera: Camera, name: str, container: InputContainer, decoder: Decoder, on_outage: OnOutage
    ) -> None:
        super().__init__(daemon=True)
        self.slot, self._camera, self._public_name, self._on_outage = _Slot(), camera, name, on_outage
        self._first: tuple[InputContainer, Decoder] | None = container, decoder
        self._clock, self._count = LiveClock(), 0
        self._recent: deque[tuple[int | None, int]] = deque(maxlen=PACKETS_REMEMBERED)
        self._start_of_file: tuple[int | None, int] | None = None

    def run(self) -> None:
        try:
            self._keep_reading()
        except BaseException as bug:
            self.slot.close(bug)
        else:
            self.slot.close()

    def _keep_reading(self) -> None:
        wait = FIRST_WAIT
        while not self.slot.closed.is_set():
            count, reason = self._count, f"{self._public_name}: the stream ended"
            try:
                with blaming(self._public_name, av.FFmpegError):
                    if not self._read_connection():
                        return
            except InputError as error:
                reason = str(error)
            wait = FIRST_WAIT if self._count > count else min(2 * wait, LONGEST_WAIT)
            if not self.slot.closed.is_set():
                self._on_outage(Outage(reason, wait, self._count))
                self.slot.closed.wait(wait)

    def _read_connection(self) -> bool:
        """Whether there may be more to come."""
        container, decoder = self._first or (self._camera.connect(), None)
        self._first = None
        with container:
            if is_stored(container):
                if container.format.name == "hls":  # the broadcast is over, and has become a recording
                    return False
                raise InputError("it sent a file in the place of its stream")
            return self._read(container, decoder or _decoder(self._camera, container))

    def _read(self, container: InputContainer, decoder: Decoder) -> bool:
        segmented, untimed = container.format.name == "hls", container.format.name in UNTIMED_FORMATS
        self._clock.connect(decoder.period, segmented=segmented)
        repeats = set(self._recent) if segmented else set()  # a playlist starts a few segments back
        first, waited, count, arrival = None, 0.0, self._count, Arrival(time.monotonic(), 0.0)
        try:
            with closing(received(container, decoder.stream)) as packets:
                for packet, (at, wait) in packets:
                    mark = packet.pts, zlib.crc32(packet)
                    if self.slot.closed.is_set() or (not first and mark == self._start_of_file):
                        return False
                    first, waited = first or mark, waited + wait
                    if mark not in repeats:
                        self._recent.append(mark)
                        arrival = self._deliver(decoder.decode(packet), Arrival(at, arrival.wait + wait), untimed)
        finally:
            self._deliver(decoder.decode(None), arrival, untimed)
            # A server may send a file without its length. That comes much faster than it plays, and the same each time.
            came_at_once = waited < (self._count - count) * decoder.period / 2
            may_be_file = self._camera.source.lower().startswith("http") and not (segmented or untimed)
            self._start_of_file = first if came_at_once and may_be_file else None
        return True

    def _deliver(self, pictures: Iterator[Decoded], arrival: Arrival, untimed: bool) -> Arrival:
        """Returns what is left of `arrival`: its wait too, if there was no frame for it."""
        clock = self._clock
        for decoded in pictures:
            clock.advance(arrival.at if untimed else decoded.stamp, arrival)
            details = {"period": clock.pace.period, "clock": WallClock(clock.origin), "live": True}
            frame = decoded.frame(self._public_name, self._count, clock.time, **details)
            self.slot.put(frame, deadline=arrival.at + clock.backlog + self._camera.patience)
            self._count += 1
            arrival = Arrival(arrival.at, 0.0)
        return arrival
