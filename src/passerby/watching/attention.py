"""Where in a frame to look, and how finely."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from passerby import boxes
from passerby.detections import Detections
from passerby.pipeline import Proposer
from passerby.scene import Scene

WELL_SEEN = 3.0  # someone this many times `min_height` is found as well as they can be, so a finer look is wasted
MARGIN = 0.4  # of a person's size: room for a step, and for what the network needs to see around them
LEAST_SIDE = 4.3  # times `min_height`
SIZES_KEPT, FEWEST_SIZES = 600, 20
SMALL_SHARE = 0.1  # of the people seen lately, this share count as the small ones
MOST_COARSENING = 2.0
OWN_SHARE = 0.7  # a change with this much of it around tracked people is theirs, or their shadow's
MOST_AREAS = 48  # more, as in rain, are searched as one
COST_OF_AN_AREA = 48  # the work of starting on one, in squares of `min_height`


class Areas(NamedTuple):
    """Boxes to search, and the shortest person to look for in each."""

    xyxy: np.ndarray
    min_heights: np.ndarray

    @property
    def costs(self) -> np.ndarray:
        return np.asarray(boxes.areas(self.xyxy) / self.min_heights**2 + COST_OF_AN_AREA)


class Attention:
    """Learns how large people are in this view. Everything is in pixels of a frame of this `size`.

    usual: the detector's `min_height`. No area is searched more finely.
    """

    def __init__(self, size: tuple[int, int], usual: float) -> None:
        self._size, self._usual = size, usual
        self._sizes: deque[float] = deque(maxlen=SIZES_KEPT)
        self._learnt = usual

    def learn(self, people: np.ndarray) -> None:
        self._sizes.extend(boxes.longer_sides(people).tolist())
        if len(people) and len(self._sizes) >= FEWEST_SIZES:
            small = sorted(self._sizes)[int(SMALL_SHARE * len(self._sizes))]
            self._learnt = min(max(small / WELL_SEEN, self._usual), MOST_COARSENING * self._usual)

    def around(self, people: np.ndarray, blobs: np.ndarray) -> Areas:
        """Each person at their own scale, and changes that are not theirs at the scale of whoever may be there."""
        sizes = boxes.longer_sides(people)
        known = self._widened(people, sizes, np.maximum(sizes / WELL_SEEN, self._usual))
        blobs = blobs[boxes.shares_inside(blobs, known.xyxy).sum(axis=1) < OWN_SHARE]
        # What changed may be only an arm, so a newcomer gets the room of a whole person.
        rooms = np.maximum(boxes.longer_sides(blobs), WELL_SEEN * self._learnt)
        new = self._widened(blobs, rooms, np.full(len(blobs), self._learnt))
        areas = Areas(np.vstack([known.xyxy, new.xyxy]), np.hstack([known.min_heights, new.min_heights]))
        if len(areas.xyxy) > MOST_AREAS:
            return self._whole(areas)
        joined = _joined(areas)
        return min(joined, self._whole(areas), key=lambda each: each.costs.sum()) if len(joined.xyxy) > 1 else joined

    def _whole(self, areas: Areas) -> Areas:
        return Areas(boxes.around(areas.xyxy)[None], areas.min_heights.min(keepdims=True))

    def _widened(self, xyxy: np.ndarray, sizes: np.ndarray, min_heights: np.ndarray) -> Areas:
        wanted = np.maximum(boxes.sizes(xyxy) + 2 * MARGIN * sizes[:, None], LEAST_SIDE * min_heights[:, None])
        return Areas(boxes.clipped(boxes.from_centres(boxes.centres(xyxy), wanted), *self._size), min_heights)


def _joined(areas: Areas) -> Areas:
    """Areas that overlap become one, so that nobody is cut in two."""
    xyxy, min_heights = areas
    while len(xyxy) > 1:
        touching = boxes.intersections(xyxy, xyxy) > 0
        group = touching[touching.sum(axis=1).argmax()]
        if group.sum() < 2:
            break
        xyxy = np.vstack([xyxy[~group], boxes.around(xyxy[group])])
        min_heights = np.append(min_heights[~group], min_heights[group].min())
    return Areas(xyxy, min_heights)


@dataclass(frozen=True)
class InAreas:
    """A proposer that searches only these areas of a frame of this size."""

    proposer: Proposer
    areas: Areas
    size: tuple[int, int]

    def __call__(self, scene: Scene) -> Detections:
        zoom = np.divide((scene.width, scene.height), self.size)
        found = []
        for xyxy, min_height in zip(self.areas.xyxy * np.tile(zoom, 2), self.areas.min_heights * zoom[1], strict=True):
            left, top, right, bottom = xyxy.round().astype(int)
            if left < right and top < bottom:
                pixels = scene.pixels[top:bottom, left:right]
                seen = self.proposer(Scene(pixels, min_height, scene.bgr, scene.threads))
                found.append(Detections(seen.xyxy + np.array([left, top, left, top]), seen.scores))
        return Detections.concatenate(found)
