"""Lines and zones, in pixels of the upright frame."""

import math
from collections.abc import Sequence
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


@dataclass(frozen=True)
class Zone:
    """A polygon."""

    corners: Sequence[Point]

    def __post_init__(self) -> None:
        if len(self.corners) < 3 or not np.isfinite(self.corners).all():
            raise InputError("a zone needs three or more corners")

    def depth(self, point: Point) -> float:
        """How many pixels inside the edge a point lies; negative outside."""
        return cv2.pointPolygonTest(np.array(self.corners, np.float32), point, measureDist=True)

    def without(self, people: Detections) -> Detections:
        """The people whose boxes' centres lie outside."""
        return people[np.array([self.depth(centre) < 0 for centre in boxes.centres(people.xyxy).tolist()], bool)]
