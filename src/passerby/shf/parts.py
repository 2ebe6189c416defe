"""The cascade as parts of the pipeline: a proposer that slides it, and verifiers that try it on given boxes."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from passerby import boxes
from passerby.compiling import kernel
from passerby.detections import Detections
from passerby.errors import InputError
from passerby.merging import Merge
from passerby.scene import Scene
from passerby.shf.classifier import NO_HITS, Classifier, regions_around
from passerby.shf.lanes import LANES
from passerby.shf.search import Window

TILE_CELLS = 256  # bounds the memory, whatever the picture's size
OVERHANG = 0.04  # how much of a person's height may lie outside the picture
NARROWEST_PERSON = 0.25  # width over height
MOST_BOXES_AT_ONCE = 256
ONE_POSITION = np.zeros((1, 2), np.int32)


class Tile(NamedTuple):
    """Part of a pyramid level. Its windows begin at every stride's cell up to the row and column `last`."""

    region: np.ndarray  # (1, 3)
    last: tuple[int, int]


@kernel
def positions_up_to(last: tuple[int, int], stride: int) -> np.ndarray:
    columns = last[1] // stride + 1
    positions = np.empty((last[0] // stride + 1, columns, 2), np.int32)
    for row in range(len(positions)):
        for column in range(columns):
            positions[row, column, 0], positions[row, column, 1] = row * stride, column * stride
    return positions.reshape(-1, 2)


@dataclass(frozen=True)
class SlidingWindows:
    """Proposes every window, at every scale, that passes the cascade. `stride` is in cells."""

    classifier: Classifier
    scales_per_octave: int
    stride: int = 1

    def __post_init__(self) -> None:
        if not (1 <= self.scales_per_octave <= 64 and 1 <= self.stride <= 64):
            raise InputError("the scales an octave and the stride must each be from 1 to 64")

    def __call__(self, scene: Scene) -> Detections:
        return self.classifier.gather(scene, lambda tile: self.scan(scene, tile)[0], self.tiles(scene))

    def scan(self, scene: Scene, tile: Tile) -> tuple[np.ndarray, np.ndarray]:
        return self.classifier.search(scene, tile.region, positions_up_to(tile.last, self.stride), tile.last)

    def tiles(self, scene: Scene) -> list[Tile]:
        window = self.classifier.window
        return _tiles(scene.width, scene.height, scene.min_height, window, self.scales_per_octave, self.stride)


@lru_cache(maxsize=64)
def _tiles(
    width: int, height: int, min_height: float, window: Window, scales_per_octave: int, stride: int
) -> list[Tile]:
    """The pyramid, finest first, with each level's positions centred on the picture."""
    tiles, tallest = [], min(height * (1 + 2 * OVERHANG), width / NARROWEST_PERSON)
    for level in itertools.count():
        person = min_height * 2 ** (level / scales_per_octave)
        if person > tallest * 2 ** (0.5 / scales_per_octave):
            break
        step = person / window.person_height
        spacing = step * stride * window.cell
        rows = 1 + max(0, round((height - person * (1 - 2 * OVERHANG)) / spacing))
        columns = 1 + max(0, math.ceil((width - person * NARROWEST_PERSON) / spacing))
        left = (width - (columns - 1) * spacing - window.width * step) / 2
        top = (height - (rows - 1) * spacing - window.height * step) / 2
        most_rows, most_columns = TILE_CELLS // stride, (TILE_CELLS + LANES - window.width // window.cell) // stride
        for row, column in itertools.product(range(0, rows, most_rows), range(0, columns, most_columns)):
            region = np.array([[left + column * spacing, top + row * spacing, step]])
            last = stride * (min(most_rows, rows - row) - 1), stride * (min(most_columns, columns - column) - 1)
            tiles.append(Tile(region, last))
    return tiles


@dataclass(frozen=True)
class NearbyWindows:
    """Verifies rough boxes by trying only those of the sliding windows that lie near one.

    across, down: how near, in cells. growth: how near in size, as a factor.
    """

    windows: SlidingWindows
    across: int = 1
    down: int = 2
    growth: float = 1.3

    def __call__(self, scene: Scene, candidates: Detections) -> Detections:
        classifier, window = self.windows.classifier, self.windows.classifier.window
        centres, steps = boxes.centres(candidates.xyxy), boxes.heights(candidates.xyxy) / window.person_height
        around = np.ones((2 * self.down + 1, 2 * self.across + 1), np.uint8)

        def search_tile(tile: Tile) -> np.ndarray:
            corner, step = tile.region[0, :2], tile.region[0, 2]
            similar = centres[(steps > step / self.growth) & (steps < step * self.growth)]
            cells = (((similar - corner) / step - np.divide(window[:2], 2)) / window.cell).round().astype(int)[:, ::-1]
            reachable = ((cells >= np.negative(around.shape)) & (cells <= np.add(tile.last, around.shape))).all(axis=1)
            wanted = np.zeros(np.add(tile.last, 1), np.uint8)
            wanted[tuple(cells[reachable].clip(0, tile.last).T)] = 1
            positions = np.ascontiguousarray(np.argwhere(cv2.dilate(wanted, around)), np.int32)
            return classifier.search(scene, tile.region, positions, tile.last)[0] if len(positions) else NO_HITS

        return classifier.gather(scene, search_tile, self.windows.tiles(scene))


@dataclass(frozen=True)
class CascadeVerifier:
    """Gives the boxes that pass the cascade, corrected and with its scores."""

    classifier: Classifier

    def __call__(self, scene: Scene, candidates: Detections) -> Detections:
        regions = regions_around(candidates.xyxy, self.classifier.window, margin=0)
        # Dealt out in turn, since the best boxes, which come first, go deepest.
        count = _share_count(scene, len(regions))
        shares = [regions[first::count].copy() for first in range(count)]
        found = _search_shares(self.classifier, scene, shares)
        return found[np.lexsort(found.xyxy.T)[::-1]].best_first()  # in an order that no dealing changes


@dataclass(frozen=True)
class LastLook:
    """Tries each merged box once more, now that it is well placed: corrects it again, and averages its two scores."""

    classifier: Classifier

    def __call__(self, scene: Scene, found: Detections) -> Detections:
        regions = regions_around(found.xyxy, self.classifier.window, margin=0)
        shares = np.array_split(regions, _share_count(scene, len(regions)))
        again = _search_shares(self.classifier.with_floor(-np.inf), scene, shares)  # so that every box comes back
        return Detections(again.xyxy, (found.scores + again.scores) / 2).best_first()


def _share_count(scene: Scene, regions: int) -> int:
    return max(min(scene.threads, regions), -(-regions // MOST_BOXES_AT_ONCE))


def _search_shares(classifier: Classifier, scene: Scene, shares: Sequence[np.ndarray]) -> Detections:
    """The hits, in order, among regions that hold one window each."""
    return classifier.gather(scene, lambda share: classifier.search(scene, share, ONE_POSITION, (0, 0))[0], shares)


@dataclass(frozen=True)
class Shortlist:
    """Keeps the best distinct boxes for a costlier verifier: `most` at the usual `min_height`, more below it."""

    most: int
    overlap: float

    def __post_init__(self) -> None:
        if not (self.most >= 1 and 0 <= self.overlap <= 1):
            raise InputError("a shortlist needs room for 1 box or more, and an overlap from 0 to 1")

    def __call__(self, scene: Scene, candidates: Detections) -> Detections:
        most = round(self.most * scene.room)
        best = np.argsort(-candidates.scores, kind="stable")[: 6 * most]
        return Merge(self.overlap, most=most)(candidates[best])
