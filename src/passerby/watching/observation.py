"""What a `Watcher` makes of one frame."""

from dataclasses import dataclass
from datetime import datetime

from passerby.counting.counter import Event
from passerby.detections import Detections
from passerby.sources.frame import Frame


@dataclass(frozen=True, eq=False)
class Observation:
    """people: who is in view, in the frame's own pixels; with track ids if they are tracked.
    hidden: where tracked people who are out of sight for the moment are thought to be.
    events: crossings, entries and exits since the previous frame, in order of time.
    occupancy: how many people are in each zone.
    unseen: the seconds just before this frame that nobody watched, as while a camera was down.
    looked: whether the detector searched any of this frame. If not, people have kept still, or kept their pace.
    """

    frame: Frame
    people: Detections
    hidden: Detections
    events: tuple[Event, ...] = ()
    occupancy: tuple[int, ...] = ()
    unseen: float = 0.0
    looked: bool = True

    @property
    def time(self) -> float | None:
        return self.frame.time

    @property
    def wall_time(self) -> datetime | None:
        return self.frame.wall_time
