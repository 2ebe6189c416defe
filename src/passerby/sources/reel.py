"""A video file that is read once from start to end, and decoded only where its reader asks."""

import itertools
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import av

from passerby.errors import InputError
from passerby.sources.decoder import Decoded, Decoder
from passerby.sources.frame import Frame
from passerby.sources.packet_clock import PacketClock
from passerby.sources.timestamps import SHORTEST_STEP
from passerby.sources.video import LONGEST_PAUSE, Packets, creation_time_of

TICK = 1e-6  # packets carry their mended times through the codec in these


class Timed(NamedTuple):
    """time: when the packet is shown, in seconds from the first frame. period: the usual one, hereabouts."""

    packet: "av.Packet[Any]"
    time: float
    period: float


class Reel:
    """It never seeks, since many recordings have no index, or a wrong one.

    cleanup: closes its files.
    created: the POSIX time at which it says that it began.
    zero: the `PacketClock`'s time at the first frame.
    """

    def __init__(self, path: Path, fps: float | None, cleanup: ExitStack) -> None:
        self._path, self._fps, self._cleanup = path, fps, cleanup
        self._spare_decoders: list[Decoder] = []
        self.container = cleanup.enter_context(av.open(path))
        self.decoder, self.created = Decoder(self.container, live=False), creation_time_of(self.container)
        self.packets, self.clock = Packets(self.container, self.decoder), PacketClock(self.container, self.decoder, fps)
        self._first_stamp, self.zero = self._times_of_first_frame()
        self._held: tuple[Decoded, float] | None = None  # a frame's length is known only once the next has come
        self._earliest, self._numbers = 0.0, itertools.count()

    def video(self) -> Iterator[Timed]:
        """The video's packets, in the order of decoding."""
        for packet in self.packets:
            if packet.stream is self.decoder.stream:
                yield Timed(packet, _stamp(packet, self.clock) - self.zero, self.clock.period)

    def decode(self, timed: Timed | None) -> Iterator[Frame]:
        """The frames that this packet completes, or with None the rest. Each `period` is its time on screen."""
        for decoded in self.decoder.decode(timed and timed.packet):
            stamp, held = _stamp_of(decoded), self._held
            time = None if stamp is None else stamp - self._first_stamp
            if held is None and time is not None and time < self._earliest - SHORTEST_STEP:
                continue  # it leans on frames before the key frame, which were skipped
            if held and (time is None or time < held[1] + SHORTEST_STEP):
                time = held[1] + self.clock.period / (1 if time is None else 2)
            self._held = decoded, self._earliest if time is None else time
            if held:
                pause = self._held[1] - held[1]
                yield self._frame(*held, pause if pause <= max(LONGEST_PAUSE, 2 * self.clock.period) else None)
        if timed is None and self._held:
            yield self._frame(*self._held)

    def skip_to(self, key: Timed) -> None:
        """Decoding goes on with this key frame."""
        self.decoder.reset()
        self._held, self._earliest = None, key.time

    def key_frame(self, key: Timed) -> Frame | None:
        """Decoded aside, on any thread. None if it is damaged, or is not a whole picture by itself after all."""
        try:
            decoder = self._spare_decoders.pop()
        except IndexError:
            decoder = self._spare_decoder()[1]
        decoder.damaged = False
        pictures = [*decoder.decode(key.packet), *decoder.decode(None)]
        is_whole = pictures and not decoder.damaged and pictures[0].picture.pict_type == av.video.frame.PictureType.I
        decoder.reset()
        self._spare_decoders.append(decoder)
        return pictures[0].frame(str(self._path), 0, key.time, period=key.period) if is_whole else None

    def _frame(self, decoded: Decoded, time: float, period: float | None = None) -> Frame:
        return decoded.frame(str(self._path), next(self._numbers), time, period=period or self.clock.period)

    def _spare_decoder(self) -> tuple[av.container.InputContainer, Decoder]:
        """Opening the file again gives a codec with every setting of the first."""
        container = self._cleanup.enter_context(av.open(self._path))
        decoder = Decoder(container, live=False, threads=1)
        decoder.stream.codec_context.options |= {"skip_loop_filter": "all"}  # no frame will be predicted from these
        return container, decoder

    def _times_of_first_frame(self) -> tuple[float, float]:
        """Its stamp once decoded, and its packet's. Only decoding tells which packets before it show nothing."""
        container, decoder = self._spare_decoder()
        clock, stamp = PacketClock(container, decoder, self._fps), 0.0
        packets = (packet for packet in Packets(container, decoder) if packet.stream is decoder.stream)
        for packet in itertools.chain(packets, [None]):
            stamp = stamp if packet is None else _stamp(packet, clock)
            for decoded in decoder.decode(packet):
                own = _stamp_of(decoded)
                stamp = stamp if own is None else own
                # With no time of its own, a frame has that of the packet which pushed it out of the codec.
                delay = decoder.stream.codec_context.reorder_depth if decoded.picture.pts is None else 0
                decoder.reset()
                self._spare_decoders.append(decoder)
                return stamp, stamp - delay * clock.period
        raise InputError("it holds no frames")


def _stamp(packet: "av.Packet[Any]", clock: PacketClock) -> float:
    """Give the packet its mended times, and return the one at which it is shown."""
    times = clock.times_of(packet)
    packet.pts, packet.dts = (None if time is None else round(time / TICK) for time in times)
    return times.time


def _stamp_of(decoded: Decoded) -> float | None:
    ticks = decoded.picture.best_effort_timestamp
    return None if ticks is None else ticks * TICK
