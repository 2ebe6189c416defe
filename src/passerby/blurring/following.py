"""Tracks through a whole video, which unlike a live camera's can also be followed backwards."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from passerby import boxes
from passerby.blurring.search import best_scores_at
from passerby.detections import Detections
from passerby.merging import Merge
from passerby.tracking.tracker import Tracker

ONE_BOX_EACH = Merge()
TRACK_THRESHOLD, FAIR_SCORE = 0.55, 0.3
PACE_SECONDS = 0.6  # a track's speed at one end is measured over this long
# A track is drawn on beyond its ends for this many times as long as it was seen, within these seconds.
REACH_FACTOR, SHORTEST_REACH, LONGEST_REACH = 3.0, 0.3, 1.5
LEAST_OVERLAP = 0.4  # of a faint box with where a track is expected, for the track to go on through it
LONGEST_WAIT = 10.0  # seconds until someone who stays in one place must be found again
MOST_STILL_SPEED = 0.1  # body heights a second


class Look(NamedTuple):
    """What a search found in the frame of this number. believed: which candidates need no other evidence."""

    frame: int
    candidates: Detections
    believed: np.ndarray


class Step(NamedTuple):
    look: int
    time: float
    xyxy: np.ndarray


def followed(looks: Sequence[Look], times: np.ndarray, threshold: float) -> Iterator[tuple[list[Step], float]]:
    """Each track's steps, and for how many seconds beyond its ends it is to be trusted."""
    follower = _Follower(looks, times, max(threshold, TRACK_THRESHOLD))
    for track in follower.tracks():
        reach = min(max(REACH_FACTOR * (track[-1].time - track[0].time), SHORTEST_REACH), LONGEST_REACH)
        for direction in (-1, 1):
            track.reverse()
            follower.extend(track, direction, reach)
        yield track, reach


class _Follower:
    """Tracks the clear boxes, and then follows each track outward from both its ends through faint ones."""

    def __init__(self, looks: Sequence[Look], times: np.ndarray, threshold: float) -> None:
        self._looks, self._times = looks, times[[look.frame for look in looks]].tolist()
        self._people = [ONE_BOX_EACH(look.candidates) for look in looks]
        self._taken = [np.zeros(len(people), bool) for people in self._people]
        tracker, tracks = Tracker(threshold), defaultdict(list)
        for look, (people, time) in enumerate(zip(self._people, self._times, strict=True)):
            for person in tracker.update(people, time):
                tracks[person.track_id].append(Step(look, time, person.xyxy))
                self._taken[look][boxes.overlaps(person.xyxy[None], people.xyxy).argmax()] = True
        self._clear_tracks = list(tracks.values())

    def tracks(self) -> Iterator[list[Step]]:
        """The clear ones, and then one from each fair box that no track has been led through by then."""
        yield from self._clear_tracks
        for look, (people, taken) in enumerate(zip(self._people, self._taken, strict=True)):
            _, candidates, believed = self._looks[look]
            scores = best_scores_at(people.xyxy, candidates[believed], ONE_BOX_EACH.overlap)
            for number in np.flatnonzero(scores >= FAIR_SCORE):
                if not taken[number]:
                    taken[number] = True
                    yield [Step(look, self._times[look], people.xyxy[number])]

    def extend(self, steps: list[Step], direction: int, reach: float) -> None:
        """Adds to the steps, which run in this direction of time, until they meet another track."""
        velocity = velocity_at_end(steps)
        for look in range(steps[-1].look + direction, len(self._times) if direction > 0 else -1, direction):
            last, candidates = steps[-1], self._people[look].xyxy
            elapsed, is_still = self._times[look] - last.time, _speed(velocity, last.xyxy) < MOST_STILL_SPEED
            if abs(elapsed) > (LONGEST_WAIT if is_still and reach == LONGEST_REACH else reach):
                break
            expected = last.xyxy if is_still else last.xyxy + elapsed * velocity
            overlaps = boxes.overlaps(expected[None], candidates)[0]
            if overlaps.max(initial=0) < LEAST_OVERLAP:
                continue
            best = overlaps.argmax()
            if self._taken[look][best] and not is_still:  # probably whoever hides them
                continue
            steps.append(Step(look, self._times[look], candidates[best]))
            if self._taken[look][best]:
                break
            self._taken[look][best], velocity = True, velocity_at_end(steps)


def velocity_at_end(steps: list[Step]) -> np.ndarray:
    """Of each side of the box, at the last of the steps."""
    first = len(steps) - 1
    while first and abs(steps[-1].time - steps[first].time) < PACE_SECONDS:
        first -= 1
    times = np.array([step.time for step in steps[first:]]) - steps[-1].time
    if np.ptp(times) < PACE_SECONDS / 4:  # too short to tell from a box's jitter
        return np.zeros(4)
    centres = boxes.centres(np.array([step.xyxy for step in steps[first:]]))
    return np.tile(np.polyfit(times, centres, 1)[0], 2)


def _speed(velocity: np.ndarray, xyxy: np.ndarray) -> float:
    return float(np.hypot(*velocity[:2]) / max(1, xyxy[3] - xyxy[1]))
