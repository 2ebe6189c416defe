"""Following people through one camera's frames: what moved proposes, and the networks verify."""

import math
from dataclasses import replace

import numpy as np

from passerby import boxes
from passerby.counting.shapes import Zone
from passerby.detections import Detections, scaled
from passerby.detector import Detector
from passerby.pipeline import Pipeline
from passerby.sources.frame import Frame
from passerby.tracking.cues import Cues
from passerby.tracking.tracker import LOWEST_USEFUL_SCORE, NOBODY, Tracker
from passerby.watching.attention import Attention, InAreas
from passerby.watching.changes import Changes
from passerby.watching.fixtures import Fixtures
from passerby.watching.hunches import Hunches
from passerby.watching.stillness import FAINTEST_STILL, SAME_PERSON, Stillness

QUIET_CHECK_SECONDS = 0.095  # while nothing stirs, frames that follow sooner are not even compared
# The whole frame is searched this often, for whoever the changes did not give away.
BUSY_SWEEP_SECONDS, QUIET_SWEEP_SECONDS = 1.0, 4.0
OUTLINE_SECONDS = 3.0  # so long after the detector last found someone, their silhouette will do for a box
TALLEST_DIGIT = 1 / 18  # of the frame's height
FOUND_OVERLAP, RESTING_OVERLAP = 0.45, 0.7


