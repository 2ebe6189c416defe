"""Sinks for what is counted: a log of events, and the totals of each interval."""

import os
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from passerby.counting.counter import Event
from passerby.outputs.log_file import LogFile, Row
from passerby.outputs.spreadsheet import as_text
from passerby.sources.frame import Frame
from passerby.sources.wall_clock import iso_text
from passerby.watching.intervals import Interval, Intervals
from passerby.watching.observation import Observation
from passerby.watching.watcher import Watcher

SECONDS_BETWEEN_UPDATES = 1.0  # of the open interval's row, while nothing happens


class EventLog:
    """A CSV row for each crossing, entry and exit, as it happens.

    overwrite: start afresh, even over a file that passerby did not write.
    """

    def __init__(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        self._name, self._overwrite = Path(path), overwrite
        self._log: LogFile | None = None

    def prepare(self, watcher: Watcher, first: Frame) -> None:
        columns = ["time", "place", "event", "track_id", "dwell", "wall_time"]
        self._log = LogFile(self._name, columns, first, overwrite=self._overwrite)

    def add(self, seen: Observation) -> None:
        assert self._log
        self._source = seen.frame.source
        self._log.add([self._row(event) for event in seen.events])

    def close(self, last_events: Sequence[Event]) -> None:
        if self._log:
            with closing(self._log):
                if self._log.started:
                    self._log.add([self._row(event) for event in last_events])

    def _row(self, event: Event) -> Row:
        return {
            "time": f"{event.time:.3f}",
            "place": as_text(event.name),
            "event": event.kind,
            "track_id": event.track_id,
            "dwell": "" if event.dwell is None else f"{event.dwell:.3f}",
            "wall_time": iso_text(event.wall_time),
            "source": self._source,
        }


class TotalsLog:
    """A CSV row for each interval. The last row is kept up to date until its interval ends.

    interval: in seconds. Where the time of day is known, intervals fall on the clock's minutes, hours or days.
    overwrite: start afresh, even over a file that passerby did not write.
    """

    def __init__(self, path: str | os.PathLike[str], interval: float = 60.0, *, overwrite: bool = False) -> None:
        self._name, self._overwrite, self._intervals = Path(path), overwrite, Intervals(interval)
        self._log: LogFile | None = None
        self._update_due = 0.0

    def prepare(self, watcher: Watcher, first: Frame) -> None:
        self._live, self._counts = first.live, _count_columns(watcher)
        self._intervals.begin(first)
        columns = ["start", "end", *self._counts, "seen_seconds", "wall_start", "wall_end"]
        self._log = LogFile(self._name, columns, first, overwrite=self._overwrite)

    def add(self, seen: Observation) -> None:
        assert self._log
        ended = self._intervals.add(seen)
        if ended or seen.events or time.monotonic() > self._update_due:
            self._update_due = time.monotonic() + SECONDS_BETWEEN_UPDATES
            self._log.add([self._row(interval) for interval in ended], self._row(self._intervals.current))

    def close(self, last_events: Sequence[Event]) -> None:
        if self._log:
            with closing(self._log):
                if self._log.started:  # a camera may have been down since its last frame
                    remaining = self._intervals.finish(last_events, time.time() if self._live else None)
                    self._log.add([self._row(interval) for interval in remaining])

    def _row(self, interval: Interval) -> Row:
        clock = interval.clock
        origin = clock.origin if clock else 0.0
        start, reached, end = (moment / 1000 - origin for moment in (interval.start, interval.reached, interval.end))
        return {
            "start": f"{max(0.0, start):.3f}",
            "end": f"{max(0.0, reached):.3f}",
            **{column: interval.counts[key] for column, key in self._counts.items()},
            "seen_seconds": f"{interval.seen / 1000:.3f}",
            "wall_start": iso_text(clock.at(start) if clock else None),
            "wall_end": iso_text(clock.at(end) if clock else None),
            "source": interval.source,
        }


def _count_columns(watcher: Watcher) -> dict[str, tuple[int, str]]:
    """Each column's name, and its key in an interval's counts."""
    lines = [(number, line.name or f"line_{number + 1}", ("in", "out")) for number, line in enumerate(watcher.lines)]
    zones = [
        (number, zone.name or f"zone_{number + 1}", ("enter", "peak")) for number, zone in enumerate(watcher.zones)
    ]
    return {as_text(f"{name}_{kind}"): (number, kind) for number, name, kinds in lines + zones for kind in kinds}
