"""A trained window classifier."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from passerby import boxes
from passerby.detections import Detections
from passerby.scene import Item, Scene
from passerby.shf.cascade import Trees
from passerby.shf.features import Shfs
from passerby.shf.grids import CHANNELS, PACKED_CELL
from passerby.shf.search import Regression, Window, integral_grids, octaves, packed_grids, search

NO_HITS = np.empty((0, 5))


def region_grids(scene: Scene, window: Window, regions: np.ndarray, rows: int, columns: int) -> np.ndarray:
    source = octaves(scene)
    if window.cell == PACKED_CELL:
        return packed_grids(source, regions, rows, columns, window.pooled)
    return integral_grids(source, regions, rows, columns)


def regions_around(xyxy: np.ndarray, window: Window, margin: int) -> np.ndarray:
    """The regions whose windows, with `margin` cells on every side, have these boxes as their people."""
    steps = boxes.heights(xyxy)[:, None] / window.person_height
    return np.hstack([boxes.centres(xyxy) - steps * (np.array(window[:2]) / 2 + margin * window.cell), steps])


def fixed_aspect(aspect: float) -> Regression:
    return Regression(np.empty((0, 0, 4, CHANNELS), np.float32), np.array([0, 0, 0, math.log(aspect)], np.float32))


@dataclass(frozen=True)
class Classifier:
    """centre, spread: a cascade's sum `s` becomes the score 1 / (1 + exp((centre - s) / spread)).
    confidence_map: section 2.2's, if training made one; it is kept only to be shown.
    """

    window: Window
    trees: Trees = field(repr=False)
    shfs: Shfs = field(repr=False)
    regression: Regression = field(repr=False)
    centre: float = 0.0
    spread: float = 1.0
    confidence_map: np.ndarray | None = field(default=None, repr=False)

    def with_floor(self, floor: float) -> "Classifier":
        """The same trees, which drop a window once its sum is below `floor`."""
        return replace(self, trees=self.trees._replace(floors=np.full_like(self.trees.floors, floor)))

    def search(
        self, scene: Scene, regions: np.ndarray, positions: np.ndarray, last: tuple[int, int]
    ) -> tuple[np.ndarray, np.ndarray]:
        """`search` in these regions, each large enough for a window at the row and column `last`."""
        width, height, _, cell, _ = self.window
        grids = region_grids(scene, self.window, regions, last[0] + height // cell, last[1] + width // cell)
        return search(grids, regions, positions, self.window, self.trees, self.shfs, self.regression)

    def gather(self, scene: Scene, work: Callable[[Item], np.ndarray], items: Sequence[Item]) -> Detections:
        """All the hits of `work`, which searches one item, on the scene's threads."""
        octaves(scene)  # before the threads start, so that they share it
        rows = np.concatenate([NO_HITS, *scene.map(work, items)])
        return Detections(rows[:, :4], 0.5 + 0.5 * np.tanh((rows[:, 4] - self.centre) / (2 * self.spread)))
