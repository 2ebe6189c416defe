"""Whether a glance at one frame, up to seconds after the last, gives reason to watch."""

import math
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from passerby import boxes
from passerby.counting.shapes import Zone
from passerby.detections import Detections
from passerby.detector import Detector
from passerby.sources.frame import Frame

GRID_SIDE = 120  # of a square with as many cells as the frame has
PIXELS_PER_CELL = 3  # along each side; their mean quietens the sensor's noise
FAINT_SCORE = 0.2
SAME_PLACE = 0.4  # overlap
NOISE_MULTIPLE = 5.0  # of the median difference
CONTRAST_SHARE, LEAST_CHANGES = 0.2, (3.0, 8.0)  # a change exceeds this share of the picture's deviation, within limits
LEAST_CELLS = 3  # changed, among 3 x 3
UPHEAVAL = 0.3  # when this share of the cells changes, the light has, or the camera moved
# How much each cell changes with nobody about, as leaves, water and a clock's digits do.
UNREST_MULTIPLE, UNREST_RISE, UNREST_HALF_LIFE, UNREST_WAIT_SECONDS = 2.0, 0.3, 30.0, 2.0
NEIGHBOURS = np.ones((5, 5), np.uint8)


class Glance:
    """cells: the frame's colours on a coarse grid. people: whom the detector sees, in cells."""

    def __init__(self, frame: Frame, detector: Detector) -> None:
        scale = min(1.0, GRID_SIDE / math.sqrt(frame.width * frame.height))
        columns, rows = max(1, round(frame.width * scale)), max(1, round(frame.height * scale))
        pixels, found = frame.render(min(1.0, PIXELS_PER_CELL * scale)), detector.detect(frame)
        self.time, self.period = frame.time or 0.0, frame.period
        self.cells = cv2.resize(pixels, (columns, rows), interpolation=cv2.INTER_AREA).astype(np.float32)
        self.people = Detections(found.xyxy * ((columns / frame.width, rows / frame.height) * 2), found.scores)


class Suspicion:
    """A change where the view is usually calm, a faint person where anything changed, or a plain one who is new.

    Zones are given for frames of this `size`.
    """

    def __init__(self, threshold: float, zones: Sequence[Zone], ignore: Sequence[Zone], size: tuple[int, int]) -> None:
        self._threshold, self._zones, self._ignore, self._size = threshold, zones, ignore, size
        self._previous: Glance | None = None
        self._unexplained: deque[tuple[float, np.ndarray]] = deque()

    def aroused_by(self, glance: Glance) -> bool:
        previous, self._previous = self._previous, glance
        if previous is None or previous.cells.shape != glance.cells.shape:
            self._start_afresh(glance)
            return bool(self._touching(self._heeded, glance.people).any())
        difference, least = _difference(glance.cells, previous.cells)
        changed = (difference > least) & self._heeded
        unusual = changed & (difference > UNREST_MULTIPLE * self._unrest)
        if changed.mean() < UPHEAVAL:
            self._learn_unrest(difference, glance.time)
        if cv2.boxFilter(unusual.astype(np.uint8), -1, (3, 3), normalize=False).max() >= LEAST_CELLS:
            return True
        if self._touching(changed, glance.people).any():
            return True
        plain = glance.people[(glance.people.scores >= self._threshold) & self._touching(self._heeded, glance.people)]
        return len(plain) > 0 and bool(
            (boxes.overlaps(plain.xyxy, previous.people.xyxy).max(axis=1, initial=0) < SAME_PLACE).any()
        )

    def explain(self) -> None:
        """Somebody is about, so the latest changes were no mere unrest."""
        self._unexplained.clear()

    def _start_afresh(self, glance: Glance) -> None:
        shape = glance.cells.shape[:2]
        inside = cv2.dilate(self._mask(self._zones, shape), NEIGHBOURS) if self._zones else np.ones(shape, np.uint8)
        self._heeded = inside > self._mask(self._ignore, shape)
        self._unrest, self._unrest_time = np.zeros(shape, np.float32), glance.time
        self._unexplained.clear()

    def _mask(self, zones: Sequence[Zone], shape: tuple[int, ...]) -> np.ndarray:
        mask, to_cells = np.zeros(shape, np.uint8), np.divide(shape[::-1], self._size)
        for zone in zones:
            cv2.fillPoly(mask, [(np.array(zone.corners) * to_cells).round().astype(np.int32)], (1,))
        return mask

    def _learn_unrest(self, latest: np.ndarray, now: float) -> None:
        self._unexplained.append((now, latest))
        while self._unexplained[0][0] <= now - UNREST_WAIT_SECONDS:
            time, difference = self._unexplained.popleft()
            self._unrest *= 0.5 ** ((time - self._unrest_time) / UNREST_HALF_LIFE)
            self._unrest += UNREST_RISE * np.maximum(cv2.dilate(difference, NEIGHBOURS) - self._unrest, 0)
            self._unrest_time = time

    @staticmethod
    def _touching(mask: np.ndarray, people: Detections) -> np.ndarray:
        corners = people.xyxy.astype(int).tolist()
        return np.array([mask[top : bottom + 1, left : right + 1].any() for left, top, right, bottom in corners], bool)


def _difference(now: np.ndarray, before: np.ndarray) -> tuple[np.ndarray, float]:
    """Each cell's, less any drift of the exposure, and the least that is more than noise."""
    change, sample = now - before, np.s_[::3, ::3]
    red, green, blue = np.abs(change - np.median(change[sample], axis=(0, 1))).transpose(2, 0, 1)
    difference = np.maximum(np.maximum(red, green), blue)
    floor = np.clip(CONTRAST_SHARE * now[sample].std(), *LEAST_CHANGES)
    return difference, float(max(floor, NOISE_MULTIPLE * np.median(difference[sample])))
