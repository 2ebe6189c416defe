"""How one camera is doing, as the page, the API and MQTT tell it."""

from dataclasses import dataclass
from typing import Literal

State = Literal["starting", "live", "down", "ended"]


@dataclass(frozen=True)
class Status:
    """reason: why it is down.
    warning: what needs the user's attention, though it is watched.
    person, people: whether anybody is in view, and how many.
    sightings, lines, zones: today's counts; for a line "in" and "out", for a zone "visits" and its "occupancy" now.
    frames, dropped: how many were watched and dropped since the start.
    fps, dropping: the frames watched each second, and the share dropped, of late.
    """

    name: str
    state: State
    reason: str | None
    warning: str | None
    person: bool
    people: int
    sightings: int
    lines: dict[str, dict[str, int]]
    zones: dict[str, dict[str, int]]
    frames: int
    dropped: int
    fps: float
    dropping: float
    overloaded: bool
