"""The thread that keeps one camera supplied with frames, whatever becomes of its source."""

import threading
import time
import traceback
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace

from passerby.errors import InputError
from passerby.progress import note
from passerby.server.camera import Camera
from passerby.server.load import Turns
from passerby.sources import connection
from passerby.sources.frame import Frame
from passerby.sources.kinds import is_live
from passerby.sources.live import FIRST_WAIT, LONGEST_WAIT, live_frames
from passerby.sources.opening import frames
from passerby.sources.wall_clock import WallClock

PATIENCE = 0.2  # seconds that a frame may wait, so that several cameras' key frames at once drop none
LONGEST_SKIP = 1.0  # seconds of a file; one that cannot even be decoded in time plays slowly


class Feed(threading.Thread):
    """is_done: whether it has played a video that does not loop."""

    def __init__(self, camera: Camera, turns: Turns, stop: threading.Event) -> None:
        super().__init__(name=f"camera {camera.name}", daemon=True)
        self.camera, self._turns, self._stopping = camera, turns, stop
        self._wait, self._was_live, self.is_done = FIRST_WAIT, False, False

    def run(self) -> None:
        while not self._stopping.is_set():
            try:
                was_stored = self._watch()
                self.camera.rest()
                if was_stored and not self.camera.config.loop:
                    self.is_done = True
                    return self.camera.end()
                if was_stored or self._stopping.is_set():
                    continue
                self._go_down("the stream ended")
            except InputError as error:
                self._go_down(str(error))
            except Exception:  # a bug, which must not end months of watching
                note(f"{self.camera.name}: {traceback.format_exc()}")
                self._go_down("an internal error, which the log describes")
            with suppress(Exception):  # the bug may have left it half done
                self.camera.rest()
            self._stopping.wait(self._wait)
            self._wait = min(2 * self._wait, LONGEST_WAIT)

    def _watch(self) -> bool:
        """Until the frames end. Returns whether they were a stored video's."""
        frame, dropped = None, 0
        with closing(self._frames()) as source:
            for frame in paced(source, self._stopping):
                if self._was_live and not frame.live:  # a broadcast's recording, whose people were counted already
                    raise InputError("the stream ended")
                self._was_live = frame.live
                with self._turns:
                    if self._stopping.is_set():
                        break
                    self.camera.add(frame, frame.dropped - dropped)
                dropped = frame.dropped
                if (frame.time or 0) > LONGEST_WAIT:
                    self._wait = FIRST_WAIT
        is_stored = frame is not None and not frame.live
        if frame and is_stored and frame.index == 0 and not self._stopping.is_set():
            raise InputError("it gives a single picture, and no video")
        return is_stored

    def _frames(self) -> Generator[Frame, None, None]:
        config = self.camera.config
        if not is_live(config.source):
            yield from frames(config.source)
            return
        # There are more cameras than cores, so threads of a decoder's own would only add switching.
        source = connection.Camera(config.source, config.timeout, config.ca_file, self.camera.name, PATIENCE, threads=1)
        yield from live_frames(
            source, None, self._stopping, lambda outage: self._go_down(outage.reason, outage.next_index)
        )

    def _go_down(self, message: str, next_index: int = 0) -> None:
        # Only the last clause: the source's address comes before it, and even its path may be a secret.
        self.camera.go_down(message.rpartition(": ")[2].replace("--ca-file", "ca_file"), next_index)


def paced(source: Iterator[Frame], stop: threading.Event) -> Iterator[Frame]:
    """A stored video's frames as a camera would give them: each at its time, or dropped if that has passed."""
    began, clock, shown, dropped = 0.0, None, 0.0, 0
    for frame in source:
        if frame.live:
            yield frame
            continue
        if clock is None:
            began, clock = time.monotonic(), WallClock(time.time())
        due = frame.time or 0.0
        early = began + due - time.monotonic()
        if early < -PATIENCE and due - shown < LONGEST_SKIP and not frame.last:
            dropped += 1
        elif stop.wait(early):
            return
        else:
            shown = due
            yield replace(frame, clock=clock, dropped=dropped)
            if frame.last:
                stop.wait(began + due + frame.period - time.monotonic())
