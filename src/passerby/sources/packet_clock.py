"""When each packet of a video is shown, without decoding any."""

from typing import Any, NamedTuple

import av
from av.container import InputContainer

from passerby.sources.decoder import Decoder
from passerby.sources.timestamps import Timestamps
from passerby.sources.video import longest_step


class PacketTimes(NamedTuple):
    """In seconds. A file may lack either: AVI and raw video tell only the order of decoding, and Matroska no order."""

    shown: float | None
    decoded: float | None

    @property
    def time(self) -> float:
        return (self.decoded or 0.0) if self.shown is None else self.shown


class PacketClock:
    """The file's own timestamps, mended as those of frames are wherever they stick, restart or leap.

    fps: overrides the timestamps.
    shift: the seconds that mending has added by now, which also hold for the sound.
    """

    def __init__(self, container: InputContainer, decoder: Decoder, fps: float | None) -> None:
        self._timestamps = Timestamps(1 / fps if fps else decoder.period)
        self._longest, self._tick = longest_step(container, decoder.period), float(decoder.stream.time_base or 0)
        self._trusts_decoding, self._trusts_showing = not fps, not (fps or decoder.in_decoding_order)
        self._time: float | None = None
        self.shift = 0.0

    @property
    def period(self) -> float:
        return self._timestamps.pace.period

    def times_of(self, packet: "av.Packet[Any]") -> PacketTimes:
        """For each of the video's packets in turn."""
        shown = packet.pts * self._tick if self._trusts_showing and packet.pts is not None else None
        stamp = packet.dts * self._tick if self._trusts_decoding and packet.dts is not None else None
        if stamp is None and shown is not None:
            return PacketTimes(shown + self.shift, None)
        step = self._timestamps.step(stamp, self._longest)
        self._time = (stamp or 0.0) if self._time is None else self._time + step
        if stamp is None:
            return PacketTimes(None, self._time)
        self.shift = self._time - stamp
        is_credible = shown is not None and 0 <= shown - stamp <= self._longest
        return PacketTimes(shown + self.shift if shown is not None and is_credible else None, self._time)
