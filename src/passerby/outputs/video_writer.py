"""H.264 video that plays in a browser, with each frame at its own time, and that survives being cut short."""

from contextlib import AbstractContextManager, closing
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from passerby.errors import OutputError, blaming

TICK = Fraction(1, 90_000)
LONGEST_GAP = round(3600 / TICK)  # an MP4 cannot hold a frame for much longer, so a longer break is cut to this
BT601 = 6  # what PyAV converts RGB to; without the tag, players guess by the frame's size
# Without reordered frames, uneven timestamps survive exactly. Without looking ahead, few frames wait in the encoder.
ENCODING = {"preset": "veryfast", "crf": "21", "bf": "0", "x264-params": "rc-lookahead=2:sync-lookahead=0"}
# Every half second is playable by itself, and a hybrid file becomes an ordinary MP4 when it is closed.
MP4 = {"movflags": "+hybrid_fragmented", "frag_duration": "500000", "flush_packets": "1"}
MATROSKA = {"cluster_time_limit": "500", "flush_packets": "1"}


class VideoWriter:
    """All frames must have the size that it is given."""

    def __init__(self, path: Path, width: int, height: int) -> None:
        self._path, self._last_tick, self._gap, self._ticks_cut, self._failed = path, -1, 3600, 0, False
        with self._writing():
            path.parent.mkdir(parents=True, exist_ok=True)
            options = MATROSKA if path.suffix.lower() == ".mkv" else MP4
            self._container = av.open(path, "w", container_options=options)
            self._stream = self._container.add_stream("libx264", options=ENCODING)
        codec = self._stream.codec_context
        codec.width, codec.height = width + width % 2, height + height % 2  # as yuv420p demands
        codec.pix_fmt, codec.thread_type, codec.colorspace = "yuv420p", "AUTO", BT601
        self._stream.time_base = codec.time_base = TICK

    def write(self, pixels: np.ndarray, time: float) -> None:
        height, width = pixels.shape[:2]
        if width % 2 or height % 2:
            pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
        frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
        tick = max(self._last_tick + 1, round(time / TICK) - self._ticks_cut)
        if (excess := tick - self._last_tick - LONGEST_GAP) > 0:
            tick, self._ticks_cut = tick - excess, self._ticks_cut + excess
        elif self._last_tick >= 0:
            self._gap = tick - self._last_tick
        frame.pts, frame.time_base, self._last_tick = tick, TICK, tick
        self._encode(frame)

    def close(self) -> None:
        with self._writing(), closing(self._container):
            if not self._failed:
                self._encode(None)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        self._failed = True
        with self._writing():
            for packet in self._stream.encode(frame):
                packet.duration = self._gap  # only the last frame's matters
                self._container.mux(packet)
        self._failed = False

    def _writing(self) -> AbstractContextManager[None]:
        return blaming(self._path, av.FFmpegError, raises=OutputError)
