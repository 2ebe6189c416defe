"""H.264 video that plays in a browser, with each frame at its own time."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from passerby.errors import blaming

TICK = Fraction(1, 90_000)
BT601 = 6  # what PyAV converts RGB to; without the tag, players guess by the frame's size


class VideoWriter:
    """The first frame sets the size. Close it, or the file has no index."""

    def __init__(self, path: Path, width: int, height: int) -> None:
        self._path, self._size, self._last_tick, self._gap = path, (width, height), -1, 3600
        with blaming(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._container = av.open(str(path.absolute()), "w", options={"movflags": "+faststart"})
            # Without reordered frames, uneven timestamps survive exactly.
            self._stream = self._container.add_stream("libx264", options={"preset": "veryfast", "crf": "21", "bf": "0"})
        assert isinstance(self._stream, av.VideoStream)
        self._stream.width, self._stream.height = width + width % 2, height + height % 2  # as yuv420p demands
        self._stream.pix_fmt, self._stream.thread_type = "yuv420p", "AUTO"
        self._stream.time_base = self._stream.codec_context.time_base = TICK
        self._stream.codec_context.colorspace = BT601

    def write(self, pixels: np.ndarray, time: float) -> None:
        width, height = self._size
        if pixels.shape[:2] != (height, width):
            pixels = cv2.resize(pixels, self._size)
        even = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), "edge").astype(np.uint8, copy=False)
        frame = av.VideoFrame.from_ndarray(even, "rgb24")
        tick = max(self._last_tick + 1, round(time / TICK))
        self._gap = tick - self._last_tick if self._last_tick >= 0 else self._gap
        frame.pts, frame.time_base, self._last_tick = tick, TICK, tick
        self._encode(frame)

    def close(self) -> None:
        self._encode(None)
        self._container.close()

    def _encode(self, frame: av.VideoFrame | None) -> None:
        assert isinstance(self._stream, av.VideoStream)
        with blaming(self._path):
            for packet in self._stream.encode(frame):
                packet.duration = self._gap  # only the last frame's matters
                self._container.mux(packet)
