"""Stretches of a video, copied with their sound into files of their own. Nothing is decoded or encoded."""

import io
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.container import OutputContainer
from av.stream import Stream

from passerby.errors import InputError
from passerby.files import replacing
from passerby.progress import note
from passerby.sources.packet_clock import PacketTimes
from passerby.sources.reel import Reel

MARGIN_SECONDS = 0.5  # before and after a sighting, whose ends are right to this much
INTERLEAVING_SECONDS = 10.0  # how far from its pictures sound may lie in a file; FFmpeg writes it no further
ROUNDING = 1e-3  # seconds
FORMATS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm", ".ts": "mpegts", ".avi": "avi"}
FORMATS |= {".wmv": "asf", ".asf": "asf"}
START_CODES = (b"\0\0\1", b"\0\0\0\1")
USUAL_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi")


class Cut(NamedTuple):
    """start: a key frame's time. created: the time of day at the start."""

    path: Path
    start: float
    end: float
    created: datetime | None = None


class Cutter:
    """suffix: of its clips: the source's own or, where that is rare, a usual one that can hold its streams."""

    def __init__(self, reel: Reel, source: Path, *, sound: bool) -> None:
        self._reel, video = reel, reel.decoder.stream
        sounds = [stream for stream in reel.container.streams.audio if sound and stream.codec_context]
        self._streams: list[Stream] = [video, *sounds]
        suffix = _suffix_for(source, self._streams)
        if not suffix and (suffix := _suffix_for(source, [video])):
            note(f"{source}: no usual kind of file can hold its sound as it is, so its clips have none")
            self._streams = [video]
        if not suffix:
            raise InputError("no usual kind of file can hold its video as it is, so no clip can be cut")
        self.suffix: str = suffix

    def cut(self, cuts: Sequence[Cut]) -> None:
        """All in one reading of the source. They come in order of time, and may overlap. Each file appears whole."""
        waiting, writing = deque(cuts), deque[tuple[ExitStack, _Clip]]()
        with ExitStack() as cleanup:
            for packet, times in self._packets():
                while waiting and times.time >= waiting[0].start - INTERLEAVING_SECONDS:
                    cut, ending = waiting.popleft(), cleanup.enter_context(ExitStack())
                    draft = ending.enter_context(replacing(cut.path))
                    writing.append((ending, ending.enter_context(closing(_Clip(cut, draft, self._streams)))))
                for _, clip in writing:
                    clip.offer(packet, times)
                while writing and writing[0][1].is_past(times.time):
                    writing.popleft()[0].close()
                if not (waiting or writing):
                    break

    def _packets(self) -> Iterator[tuple["av.Packet[Any]", PacketTimes]]:
        """With their times from the first frame."""
        reel = self._reel
        for packet in reel.packets:
            if packet.stream is reel.decoder.stream:
                times = reel.clock.times_of(packet)
            elif packet.stream in self._streams and packet.pts is not None:
                time = float(packet.pts * packet.time_base) + reel.clock.shift
                times = PacketTimes(time, time)
            else:
                continue
            yield packet, PacketTimes(*(None if time is None else time - reel.zero for time in times))


class _Clip:
    """streams: the source's, with the video first."""

    def __init__(self, cut: Cut, draft: Path, streams: Sequence[Stream]) -> None:
        self._cut, self._video = cut, streams[0]
        self._has_begun = self._has_ended = False
        self._last_ticks: dict[int, int] = {}
        self._container = av.open(draft, "w", FORMATS[cut.path.suffix])
        if cut.created:
            self._container.metadata["creation_time"] = f"{cut.created.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
        self._copies = _copies_in(self._container, streams)

    def offer(self, packet: "av.Packet[Any]", times: PacketTimes) -> None:
        if times.time < self._cut.start - ROUNDING:
            return
        if packet.stream is self._video:
            # A frame may lean on one that is shown later, so the video is cut in the order of decoding.
            self._has_ended |= times.decoded is not None and times.decoded > self._cut.end + ROUNDING
            if not self._has_ended and (self._has_begun or packet.is_keyframe):
                self._write(packet, times, b"" if self._has_begun else self._missing_headers(packet))
                self._has_begun = True
        elif times.time <= self._cut.end:
            self._write(packet, times)

    def is_past(self, time: float) -> bool:
        return self._has_ended and time > self._cut.end + INTERLEAVING_SECONDS

    def close(self) -> None:
        self._container.close()

    def _missing_headers(self, first: "av.Packet[Any]") -> bytes:
        """MPEG-TS has the codec's settings only among the pictures, and some encoders give them just once."""
        headers = _codec(self._video).extradata or b""
        is_needed = self._cut.path.suffix == ".ts" and headers.startswith(START_CODES)
        return headers if is_needed and headers[4:12] not in bytes(first) else b""

    def _write(self, packet: "av.Packet[Any]", times: PacketTimes, headers: bytes = b"") -> None:
        copy = av.Packet(headers + bytes(packet))
        copy.stream, copy.time_base = self._copies[packet.stream_index], packet.time_base
        copy.is_keyframe, copy.duration = packet.is_keyframe, packet.duration
        copy.pts, copy.dts = (
            None if time is None else round((time - self._cut.start) / packet.time_base)
            for time in (times.time, times.decoded)
        )
        if packet.stream is not self._video and copy.dts is not None:
            if copy.dts <= self._last_ticks.get(packet.stream_index, -1):
                return  # sound that came out of turn, where the file's clock restarted
            self._last_ticks[packet.stream_index] = copy.dts
        self._container.mux(copy)


def _codec(stream: Stream) -> av.CodecContext:
    assert stream.codec_context
    return stream.codec_context


def _copies_in(container: OutputContainer, streams: Sequence[Stream]) -> dict[int, Stream]:
    copies = {stream.index: container.add_stream_from_template(stream, opaque=True) for stream in streams}
    video, tag = streams[0], _codec(streams[0]).codec_tag
    if container.format.name in video.container.format.name.split(",") and tag.isalnum():
        # It tells how the packets are framed, and Apple's players take HEVC only as hvc1.
        _codec(copies[video.index]).codec_tag = tag
    return copies


def _suffix_for(source: Path, streams: Sequence[Stream]) -> str | None:
    suffixes = (source.suffix.lower(), *USUAL_SUFFIXES)
    return next((suffix for suffix in suffixes if suffix in FORMATS and _can_hold(suffix, streams)), None)


def _can_hold(suffix: str, streams: Sequence[Stream]) -> bool:
    if suffix == ".avi" and any(_codec(stream).name == "aac" for stream in streams):
        return False  # a copy of it would be written with the wrong timing
    try:
        with av.open(io.BytesIO(), "w", FORMATS[suffix]) as container:
            _copies_in(container, streams)
            container.start_encoding()
    except (av.FFmpegError, ValueError):
        return False
    return True
