"""Totals for each interval of time, on the clock's own hours and days where the time of day is known."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from passerby.counting.counter import Event
from passerby.errors import InputError
from passerby.sources.frame import Frame
from passerby.sources.wall_clock import WallClock
from passerby.watching.observation import Observation

SHORTEST_INTERVAL, LONGEST_INTERVAL = 0.1, 366 * 86_400  # seconds
MOST_UNSEEN_INTERVALS = 10_000  # a longer break, as when a clock is first set, is one long interval


@dataclass
class Interval:
    """Times are whole milliseconds: POSIX ones if there is a clock, and otherwise the source's.

    reached: how far into it the frames have got.
    seen: how much of it was watched.
    counts: by the place's number and "in", "out", "enter", "exit" or "peak".
    """

    start: int
    end: int
    reached: int
    clock: WallClock | None
    source: str
    seen: int = 0
    counts: Counter[tuple[int, str]] = field(default_factory=Counter)


class Intervals:
    """Takes observations, and gives each interval as it ends, even one in which nothing happened or was seen."""

    def __init__(self, seconds: float) -> None:
        if not SHORTEST_INTERVAL <= seconds <= LONGEST_INTERVAL:
            raise InputError(f"an interval lasts from {SHORTEST_INTERVAL} to {LONGEST_INTERVAL} seconds, not {seconds}")
        self._length, self._seen_until = round(1000 * seconds), 0

    def begin(self, first: Frame) -> None:
        self._frame = first
        self.current = self._interval_at(self._moment(first.time))

    def add(self, seen: Observation) -> list[Interval]:
        """The intervals that have ended."""
        before, self._frame = self._frame, seen.frame
        watched = (seen.time or 0) - (before.time or 0) - seen.unseen
        self._seen_until = self._moment((before.time or 0) + watched, before)
        ended = self._count(seen.events) + self._move_to(self._moment(seen.time))
        self.current.source, self.current.clock = seen.frame.source, seen.frame.clock
        for place, people in enumerate(seen.occupancy):
            self._raise_peak(place, people)
        return ended

    def finish(self, events: Sequence[Event], posix_time: float | None = None) -> list[Interval]:
        """The remaining intervals, to the end of the last frame or to a later time at which watching stopped."""
        ended = self._count(events)
        self._seen_until = self._moment((self._frame.time or 0) + self._frame.period)
        self._reach(min(self._seen_until, self.current.end))
        if posix_time:
            ended += self._move_to(round(1000 * posix_time))
        return [*ended, self.current]

    def _moment(self, seconds: float | None, frame: Frame | None = None) -> int:
        clock = (frame or self._frame).clock
        return round(1000 * ((seconds or 0) + (clock.origin if clock else 0)))

    def _count(self, events: Sequence[Event]) -> list[Interval]:
        ended = []
        for event in events:
            ended += self._move_to(self._moment(event.time))
            self.current.counts[event.place, event.kind] += 1
            if event.kind == "enter":
                self._raise_peak(event.place, 1)
        return ended

    def _raise_peak(self, place: int, people: int) -> None:
        self.current.counts[place, "peak"] = max(self.current.counts[place, "peak"], people)

    def _move_to(self, moment: int) -> list[Interval]:
        ended = []
        while moment >= (end := self.current.end):
            self._reach(end)
            ended.append(self.current)
            self.current = self._interval_at(end)
            self.current.start = end
            if self._seen_until <= end < moment - MOST_UNSEEN_INTERVALS * self._length:
                self.current.end = self._interval_at(moment).start
        self._reach(moment)
        return ended

    def _reach(self, moment: int) -> None:
        self.current.seen += max(0, min(moment, self._seen_until) - self.current.reached)
        self.current.reached = max(moment, self.current.reached)

    def _interval_at(self, moment: int) -> Interval:
        clock, start = self._frame.clock, moment - moment % self._length
        start, end = clock.interval_around(moment, self._length) if clock else (start, start + self._length)
        return Interval(start, end, moment, clock, self._frame.source)
