"""Crossings of lines and stays in zones, judged by each tracked person's feet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from passerby.counting.feet import Feet
from passerby.counting.passage import Passage
from passerby.counting.shapes import Line, Zone
from passerby.detections import Detections
from passerby.errors import InputError
from passerby.tracking.tracker import COVERED_SECONDS, LOST_SECONDS

ZONE_MARGIN = 0.05  # body heights; a person leaves only when this far outside, so that dithering does not count


class Event(NamedTuple):
    """kind: "in" or "out" at a line; "enter" or "exit" at a zone.
    place: which line or zone, from 0.
    dwell: for an exit, the seconds since the person entered.
    """

    time: float
    kind: str
    place: int
    track_id: int
    dwell: float | None = None

    @property
    def shape(self) -> str:
        return "line" if self.kind in ("in", "out") else "zone"


@dataclass
class _Walker:
    last_seen: float
    feet: Feet = field(default_factory=Feet)
    passages: list[Passage] = field(default_factory=list)
    entered: dict[int, float] = field(default_factory=dict)


@dataclass
class _ZoneTotals:
    occupancy: int = 0
    peak_occupancy: int = 0
    visits: int = 0
    seconds: float = 0.0
    longest: float = 0.0


class Counter:
    """Takes tracked people frame by frame, and keeps the totals."""

    def __init__(self, lines: Sequence[Line] = (), zones: Sequence[Zone] = ()) -> None:
        self.lines, self.zones = tuple(lines), tuple(zones)
        self._crossings = [{"in": 0, "out": 0} for _ in lines]
        self._stays = [_ZoneTotals() for _ in zones]
        self._walkers: dict[int, _Walker] = {}

    def update(self, people: Detections, time: float, size: tuple[int, int]) -> list[Event]:
        """What happened in this frame. `time` is in seconds, and `size` is the frame's width and height."""
        events = self._cross_unseen(time) + self._forget(time)
        for xyxy, _, track_id in people:
            if track_id is None:
                raise InputError("counting needs track ids: pass the people through a Tracker first")
            walker = self._walkers.setdefault(track_id, _Walker(time))
            walker.last_seen = time
            foot, height = walker.feet.locate(xyxy, time, size[0]), xyxy[3] - xyxy[1]
            walker.passages = walker.passages or [Passage(line, foot) for line in self.lines]
            directions = [passage.move(foot, height, time, size) for passage in walker.passages]
            events += self._cross(directions, time, track_id)
            seen = min(max(foot[0], 1), size[0] - 1), min(foot[1], size[1] - 1)
            for place, zone in enumerate(self.zones):
                depth = zone.depth(seen)
                if place not in walker.entered and depth >= 0:
                    events.append(self._enter(place, track_id))
                elif place in walker.entered and depth < -ZONE_MARGIN * height:
                    events.append(self._exit(place, track_id))
        for stays in self._stays:
            stays.peak_occupancy = max(stays.peak_occupancy, stays.occupancy)
        return events

    def finish(self) -> list[Event]:
        """At the source's end: everyone still in a zone leaves it."""
        return self._forget(math.inf)

    def totals(self) -> dict[str, list[dict[str, Any]]]:
        """So far. Dwell times are in seconds, over the visits that have ended."""
        zones = [
            {
                "occupancy": stays.occupancy,
                "peak_occupancy": stays.peak_occupancy,
                "visits": stays.visits,
                "mean_dwell": round(stays.seconds / max(1, stays.visits - stays.occupancy), 3),
                "longest_dwell": round(stays.longest, 3),
            }
            for stays in self._stays
        ]
        return {"lines": [dict(crossings) for crossings in self._crossings], "zones": zones}

    def _cross(self, directions: list[str | None], time: float, track_id: int) -> list[Event]:
        events = [Event(time, direction, place, track_id) for place, direction in enumerate(directions) if direction]
        for event in events:
            self._crossings[event.place][event.kind] += 1
        return events

    def _cross_unseen(self, time: float) -> list[Event]:
        events = []
        for track_id, walker in self._walkers.items():
            if time - walker.last_seen > LOST_SECONDS:
                events += self._cross([passage.vanish() for passage in walker.passages], time, track_id)
        return events

    def _enter(self, place: int, track_id: int) -> Event:
        walker = self._walkers[track_id]
        walker.entered[place] = walker.last_seen
        self._stays[place].occupancy += 1
        self._stays[place].visits += 1
        return Event(walker.last_seen, "enter", place, track_id)

    def _exit(self, place: int, track_id: int) -> Event:
        walker, stays = self._walkers[track_id], self._stays[place]
        dwell = walker.last_seen - walker.entered.pop(place)
        stays.occupancy -= 1
        stays.seconds += dwell
        stays.longest = max(stays.longest, dwell)
        return Event(walker.last_seen, "exit", place, track_id, dwell)

    def _forget(self, time: float) -> list[Event]:
        """The unseen leave their zones soon, but keep their side of each line while their track may return."""
        events = []
        for track_id, walker in list(self._walkers.items()):
            if time - walker.last_seen > LOST_SECONDS:
                events += [self._exit(place, track_id) for place in list(walker.entered)]
            if time - walker.last_seen > COVERED_SECONDS:
                del self._walkers[track_id]
        return events
