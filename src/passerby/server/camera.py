"""One served camera: its watcher, its latest picture and its state. Any thread may call it."""

import threading
import time
from collections.abc import Callable

import numpy as np

from passerby.detections import Detections
from passerby.detector import Detector
from passerby.server.config import PLACE_KINDS, CameraConfig
from passerby.server.days import now
from passerby.server.load import Load
from passerby.server.pictures import pixels_of
from passerby.server.recorder import Recorder
from passerby.server.records import WHOLE_VIEW
from passerby.server.status import State, Status
from passerby.server.trouble import Trouble
from passerby.sources.frame import Frame
from passerby.tracking.tracker import LOST_SECONDS
from passerby.watching.observation import Observation
from passerby.watching.watcher import Watcher


class Camera:
    """size: of the frame that its places are given for, once that is known.
    show: is given the status whenever something in it changes that cannot wait for the next `tick`.
    """

    def __init__(
        self, name: str, config: CameraConfig, detector: Detector, recorder: Recorder, show: Callable[[Status], None]
    ) -> None:
        self.name, self.config, self.size, self.recorder, self._show = name, config, config.size, recorder, show
        self._detector = Detector(
            detector.pipeline, min_height=config.min_height, threshold=config.threshold, threads=1
        )
        self._lock, self._load = threading.RLock(), Load()
        self._watcher: Watcher | None = None
        self._is_watching, self._watched_at = False, time.monotonic()
        self.latest: Observation | None = None
        self._latest_empty: Observation | None = None
        self._state: State = "starting"
        self._reason: str | None = None
        self._back_at = 0
        self._person, self._occupancy = False, dict[str | None, int]()
        self._outage = Trouble(name, "the camera is back")
        self._overload = Trouble(name, "keeping up again")
        self._misplaced = Trouble(name, "all its places are in view")

    @property
    def is_down(self) -> bool:
        return self._state == "down"

    @property
    def is_overloaded(self) -> bool:
        return self._load.overloaded

    def add(self, frame: Frame, dropped: int = 0) -> None:
        """`dropped` is how many frames were dropped just before this one."""
        with self._lock:
            before = self._state, self._person, self.recorder.is_sighting
            watcher = self._watcher = self._watcher or self._new_watcher(frame)
            seen = self.latest = watcher.update(frame)
            self._is_watching, self._watched_at = True, time.monotonic()
            self.recorder.add(seen)
            self._load.frames += 1
            self._load.dropped += dropped
            if self._state != "live" and frame.index >= self._back_at:
                self._state, self._reason = "live", None
                self._outage.clear()
            self._person = self._is_anybody_in(seen)
            if not (self._person or seen.looked):  # nothing stirs, so nobody is half in view either
                self._latest_empty = seen
            self._occupancy = {zone.name: count for zone, count in zip(watcher.zones, seen.occupancy, strict=True)}
            if seen.events or before != (self._state, self._person, self.recorder.is_sighting):
                self._show(self.status())

    def rest(self) -> None:
        """The frames have stopped: finish whatever was under way. The next frame starts afresh."""
        with self._lock:
            watcher, self._watcher = self._watcher, None
            self._person, self._occupancy = False, {}
            if self._is_watching:
                self._is_watching = False
                self.recorder.close(watcher.finish() if watcher else ())

    def go_down(self, reason: str, next_index: int = 0) -> None:
        """It is back with the frame that has this index; earlier ones were still on their way."""
        with self._lock:
            self._state, self._reason, self._back_at = "down", reason, next_index
            self._outage.report(f"the camera is down, and is being retried: {reason}")
            self._show(self.status())

    def end(self) -> None:
        with self._lock:
            self.rest()
            self._state, self._reason = "ended", None
            self._show(self.status())

    def move_places(self, config: CameraConfig) -> None:
        """Take this configuration's lines, zones and ignored areas, from the next frame on."""
        with self._lock:
            self.config = self.config.model_copy(update={key: getattr(config, key) for key in ("size", *PLACE_KINDS)})
            if self._watcher:
                self.recorder.hand_over(self._watcher.finish())
                self._watcher = None
            self._show(self.status())

    def tick(self, *, save: bool) -> None:
        """Call this once a second."""
        with self._lock:
            silence = time.monotonic() - self._watched_at
            if self._state in ("starting", "live") and silence > self.config.timeout + LOST_SECONDS:
                self.go_down("it sends no pictures")
            if self._state == "down" and silence > LOST_SECONDS:  # after a shorter break, people keep their tracks
                self.rest()
            self.recorder.turn_to(now())
            if save:
                self.recorder.save()
            self._load.measure()
            if self._load.overloaded:
                self._overload.report("dropping frames to keep up")
            else:
                self._overload.clear()
            self._show(self.status())

    def view(self, width: int, *, empty: bool = False) -> tuple[np.ndarray, Detections] | None:
        """The latest picture at no more than this width, and the people in it; or if possible an `empty` one."""
        with self._lock:  # FFmpeg converts a frame on one thread at a time
            seen = self._latest_empty if empty and self._latest_empty else self.latest
            return pixels_of(seen, width) if seen else None

    def status(self) -> Status:
        with self._lock:
            today, load, is_live = self.recorder.today, self._load, self._state == "live"
            return Status(
                name=self.name,
                state=self._state,
                reason=self._reason,
                warning=self._misplaced.text,
                person=is_live and self._person,
                people=len(self.latest.people) if is_live and self._person and self.latest else 0,
                sightings=today[WHOLE_VIEW, "sighting"],
                lines={name: {way: today[name, way] for way in ("in", "out")} for name in self.config.lines},
                zones={
                    name: {"visits": today[name, "visit"], "occupancy": self._occupancy.get(name, 0)}
                    for name in self.config.zones
                },
                frames=load.frames,
                dropped=load.dropped,
                fps=round(load.fps, 1),
                dropping=round(load.dropping, 3),
                overloaded=load.overloaded,
            )

    def _new_watcher(self, first: Frame) -> Watcher:
        """Places outside the frame are left out, so that the page has a picture to put them right on."""
        size = self.size = self.size or (first.width, first.height)
        if keys := self.config.outside(size):
            self._misplaced.report(f"outside the frame of {size[0]} x {size[1]} pixels, so not used: {', '.join(keys)}")
        else:
            self._misplaced.clear()
        lines, zones, ignore = ([s for s in self.config.shapes(kind) if s.touches(size)] for kind in PLACE_KINDS)
        watcher = Watcher(self._detector, lines=lines, zones=zones, ignore=ignore, size=size)
        self.recorder.prepare(watcher, first)
        return watcher

    def _is_anybody_in(self, seen: Observation) -> bool:
        """Someone plain to see counts at once, and a faint figure once it makes a sighting."""
        if self.recorder.is_sighting or (self._person and len(seen.people) + len(seen.hidden) > 0):
            return True
        return bool((seen.people.scores >= self._detector.threshold).any())
