"""Lines and zones, in pixels of the upright frame."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from passerby import boxes
from passerby.detections import Detections
from passerby.errors import InputError

Point = tuple[float, float]


@dataclass(frozen=True)
class Line:
    """For a line drawn from top to bottom, `in` is a crossing from left to right."""

    start: Point
    end: Point
    name: str | None = None

    def __post_init__(self) -> None:
        if not 0 < self.length < math.inf:
            raise InputError("a line needs two different ends")

    @property
    def length(self) -> float:
        return math.dist(self.start, self.end)

    @property
    def inward(self) -> Point:
        """The unit normal that points the way of `in`."""
        return (self.end[1] - self.start[1]) / self.length, (self.start[0] - self.end[0]) / self.length

    def locate(self, point: Point) -> tuple[float, float]:
        """How far along the line a point lies, from 0 to 1 between its ends, and how many pixels to the `in` side."""
        x, y, (normal_x, normal_y) = point[0] - self.start[0], point[1] - self.start[1], self.inward
        return (y * normal_x - x * normal_y) / self.length, x * normal_x + y * normal_y

    def touches(self, size: tuple[int, int]) -> bool:
        """Whether any of it lies within a frame of this width and height."""
        frame = Zone([(0, 0), (size[0], 0), size, (0, size[1])])
        return frame.share_inside(self.start, self.end) > 0


@dataclass(frozen=True)
class Zone:
    """A polygon."""

    corners: Sequence[Point]
    name: str | None = None

    def __post_init__(self) -> None:
        if len(self.corners) < 3 or not np.isfinite(self.corners).all():
            raise InputError("a zone needs three or more corners")

    def depth(self, point: Point) -> float:
        """How many pixels inside the edge a point lies; negative outside."""
        return cv2.pointPolygonTest(np.array(self.corners, np.float32), point, measureDist=True)

    def share_inside(self, start: Point, end: Point) -> float:
        """How much of a straight path lies inside, from 0 to 1."""
        if start == end:
            return float(self.depth(start) >= 0)
        path, cuts = Line(start, end), [0.0, 1.0]
        for first, second in self._edges():
            (along, offset), (next_along, next_offset) = path.locate(first), path.locate(second)
            if (offset > 0) != (next_offset > 0) or (offset < 0) != (next_offset < 0):
                cuts.append(min(max(along + (next_along - along) * offset / (offset - next_offset), 0), 1))

        def is_inside(share: float) -> bool:
            return self.depth((start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1]))) >= 0

        return sum(far - near for near, far in itertools.pairwise(sorted(cuts)) if is_inside((near + far) / 2))

    def touches(self, size: tuple[int, int]) -> bool:
        """Whether any of it lies within a frame of this width and height."""
        edges = (Line(first, second) for first, second in self._edges() if tuple(first) != tuple(second))
        return self.depth((size[0] / 2, size[1] / 2)) >= 0 or any(edge.touches(size) for edge in edges)

    def _edges(self) -> Iterator[tuple[Point, Point]]:
        return itertools.pairwise([*self.corners, self.corners[0]])

    def without(self, people: Detections) -> Detections:
        """The people whose boxes' centres lie outside."""
        return people[np.array([self.depth(centre) < 0 for centre in boxes.centres(people.xyxy).tolist()], bool)]
