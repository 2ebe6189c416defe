"""The event log and the totals for each interval, as CSV that is written as it happens."""

import csv
from collections import defaultdict
from collections.abc import Sequence
from typing import TextIO

from passerby.counting.counter import Counter, Event


class EventLog:
    def __init__(self, file: TextIO) -> None:
        self._rows = csv.writer(file)
        self._rows.writerow(["time", "place", "event", "track_id", "dwell"])

    def add(self, events: Sequence[Event]) -> None:
        for event in events:
            place, dwell = f"{event.shape} {event.place + 1}", "" if event.dwell is None else f"{event.dwell:.3f}"
            self._rows.writerow([f"{event.time:.3f}", place, event.kind, event.track_id, dwell])


class IntervalLog:
    """A row for each interval, also for one in which nothing happened."""

    def __init__(self, file: TextIO, counter: Counter, seconds: float) -> None:
        self._rows, self._counter, self._seconds = csv.writer(file), counter, seconds
        self._columns = [f"line_{place + 1}_{kind}" for place in range(len(counter.lines)) for kind in ("in", "out")]
        self._columns += [
            f"zone_{place + 1}_{kind}" for place in range(len(counter.zones)) for kind in ("enter", "peak")
        ]
        self._rows.writerow(["start", "end", *self._columns])
        self._interval, self._time = 0, 0.0
        self._counts: dict[str, int] = defaultdict(int)

    def add(self, events: Sequence[Event], time: float) -> None:
        while time >= (self._interval + 1) * self._seconds:
            self._write((self._interval + 1) * self._seconds)
        self._time = time
        for event in events:
            self._counts[f"{event.shape}_{event.place + 1}_{event.kind}"] += 1
        for place, zone in enumerate(self._counter.totals()["zones"]):
            key = f"zone_{place + 1}_peak"
            self._counts[key] = max(self._counts[key], zone["occupancy"])

    def finish(self) -> None:
        self._write(self._time)

    def _write(self, end: float) -> None:
        counts = [self._counts[key] for key in self._columns]
        self._rows.writerow([f"{self._interval * self._seconds:.3f}", f"{end:.3f}", *counts])
        self._interval += 1
        self._counts.clear()
