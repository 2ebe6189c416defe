"""The store's contents as CSV."""

from collections.abc import Iterator

from passerby.outputs.spreadsheet import as_text, csv_text
from passerby.server.chart import chart_of, places_in
from passerby.server.config import CameraConfig
from passerby.server.days import now
from passerby.server.history import History
from passerby.server.periods import Period
from passerby.sources.wall_clock import iso_text

MARK_OF_UTF8 = "\ufeff"  # without it, Excel garbles names


def events_csv(history: History, period: Period) -> Iterator[str]:
    yield MARK_OF_UTF8 + csv_text([("id", "time", "camera", "place", "event", "seconds", "people")])
    edges, camera = period.edges(), as_text(history.camera)
    for batch in history.records(edges[0], edges[-1]):
        yield csv_text(
            (
                row.id,
                iso_text(period.calendar.at(row.time)),
                camera,
                as_text(row.place),
                row.kind,
                row.seconds,
                row.people,
            )
            for row in batch
        )


def counts_csv(history: History, period: Period, config: CameraConfig) -> Iterator[str]:
    """A row for each hour, place and kind of event. The count is empty if none of the hour was watched."""
    buckets = [bucket for bucket in history.buckets(period.edges(hourly=True)) if bucket.start <= now()]
    yield MARK_OF_UTF8 + csv_text([("start", "end", "camera", "place", "event", "count", "seen_seconds")])
    for place, kinds in places_in(buckets, config).items():
        names = as_text(history.camera), as_text(place)
        yield csv_text(
            (
                hour.start.isoformat(),
                hour.end.isoformat(),
                *names,
                kind,
                hour.counts and hour.counts[kind],
                hour.watched,
            )
            for hour in chart_of(place, kinds, buckets, period.calendar).columns
            for kind in kinds
        )
