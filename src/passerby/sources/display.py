"""A decoded frame as a player shows it: upright, unmirrored, and with square pixels."""

import math
from dataclasses import dataclass
from typing import Self, cast

import av
import cv2
import numpy as np
from av.video.reformatter import Interpolation

from passerby.scene import MOST_DIRECT_REDUCTION
from passerby.sources.pictures import read_picture, refuse_too_many_pixels

LEAST_WHOLE_SCALE = 1 / 3  # a frame that is needed smaller than this is shrunk before its colours are converted
DEEP_GREY_FORMATS = ("gray10", "gray12", "gray14", "gray16")
EXACT = math.inf  # the scale for a frame that will be stored again: the quick conversion darkens it by a level
EXACT_CONVERSION = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


@dataclass(frozen=True)
class Display:
    """width, height: with square pixels, before any turning.
    transposed, mirrored, upside_down: applied in this order, they give any turn or flip.
    """

    width: int
    height: int
    transposed: bool
    mirrored: bool
    upside_down: bool

    @classmethod
    def of(cls, decoded: av.VideoFrame, pixel_aspect: float) -> Self:
        width = max(1, round(decoded.width * pixel_aspect))
        refuse_too_many_pixels(width, decoded.height)
        # FFmpeg's display matrix shows the point x, y at a x + c y, b x + d y.
        matrix = decoded.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        if abs(b) > abs(a):
            return cls(width, decoded.height, transposed=True, mirrored=c < 0, upside_down=b < 0)
        return cls(width, decoded.height, transposed=False, mirrored=a < 0, upside_down=d < 0)

    @property
    def size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.transposed else (self.width, self.height)

    def render(self, decoded: av.VideoFrame, scale: float) -> np.ndarray:
        """RGB pixels, reduced by at most `scale`."""
        if scale < LEAST_WHOLE_SCALE and decoded.format.name in ("yuv420p", "yuvj420p"):
            width, height = (2 * math.ceil(side * scale / 2) for side in (self.width, self.height))
            pixels = _rgb(_shrunk(decoded, width, height))
        else:
            pixels = _rgb(decoded, EXACT_CONVERSION if scale == EXACT else None)
            if decoded.width != self.width:
                pixels = cv2.resize(pixels, (self.width, self.height))
        if self.transposed:
            pixels = pixels.swapaxes(0, 1)
        return np.ascontiguousarray(pixels[:: -1 if self.upside_down else 1, :: -1 if self.mirrored else 1])


def _rgb(decoded: av.VideoFrame, conversion: Interpolation | None = None) -> np.ndarray:
    if decoded.format.name.startswith(DEEP_GREY_FORMATS):  # perhaps raw thermal, which needs stretching
        return read_picture(decoded.to_ndarray(format="gray16le", threads=1))
    return decoded.to_ndarray(format="rgb24", interpolation=conversion, threads=1)


def _shrunk(decoded: av.VideoFrame, width: int, height: int) -> av.VideoFrame:
    """Shrinking the planes first spares converting the colour of every pixel, which costs more than detection."""
    small = av.VideoFrame(width, height, decoded.format.name)
    small.colorspace, small.color_range = decoded.colorspace, decoded.color_range
    for source, target in zip(_planes(decoded), _planes(small), strict=True):
        rows, columns = target.shape
        if len(source) > MOST_DIRECT_REDUCTION * rows and columns == width:
            source = cv2.resize(source, (2 * columns, 2 * rows))
        target[:] = cv2.resize(source, (columns, rows))
    return small


def _planes(decoded: av.VideoFrame) -> list[np.ndarray]:
    return [
        np.frombuffer(cast(memoryview, plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]
        for plane in decoded.planes
    ]
