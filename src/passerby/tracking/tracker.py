"""ByteTrack (Zhang et al. 2022): confident boxes are matched first, and doubtful ones keep tracks alive."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from passerby import boxes
from passerby.detections import Detections
from passerby.errors import InputError
from passerby.tracking.cues import Cues, blended, likeness_of_colours
from passerby.tracking.motion import MEASUREMENT_NOISE, Motion
from passerby.tracking.trial import FAINT_SHARE, Trial

LOWEST_USEFUL_SCORE = 0.1
LENIENCE = 0.85  # of the detector's threshold: a track must be seen repeatedly, so it can start from a lower score
LOST_SECONDS = 2.0  # how long a hidden person keeps their id
COVERED_SECONDS = 5.0  # or if they stay behind someone who walks with them
GLIMPSE_SECONDS = 0.7  # or if they were seen only for a moment, as a bag may be
LEAST_COVER = 0.4  # the share of their box that such a companion covers
MOST_SPEED_GAP = 0.5  # body heights a second
LEAST_OVERLAP, NEARNESS_WEIGHT = 0.3, 0.5
LEAST_DOUBTFUL_NEARNESS = 0.7
MOST_DEVIATIONS = 5.5
LEAST_MOVING_OVERLAP = 0.35
MOST_NESTED = 0.75  # a box with more than this share inside someone else's is a part of them
MOST_SHARED = 0.2  # of a box, with other people's, if its colours are to be remembered
# Once everyone's pace is known, it tells where they are for a short while: seconds, seconds and body heights.
SETTLING_SECONDS, LONGEST_FORESIGHT, LONGEST_FORESEEN_STEP = 0.5, 0.11, 0.14
SHORT_FORESIGHT = 0.045  # while there are newcomers: every other frame of a fast camera
NOBODY = Detections(track_ids=np.empty(0, np.int64))


@dataclass(eq=False)
class _Track:
    motion: Motion
    trial: Trial
    colours: np.ndarray
    last_seen: float
    id: int = 0  # until confirmed
    missed: bool = False  # whether the latest frame gave no box for them
    covered_at: float = -math.inf  # when they were last thought to be behind someone

    @property
    def seconds_seen(self) -> float:
        return self.last_seen - self.trial.start

    def is_lost(self, time: float) -> bool:
        patience = COVERED_SECONDS if time - self.covered_at <= LOST_SECONDS else LOST_SECONDS
        earned = GLIMPSE_SECONDS + 2 * self.seconds_seen**2  # all of it, after a second or so
        return time - self.last_seen > (min(patience, earned) if self.missed else patience)


class Tracker:
    """Gives each person an id that lasts from frame to frame. Use one for each video.

    threshold: the detector's own. Boxes that score nearly as much can start a track.
    """

    def __init__(self, threshold: float = 0.5) -> None:
        self.threshold = LENIENCE * threshold
        self._tracks: list[_Track] = []
        self._time: float | None = None
        self._last_id = 0

    @property
    def following(self) -> int:
        """How many tracks there are, in view or not."""
        return len(self._tracks)

    @property
    def hidden(self) -> Detections:
        """Where those who keep their id, but were not seen in the latest frame, are thought to be. Scores are 0."""
        tracks = [track for track in self._tracks if track.id and track.missed]
        if not tracks:
            return NOBODY
        return Detections(_boxes(tracks), np.zeros(len(tracks)), np.array([track.id for track in tracks]))

    @property
    def undecided(self) -> np.ndarray:
        """The boxes of those who are hidden, or have no id yet."""
        return _boxes([track for track in self._tracks if not track.id or track.missed])

    def restart(self) -> None:
        """Forget everyone, as after a break. No id is used again."""
        self._tracks, self._time = [], None

    def expected(self, time: float) -> Detections:
        """Where everyone should be at this time. Scores are 0, and so are the ids of newcomers."""
        ids = np.array([track.id for track in self._tracks])
        return Detections(_boxes(self._tracks, time - (self._time or 0.0)), np.zeros(len(ids)), ids)

    def foreseen(self, people: Detections, time: float) -> Detections | None:
        """The latest update's people, moved on to this time. None if that cannot be foretold well."""
        elapsed, tracks = time - (self._time or 0.0), {track.id: track for track in self._tracks}
        seen = [tracks[track_id] for _, _, track_id in people if track_id]
        settled = 0 not in tracks and all(time - each.trial.start >= SETTLING_SECONDS for each in seen)
        if elapsed > (LONGEST_FORESIGHT if settled else SHORT_FORESIGHT):
            return None
        steps = elapsed * np.array([track.motion.velocity[:2] for track in seen]).reshape(-1, 2)
        if (np.hypot(*steps.T) > LONGEST_FORESEEN_STEP * boxes.heights(people.xyxy)).any():
            return None
        return Detections(people.xyxy + np.tile(steps, 2), people.scores, people.track_ids)

    def update(self, people: Detections, time: float | None, cues: Cues | None = None) -> Detections:
        """The boxes that belong to a track, with its id. `time` is the frame's, in seconds."""
        if time is None:
            raise InputError("tracking needs each frame's time: give the frame rate (--fps)")
        cues = cues or Cues.none_for(len(people))
        elapsed = 0.0 if self._time is None else max(0.0, time - self._time)
        self._tracks = [track for track in self._tracks if not track.is_lost(time)]
        for track in self._tracks:
            track.motion.predict(elapsed)

        confident = np.flatnonzero(people.scores >= self.threshold).tolist()
        doubtful = np.flatnonzero((people.scores < self.threshold) & (people.scores >= LOWEST_USEFUL_SCORE)).tolist()
        known, new = ([track for track in self._tracks if bool(track.id) == confirmed] for confirmed in (True, False))
        assign = partial(_assign, people, cues)
        matched = assign(known, confident, _resemblance, 0.0)
        carried = _take_carried(known, people.xyxy[list(matched)])
        matched |= assign(known, doubtful, _nearness, LEAST_DOUBTFUL_NEARNESS)
        faint = [index for index in doubtful if cues.moving[index]]
        matched |= assign(known, faint, _overlap, LEAST_MOVING_OVERLAP)
        known += carried
        matched |= assign(new, confident, _nearness, 0.0)
        matched |= assign(new, faint, _nearness, LEAST_DOUBTFUL_NEARNESS)

        _correct(matched, people, cues, time)
        _follow_companions(known, list(matched.values()), time)
        faint = [index for index in faint if people.scores[index] >= FAINT_SHARE * self.threshold]
        for index in _not_parts(confident + faint, list(matched), people):
            motion = Motion(people.xyxy[index])
            trial = Trial(self.threshold, motion.centre, time, moving=cues.moving[index])
            matched[index] = _Track(motion, trial, cues.colours[index], time)
        for index, track in matched.items():
            self._try(track, people.scores[index], time)
        on_trial = [track for track in new if track.trial.goes_on_unseen(time)]
        self._tracks, self._time = known + on_trial + list(matched.values()), time
        for track in self._tracks:
            track.missed = track.last_seen != time
        shown = sorted(index for index, track in matched.items() if track.id)
        return Detections(people.xyxy[shown], people.scores[shown], np.array([matched[index].id for index in shown]))

    def _try(self, track: _Track, score: float, time: float) -> None:
        """Give a newcomer an id if they have earned it. Those in the first frame have had no time to."""
        motion = track.motion
        if not track.id and (track.trial.passed_with(score, motion.centre, motion.height, time) or self._time is None):
            self._last_id += 1
            track.id = self._last_id


