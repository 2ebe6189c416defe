"""What a newcomer must do to be given an id."""

import math

import numpy as np

CONFIRMING_SECONDS = 0.06  # of confident boxes without a break
# Or faint boxes will do, if they differ from the background and travel as a person does.
FAINT_SHARE = 0.45  # of a confident score: the least mean
FEWEST_BOXES, LEAST_TRAVEL, LEAST_SPEED = 4, 0.5, 0.15  # the last two in body heights, and those a second
LONGEST_PAUSE = 0.25  # seconds for which such a newcomer may go unseen


class Trial:
    """threshold: the score of a confident box.
    moving: whether their first box differed from the background.
    """

    def __init__(self, threshold: float, centre: np.ndarray, time: float, *, moving: bool) -> None:
        self._threshold, self._origin, self.start, self._moving = threshold, centre, time, moving
        self._confident_since, self._last_seen = math.inf, time
        self._boxes, self._total_score = 0, 0.0

    def passed_with(self, score: float, centre: np.ndarray, height: float, time: float) -> bool:
        """Take one more box into account."""
        self._boxes, self._total_score, self._last_seen = self._boxes + 1, self._total_score + score, time
        self._confident_since = min(self._confident_since, time) if score >= self._threshold else math.inf
        return time - self._confident_since >= CONFIRMING_SECONDS or self._travelled(centre, height, time)

    def goes_on_unseen(self, time: float) -> bool:
        self._confident_since = math.inf
        return self._moving and time - self._last_seen <= LONGEST_PAUSE

    def _travelled(self, centre: np.ndarray, height: float, time: float) -> bool:
        """Far and steadily enough to rule out a flicker, or a branch in the wind."""
        credible = self._boxes >= FEWEST_BOXES and self._total_score / self._boxes >= FAINT_SHARE * self._threshold
        needed = max(LEAST_TRAVEL, LEAST_SPEED * (time - self.start))
        return self._moving and credible and math.dist(self._origin, centre) >= needed * height
