"""Li, Liang and Gong 2015: each connected edge is split at its dominant points until it is a 1- or 2-piece polyline."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from passerby.compiling import inlined, kernel
from passerby.legs.segments import Canny, Segments

LEAST_COVER = 0.7  # a piece needs pixels along this much of it, or far-apart scraps would pass for a line


@dataclass(frozen=True)
class LiPolylines:
    """The paper gives no linearity test.

    Here a pixel is on a piece if it lies within `tolerance` pixels of it, or within `slack` of its length.
    """

    edges: Canny = field(default_factory=Canny)
    tolerance: float = 1.5
    slack: float = 0.03

    def __call__(self, grey: np.ndarray, shortest: float) -> Segments:
        edges = self.edges(grey)[0]
        places = np.flatnonzero(edges > 0)
        labels = cv2.connectedComponents(edges)[1].ravel()[places]
        y, x = np.divmod(places[np.argsort(labels, kind="stable")], grey.shape[1])
        bounds = np.cumsum(np.bincount(labels, minlength=1))
        points = np.column_stack([x, y]) + 0.5
        pieces = _polylines(points, bounds, float(shortest), float(self.tolerance), float(self.slack))
        return Segments(pieces[:, :4], pieces[:, 4] > 0)


@kernel
def dominant_points(points: np.ndarray) -> tuple[int, int, int]:
    """The first step: the indices of v1 and v2, which lie farthest apart, and of v3, the farthest from both."""
    first = _farthest(points, 0, 0)
    second = _farthest(points, first, first)
    span = _distance(points, first, second)
    # Only points far from the middle can beat that guess, which leaves few pairs to try.
    middle = (points[first] + points[second]) / 2
    radii = np.hypot(points[:, 0] - middle[0], points[:, 1] - middle[1])
    widest = radii.max()
    for one in range(len(points)):
        if radii[one] > span / 2 and radii[one] + widest > span:
            other = _farthest(points, one, one)
            if _distance(points, one, other) > span:
                first, second, span = one, other, _distance(points, one, other)
    return first, second, _farthest(points, first, second)


@kernel
def linearity_test(points: np.ndarray, v1: int, v2: int, v3: int, allowed: float) -> int:
    """The second step: 1 or 2 if all points lie within `allowed` pixels of a polyline of so many pieces, or else 0."""
    if len(points) < LEAST_COVER * _distance(points, v1, v2):
        return 0
    if _distances_to_piece(points, v1, v2).max() <= allowed:
        return 1
    to_nearer = np.minimum(_distances_to_piece(points, v1, v3), _distances_to_piece(points, v3, v2))
    return 2 if to_nearer.max() <= allowed else 0


@kernel
def split(points: np.ndarray, v1: int, v2: int, v3: int, allowed: float) -> tuple[np.ndarray, np.ndarray]:
    """The third step: the points nearer to the piece from v1 to v3, and those nearer to the one from v3 to v2."""
    nearer_first = _distances_to_piece(points, v1, v3) < _distances_to_piece(points, v3, v2)
    straight = _distances_to_piece(points, v1, v2).max() <= allowed
    if straight or not 0 < nearer_first.sum() < len(points):  # v3 parts nothing, so halve it
        nearer_first = _distances_to_piece(points, v1, v1) < _distances_to_piece(points, v2, v2)
    return points[nearer_first], points[~nearer_first]


@inlined
def _distance(points: np.ndarray, one: int, other: int) -> float:
    return math.sqrt((points[one, 0] - points[other, 0]) ** 2 + (points[one, 1] - points[other, 1]) ** 2)


@inlined
def _farthest(points: np.ndarray, one: int, other: int) -> int:
    best, greatest = 0, -1.0
    for index in range(len(points)):
        distance = _distance(points, index, one) + _distance(points, index, other)
        if distance > greatest:
            best, greatest = index, distance
    return best


@kernel
def _distances_to_piece(points: np.ndarray, start: int, end: int) -> np.ndarray:
    run, rise = points[end, 0] - points[start, 0], points[end, 1] - points[start, 1]
    distances = np.empty(len(points))
    for index in range(len(points)):
        x, y = points[index, 0] - points[start, 0], points[index, 1] - points[start, 1]
        along = min(max((x * run + y * rise) / (run**2 + rise**2 + 1e-9), 0.0), 1.0)
        distances[index] = math.sqrt((x - along * run) ** 2 + (y - along * rise) ** 2)
    return distances


@kernel
def _polylines(points: np.ndarray, bounds: np.ndarray, shortest: float, tolerance: float, slack: float) -> np.ndarray:
    """Rows of two ends and whether a second piece follows. `bounds` parts the points into components."""
    pieces, count = np.empty((len(points), 5)), 0
    waiting = [points[bounds[index] : bounds[index + 1]] for index in range(len(bounds) - 1)]
    while waiting:
        part = waiting.pop()
        if len(part) < max(2, LEAST_COVER * shortest):
            continue
        v1, v2, v3 = dominant_points(part)
        span = _distance(part, v1, v2)
        if span < shortest:
            continue
        allowed = max(tolerance, slack * span)
        piece_count = linearity_test(part, v1, v2, v3, allowed)
        if piece_count == 0:
            waiting.extend(list(split(part, v1, v2, v3, allowed)))
            continue
        for start, end, bent in [(v1, v2, 0)] if piece_count == 1 else [(v1, v3, 1), (v3, v2, 0)]:
            piece = (part[start, 0], part[start, 1], part[end, 0], part[end, 1], float(bent))
            for place, value in enumerate(piece):
                pieces[count, place] = value
            count += 1
    return pieces[:count]