def _correct(matched: dict[int, _Track], people: Detections, cues: Cues, time: float) -> None:
    xyxy = people.xyxy[list(matched)]
    covered = boxes.shares_inside(xyxy, xyxy).sum(axis=1) - 1
    for (index, track), share in zip(matched.items(), covered, strict=True):
        track.motion.correct(people.xyxy[index])
        track.last_seen = time
        if share < MOST_SHARED:
            track.colours = blended(track.colours, cues.colours[index])


def _take_carried(unmatched: list[_Track], people: np.ndarray) -> list[_Track]:
    """Removes the mere glimpses that now lie on someone, as a carried coat would. Only a confident box revives them."""
    glimpses = [track for track in unmatched if track.missed and track.seconds_seen < GLIMPSE_SECONDS]
    if not glimpses:
        return []
    covers = boxes.shares_inside(_boxes(glimpses), people).max(axis=1, initial=0)
    carried = [track for track, cover in zip(glimpses, covers, strict=True) if cover >= LEAST_COVER]
    unmatched[:] = [track for track in unmatched if track not in carried]
    return carried


def _not_parts(free: list[int], taken: list[int], people: Detections) -> list[int]:
    """Those of the free boxes that lie within no better box that is taken, as a head or a pair of legs would."""
    if not free or not taken:
        return free
    nested = boxes.shares_inside(people.xyxy[free], people.xyxy[taken]) > MOST_NESTED
    parts = nested & (people.scores[free, None] < people.scores[taken])
    return [index for index, of_whom in zip(free, parts, strict=True) if not of_whom.any()]


