"""A trained window classifier, and how a model file holds it."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from passerby import boxes
from passerby.detections import Detections
from passerby.errors import InputError
from passerby.scene import Scene
from passerby.shf.cascade import Trees
from passerby.shf.features import PATCHES, BlockShfs, PackedShfs, Shfs
from passerby.shf.grids import CHANNELS, INTEGRAL_CELL, PACKED_CELL
from passerby.shf.search import Regression, Window, integral_grids, octaves, packed_grids, search

LARGEST_WINDOW_SIDE = 256


def region_grids(scene: Scene, window: Window, regions: np.ndarray, rows: int, columns: int) -> np.ndarray:
    if window.cell == PACKED_CELL:
        return packed_grids(octaves(scene), regions, rows, columns, window.pooled)
    return integral_grids(octaves(scene), regions, rows, columns)


def regions_around(xyxy: np.ndarray, window: Window, margin: int) -> np.ndarray:
    """The regions whose windows, with `margin` cells on every side, have these boxes as their people."""
    steps = boxes.heights(xyxy)[:, None] / window.person_height
    return np.hstack([boxes.centres(xyxy) - steps * (np.array(window[:2]) / 2 + margin * window.cell), steps])


def fixed_aspect(aspect: float) -> Regression:
    return Regression(np.empty((0, 0, 4, CHANNELS), np.float32), np.array([0, 0, 0, math.log(aspect)], np.float32))


@dataclass(frozen=True)
class Classifier:
    """centre, spread: a cascade's sum `s` becomes the score 1 / (1 + exp((centre - s) / spread))."""

    window: Window
    trees: Trees = field(repr=False)
    shfs: Shfs = field(repr=False)
    regression: Regression = field(repr=False)
    centre: float = 0.0
    spread: float = 1.0

    def search(self, scene: Scene, regions: np.ndarray, positions: np.ndarray, last: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        """Try the positions, of which `last` is the greatest, in each region: rows of a box and a sum, and each position's depth."""
        width, height, _, cell, _ = self.window
        grids = region_grids(scene, self.window, regions, last[0] + height // cell, last[1] + width // cell)
        return search(grids, regions, positions, self.window, self.trees, self.shfs, self.regression)

    def detections(self, found: list[np.ndarray]) -> Detections:
        rows = np.concatenate(found) if found else np.empty((0, 5))
        return Detections(rows[:, :4], 0.5 + 0.5 * np.tanh((rows[:, 4] - self.centre) / (2 * self.spread)))

    def stored(self, name: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Its entries for a model's geometry and arrays."""
        geometry = {name: {"window": self.window._asdict(), "centre": self.centre, "spread": self.spread}}
        parts = {part: getattr(self, part)._asdict() for part in ("trees", "shfs", "regression")}
        return geometry, {f"{name}.{part}.{key}": np.asarray(item) for part in parts for key, item in parts[part].items()}

    @staticmethod
    def load(name: str, geometry: dict[str, Any], arrays: dict[str, np.ndarray]) -> "Classifier":
        """Kernels do not check their indices, so every shape and index is checked here."""

        def array(key: str, kind: type, *shape: int) -> np.ndarray:
            value = arrays[f"{name}.{key}"]
            fits = value.ndim == len(shape) and all(wanted in (-1, size) for wanted, size in zip(shape, value.shape, strict=True))
            _require(fits and value.dtype == kind and not np.isnan(value).any(), key)
            return np.array(value, order="C")

        settings, sizes = geometry[name], geometry[name]["window"]
        window = Window(int(sizes["width"]), int(sizes["height"]), float(sizes["person_height"]), int(sizes["cell"]), bool(sizes["pooled"]))
        _require(window.cell in (PACKED_CELL, INTEGRAL_CELL) and all(8 <= side <= LARGEST_WINDOW_SIDE for side in window[:3]), "window")
        _require(float(settings["spread"]) > 0, "spread")
        cells = np.array([window.height, window.width]) // window.cell

        thresholds = array("trees.thresholds", np.float32, -1, -1)
        count, nodes = thresholds.shape
        _require(count > 0 and nodes > 0 and (nodes + 1).bit_count() == 1, "trees")
        leaves = array("trees.leaves", np.float32, count, nodes + 1)
        slopes, floors = (array(f"trees.{key}", np.float32, count) for key in ("slopes", "floors"))
        trees = Trees(thresholds, leaves, slopes, floors, bool(array("trees.staged", bool)))

        shfs: Shfs
        if window.cell == PACKED_CELL:
            patches = array("shfs.patches", np.uint8, count * nodes, 2, 2)
            _require((patches < cells * (1, CHANNELS)).all(), "patches")
            shfs = PackedShfs(patches, array("shfs.signs", np.int8, count * nodes))
        else:
            blocks, weights = array("shfs.blocks", np.int32, -1, 6), array("shfs.weights", np.float32, -1, CHANNELS)
            patches, first_cells = array("shfs.patches", np.int32, count * nodes, PATCHES), array("shfs.first_cells", np.int32, len(blocks))
            corners, cell_sizes, cell_counts = np.hsplit(blocks.astype(np.int64), 3)
            _require((blocks >= 0).all() and (cell_sizes > 0).all() and (corners + cell_sizes * cell_counts <= cells).all(), "blocks")
            _require((first_cells >= 0).all() and (first_cells + cell_counts.prod(axis=1) <= len(weights)).all(), "first_cells")
            _require((patches >= 0).all() and (patches < len(blocks)).all(), "patches")
            confidences, biases = array("shfs.confidences", np.float32, *patches.shape), array("shfs.biases", np.float32, len(blocks))
            shfs = BlockShfs(patches, confidences, blocks, first_cells, weights, biases, bool(array("shfs.signs", bool)))

        regression = Regression(array("regression.weights", np.float32, -1, -1, 4, CHANNELS), array("regression.biases", np.float32, 4))
        _require(not regression.weights.size or (window.cell == PACKED_CELL and (regression.weights.shape[:2] == cells).all()), "regression")
        return Classifier(window, trees, shfs, regression, float(settings["centre"]), float(settings["spread"]))


def _require(condition: Any, part: str) -> None:
    if not condition:
        raise InputError(f"the cascade's {part} cannot be right")
