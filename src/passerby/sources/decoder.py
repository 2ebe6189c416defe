"""The video stream of an open file or connection, from packets to frames."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import av
from av.container import InputContainer
from av.stream import Disposition

from passerby.errors import InputError
from passerby.scene import available_cores
from passerby.sources.display import Display
from passerby.sources.frame import Frame
from passerby.sources.pictures import most_pixels, refuse_too_many_pixels

FALLBACK_FPS = 25
MOST_DECODING_THREADS = 8


class Decoded(NamedTuple):
    """stamp: the source's own timestamp in seconds, which may be missing or wrong."""

    picture: av.VideoFrame
    display: Display
    stamp: float | None

    def frame(self, source: str, index: int, time: float, **details: Any) -> Frame:
        render = partial(self.display.render, self.picture)
        return Frame(source, index, round(time, 6), *self.display.size, render, **details)


def video_stream(container: InputContainer) -> av.VideoStream:
    for stream in container.streams.video:
        if not stream.disposition & Disposition.attached_pic:  # a cover or thumbnail
            return stream
    raise InputError("it holds no video")


class Decoder:
    """period: the declared seconds between frames.
    damaged: whether a packet could not be decoded.
    threads: by default, enough to keep the cores busy.
    """

    def __init__(self, container: InputContainer, *, live: bool, threads: int | None = None) -> None:
        self.stream = video_stream(container)
        self.period, self.damaged = 1 / float(self.stream.guessed_rate or FALLBACK_FPS), False
        self._codec = self.stream.codec_context
        if self._codec is None:
            raise InputError("its video has a codec that FFmpeg cannot decode")
        refuse_too_many_pixels(self._codec.width, self._codec.height)
        if limit := most_pixels():  # for frames that grow later
            self._codec.options = {"max_pixels": str(min(limit, 2**31 - 1))}
        self._codec.thread_type = "SLICE" if live else "AUTO"  # frame threads add lag
        # The spare threads decode during detection.
        self._codec.thread_count = threads or min(available_cores() + 3, MOST_DECODING_THREADS)
        self._tick = float(self.stream.time_base or 0)
        self.in_decoding_order = container.format.name == "avi"  # it stores no other times
        self._first_aspect = self._codec.sample_aspect_ratio
        self._displays: dict[tuple[int, int], Display] = {}

    def decode(self, packet: "av.Packet[Any] | None") -> Iterator[Decoded]:
        """None gives the frames that the codec still holds."""
        try:
            pictures = self.stream.decode(packet)
        except av.FFmpegError:  # most codecs call bad data invalid, but some give another error
            self.damaged, pictures = True, []
        for picture in pictures:
            ticks = picture.dts if self.in_decoding_order else picture.best_effort_timestamp
            yield Decoded(picture, self._display(picture), None if ticks is None else ticks * self._tick)

    def reset(self) -> None:
        """Forget all frames, to go on from any key frame."""
        self._codec.flush_buffers()

    def _display(self, picture: av.VideoFrame) -> Display:
        size = picture.width, picture.height
        if size not in self._displays:
            # The container's word overrules the codec's, but only describes the start.
            aspect = self._codec.sample_aspect_ratio
            if not self._displays or aspect == self._first_aspect:
                aspect = self.stream.sample_aspect_ratio or aspect
            self._displays[size] = Display.of(picture, float(aspect or 1))
        return self._displays[size]
