"""Crossings of lines and stays in zones, judged by each tracked person's feet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from passerby.counting.feet import Feet
from passerby.counting.passage import Passage
from passerby.counting.shapes import Line, Point, Zone
from passerby.detections import Detections
from passerby.errors import InputError
from passerby.tracking.tracker import COVERED_SECONDS, LOST_SECONDS

ZONE_MARGIN = 0.05  # body heights; a person leaves only when this far outside, so that dithering does not count


class Event(NamedTuple):
    """time: the source's seconds when it became certain, so events come in order of time.
    kind: "in" or "out" at a line; "enter" or "exit" at a zone.
    place: which line or zone, from 0.
    dwell: for an exit, the seconds from entering until the person was last seen there.
    name: the place's name or, if it has none, such as "line 1".
    wall_time: the date and time of day, if the frame had one.
    """

    time: float
    kind: str
    place: int
    track_id: int
    dwell: float | None = None
    name: str = ""
    wall_time: datetime | None = None

    @property
    def shape(self) -> str:
        return "line" if self.kind in ("in", "out") else "zone"


class _Stand(NamedTuple):
    """Where someone stood, and how deep that is inside each zone."""

    time: float
    foot: Point
    depths: list[float]


@dataclass
class _Walker:
    last_seen: float
    feet: Feet = field(default_factory=Feet)
    passages: list[Passage] = field(default_factory=list)
    stand: _Stand | None = None
    entered: dict[int, float] = field(default_factory=dict)


@dataclass
class _ZoneTotals:
    occupancy: int = 0
    peak_occupancy: int = 0
    visits: int = 0
    seconds: float = 0.0
    longest: float = 0.0

    def summary(self) -> dict[str, Any]:
        return {
            "occupancy": self.occupancy,
            "peak_occupancy": self.peak_occupancy,
            "visits": self.visits,
            "mean_dwell": round(self.seconds / max(1, self.visits - self.occupancy), 3),
            "longest_dwell": round(self.longest, 3),
        }


class Counter:
    """Takes tracked people frame by frame, and keeps the totals."""

    def __init__(self, lines: Sequence[Line] = (), zones: Sequence[Zone] = ()) -> None:
        self.lines, self.zones = tuple(lines), tuple(zones)
        self._line_names = [line.name or f"line {number}" for number, line in enumerate(lines, 1)]
        self._zone_names = [zone.name or f"zone {number}" for number, zone in enumerate(zones, 1)]
        self.names = self._line_names + self._zone_names
        spellings = [name.replace(" ", "_") for name in self.names]  # as in a log's columns
        if twice := [name for name in spellings if spellings.count(name) > 1]:
            raise InputError(f"two lines or zones have the name {twice[0]}")
        self._crossings = [{"in": 0, "out": 0} for _ in lines]
        self._stays = [_ZoneTotals() for _ in zones]
        self._walkers: dict[int, _Walker] = {}
        self._time = 0.0

    @property
    def occupancy(self) -> tuple[int, ...]:
        """How many people are in each zone."""
        return tuple(stays.occupancy for stays in self._stays)

    def update(self, people: Detections, time: float, size: tuple[int, int]) -> list[Event]:
        """What happened in this frame. `time` is in seconds, and `size` is the frame's width and height."""
        if time - self._time <= LOST_SECONDS:  # or else there was a break, and people were lost when it began
            self._time = time
        events = self._give_up_on_unseen(time)
        self._time = time
        for xyxy, _, track_id in people:
            if track_id is None:
                raise InputError("counting needs track ids: pass the people through a Tracker first")
            walker = self._walkers.setdefault(track_id, _Walker(time))
            walker.last_seen = time
            foot, height = walker.feet.locate(xyxy, time, size[0]), xyxy[3] - xyxy[1]
            walker.passages = walker.passages or [Passage(line, foot) for line in self.lines]
            events += self._cross([passage.move(foot, height, time, size) for passage in walker.passages], track_id)
            if self.zones:
                foot_in_view = min(max(foot[0], 1), size[0] - 1), min(foot[1], size[1] - 1)
                events += self._visit(foot_in_view, height, track_id)
        for stays in self._stays:
            stays.peak_occupancy = max(stays.peak_occupancy, stays.occupancy, min(stays.visits, 1))
        return events

    def finish(self) -> list[Event]:
        """At the source's end: whoever was walking over a line has crossed it, and everyone in a zone leaves it."""
        return self._give_up_on_unseen(math.inf)

    def totals(self) -> dict[str, list[dict[str, Any]]]:
        """So far. Dwell times are in seconds, over the visits that have ended."""
        lines = [_named(line, crossings) for line, crossings in zip(self.lines, self._crossings, strict=True)]
        zones = [_named(zone, stays.summary()) for zone, stays in zip(self.zones, self._stays, strict=True)]
        return {"lines": lines, "zones": zones}

    def _cross(self, directions: list[str | None], track_id: int) -> list[Event]:
        events = []
        for place, direction in enumerate(directions):
            if direction:
                self._crossings[place][direction] += 1
                events.append(Event(self._time, direction, place, track_id, name=self._line_names[place]))
        return events

    def _visit(self, foot: Point, height: float, track_id: int) -> list[Event]:
        walker, events = self._walkers[track_id], []
        before, walker.stand = walker.stand, _Stand(self._time, foot, [zone.depth(foot) for zone in self.zones])
        for place, depth in enumerate(walker.stand.depths):
            if place not in walker.entered:
                if depth >= 0:
                    events.append(self._enter(place, track_id, self._time))
                elif before and (seconds := self._seconds_stepping_across(place, before, walker.stand)):
                    events.append(self._enter(place, track_id, self._time - seconds))
            if place in walker.entered and depth < -ZONE_MARGIN * height:
                events.append(self._exit(place, track_id))
        return events

    def _seconds_stepping_across(self, place: int, before: _Stand, now: _Stand) -> float:
        """The time spent in a zone between two frames that both show the person outside it."""
        seconds, distances = now.time - before.time, (-before.depths[place], -now.depths[place])
        if seconds > LOST_SECONDS or distances[0] <= 0 or sum(distances) > math.dist(before.foot, now.foot):
            return 0.0
        return seconds * self.zones[place].share_inside(before.foot, now.foot)

    def _enter(self, place: int, track_id: int, since: float) -> Event:
        self._walkers[track_id].entered[place] = since
        self._stays[place].occupancy += 1
        self._stays[place].visits += 1
        return Event(self._time, "enter", place, track_id, name=self._zone_names[place])

    def _exit(self, place: int, track_id: int) -> Event:
        walker, stays = self._walkers[track_id], self._stays[place]
        dwell = walker.last_seen - walker.entered.pop(place)
        stays.occupancy -= 1
        stays.seconds += dwell
        stays.longest = max(stays.longest, dwell)
        return Event(self._time, "exit", place, track_id, dwell, self._zone_names[place])

    def _give_up_on_unseen(self, time: float) -> list[Event]:
        """The unseen leave their zones soon, but keep their side of each line while their track may return."""
        events = []
        for track_id, walker in list(self._walkers.items()):
            if time - walker.last_seen > LOST_SECONDS:
                events += self._cross([passage.vanish() for passage in walker.passages], track_id)
                events += [self._exit(place, track_id) for place in list(walker.entered)]
            if time - walker.last_seen > COVERED_SECONDS:
                del self._walkers[track_id]
        return events


def _named(place: Line | Zone, figures: dict[str, Any]) -> dict[str, Any]:
    return figures | ({"name": place.name} if place.name else {})
