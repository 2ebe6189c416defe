"""Glancing at a recording's frames, and watching them once there is reason to."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from passerby.counting.shapes import Zone
from passerby.detector import Detector
from passerby.errors import InputError
from passerby.finding.suspicion import Glance, Suspicion
from passerby.sources.frame import Frame
from passerby.tracking.tracker import LOST_SECONDS
from passerby.watching.observation import Observation
from passerby.watching.sightings import Sighting, Sightings, in_zones
from passerby.watching.watcher import Watcher

WATCH_MILLISECONDS, GLANCE_MILLISECONDS = 100, 500  # the frames that are on screen at multiples of these are taken
SUSPICIOUS_SECONDS = 1.0  # how long it watches after a glance that gave reason to
FRAMES_KEPT = 12  # to go back to: a little over two glances' worth
SLOW_SECONDS = 0.45  # a frame that lasts this long is also judged by itself, since a track takes two to begin


class Vigil:
    """Takes frames in order, with gaps wherever `is_quiet` allowed one.

    seen_until: the time up to which nothing more needs decoding.
    """

    def __init__(self, detector: Detector, zones: Sequence[Zone], ignore: Sequence[Zone]) -> None:
        self._detector, self._zones, self._ignore = detector, zones, ignore
        self._size: tuple[int, int] | None = None
        self._unwatched: deque[Frame] = deque(maxlen=FRAMES_KEPT)
        self._time = self._glanced_at = self._watch_until = self.seen_until = -math.inf

    @property
    def is_watching(self) -> bool:
        return self._time <= self._watch_until

    def add(self, frame: Frame) -> list[Sighting]:
        """The sightings that have ended."""
        if frame.time is None:
            raise InputError("it has no timing; a folder of frames needs its frame rate (--fps)")
        size = self._size = self._size or self._begin(frame)
        self._time = frame.time
        if not _is_on_screen_at_multiple(frame, WATCH_MILLISECONDS):
            return []
        self._unwatched.append(replace(frame, period=max(frame.period, WATCH_MILLISECONDS / 1000), last=False))
        if frame.time > self._glanced_at and _is_on_screen_at_multiple(frame, GLANCE_MILLISECONDS):
            self._judge(Glance(frame))
        ended = []
        while self.is_watching and self._unwatched:
            seen = self._watch(self._unwatched.popleft())
            if len(in_zones(seen.people, seen.frame, self._zones, size)):
                self._watch_on_to((seen.time or 0.0) + seen.frame.period + LOST_SECONDS)
            if len(seen.people):
                self._suspicion.explain(seen.time or 0.0)
            ended += self._sightings.add(seen)
        return ended

    def is_quiet(self, ahead: Glance) -> bool:
        """Whether the frames from the last one added to this later one may be skipped. If not, they will be watched."""
        self._judge(ahead)
        if not self.is_watching:
            self._unwatched.clear()
        return not self.is_watching

    def finish(self, latest: float = math.inf) -> list[Sighting]:
        """The sighting under way, if it has ended by the `latest` time that was searched."""
        current = self._size and self._sightings.current
        return self._sightings.finish() if current and latest - current.end > LOST_SECONDS else []

    def _begin(self, first: Frame) -> tuple[int, int]:
        size = first.width, first.height
        for number, zone in enumerate(self._zones, 1):
            if not zone.touches(size):
                name = zone.name or f"zone {number}"
                raise InputError(f"{name} lies outside the frame, which is {size[0]} x {size[1]} pixels")
        self._watcher = Watcher(self._detector, ignore=self._ignore, size=size)
        self._untracked = Watcher(self._detector, ignore=self._ignore, size=size, track=False)
        self._suspicion = Suspicion(self._detector, self._zones, self._ignore, size)
        self._sightings = Sightings(self._zones, size)
        return size

    def _judge(self, glance: Glance) -> None:
        self._glanced_at, self.seen_until = glance.time, glance.time + glance.frame.period
        if self._suspicion.aroused_by(glance):
            self._watch_on_to(self.seen_until + SUSPICIOUS_SECONDS)

    def _watch_on_to(self, time: float) -> None:
        self._watch_until = max(self._watch_until, time)

    def _watch(self, frame: Frame) -> Observation:
        seen = self._watcher.update(frame)
        if frame.period < SLOW_SECONDS:
            return seen
        return max(seen, self._untracked.update(frame), key=lambda each: len(each.people))


def _is_on_screen_at_multiple(frame: Frame, milliseconds: int) -> bool:
    start, end = (round(1000 * ((frame.time or 0.0) + seconds)) for seconds in (0, frame.period))
    return -start % milliseconds < end - start
