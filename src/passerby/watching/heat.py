"""Where people walked and stood."""

import zlib
from typing import Self

import numpy as np

from passerby import boxes
from passerby.watching.observation import Observation

ROWS, COLUMNS = 96, 128  # whatever the frame's size and shape, so that any two add up
STORED_TYPE = "<f4"


class Heat:
    """seconds: (ROWS, COLUMNS) over the whole frame: how long people's feet were in each cell."""

    def __init__(self, seconds: np.ndarray | None = None) -> None:
        self.seconds = np.zeros((ROWS, COLUMNS)) if seconds is None else np.array(seconds, float).reshape(ROWS, COLUMNS)
        self._time: float | None = None

    def add(self, seen: Observation) -> None:
        """Each person gets the time that was watched since the previous frame."""
        frame, time = seen.frame, seen.time or 0.0
        watched = frame.period if self._time is None else max(0.0, time - self._time - seen.unseen)
        self._time = time
        if len(seen.people):
            cells = boxes.feet(seen.people.xyxy) * (COLUMNS / frame.width, ROWS / frame.height)
            columns, rows = cells.astype(int).clip(0, (COLUMNS - 1, ROWS - 1)).T
            np.add.at(self.seconds, (rows, columns), watched)

    def __add__(self, other: "Heat") -> "Heat":
        return Heat(self.seconds + other.seconds)

    def to_bytes(self) -> bytes:
        """Little-endian 32-bit floats, row by row, compressed with zlib."""
        return zlib.compress(self.seconds.astype(STORED_TYPE).tobytes())

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        return cls(np.frombuffer(zlib.decompress(stored), STORED_TYPE))
