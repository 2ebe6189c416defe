"""Matching one picture's detections to its ground truth, as Dollár et al. 2012 do."""

from typing import NamedTuple

import numpy as np

from passerby import boxes
from passerby.detections import Detections

FALSE_POSITIVE, DISCARDED = -1, -2


class Matched(NamedTuple):
    """One picture's detections and targets as the protocol shapes them, and what `match` made of each detection."""

    found: Detections
    targets: np.ndarray
    outcomes: np.ndarray


def match(found: np.ndarray, targets: np.ndarray, ignored: np.ndarray, overlap: float) -> np.ndarray:
    """For each box, given best first: the index of the target that it takes, FALSE_POSITIVE or DISCARDED."""
    outcomes = np.full(len(found), FALSE_POSITIVE)
    if len(found) and len(ignored):
        outcomes[(boxes.shares_inside(found, ignored) >= overlap).any(axis=1)] = DISCARDED
    if len(found) and len(targets):
        overlaps = boxes.overlaps(found, targets)
        for row in np.flatnonzero((overlaps >= overlap).any(axis=1)):
            best = len(targets) - 1 - overlaps[row, ::-1].argmax()  # on a tie, the later target
            if overlaps[row, best] >= overlap:
                outcomes[row] = best
                overlaps[:, best] = -1
    return outcomes
