"""One box for each person."""

from dataclasses import dataclass

import cv2
import numpy as np

from passerby import boxes
from passerby.detections import Detections

MOST_AT_ONCE = 2000  # the work grows with the square of their number, so more boxes are merged half by half
REACH = 2  # a box bears on none whose centre is more than this many times its own size away
QUORUM_POWER = 0.25


@dataclass(frozen=True)
class Merge:
    """Keeps the best box of each cluster of overlapping ones, best first.

    overlap: a box joins a better one if their intersection over union exceeds this.
    vote: if set, a kept box moves to the score-weighted mean of those that overlap it this much.
    nested: if set, a box also goes when it and a better one share this much of the smaller's area.
    most: if set, how many boxes are kept.
    quorum: with `vote`, a box whose voters' scores add up to less than this keeps its place but loses some score.
    """

    overlap: float = 0.5
    vote: float | None = None
    nested: float | None = None
    most: int | None = None
    quorum: float = 0

    def __call__(self, found: Detections) -> Detections:
        if not len(found):
            return found
        order = (-found.scores).argsort(kind="stable")
        _, xyxy, scores = self._in_halves(found.xyxy[order], found.scores[order])
        best = (-scores).argsort(kind="stable")[: self.most]
        return Detections(xyxy[best], scores[best])

    def _in_halves(self, xyxy: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, ...]:
        """Of boxes given best first: the numbers of those that stay, and their new places and scores."""
        if len(xyxy) <= MOST_AT_ONCE or not (halves := _halves(xyxy)):
            return self._at_once(xyxy, scores)
        parts = []
        for own, nearby in halves:
            kept, *merged = self._in_halves(xyxy[nearby], scores[nearby])
            parts.append([column[own[nearby[kept]]] for column in (nearby[kept], *merged)])
        return tuple(np.concatenate(columns) for columns in zip(*parts, strict=True))

    def _at_once(self, xyxy: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, ...]:
        # OpenCV wants positive float32 scores; ranks are that, and keep the order exactly.
        ranks = np.arange(len(xyxy), 0, -1, dtype=np.float32)
        kept: np.ndarray = np.asarray(cv2.dnn.NMSBoxes(boxes.to_xywh(xyxy), ranks, 0, self.overlap))  # type: ignore[arg-type]
        best, best_scores = xyxy[kept], scores[kept]
        if self.vote is not None:
            weights = (boxes.overlaps(best, xyxy) >= self.vote) * np.maximum(scores, 0)
            support = weights.sum(axis=1, keepdims=True)
            np.divide(weights.dot(xyxy), support, out=best, where=support > 0)
            if self.quorum > 0:
                best_scores *= np.minimum(1, support[:, 0] / self.quorum) ** QUORUM_POWER
        if self.nested is None:
            return kept, best, best_scores
        stays = _outermost(best, self.nested)
        return kept[stays], best[stays], best_scores[stays]


def _halves(xyxy: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each side of the best cut: which boxes are its own, and the numbers of those that bear on them.

    There is no use in cutting boxes that all lie on one another, and then there are no halves.
    """
    centres = boxes.centres(xyxy)
    offsets = centres - np.median(centres, axis=0)
    near_cut = np.abs(offsets) < REACH * boxes.sizes(xyxy)
    axis = near_cut.sum(axis=0).argmin()
    before = offsets[:, axis] < 0
    halves = [(own, np.flatnonzero(own | near_cut[:, axis])) for own in (before, ~before)]
    return halves if max(len(nearby) for _, nearby in halves) < 0.75 * len(xyxy) else []


def _outermost(xyxy: np.ndarray, share: float) -> np.ndarray:
    """Which boxes, given best first, are not nested with a better one that stays."""
    inside = boxes.shares_inside(xyxy, xyxy) > share
    better, worse = np.nonzero(inside | inside.T)
    stays = [True] * len(xyxy)
    for first, second in zip(better.tolist(), worse.tolist(), strict=True):
        if first < second and stays[first]:
            stays[second] = False
    return np.array(stays)
