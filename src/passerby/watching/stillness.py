"""Whoever keeps still is still there, whether or not the detector sees them again."""

from dataclasses import dataclass

import numpy as np

from passerby import boxes
from passerby.detections import Detections
from passerby.watching.changes import Changes

MOST_STIRRED = 0.2  # of a box; once so much has changed, the person must be found again
SAME_PERSON = 0.35  # overlap
FAINTEST_STILL = 0.25  # a fainter box counts only while something moves in it
DOUBTFUL_HOLD = 15.0  # seconds for which a doubtful box stands without being found again
# After so many seconds without a confident box, it was a thing: one that came into view, or one that was always there.
PATIENCE_WITH_ARRIVALS, PATIENCE_WITH_FIXTURES = 1800.0, 120.0


@dataclass
class _Stay:
    xyxy: np.ndarray
    score: float
    found_at: float
    confident_at: float
    stirred: float = 0.0
    given_up: bool = False

    @property
    def confident(self) -> bool:
        return self.confident_at == self.found_at

    def stands(self, time: float) -> bool:
        recent = self.confident or (self.score >= FAINTEST_STILL and time - self.found_at < DOUBTFUL_HOLD)
        return recent and self.stirred < MOST_STIRRED and not self.given_up


class Stillness:
    """Remembers where each tracked person was last found. `threshold` is the score of a confident box."""

    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        self._stays: dict[int | None, _Stay] = {}

    @property
    def xyxy(self) -> np.ndarray:
        return _boxes([stay for stay in self._stays.values() if not stay.given_up])

    def stir(self, changes: Changes, time: float) -> tuple[np.ndarray, np.ndarray]:
        """The boxes in which something has just changed, and the others."""
        stays = list(self._stays.values())
        xyxy = _boxes(stays)
        shares = changes.shares_changed(xyxy)
        for stay, share in zip(stays, shares.tolist(), strict=True):
            stay.stirred += share
            doubted_for = time - stay.confident_at
            stay.given_up = doubted_for > PATIENCE_WITH_ARRIVALS or (
                doubted_for > PATIENCE_WITH_FIXTURES and not changes.novel(stay.xyxy[None])[0]
            )
        return xyxy[shares > 0], xyxy[shares == 0]

    def missed_by(self, found: Detections, time: float) -> Detections:
        """Those who have kept still, and have no box among these."""
        stays = [stay for stay in self._stays.values() if stay.stands(time)]
        still = Detections(_boxes(stays), np.array([stay.score for stay in stays]))
        return still[boxes.best_overlaps(still.xyxy, found.xyxy) < SAME_PERSON] if stays and len(found) else still

    def remember(self, people: Detections, hidden: Detections, found: Detections, time: float) -> None:
        """people, hidden: those tracked in this frame. found: the boxes that the detector itself gave for it."""
        fresh = {xyxy.tobytes() for xyxy in found.xyxy}
        stays = {track_id: self._stays[track_id] for _, _, track_id in hidden if track_id in self._stays}
        for xyxy, score, track_id in people:
            before, is_fresh = self._stays.get(track_id), xyxy.tobytes() in fresh
            if is_fresh and (score >= self._threshold or not before):
                stays[track_id] = _Stay(xyxy, score, time, time if score >= self._threshold else time - DOUBTFUL_HOLD)
            elif before and is_fresh and not (before.confident and before.stands(time)):
                stays[track_id] = _Stay(xyxy, score, time, before.confident_at, given_up=before.given_up)
            elif before:
                stays[track_id] = before
        self._stays = stays

    def lately_found(self, people: Detections, since: float) -> Detections:
        """Those of these tracked people whom the detector has found since that time."""
        stays = (self._stays.get(track_id) for _, _, track_id in people)
        return people[np.array([stay is not None and stay.found_at >= since for stay in stays], bool)]


def _boxes(stays: list[_Stay]) -> np.ndarray:
    return np.array([stay.xyxy for stay in stays]).reshape(-1, 4)
