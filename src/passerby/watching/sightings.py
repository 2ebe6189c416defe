"""Stretches of time in which somebody is in view."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median_low

import numpy as np

from passerby import boxes
from passerby.counting.shapes import Zone
from passerby.detections import Detections
from passerby.sources.frame import Frame
from passerby.tracking.tracker import LOST_SECONDS
from passerby.watching.observation import Observation

SHORTEST_SECONDS = 0.3  # of frames with people; less is a flicker of the detector
STEADY_SECONDS = 0.5  # a number of people is the median over this long, so that a stray box adds nobody
LONGEST_CONFIRMING = 0.5  # seconds; a track shows from its second frame, so a sighting starts a frame earlier
CUT_OFF_WORTH = 0.5  # of someone whom the frame's edge cuts off, in choosing the best moment


@dataclass(frozen=True, eq=False)
class Sighting:
    """start, end: the source's seconds. It ends when the last frame that shows somebody does.
    people: the most at once.
    best: the moment that shows them best. Its `people` are only those who count.
    """

    start: float
    end: float
    people: int
    best: Observation


class Sightings:
    """Takes observations, and gives each sighting once nobody has been seen for 2 seconds. It holds one frame.

    zones: if there are any, only those count whose feet are in one.
    size: the frame width and height that the zones are given for; by default the first frame's.
    """

    def __init__(self, zones: Sequence[Zone] = (), size: tuple[int, int] | None = None) -> None:
        self._zones, self._size = tuple(zones), size
        self._open: Sighting | None = None
        self._counts: deque[tuple[float, int]] = deque()
        self._seconds_seen, self._previous_time = 0.0, -math.inf

    @property
    def current(self) -> Sighting | None:
        """The one under way, as it stands, once it has lasted long enough to be believed."""
        if self._open is None or self._seconds_seen < SHORTEST_SECONDS:
            return None
        return self._open

    def add(self, seen: Observation) -> list[Sighting]:
        """The sighting that has ended, if one has."""
        frame, time = seen.frame, seen.time or 0.0
        self._size = self._size or (frame.width, frame.height)
        ended = self.finish() if self._open and time - self._open.end > LOST_SECONDS else []
        if len(people := in_zones(seen.people, frame, self._zones, self._size)):
            self._extend(replace(seen, people=people), time)
        self._previous_time = time
        return ended

    def finish(self) -> list[Sighting]:
        """When the frames end, or the camera is down: the one that was under way."""
        ended = [self.current] if self.current else []
        self._open, self._seconds_seen = None, 0.0
        self._counts.clear()
        return ended

    def _extend(self, seen: Observation, time: float) -> None:
        end = time + seen.frame.period
        start = self._previous_time if time - self._previous_time < LONGEST_CONFIRMING else time
        so_far = self._open or Sighting(start, time, 0, seen)
        self._seconds_seen += min(end - so_far.end, max(seen.frame.period, SHORTEST_SECONDS / 2))
        self._counts.append((time, len(seen.people)))
        while self._counts[0][0] < time - STEADY_SECONDS:
            self._counts.popleft()
        steady = median_low(count for _, count in self._counts)
        most = steady if time - so_far.start <= STEADY_SECONDS else max(steady, so_far.people)
        self._open = Sighting(so_far.start, end, most, max(so_far.best, seen, key=_clarity))


def in_zones(people: Detections, frame: Frame, zones: Sequence[Zone], size: tuple[int, int]) -> Detections:
    """Those whose feet are in a zone, or all if there is none. Zones are given for frames of this `size`."""
    if not (zones and len(people)):
        return people
    feet = boxes.feet(people.xyxy) * (size[0] / frame.width, size[1] / frame.height)
    in_view = feet.clip(1, (size[0] - 1, size[1] - 1)).tolist()
    return people[np.array([any(zone.depth(foot) >= 0 for zone in zones) for foot in in_view])]


def _clarity(seen: Observation) -> float:
    """It grows with the number of people, and with how sure, large and whole each one is."""
    xyxy, width, height = seen.people.xyxy, seen.frame.width, seen.frame.height
    whole = ((xyxy[:, :2] > 1) & (xyxy[:, 2:] < (width - 1, height - 1))).all(axis=1)
    return float(np.sum(seen.people.scores * np.sqrt(boxes.heights(xyxy) / height) * np.where(whole, 1, CUT_OFF_WORTH)))
