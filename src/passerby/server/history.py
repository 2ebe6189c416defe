"""Reading the SQLite file. Moments are POSIX milliseconds."""

import itertools
import sqlite3
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from passerby.server.records import Record
from passerby.watching.heat import Heat

ROWS_AT_ONCE = 5000

Counts = Counter[tuple[str, str]]
"""By place and kind."""


@dataclass
class Bucket:
    """An hour or a day. `watched` has each place's stretches of time, in order."""

    start: int
    end: int
    counts: Counts = field(default_factory=Counter)
    watched: dict[str, list[tuple[int, int]]] = field(default_factory=dict)


@dataclass(frozen=True)
class History:
    path: Path
    camera: str

    def buckets(self, edges: Sequence[int]) -> list[Bucket]:
        """One between each two edges, which must lie on quarters of an hour."""
        buckets = [Bucket(start, end) for start, end in itertools.pairwise(edges)]
        totals = "SELECT start, place, kind, count FROM totals WHERE camera = ? AND start >= ? AND start < ?"
        for start, place, kind, count in self._query(totals, edges[0], edges[-1]):
            buckets[bisect_right(edges, start) - 1].counts[place, kind] += count
        for place, start, stop in self._spans(edges[0], edges[-1]):
            for bucket in buckets[bisect_right(edges, start) - 1 : bisect_left(edges, stop)]:
                bucket.watched.setdefault(place, []).append((max(start, bucket.start), min(stop, bucket.end)))
        return buckets

    def sightings(self, before: int, most: int) -> list[Record]:
        """The newest first."""
        query = "SELECT * FROM events WHERE camera = ? AND kind = 'sighting' AND time < ? ORDER BY time DESC LIMIT ?"
        return [Record(*row) for row in self._query(query, before, most)]

    def records(self, start: int, end: int) -> Iterator[list[Record]]:
        """In order of time, a batch at a time, so that a slow download keeps no transaction open."""
        query = "SELECT * FROM events WHERE camera = ? AND (time, id) > (?, ?) AND time < ? ORDER BY time, id LIMIT ?"
        after = start, -1
        while batch := [Record(*row) for row in self._query(query, *after, end, ROWS_AT_ONCE)]:
            yield batch
            after = batch[-1].time, batch[-1].id

    def heat(self, first: date, last: date) -> Heat:
        query = "SELECT seconds FROM heat WHERE camera = ? AND day BETWEEN ? AND ?"
        return sum((Heat.from_bytes(row[0]) for row in self._query(query, str(first), str(last))), Heat())

    def _spans(self, first: int, last: int) -> Iterator[tuple[str, int, int]]:
        """The watched time between two moments, without the overlaps that a clock which was set back leaves."""
        query = (
            "SELECT place, start, stop FROM watched WHERE camera = ? AND stop > ? AND start < ? ORDER BY place, start"
        )
        reached: dict[str, int] = {}
        for place, start, stop in self._query(query, first, last):
            start, stop = max(start, reached.get(place, first)), min(stop, last)
            if start < stop:
                reached[place] = stop
                yield place, start, stop

    def _query(self, query: str, *values: object) -> list[Any]:
        with closing(sqlite3.connect(f"{self.path.resolve().as_uri()}?mode=ro", uri=True)) as connection:
            return connection.execute(query, (self.camera, *values)).fetchall()
