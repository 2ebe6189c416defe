"""H.264 video that plays in a browser, with each frame at its own time, and that survives being cut short."""

import os
import sys
from contextlib import AbstractContextManager, closing
from pathlib import Path

import av
import numpy as np

from passerby.errors import OutputError, blaming
from passerby.files import receipts_of
from passerby.outputs.encoder import TICK, Encoder

# Without looking ahead, few frames wait in the encoder.
ENCODING = {"crf": "21", "x264-params": "rc-lookahead=2:sync-lookahead=0"}
# Every fragment plays by itself, and a hybrid file becomes an ordinary MP4 when it is closed.
FRAGMENT_SECONDS = 0.5
HYBRID = {"movflags": "+hybrid_fragmented", "frag_duration": f"{1e6 * FRAGMENT_SECONDS:.0f}", "flush_packets": "1"}
CLUSTERS = {"cluster_time_limit": f"{1e3 * FRAGMENT_SECONDS:.0f}", "flush_packets": "1"}
FORMATS = {".mp4": ("mp4", HYBRID), ".mov": ("mov", HYBRID), ".mkv": ("matroska", CLUSTERS)}


class VideoWriter:
    """All frames must have the size that it is given. The file takes its place only once it plays."""

    def __init__(self, path: Path, width: int, height: int) -> None:
        self._path, self._failed, self._packets, self._playable_size = path, False, 0, 0
        in_place = sys.platform == "win32" or (path.exists() and not path.is_file())  # Windows renames no open file
        self._draft = None if in_place else Path(f"{receipts_of(path)}-draft-video")
        form, options = FORMATS.get(path.suffix.lower(), FORMATS[".mp4"])
        with self._writing():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._container = av.open(self._draft or path, "w", form, container_options=options)
            self._encoder = Encoder(self._container, width, height, ENCODING)

    def write(self, pixels: np.ndarray, time: float) -> None:
        with self._writing():
            self._encode(self._encoder.frame(pixels, time))

    def close(self) -> None:
        with self._writing():
            whole = False
            try:
                with closing(self._container):
                    if not self._failed:
                        self._encode(None)
                whole = not self._failed
            finally:
                if whole:
                    self._publish()
                elif self._draft:
                    self._draft.unlink(missing_ok=True)
                elif self._path.is_file():  # players stumble over half a fragment
                    os.truncate(self._path, self._playable_size)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        self._failed = True
        for packet in self._encoder.packets(frame):
            seconds = (packet.pts or 0) * TICK
            self._container.mux(packet)
            self._packets, self._playable_size = self._packets + 1, self._size_on_disk()
            if self._packets > 2 and seconds > 2 * FRAGMENT_SECONDS:
                self._publish()
        self._failed = False

    def _size_on_disk(self) -> int:
        file = self._draft or self._path
        return file.stat().st_size if file.exists() else 0

    def _publish(self) -> None:
        if self._draft:
            self._draft.replace(self._path)
            self._draft = None

    def _writing(self) -> AbstractContextManager[None]:
        return blaming(self._path, av.FFmpegError, raises=OutputError)
