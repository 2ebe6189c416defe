"""The rows of the store, as schema.sql describes them."""

from datetime import date
from typing import NamedTuple

from passerby.watching.heat import Heat

WHOLE_VIEW = ""  # in the place of a line's or zone's name


class Record(NamedTuple):
    id: int
    camera: str
    time: int
    kind: str
    place: str = WHOLE_VIEW
    seconds: float | None = None
    people: int | None = None


class Watched(NamedTuple):
    camera: str
    place: str
    start: int
    stop: int


class MoreHeat(NamedTuple):
    """To be added to the day's."""

    camera: str
    day: date
    heat: Heat


Row = Record | Watched | MoreHeat
