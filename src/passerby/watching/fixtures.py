"""Boxes that have never moved: mostly furniture, and sometimes a person who was there from the start."""

import numpy as np

from passerby import boxes
from passerby.detections import Detections

# The mean score of such a box must be this much of the way from the threshold to 1. Few who keep still are lying down.
DOUBT, DOUBT_IF_WIDE = 0.25, 0.6
SAME_PLACE = 0.5  # overlap
LOOKS_AVERAGED = 30
UNSEEN_LOOKS, UNSEEN_SCORE = 2, 0.4  # a box that earlier searches did not give starts as if seen faintly in them
MOST_PLACES = 2000


class Fixtures:
    """Judges each by its mean score, since a sofa that is looked at all day will sometimes score well."""

    def __init__(self, threshold: float) -> None:
        self._threshold, self._unseen_score = threshold, min(UNSEEN_SCORE, threshold)
        self._xyxy, self._means, self._looks = np.empty((0, 4)), np.empty(0), np.empty(0)
        self._promising, self._first = np.empty((0, 4)), True

    def believed(self, found: Detections) -> np.ndarray:
        """Which of these boxes, none of which differs from the background, are people."""
        first, self._first = self._first, False
        if not len(found):
            return np.empty(0, bool)
        new = found.xyxy[boxes.best_overlaps(found.xyxy, self._xyxy) < SAME_PLACE]
        kept = slice(-MOST_PLACES, None)
        self._xyxy = np.vstack([self._xyxy[kept], new])
        self._means = np.append(self._means[kept], np.full(len(new), self._unseen_score))
        self._looks = np.append(self._looks[kept], np.full(len(new), 0 if first else UNSEEN_LOOKS))
        places = boxes.overlaps(found.xyxy, self._xyxy).argmax(axis=1)
        self._looks[places] = np.minimum(self._looks[places] + 1, LOOKS_AVERAGED)
        self._means[places] += (found.scores - self._means[places]) / self._looks[places]
        doubts = np.where(boxes.widths(found.xyxy) > boxes.heights(found.xyxy), DOUBT_IF_WIDE, DOUBT)
        sure = self._threshold + doubts * (1 - self._threshold)
        believed = self._means[places] >= sure
        self._promising = found.xyxy[~believed & (found.scores >= (1 + sure) / 2)]
        return np.asarray(believed)

    def take_promising(self) -> np.ndarray:
        """The boxes that have just scored very well, and lack only more looks."""
        promising, self._promising = self._promising, np.empty((0, 4))
        return promising