def _follow_companions(hidden: list[_Track], seen: list[_Track], time: float) -> None:
    """Whoever vanished behind someone going the same way is taken to walk on with them."""
    if not hidden or not seen:
        return
    for track, covers in zip(hidden, boxes.shares_inside(_boxes(hidden), _boxes(seen)), strict=True):
        own, other = track.motion, seen[covers.argmax()].motion
        speed_gap = math.dist(own.velocity[:2], other.velocity[:2]) / own.height
        if covers.max() >= LEAST_COVER and speed_gap < MOST_SPEED_GAP:
            own.keep_pace_with(other)
            track.covered_at = time


def _boxes(tracks: list[_Track], seconds_on: float = 0.0) -> np.ndarray:
    motions = [track.motion for track in tracks]
    expected = np.array([motion.position + seconds_on * motion.velocity for motion in motions]).reshape(-1, 4)
    return boxes.from_centres(expected[:, :2], expected[:, 2:])


Likeness = Callable[[list[_Track], np.ndarray], np.ndarray]


def _assign(
    people: Detections, cues: Cues, tracks: list[_Track], free: list[int], likeness: Likeness, least: float
) -> dict[int, _Track]:
    """The best pairs of a box and a track that are more alike than `least`. Both are removed from their lists."""
    if not tracks or not free:
        return {}
    from scipy.optimize import linear_sum_assignment  # slow to import, and plain detection does without it

    gains = np.maximum(likeness(tracks, people.xyxy[free]) - least, 0) * people.scores[free]
    gains *= likeness_of_colours([track.colours for track in tracks], cues.colours[free])
    rows, columns = linear_sum_assignment(gains, maximize=True)
    pairs = {free[column]: tracks[row] for row, column in zip(rows, columns, strict=True) if gains[row, column] > 0}
    for index, track in pairs.items():
        free.remove(index)
        tracks.remove(track)
    return pairs


def _overlap(tracks: list[_Track], xyxy: np.ndarray) -> np.ndarray:
    return boxes.overlaps(_boxes(tracks), xyxy)


def _resemblance(tracks: list[_Track], xyxy: np.ndarray) -> np.ndarray:
    """Overlap counts most; but at a low frame rate, or after hiding, a person may be clear of their predicted box."""
    overlap = np.maximum(_overlap(tracks, xyxy) - LEAST_OVERLAP, 0)
    return np.asarray(overlap + NEARNESS_WEIGHT * _nearness(tracks, xyxy))


def _nearness(tracks: list[_Track], xyxy: np.ndarray) -> np.ndarray:
    """1 where a box is just as predicted, falling to 0 at the edge of the filter's uncertainty."""
    expected = np.array([track.motion.position for track in tracks])
    variances = np.array(
        [track.motion.position_variance + (MEASUREMENT_NOISE * track.motion.height) ** 2 for track in tracks]
    )
    misses = np.hstack([boxes.centres(xyxy), boxes.sizes(xyxy)]) - expected[:, None]
    deviations = np.sqrt((misses**2 / variances[:, None]).sum(axis=2))
    return np.asarray(np.maximum(1 - deviations / MOST_DEVIATIONS, 0))
