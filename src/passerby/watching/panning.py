"""Whether the camera itself moves."""

import math

import cv2
import numpy as np

SECONDS_BETWEEN_CHECKS = 0.2
LEAST_SHARE_CHANGED = 0.02  # with less, the camera stood still
GRID = 7  # points along each side
FEWEST_POINTS = 6  # that have texture enough to be followed
STILLEST_SHARE = 0.12
LEAST_SHIFT = 0.4  # pixels of the thumbnail
MOVING_SECONDS = 2.0  # two jolts within this long are a moving camera, until there has been none for as long


class Panning:
    """jolted: whether the latest thumbnail showed that the view had shifted.
    moves: whether it keeps doing so.
    """

    def __init__(self) -> None:
        self.jolted = self.moves = False
        self._earlier: np.ndarray | None = None
        self._checked_at = self._jolted_at = -math.inf
        self._changed = 0.0

    def update(self, grey: np.ndarray, time: float, share_changed: float) -> None:
        self._changed += share_changed
        self.jolted = False
        if time - self._checked_at < SECONDS_BETWEEN_CHECKS:
            return
        if self._earlier is not None and self._changed > LEAST_SHARE_CHANGED:
            self.jolted = _shift(self._earlier, grey) > LEAST_SHIFT
        if self._earlier is None:  # until it has been seen to stand still, one jolt is enough
            self._jolted_at = time
        lately = self._jolted_at == self._checked_at or time - self._jolted_at < MOVING_SECONDS
        self.moves = lately and (self.jolted or self.moves)
        if self.jolted:
            self._jolted_at = time
        self._earlier, self._checked_at, self._changed = grey, time, 0.0


def _shift(before: np.ndarray, after: np.ndarray) -> float:
    """How far the stillest part of the view moved. A crowd leaves some in place, and a moving camera not."""
    shares = (np.arange(GRID) + 0.5) / GRID
    points = (np.dstack(np.meshgrid(shares, shares)).reshape(-1, 2) * before.shape[::-1]).astype(np.float32)
    # Equalised, since the flow takes a change of light for movement.
    before, after = cv2.equalizeHist(before), cv2.equalizeHist(after)
    moved, followed, _ = cv2.calcOpticalFlowPyrLK(before, after, points, points.copy(), winSize=(11, 11), maxLevel=1)
    distances = np.sort(np.linalg.norm(moved - points, axis=1)[followed[:, 0] > 0])
    return float(distances[int(STILLEST_SHARE * len(distances))]) if len(distances) >= FEWEST_POINTS else 0.0
