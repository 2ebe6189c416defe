"""A pipeline whose verifier spends its looks where the earlier frames say that they are needed."""

from dataclasses import dataclass, replace

import numpy as np

from passerby import boxes
from passerby.detections import Detections
from passerby.net.verifier import NetworkVerifier
from passerby.pipeline import Pipeline
from passerby.scene import Scene

SETTLED_SCORE, SETTLED_OVERLAP = 0.7, 0.6  # such a box on a tracked person needs no second opinion
FAINTEST, FOUND_OVERLAP = 0.05, 0.5  # without such a box, the proposer has missed them
PRIOR = 0.15  # the score of a hunch, before the verifier has seen it
MOST_EXPECTED, MOST_SILHOUETTES = 3, 2  # in one frame
SILHOUETTE_ASPECTS = (0.2, 1.6)  # width over height
LEAST_IN_VIEW = 0.4  # of an expected box; with less, they have left
MOST_SHARED = 0.6  # a hunch with more of it inside a found person has only found them again


@dataclass(frozen=True)
class Hunches:
    """Boxes in which someone may be, in pixels of a frame of this `size`.

    expected: where tracked people should be by now.
    silhouettes: what stands out from the background.
    """

    expected: np.ndarray
    silhouettes: np.ndarray
    size: tuple[int, int]

    def guiding(self, pipeline: Pipeline) -> Pipeline:
        """One without a network to verify with stays as it is."""
        parts = list(pipeline.finishers)
        verifier = next((part for part in parts if isinstance(part, NetworkVerifier)), None)
        if verifier is None:
            return pipeline
        place = parts.index(verifier)
        before = replace(pipeline, finishers=parts[:place])

        # As a proposer, since a finisher is not run where nothing was proposed.
        def propose(scene: Scene) -> Detections:
            return self._verified(scene, before(scene), verifier)

        return replace(pipeline, proposer=propose, verifiers=(), merger=_unmerged, finishers=parts[place + 1 :])

    def _verified(self, scene: Scene, found: Detections, verifier: NetworkVerifier) -> Detections:
        zoom = np.tile(np.divide((scene.width, scene.height), self.size), 2)
        whole = self.expected * zoom
        expected = boxes.clipped(whole, scene.width, scene.height)
        expected = expected[boxes.areas(expected) > LEAST_IN_VIEW * boxes.areas(whole)]
        found = found[found.scores >= FAINTEST]
        fits = boxes.overlaps(found.xyxy, expected)
        settled = (found.scores >= SETTLED_SCORE) & (fits.max(axis=1, initial=0) >= SETTLED_OVERLAP)
        (unsettled,) = (~settled).nonzero()
        chosen = unsettled[replace(verifier, most=verifier.most + len(expected) // 2).choose(found[unsettled])]

        sure = found.xyxy[found.scores >= SETTLED_SCORE]
        missed = expected[fits.max(axis=0, initial=0) < FOUND_OVERLAP]
        hunches = np.vstack([_apart_from(missed, sure)[:MOST_EXPECTED], self._strangers(scene, zoom, found, expected)])
        if not len(chosen) + len(hunches):
            return found
        unproven = Detections(hunches, np.full(len(hunches), PRIOR))
        judged = verifier.judge(scene, Detections.concatenate([found[chosen], unproven]))
        return Detections.concatenate([found[~np.isin(np.arange(len(found)), chosen)], judged])

    def _strangers(self, scene: Scene, zoom: np.ndarray, found: Detections, expected: np.ndarray) -> np.ndarray:
        """The largest silhouettes that could be a person's, and that nobody accounts for."""
        shapes = self.silhouettes * zoom
        aspects = boxes.widths(shapes) / boxes.heights(shapes)
        least, most = SILHOUETTE_ASPECTS
        shapes = shapes[(boxes.longer_sides(shapes) >= scene.min_height) & (aspects > least) & (aspects < most)]
        shapes = shapes[boxes.best_overlaps(shapes, found.xyxy) < FOUND_OVERLAP]
        shapes = _apart_from(shapes, np.vstack([found.xyxy[found.scores >= SETTLED_SCORE], expected]))
        return np.asarray(shapes[np.argsort(-boxes.areas(shapes))[:MOST_SILHOUETTES]])


def _apart_from(xyxy: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.asarray(xyxy[boxes.shares_inside(xyxy, others).sum(axis=1) < MOST_SHARED])


def _unmerged(found: Detections) -> Detections:
    return found
