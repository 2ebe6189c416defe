"""One camera's state, and all of video's defaults."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack
from typing import Any, Protocol

from passerby.counting.counter import Counter, Event
from passerby.counting.shapes import Line, Zone
from passerby.detections import scaled
from passerby.detector import Detector
from passerby.errors import InputError
from passerby.sources.frame import Frame
from passerby.tracking.tracker import LOST_SECONDS, NOBODY
from passerby.watching.lookout import Lookout, found_in
from passerby.watching.observation import Observation

COUNTING_DETAIL = 1.8  # over that of detection: a count needs people who walk together told apart
MOST_MISSED_FRAMES = 3  # a pause of more frames than this, in which tracks are also lost, is time unseen


class Sink(Protocol):
    """Something that observations are written or sent to. `Watcher.run` calls these in order."""

    def prepare(self, watcher: "Watcher", first: Frame) -> None:
        """The source has opened. Raise if going on would destroy something, but write nothing yet."""

    def add(self, seen: Observation) -> None: ...

    def close(self, last_events: Sequence[Event]) -> None:
        """The frames have ended, for whatever reason. `last_events` were in no observation."""


class Watcher:
    """Finds, tracks and counts the people in one camera's frames.

    detector: by default `net`, on one thread, which leaves the other cores to the video's decoder.
    ignore: boxes centred in these polygons are dropped.
    track: without it, each frame is treated by itself, and nothing can be counted.
    size: the frame width and height that lines and zones are given for; by default the first frame's. They scale with
        frames of another size.
    """

    def __init__(
        self,
        detector: Detector | None = None,
        *,
        lines: Sequence[Line] = (),
        zones: Sequence[Zone] = (),
        ignore: Sequence[Zone] = (),
        track: bool = True,
        size: tuple[int, int] | None = None,
    ) -> None:
        self._counter, self._ignore, self.size = Counter(lines, zones), tuple(ignore), size
        self.lines, self.zones = self._counter.lines, self._counter.zones
        self.places: tuple[Line | Zone, ...] = (*self.lines, *self.zones)
        if self.places and not track:
            raise InputError("lines and zones need tracking")
        self._detector, self._track = detector or Detector(threads=1), track
        self._lookout: Lookout | None = None
        self._previous: Frame | None = None

    def update(self, frame: Frame) -> Observation:
        """Frames must come in order of time. The source's last one also brings the events of `finish`."""
        size = self.size = self.size or (frame.width, frame.height)
        if self._previous is None:
            self._refuse_places_outside(size)
        if self._track:
            unseen = self._seconds_unseen(frame)
            detail = COUNTING_DETAIL if self.places else 1.0
            lookout = self._lookout = self._lookout or Lookout(self._detector, detail, size, self._ignore)
            # A gap within one file may only be frames that were skipped for showing nothing new.
            if unseen and self._previous and (frame.live or frame.source != self._previous.source):
                lookout.restart()
            people, hidden, looked = lookout.update(frame, frame.time or 0.0), lookout.tracker.hidden, lookout.looked
        else:
            people, hidden, looked, unseen = found_in(frame, self._detector, size, self._ignore), NOBODY, True, 0.0
        self._previous = frame
        counting = self.places and self._lookout and not self._lookout.foresaw  # nobody is counted on a guess
        events = self._dated(self._counter.update(people, frame.time or 0.0, size)) if counting else []
        occupancy = self._counter.occupancy
        if frame.last:
            events += self.finish()
        to_frame = frame.width / size[0], frame.height / size[1]
        people, hidden = scaled(people, to_frame), scaled(hidden, to_frame)
        return Observation(frame, people, hidden, tuple(events), occupancy, unseen, looked)

    def finish(self) -> list[Event]:
        """For stopping before the source ends: whoever was walking over a line has crossed, and the zones empty."""
        return self._dated(self._counter.finish())

    def totals(self) -> dict[str, list[dict[str, Any]]]:
        """Each line's crossings, and each zone's visits and dwell times, so far."""
        return self._counter.totals()

    def run(self, frames: Iterable[Frame], sinks: Sequence[Sink] = ()) -> Generator[Observation, None, None]:
        """Each frame's observation, once every sink has it. However the frames end, the sinks are closed."""
        last_events: list[Event] = []
        with ExitStack() as cleanup:
            for number, seen in enumerate(map(self.update, frames)):
                if number == 0:
                    for sink in sinks:
                        cleanup.callback(sink.close, last_events)
                        sink.prepare(self, seen.frame)
                    cleanup.callback(lambda: last_events.extend(self.finish()))
                for sink in sinks:
                    sink.add(seen)
                yield seen

    def _refuse_places_outside(self, size: tuple[int, int]) -> None:
        for place, name in zip(self.places, self._counter.names, strict=True):
            if not place.touches(size):
                raise InputError(f"{name} lies outside the frame, which is {size[0]} x {size[1]} pixels")

    def _seconds_unseen(self, frame: Frame) -> float:
        if frame.time is None:
            raise InputError(f"{frame.source}: it has no timing; a folder of frames needs its frame rate (--fps)")
        if self._previous is None or self._previous.time is None:
            return 0.0
        pause, period = frame.time - self._previous.time, self._previous.period
        if pause < 0:
            raise InputError(
                "time went back: give each video its own Watcher, or pass the videos to frames() as a list"
            )
        return pause - period if pause > max(LOST_SECONDS, MOST_MISSED_FRAMES * period) else 0.0

    def _dated(self, events: list[Event]) -> list[Event]:
        clock = self._previous and self._previous.clock
        return [event._replace(wall_time=clock.at(event.time)) for event in events] if clock else events
