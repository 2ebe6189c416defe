"""From RGB pixels to an H.264 stream that plays in a browser, with each frame at its own time."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from passerby.scene import available_cores
from passerby.sources.decoder import FALLBACK_FPS
from passerby.sources.timestamps import Pace

TICK = Fraction(1, 90_000)
LONGEST_GAP = round(3600 / TICK)  # an MP4 cannot hold a frame for much longer, so a longer break is cut to this
MOST_ENCODING_THREADS = 8  # each holds a frame back
SETTINGS = {"preset": "veryfast", "bf": "0"}  # without reordered frames, uneven timestamps survive exactly
UNSPECIFIED, BT601 = 2, 6


class Colours(NamedTuple):
    """A video's colour tags, by their numbers in ITU-T H.273. Without a matrix, players guess by the frame's size."""

    matrix: int = BT601
    primaries: int = UNSPECIFIED
    transfer: int = UNSPECIFIED

    @classmethod
    def of(cls, decoded: av.VideoFrame) -> "Colours":
        """The tags under which this frame's RGB pixels look as the frame does."""
        known = decoded.colorspace in (UNSPECIFIED, *Colorspace) and not decoded.format.is_rgb
        return cls(decoded.colorspace if known else BT601, decoded.color_primaries, decoded.color_trc)


USUAL_COLOURS = Colours()


class Encoder:
    """Adds a stream to the container. All frames must have the size that it is given.

    settings: x264's.
    fps: what the stream declares, and how long a lone frame lasts.
    """

    def __init__(
        self,
        container: OutputContainer,
        width: int,
        height: int,
        settings: Mapping[str, str],
        colours: Colours = USUAL_COLOURS,
        fps: float = FALLBACK_FPS,
    ) -> None:
        self._last_tick, self._ticks_cut, self._pace = -1, 0, Pace(1 / fps)
        self._matrix = colours.matrix if colours.matrix in list(Colorspace) else Colorspace.ITU601
        self._reformatter = VideoReformatter()
        self._stream = container.add_stream(
            "libx264", Fraction(fps).limit_denominator(1001) or 1, options={**SETTINGS, **settings}
        )
        codec = self._stream.codec_context
        codec.width, codec.height = width + width % 2, height + height % 2  # as yuv420p demands
        codec.pix_fmt = "yuv420p"
        codec.colorspace, codec.color_primaries, codec.color_trc = colours
        codec.thread_type, codec.thread_count = "AUTO", min(available_cores() + 1, MOST_ENCODING_THREADS)
        self._stream.time_base = codec.time_base = TICK

    def frame(self, pixels: np.ndarray, time: float) -> av.VideoFrame:
        """The stream's next frame."""
        height, width = pixels.shape[:2]
        if width % 2 or height % 2:
            pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
        frame = self._reformatter.reformat(
            av.VideoFrame.from_ndarray(pixels, "rgb24"),
            format="yuv420p",
            dst_colorspace=self._matrix,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        tick = max(self._last_tick + 1, round(time / TICK) - self._ticks_cut)
        if (excess := tick - self._last_tick - LONGEST_GAP) > 0:
            tick, self._ticks_cut = tick - excess, self._ticks_cut + excess
        elif self._last_tick >= 0:
            self._pace.add(float((tick - self._last_tick) * TICK))
        frame.pts, frame.time_base, self._last_tick = tick, TICK, tick
        return frame

    def packets(self, frame: av.VideoFrame | None) -> "list[av.Packet[Any]]":
        """None gives those that the encoder still holds."""
        packets = self._stream.encode(frame)
        for packet in packets:
            packet.duration = round(self._pace.period / TICK)  # only the last frame's matters
        return packets
