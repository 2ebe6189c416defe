"""Stored video, in a file or on a web server, through PyAV."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.format import Flags

from passerby.errors import InputError, blaming
from passerby.progress import note
from passerby.sources.decoder import Decoded, Decoder, video_stream
from passerby.sources.frame import Frame
from passerby.sources.timestamps import Timestamps
from passerby.sources.wall_clock import EARLIEST_YEAR, LATEST_YEAR, WallClock

MOST_MISSING_SECONDS = 0.5  # a file that ends this long before the end that it declares was cut off
LONGEST_PAUSE = 60.0  # seconds; in a format whose clock may leap, such as MPEG-TS, a longer step is a leap
CREATION_TAGS = ("com.apple.quicktime.creationdate", "creation_time")  # the first survives editing and copying
# FFmpeg plays text as video, and these playlists only repeat other files.
NOT_FOOTAGE = frozenset({"tty", "bin", "xbin", "adf", "idf", "hls", "dash", "concat", "sdp", "ico"})
PICTURE_FORMATS = ("image2", "gif", "apng", "webp_anim", "jpegxl_anim", "jpeg_mpf")


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    with blaming(path, av.FFmpegError), av.open(path) as container:
        yield container


def holds_video(path: Path) -> bool:
    """Whether FFmpeg finds moving pictures in a file."""
    with suppress(InputError), _opened(path) as container:
        name = container.format.name
        if name not in NOT_FOOTAGE and name not in PICTURE_FORMATS:
            return len(list(islice(container.decode(video_stream(container)), 2))) == 2
    return False


def creation_time(path: Path) -> float | None:
    """The POSIX time at which a recording says that it began."""
    with _opened(path) as container:
        return creation_time_of(container)


def creation_time_of(container: InputContainer) -> float | None:
    tags = {key.lower(): text for key, text in (video_stream(container).metadata | container.metadata).items()}
    for tag in CREATION_TAGS:
        with suppress(ValueError):
            created = datetime.fromisoformat(tags.get(tag, ""))
            if EARLIEST_YEAR <= created.year <= LATEST_YEAR:
                return created.replace(tzinfo=created.tzinfo or UTC).timestamp()
    return None


def video_frames(path: Path, fps: float | None) -> Iterator[Frame]:
    with _opened(path) as container:
        yield from stored_frames(container, str(path), fps)


def stored_frames(container: InputContainer, source: str, fps: float | None) -> Iterator[Frame]:
    """Every frame. A file that was cut off gives the frames before the cut, and then an error."""
    decoder, created = Decoder(container, live=False), creation_time_of(container)
    if not fps:
        note_missing_timing(container, decoder, source)
    clock, timestamps = None if created is None else WallClock(created), Timestamps(1 / fps if fps else decoder.period)
    longest = longest_step(container, decoder.period)
    index, time = -1, 0.0
    for index, decoded in enumerate(_all_of(container, decoder)):
        step = timestamps.step(None if fps else decoded.stamp, longest)
        time += step if index else 0
        yield decoded.frame(source, index, time, period=timestamps.pace.period, clock=clock)
    if index < 0:
        raise InputError("it holds no frames")


def note_missing_timing(container: InputContainer, decoder: Decoder, source: str) -> None:
    if _has(container, Flags.no_timestamps) and not decoder.stream.codec_context.framerate:
        note(f"{source}: it has no timing, and is taken to run at {1 / decoder.period:g} frames a second; see --fps")


def longest_step(container: InputContainer, period: float) -> float:
    """The seconds between two frames beyond which the clock is taken to have leapt."""
    return max(LONGEST_PAUSE, 2 * period) if _has(container, Flags.ts_discont) else math.inf


def _all_of(container: InputContainer, decoder: Decoder) -> Iterator[Decoded]:
    packets = Packets(container, decoder)
    for packet in packets:
        if packet.stream is decoder.stream:
            yield from decoder.decode(packet)
    yield from decoder.decode(None)
    packets.check_whole()


class Packets:
    """Those of all streams. FFmpeg ends a cut-off file as quietly as a whole one, so `check_whole` must follow."""

    def __init__(self, container: InputContainer, decoder: Decoder) -> None:
        self._container, self._decoder = container, decoder
        self._count, self._end = 0, 0.0
        self._failure: av.FFmpegError | None = None

    def __iter__(self) -> Iterator["av.Packet[Any]"]:
        try:
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base:
                    self._end = max(self._end, (packet.pts + (packet.duration or 0)) * float(packet.time_base))
                if packet.size:
                    self._count += packet.stream is self._decoder.stream
                    yield packet
        except av.FFmpegError as error:
            self._failure = error

    def check_whole(self) -> None:
        """Raise if less was read than the file declares, or if some of it could not be decoded."""
        container, stream = self._container, self._decoder.stream
        declared_end, counted_all = _declared_end(container, stream), 0 < stream.frames <= self._count
        if not counted_all and self._end < declared_end - MOST_MISSING_SECONDS:
            raise InputError(f"cut off at {self._end:.1f} s of {declared_end:.1f} s")
        # The end of multipart JPEG, or of a download whose length was not given, looks like a failure to FFmpeg.
        ends_so = counted_all or container.format.name == "mpjpeg" or (declared_end and not container.size)
        if self._failure and not ends_so:
            raise self._failure
        if self._decoder.damaged:
            raise InputError("cut off or damaged: some frames could not be decoded")


def _declared_end(container: InputContainer, stream: av.VideoStream) -> float:
    """0 if the file declares none, and FFmpeg only guesses."""
    if container.duration_estimation_method != "stream" or _has(container, Flags.ts_discont):
        return 0.0
    if container.format.name == "avi":  # only its count of frames still tells of the whole
        return stream.frames * float(stream.time_base)
    if stream.frames and stream.duration:
        return stream.duration * float(stream.time_base)
    return (container.duration or 0) / av.time_base


def _has(container: InputContainer, flag: Flags) -> bool:
    return bool(container.format.flags & flag.value)
