"""Vertical line segments (section 2): what every finder gives, and the scale space that they run in."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from passerby.scene import Scene

LEAST_ANGLE = 45  # degrees from the ground; "vertical" in the paper
SMALLEST_LEVEL = 24  # pixels


class Segments(NamedTuple):
    """ends: (n, 4) x1, y1, x2, y2.
    bent: (n,) True where this segment and the next are the two pieces of one polyline, joined at this one's second end.
    """

    ends: np.ndarray
    bent: np.ndarray

    @staticmethod
    def straight(ends: np.ndarray) -> "Segments":
        return Segments(ends, np.zeros(len(ends), bool))

    @property
    def lengths(self) -> np.ndarray:
        return np.asarray(np.hypot(*(self.ends[:, 2:] - self.ends[:, :2]).T))

    @property
    def angles(self) -> np.ndarray:
        """Degrees from the ground, 0 to 90."""
        across, down = abs(self.ends[:, 2:] - self.ends[:, :2]).T
        return np.asarray(np.degrees(np.arctan2(down, across)))

    def where(self, kept: np.ndarray) -> "Segments":
        """A piece whose partner goes is left straight."""
        return Segments(self.ends[kept], (self.bent & np.roll(kept, -1))[kept])


Finder = Callable[[np.ndarray, float], Segments]
"""From a grey picture and the shortest length of interest to segments in its pixels."""


@dataclass(frozen=True)
class Canny:
    low: float = 40
    high: float = 100
    blur: float = 1.0

    def __call__(self, grey: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The edge map, and the gradient across and down."""
        smooth = cv2.GaussianBlur(grey, (5, 5), self.blur)
        across, down = cv2.spatialGradient(smooth)
        return cv2.Canny(across, down, self.low, self.high, L2gradient=True), across, down


def lsd(grey: np.ndarray, shortest: float) -> Segments:
    """OpenCV's line segment detector (von Gioi et al. 2010)."""
    lines = cv2.createLineSegmentDetector(cv2.LSD_REFINE_NONE).detect(grey)[0]
    return Segments.straight(np.empty((0, 4)) if lines is None else lines.reshape(-1, 4) + 0.5)


@dataclass(frozen=True)
class ScaleSpace:
    """Runs a finder on ever smaller copies of the picture, so that a long, ragged leg is straight in one of them.

    person_pixels: the first copy shows a person of `min_height` this tall.
    shortest: the least length of a segment, in its own copy's pixels.
    """

    finder: Finder
    person_pixels: float = 64
    reduction: float = 2.0
    shortest: float = 10

    def __call__(self, scene: Scene) -> Segments:
        return scene.shared(self, lambda: self._find(scene))

    def levels(self, scene: Scene) -> list[np.ndarray]:
        levels = [cv2.cvtColor(scene.resized(self.person_pixels / scene.min_height), cv2.COLOR_RGB2GRAY)]
        while min(levels[-1].shape) / self.reduction >= SMALLEST_LEVEL:
            size = [math.ceil(side / self.reduction) for side in levels[-1].shape[::-1]]
            levels.append(cv2.resize(levels[-1], size))
        return levels

    def _find(self, scene: Scene) -> Segments:
        def at_level(grey: np.ndarray) -> Segments:
            found = self.finder(grey, self.shortest) if min(grey.shape) >= 3 else Segments.straight(np.empty((0, 4)))
            ends, bent = found.where((found.angles > LEAST_ANGLE) & (found.lengths >= self.shortest))
            return Segments(ends * ((scene.width / grey.shape[1], scene.height / len(grey)) * 2), bent)

        return Segments(*map(np.concatenate, zip(*scene.map(at_level, self.levels(scene)), strict=True)))
