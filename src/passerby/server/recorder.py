"""The sink that turns one camera's observations into the store's rows, today's counts and news for others."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

from passerby.counting.counter import Event
from passerby.server.days import Calendar
from passerby.server.history import Counts, History
from passerby.server.records import WHOLE_VIEW, MoreHeat, Record, Row, Watched
from passerby.server.store import Store
from passerby.sources.frame import Frame
from passerby.sources.wall_clock import iso_text
from passerby.tracking.tracker import LOST_SECONDS
from passerby.watching.heat import Heat
from passerby.watching.observation import Observation
from passerby.watching.sightings import Sighting, Sightings
from passerby.watching.watcher import MOST_MISSED_FRAMES, Watcher

HEAT_SAVE_SECONDS = 60.0

News = dict[str, Any]
"""An event as MQTT and the webhook send it."""


class _Visit(NamedTuple):
    """earlier: the seconds that it had lasted when the present watcher took it over."""

    record: Record
    earlier: float = 0.0


class Recorder:
    """It outlives the camera's watchers, each of which prepares it anew. Frames must have a clock.

    tell: is given each event.
    photograph: is given a sighting's id and best moment, when it begins and again when it ends.
    today: the counts since midnight.
    heat: what is not yet stored.
    """

    def __init__(
        self,
        camera: str,
        store: Store,
        calendar: Calendar,
        tell: Callable[[News], None],
        photograph: Callable[[int, Observation], None],
    ) -> None:
        self._camera, self._store, self._calendar = camera, store, calendar
        self._tell, self._photograph = tell, photograph
        self._origin, self._now, self._end = 0.0, 0, 0  # the clock's, the latest frame's moment, and that frame's end
        self._watched_since: dict[str, int] = {}
        self._places: list[str] = []
        self._sightings = Sightings()
        self._sighting: Record | None = None
        self._visits: dict[tuple[str, int], _Visit] = {}
        self._handed_over: list[Record] = []
        self.heat, self._heat_saved = Heat(), 0
        self._is_saved = True
        self._begin_day(calendar.today())

    @property
    def is_sighting(self) -> bool:
        return self._sighting is not None

    def prepare(self, watcher: Watcher, first: Frame) -> None:
        self.save()
        self._places = [WHOLE_VIEW, *(place.name or "" for place in watcher.places)]
        self._watched_since = {place: start for place, start in self._watched_since.items() if place in self._places}

    def add(self, seen: Observation) -> None:
        self._advance(seen)
        self.heat.add(seen)
        for ended in self._sightings.add(seen):
            self._end_sighting(ended)
        if not self._sighting and (sighting := self._sightings.current):
            self._begin_sighting(sighting)
        for event in seen.events:
            self._record(event)
        if self._handed_over:
            self._end_handed_over(self._now - 1000 * LOST_SECONDS)
        if abs(self._now - self._heat_saved) > 1000 * HEAT_SAVE_SECONDS:
            self._save_heat()

    def close(self, last_events: Sequence[Event]) -> None:
        for event in last_events:
            self._record(event)
        for ended in self._sightings.finish():
            self._end_sighting(ended)
        self.hand_over(())
        self._end_handed_over(float("inf"))
        self._save_heat()
        self.save()

    def hand_over(self, last_events: Sequence[Event]) -> None:
        """In the place of `close`, when a new watcher carries straight on: whoever stays in a zone makes one visit."""
        for event in last_events:
            if event.kind != "exit":
                self._record(event)
        self._handed_over += [self._so_far(visit.record) for visit in self._visits.values()]
        self._visits.clear()

    def save(self) -> None:
        """Store how far the watching, the sighting and the visits have got."""
        if not self._is_saved:
            rows: list[Row] = [*self._watched(), *(self._so_far(visit.record) for visit in self._visits.values())]
            if self._sighting and (sighting := self._sightings.current):
                rows.append(_with_figures(self._sighting, sighting))
            self._store.put(rows)
            self._is_saved = True

    def turn_to(self, moment: int) -> None:
        """Start a new day if this moment lies in one. A frame from just before midnight does not turn it back."""
        if not self._midnight - 60_000 <= moment < self._next_midnight:
            self._save_heat()
            self._begin_day(self._calendar.at(moment).date())

    def _begin_day(self, day: date) -> None:
        self._day, self._midnight, self._next_midnight = day, *(self._calendar.midnight(day, days) for days in (0, 1))
        self.today: Counts = Counter()
        with suppress(sqlite3.Error):  # the store reports its own trouble
            self.today = (
                History(self._store.path, self._camera).buckets([self._midnight, self._next_midnight])[0].counts
            )

    def _advance(self, seen: Observation) -> None:
        frame = seen.frame
        assert frame.clock
        self._origin = frame.clock.origin
        moment = self._moment(seen.time or 0)
        if seen.unseen or abs(moment - self._end) > 1000 * max(LOST_SECONDS, MOST_MISSED_FRAMES * frame.period):
            self.save()
            self._watched_since.clear()
        if len(self._watched_since) < len(self._places):
            self._watched_since = dict.fromkeys(self._places, moment) | self._watched_since
        self._now, self._end, self._is_saved = moment, moment + round(1000 * frame.period), False
        self.turn_to(moment)

    def _moment(self, seconds: float) -> int:
        return round(1000 * (self._origin + seconds))

    def _watched(self) -> list[Watched]:
        return [Watched(self._camera, place, start, self._end) for place, start in self._watched_since.items()]

    def _save_heat(self) -> None:
        if self.heat.seconds.any():
            self._store.put([MoreHeat(self._camera, self._day, self.heat)])
        self.heat, self._heat_saved = Heat(), self._now

    def _begin(self, moment: int, kind: str, place: str, seconds: float | None = None) -> Record:
        if moment >= self._midnight:
            self.today[place, kind] += 1
        return Record(self._store.new_id(), self._camera, moment, kind, place, seconds)

    def _publish(self, record: Record, event: str, moment: int, **details: object) -> None:
        self._store.put([record, *self._watched()])
        news = {"id": f"{record.id}-{event}", "camera": self._camera, "event": event}
        place = {"place": record.place} if record.place else {}
        self._tell(news | {"time": iso_text(self._calendar.at(moment))} | place | details)

    def _begin_sighting(self, sighting: Sighting) -> None:
        record = self._begin(self._moment(sighting.start), "sighting", WHOLE_VIEW)
        self._sighting = record = _with_figures(record, sighting)
        self._publish(record, "appear", record.time, people=record.people)
        self._photograph(record.id, sighting.best)

    def _end_sighting(self, sighting: Sighting) -> None:
        assert self._sighting
        record, self._sighting = _with_figures(self._sighting, sighting), None
        self._publish(record, "disappear", self._moment(sighting.end), people=record.people, seconds=record.seconds)
        self._photograph(record.id, sighting.best)

    def _record(self, event: Event) -> None:
        moment, key = self._moment(event.time), (event.name, event.track_id)
        if event.shape == "line":
            self._publish(self._begin(moment, event.kind, event.name), event.kind, moment)
        elif event.kind == "exit":
            record, earlier = self._visits.pop(key)
            self._end_visit(record._replace(seconds=round(earlier + (event.dwell or 0), 3)), moment)
        elif resumed := next((record for record in self._handed_over if record.place == event.name), None):
            self._handed_over.remove(resumed)
            self._visits[key] = _Visit(resumed, (moment - resumed.time) / 1000)
        else:
            self._visits[key] = visit = _Visit(self._begin(moment, "visit", event.name, 0.0))
            self._publish(visit.record, "enter", moment)

    def _end_visit(self, record: Record, moment: int) -> None:
        self._publish(record, "exit", moment, seconds=record.seconds)

    def _end_handed_over(self, before: float) -> None:
        """Those last seen before this moment were not found again."""
        for record in list(self._handed_over):
            if (last_seen := record.time + round(1000 * (record.seconds or 0))) < before:
                self._handed_over.remove(record)
                self._end_visit(record, last_seen)

    def _so_far(self, visit: Record) -> Record:
        return visit._replace(seconds=max(0, self._now - visit.time) / 1000)


def _with_figures(record: Record, sighting: Sighting) -> Record:
    return record._replace(seconds=round(sighting.end - sighting.start, 3), people=sighting.people)
