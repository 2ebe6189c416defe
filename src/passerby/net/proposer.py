"""The whole-picture network as a part of the pipeline: which passes it makes, and which boxes each may report."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from passerby import boxes
from passerby.detections import Detections
from passerby.errors import InputError
from passerby.merging import Merge
from passerby.net.looking import look
from passerby.net.runtime import Graph
from passerby.scene import Scene

SMALLEST_INPUT_SIDE = 96
HANDOVER = 0.65  # from this share of `largest` on, a person is reported by the coarser pass too
CLOSER_STEP, LEAST_STEP = 1.75, 1.2  # how many times as fine a closer look is; and the least that is worth one
LEAST_SHARE_OF_EVIDENCE = 0.02  # a fainter box does not widen the region looked at
CLOSER_MARGIN = 40  # pixels at the network's input, around the small people


@dataclass(frozen=True)
class NetworkProposer:
    """Looks at the whole picture, then coarsely for those too large for that, and closely where people are small.

    Sizes are a person's longer side, in pixels at the network's input.

    person_pixels: the picture is resized so that a person of `min_height` has this size.
    largest: larger people are left to a pass that is `reduction` times as coarse.
    contrast, brightness: a picture with less is `levelled` to these.
    small: smaller people are a reason to look closer, if the scene allows it.
    evidence: how much of it that takes. A sure person at half that size gives about 0.3.
    """

    graph: Graph
    person_pixels: float
    largest: float
    reduction: float
    contrast: float = 0
    small: float = 1
    evidence: float = math.inf
    brightness: float = 0

    def __post_init__(self) -> None:
        if not (
            self.reduction >= LEAST_STEP
            and self.largest > self.person_pixels > 0
            and self.small > 0
            and self.brightness < 255
        ):
            raise InputError("the proposer's sizes cannot be right")

    def __call__(self, scene: Scene) -> Detections:
        side = math.sqrt(scene.width * scene.height)
        scale = max(self.person_pixels / scene.min_height, min(1, SMALLEST_INPUT_SIDE / side))
        finest, *coarser = self._passes(scene, scale)
        return Detections.concatenate([self._with_closer_looks(scene, finest, scale), *coarser])

    def _look(self, scene: Scene, scale: float) -> Detections:
        return look(self.graph, scene, scale, self.contrast, self.brightness)

    def _passes(self, scene: Scene, scale: float) -> Iterator[Detections]:
        least = 0.0
        while scale * min(scene.height, 2 * scene.width) > self.largest:
            yield _sized(self._look(scene, scale), least, self.largest / scale)
            least, scale = HANDOVER * self.largest / scale, scale / self.reduction
        yield _sized(self._look(scene, scale), least, math.inf)

    def _with_closer_looks(self, scene: Scene, found: Detections, scale: float) -> Detections:
        """What a pass at `scale` found, with the small people in it replaced by what closer looks find."""
        finest = scale * scene.closer
        while scale * LEAST_STEP < finest and (region := self._region_of_small(scene, found, scale)) is not None:
            small, scale = self.small / scale, min(scale * CLOSER_STEP, finest)
            seen = _sized(self._look_at(scene, region, scale), 0, small / HANDOVER)
            inside = boxes.shares_inside(found.xyxy, region[None])[:, 0] > 0.5
            superseded = inside & (boxes.longer_sides(found.xyxy) < small)
            found = Detections.concatenate([found[~superseded], seen])
        return found

    def _region_of_small(self, scene: Scene, found: Detections, scale: float) -> np.ndarray | None:
        """The box around the small people, if there is enough evidence of them."""
        if self._evidence(found, scale).sum() < self.evidence:  # seldom passed, and spares the merge
            return None
        people = Merge(overlap=0.3)(found)
        if (evidence := self._evidence(people, scale)).sum() < self.evidence:
            return None
        small, margin = people.xyxy[evidence > LEAST_SHARE_OF_EVIDENCE * self.evidence], CLOSER_MARGIN / scale
        if not len(small):
            return None
        return boxes.clipped(boxes.around(small) + margin * boxes.OUTWARD, scene.width, scene.height)

    def _evidence(self, found: Detections, scale: float) -> np.ndarray:
        """More for a box the surer and the smaller it is."""
        return np.asarray(found.scores**2 * np.maximum(0, 1 - boxes.longer_sides(found.xyxy) * scale / self.small))

    def _look_at(self, scene: Scene, region: np.ndarray, scale: float) -> Detections:
        finer = scene.finer(scale)
        zoom = finer.width / scene.width
        left, top, right, bottom = (region * zoom).astype(int)
        part = Scene(finer.pixels[top:bottom, left:right], finer.min_height, finer.bgr, finer.threads)
        seen = self._look(part, scale / zoom)
        return Detections((seen.xyxy + np.array([left, top, left, top])) / zoom, seen.scores)


def _sized(found: Detections, least: float, most: float) -> Detections:
    sizes = boxes.longer_sides(found.xyxy)
    return found[(sizes >= least) & (sizes <= most)]
