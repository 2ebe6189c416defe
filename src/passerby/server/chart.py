"""One place's counts in each hour or day, ready to be drawn or downloaded."""

import heapq
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from passerby.server.config import CameraConfig
from passerby.server.days import Calendar, now
from passerby.server.history import Bucket
from passerby.server.records import WHOLE_VIEW

LINE_KINDS, ZONE_KINDS = ("in", "out"), ("visit",)
UNSAVED_MILLISECONDS = 10_000  # the latest watching is not yet in the store
GRID_LINES, MOST_GAPS = 4, 30


@dataclass(frozen=True)
class Column:
    """counts: by kind; None if none of it was watched.
    watched, unseen: seconds. What is still to come is neither.
    gaps: where the longest unseen stretches start, and how long they are, as shares of the column.
    """

    start: datetime
    end: datetime
    counts: dict[str, int] | None
    watched: float
    unseen: float
    gaps: list[tuple[float, float]]


@dataclass(frozen=True)
class Chart:
    place: str
    kinds: tuple[str, ...]
    columns: list[Column]

    def total(self, kind: str) -> int:
        return sum(column.counts[kind] for column in self.columns if column.counts)

    @property
    def ticks(self) -> list[int]:
        """Round numbers from 0 to at least the highest count."""
        highest = max((max(column.counts.values()) for column in self.columns if column.counts), default=0)
        steps = (factor * 10**power for power in itertools.count() for factor in (1, 2, 3, 5))
        step = next(step for step in steps if GRID_LINES * step >= highest)
        return [number * step for number in range(GRID_LINES + 1)]


def places_in(buckets: Sequence[Bucket], config: CameraConfig) -> dict[str, tuple[str, ...]]:
    """Each place's kinds of event: the camera's present places, and removed ones that counted something then."""
    places = dict.fromkeys(config.lines, LINE_KINDS) | dict.fromkeys(config.zones, ZONE_KINDS)
    found: dict[str, tuple[str, ...]] = {**places, WHOLE_VIEW: ("sighting",)}
    for place, kind in sorted({key for bucket in buckets for key in bucket.counts}):
        if kind not in found.setdefault(place, ()):
            found[place] += LINE_KINDS if kind in LINE_KINDS else (kind,)
    return found


def chart_of(place: str, kinds: tuple[str, ...], buckets: Sequence[Bucket], calendar: Calendar) -> Chart:
    return Chart(place, kinds, [_column(bucket, place, kinds, calendar) for bucket in buckets])


def _column(bucket: Bucket, place: str, kinds: tuple[str, ...], calendar: Calendar) -> Column:
    counts, spans = {kind: bucket.counts[place, kind] for kind in kinds}, bucket.watched.get(place, [])
    edges = [bucket.start, *itertools.chain(*spans), min(bucket.end, now() - UNSAVED_MILLISECONDS)]
    gaps = [(start, end - start) for start, end in zip(edges[::2], edges[1::2], strict=True) if end > start]
    longest, whole = heapq.nlargest(MOST_GAPS, gaps, key=lambda gap: gap[1]), bucket.end - bucket.start
    return Column(
        calendar.at(bucket.start),
        calendar.at(bucket.end),
        counts if spans or any(counts.values()) else None,
        watched=sum(stop - start for start, stop in spans) / 1000,
        unseen=sum(length for _, length in gaps) / 1000,
        gaps=[((start - bucket.start) / whole, length / whole) for start, length in longest],
    )
