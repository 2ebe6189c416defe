"""The pipeline's last step: one box for each person."""

from dataclasses import dataclass

import cv2
import numpy as np

from passerby import boxes
from passerby.detections import Detections

CANDIDATES_PER_KEPT = 20  # only this many of the best are looked at, since the work grows with their square


@dataclass(frozen=True)
class Merge:
    """Keeps the best box of each cluster of overlapping ones, best first.

    overlap: a box joins a better one if their intersection over union exceeds this.
    vote: if set, a kept box moves to the score-weighted mean of those that overlap it this much.
    nested: if set, a box also goes when it and a better one share this much of the smaller's area.
    most: how many boxes are kept.
    """

    overlap: float = 0.5
    vote: float | None = None
    nested: float | None = None
    most: int = 1000

    def __call__(self, found: Detections) -> Detections:
        if len(found) < 2:
            return found
        order = np.argsort(-found.scores, kind="stable")[: CANDIDATES_PER_KEPT * self.most]
        xyxy, scores = found.xyxy[order], found.scores[order]
        # OpenCV wants positive float32 scores; ranks are that, and keep the order exactly.
        kept = np.asarray(cv2.dnn.NMSBoxes(boxes.to_xywh(xyxy).tolist(), range(len(order), 0, -1), 0, self.overlap))
        kept = kept[: self.most]
        merged = Detections(xyxy[kept], scores[kept])
        if self.vote is not None:
            weights = (boxes.overlaps(merged.xyxy, xyxy) >= self.vote) * np.maximum(scores, 0)
            totals = weights.sum(axis=1, keepdims=True)
            np.divide(weights @ xyxy, totals, out=merged.xyxy, where=totals > 0)
        return merged if self.nested is None else merged[_outermost(merged.xyxy, self.nested)]


def _outermost(xyxy: np.ndarray, share: float) -> np.ndarray:
    """Which boxes, given best first, are not nested with a better one that stays."""
    inside = boxes.shares_inside(xyxy, xyxy) > share
    better, worse = np.nonzero(inside | inside.T)
    stays = [True] * len(xyxy)
    for first, second in zip(better.tolist(), worse.tolist(), strict=True):
        if first < second and stays[first]:
            stays[second] = False
    return np.array(stays)
