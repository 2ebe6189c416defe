"""Where a tracked person stands, though their box is cut off or jumps as others pass in front."""

from collections import deque
from statistics import median

import numpy as np

from passerby.counting.shapes import Point

WHOLE_ASPECT = 0.38
TOUCHING = 0.02  # a box within this many body heights of the frame's side is cut off by it
HEIGHT_SECONDS = 2.0  # a person's height is the median over this long
HEIGHT_TOLERANCE = 0.1


class Feet:
    """One person's. It is the middle of their box's bottom edge, as that would be if they were seen whole."""

    def __init__(self) -> None:
        self._heights: deque[tuple[float, float]] = deque()
        self._ground = 0.0

    def locate(self, xyxy: np.ndarray, time: float, frame_width: int) -> Point:
        left, top, right, bottom = xyxy.tolist()
        self._heights.append((time, bottom - top))
        while self._heights[0][0] < time - HEIGHT_SECONDS:
            self._heights.popleft()
        usual = median(height for _, height in self._heights)
        if abs(bottom - top - usual) <= HEIGHT_TOLERANCE * usual:
            self._ground = bottom
        else:  # one edge is wrong, so the feet move only as far as both edges say
            self._ground = median((bottom, top + usual, self._ground))
        return _middle_if_whole(left, right, bottom - top, frame_width), self._ground


def _middle_if_whole(left: float, right: float, height: float, frame_width: int) -> float:
    """A box that the frame's side cuts off is widened, on that side, to a whole person's width."""
    missing = max(0, WHOLE_ASPECT * height - (right - left))
    if left <= TOUCHING * height:
        left -= missing
    if right >= frame_width - TOUCHING * height:
        right += missing
    return (left + right) / 2
