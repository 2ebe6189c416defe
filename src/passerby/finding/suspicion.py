"""Whether a glance at one frame, up to seconds after the last, gives reason to watch."""

import math
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from passerby.counting.shapes import Zone
from passerby.detector import Detector
from passerby.sources.frame import Frame

GRID_SIDE = 120  # of a square with as many cells as the frame has
PIXELS_PER_CELL = 3  # along each side; their mean quietens the sensor's noise
FAINT_SCORE = 0.2
SWEEP_SECONDS = 30.0  # the detector is asked this often even if nothing changed, as when dawn reveals a sleeper
LEAST_SHARE_OF_BOX = 0.05  # that must have changed, of the part that is heeded
NOISE_MULTIPLE, MOST_NOISE = 5.0, 16.0  # of the median difference; more than that is a camera that moves
CONTRAST_SHARE, LEAST_CHANGES = 0.2, (3.0, 8.0)  # a change exceeds this share of the picture's deviation, within limits
PLAIN_MULTIPLE = 2.0  # of the least change, for one that has no detection to back it
LEAST_CELLS = 3  # changed, among 3 x 3
UPHEAVAL = 0.3  # when this share of the cells changes, the light has, or the camera moved
# How much each cell changes with nobody about, as leaves, water and a clock's digits do.
UNREST_MULTIPLE, UNREST_RISE, UNREST_HALF_LIFE, UNREST_WAIT_SECONDS = 2.0, 0.3, 300.0, 2.0
NEIGHBOURS = np.ones((5, 5), np.uint8)


class Glance:
    """cells: the frame's colours on a coarse grid."""

    def __init__(self, frame: Frame) -> None:
        scale = min(1.0, GRID_SIDE / math.sqrt(frame.width * frame.height))
        size = max(1, round(frame.width * scale)), max(1, round(frame.height * scale))
        pixels = frame.render(min(1.0, PIXELS_PER_CELL * scale))
        self.frame, self.time = frame, frame.time or 0.0
        self.cells = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA).astype(np.float32)


class Suspicion:
    """It is aroused by a plain change where the view is usually calm, and by a faint person where anything changed.

    Zones are given for frames of this `size`.
    """

    def __init__(
        self, detector: Detector, zones: Sequence[Zone], ignore: Sequence[Zone], size: tuple[int, int]
    ) -> None:
        self._detector = detector
        self._eager = detector.with_settings(threshold=min(FAINT_SCORE, detector.threshold))
        self._zones, self._ignore, self._size = zones, ignore, size
        self._previous: np.ndarray | None = None
        self._unexplained: deque[tuple[float, np.ndarray]] = deque()
        self._explained_until, self._sweep_due = -math.inf, SWEEP_SECONDS

    def aroused_by(self, glance: Glance) -> bool:
        previous, self._previous = self._previous, glance.cells
        if previous is None or previous.shape != glance.cells.shape:
            self._start_afresh(glance)
            return self._sees_someone(self._eager, glance.frame, self._heeded)
        difference, least = _difference(glance.cells, previous)
        changed = (difference > least) & self._heeded
        plain = changed & (difference > np.maximum(PLAIN_MULTIPLE * least, UNREST_MULTIPLE * self._unrest))
        if changed.mean() < UPHEAVAL and glance.time > self._explained_until:
            self._learn_unrest(difference, glance.time)
        if _has_blob(plain) or (_has_blob(changed) and self._sees_someone(self._eager, glance.frame, changed)):
            return True
        if glance.time < self._sweep_due:
            return False
        self._sweep_due = glance.time + SWEEP_SECONDS
        return self._sees_someone(self._detector, glance.frame, self._heeded)

    def explain(self, time: float) -> None:
        """Somebody is about, so the changes just before and after are no mere unrest."""
        self._unexplained.clear()
        self._explained_until = time + UNREST_WAIT_SECONDS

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

    def _sees_someone(self, detector: Detector, frame: Frame, where: np.ndarray) -> bool:
        to_cells = (where.shape[1] / frame.width, where.shape[0] / frame.height) * 2
        corners = (detector.detect(frame).xyxy * to_cells).tolist()
        areas = (
            np.s_[int(top) : math.ceil(bottom), int(left) : math.ceil(right)] for left, top, right, bottom in corners
        )
        return any(where[area].sum() > LEAST_SHARE_OF_BOX * self._heeded[area].sum() for area in areas)


def _has_blob(mask: np.ndarray) -> bool:
    return bool(cv2.boxFilter(mask.astype(np.uint8), -1, (3, 3), normalize=False).max() >= LEAST_CELLS)


def _difference(now: np.ndarray, before: np.ndarray) -> tuple[np.ndarray, float]:
    """Each cell's, less any drift of the exposure, and the least that is more than noise."""
    change, sample = cv2.blur(now - before, (3, 3)), np.s_[::3, ::3]  # a codec draws each key frame's edges anew
    red, green, blue = np.abs(change - np.median(change[sample], axis=(0, 1))).transpose(2, 0, 1)
    difference = np.maximum(np.maximum(red, green), blue)
    floor = np.clip(CONTRAST_SHARE * now[sample].std(), *LEAST_CHANGES)
    return difference, float(np.clip(NOISE_MULTIPLE * np.median(difference[sample]), floor, MOST_NOISE))