class Lookout:
    """Boxes are in pixels of a frame of this `size`.

    detail: how many times as finely as `detector` it looks.
    looked: whether any of the latest frame was searched.
    foresaw: whether its people were only moved on at their pace, the previous search being so recent.
    """

    def __init__(self, detector: Detector, detail: float, size: tuple[int, int], ignore: tuple[Zone, ...]) -> None:
        self.tracker, self._threshold = Tracker(detector.threshold), detector.threshold
        # Doubtful boxes keep tracks alive.
        self._detector = detector.with_settings(threshold=min(LOWEST_USEFUL_SCORE, detector.threshold), detail=detail)
        self._size, self._ignore = size, ignore
        self.restart()

    def restart(self) -> None:
        """After a break, nothing that was learnt of the view can be trusted."""
        self.tracker.restart()
        min_height = self._detector.pipeline.reach.min_height(*self._size, self._detector.min_height)
        self._changes, self._attention = Changes(self._size), Attention(self._size, min_height)
        self._stillness, self._fixtures = Stillness(self.tracker.threshold), Fixtures(self._threshold)
        self._checked_at = self._swept_at = -math.inf
        self._walking, self.looked, self.foresaw = NOBODY, False, False

    def update(self, frame: Frame, time: float) -> Detections:
        """The tracked people. Those who have not stirred keep the box in which they were last found."""
        foreseen = self.tracker.foreseen(self._walking, time) if self._walking and not frame.last else None
        if foreseen is not None:
            self.looked, self.foresaw = False, True
            return Detections(boxes.clipped(foreseen.xyxy, *self._size), foreseen.scores, foreseen.track_ids)
        people, self.foresaw = self._watch(frame, time), False
        self._walking = people if self.looked and not self._changes.camera_moves else NOBODY
        return people

    def _watch(self, frame: Frame, time: float) -> Detections:
        pipeline = None
        if self.looked or self.foresaw or time - self._checked_at >= QUIET_CHECK_SECONDS:
            self._changes.update(frame, time, np.vstack([self._stillness.xyxy, self.tracker.undecided]))
            pipeline, self._checked_at = self._plan(time), time
        self.looked = pipeline is not None
        if pipeline is None:
            still = self._stillness.missed_by(NOBODY, time)
            return self._tracked(NOBODY, still, None, time) if self.tracker.following else NOBODY
        found = found_in(frame, self._detector.with_pipeline(pipeline), self._size, self._ignore)
        if self._changes.camera_moves:
            return self._tracked(found, found, np.zeros(len(found), bool), time)
        found, novel = self._without_furniture(found)
        still = self._stillness.missed_by(found, time)
        outlined = self._outlined(Detections.concatenate([found, still]), time)
        moving = np.hstack([novel, np.zeros(len(still), bool), np.ones(len(outlined), bool)])
        people = self._tracked(found, Detections.concatenate([found, still, outlined]), moving, time)
        self._attention.learn(people.xyxy)
        return people

    def _tracked(self, found: Detections, offered: Detections, moving: np.ndarray | None, time: float) -> Detections:
        cues = None if moving is None else Cues(moving, self._changes.colours(offered.xyxy))
        people = self.tracker.update(offered, time, cues)
        self._stillness.remember(people, self.tracker.hidden, found, time)
        return people

    def _plan(self, time: float) -> Pipeline | None:
        """The search that this frame calls for, if any."""
        stirring, resting = self._stillness.stir(self._changes, time)
        blobs = self._changes.blobs()
        stirring = np.vstack([stirring, self._fixtures.take_promising()])
        busy = len(stirring) + len(blobs) + len(self.tracker.undecided) > 0
        pause = 0 if self._changes.camera_moves else BUSY_SWEEP_SECONDS if busy else QUIET_SWEEP_SECONDS
        pipeline, sweeping = self._detector.pipeline, time - self._swept_at >= pause
        if not (busy or sweeping):
            return None
        expected = self.tracker.expected(time).xyxy
        if sweeping:
            self._swept_at = time
        else:
            expected = expected[boxes.best_overlaps(expected, resting) < RESTING_OVERLAP]
            areas = self._attention.around(np.vstack([expected, stirring]), blobs)
            pipeline = replace(pipeline, proposer=InAreas(pipeline.proposer, areas, self._size))
        return Hunches(expected, self._changes.silhouettes(), self._size).guiding(pipeline)

    def _without_furniture(self, found: Detections) -> tuple[Detections, np.ndarray]:
        """The boxes that may be people, and which of them differ from the background."""
        novel = self._changes.novel(found.xyxy)
        kept = novel | (boxes.best_overlaps(found.xyxy, self._stillness.xyxy) > SAME_PERSON)
        kept[~novel] |= self._fixtures.believed(found[~novel])
        # The faintest boxes are also given for the empty place that someone has left.
        kept &= (found.scores >= FAINTEST_STILL) | (novel & (self._changes.shares_changed(found.xyxy) > 0))
        return self._tiny_newcomers_doubted(found, novel)[kept], novel[kept]

    def _tiny_newcomers_doubted(self, found: Detections, novel: np.ndarray) -> Detections:
        """A burnt-in clock's digits come and go, and can look like tiny people. So those must travel to get an id."""
        tiny = novel & (boxes.longer_sides(found.xyxy) < TALLEST_DIGIT * self._size[1])
        if tiny.any():
            tiny &= boxes.best_overlaps(found.xyxy, self._stillness.xyxy) == 0
        return Detections(found.xyxy, np.minimum(found.scores, np.where(tiny, 0.99 * self.tracker.threshold, 1)))

    def _outlined(self, found: Detections, time: float) -> Detections:
        """The silhouettes of tracked people whom the detector has just lost, as when they bend double."""
        expected = self._stillness.lately_found(self.tracker.expected(time), time - OUTLINE_SECONDS).xyxy
        missed = expected[boxes.best_overlaps(expected, found.xyxy) < FOUND_OVERLAP]
        if not len(missed):
            return NOBODY
        shapes = self._changes.silhouettes()
        taken = boxes.shares_inside(shapes, found.xyxy[found.scores >= self.tracker.threshold]).sum(axis=1) > 0.5
        shapes = shapes[(boxes.best_overlaps(shapes, missed) > SAME_PERSON) & ~taken]
        return _outside(self._ignore, Detections(shapes, np.full(len(shapes), LOWEST_USEFUL_SCORE)))


def found_in(frame: Frame, detector: Detector, size: tuple[int, int], ignore: tuple[Zone, ...]) -> Detections:
    """The people outside the ignored areas, in pixels of a frame of this size."""
    return _outside(ignore, scaled(detector.detect(frame), (size[0] / frame.width, size[1] / frame.height)))


def _outside(zones: tuple[Zone, ...], people: Detections) -> Detections:
    for zone in zones:
        people = zone.without(people)
    return people
