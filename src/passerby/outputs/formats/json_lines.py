"""JSON Lines: a record for each picture or frame."""

import json
from dataclasses import dataclass
from pathlib import Path

from passerby.errors import blaming
from passerby.outputs.formats.entries import Entry, Results, from_rows
from passerby.outputs.formats.writer import LineWriter
from passerby.outputs.records import Record


class JsonLinesWriter(LineWriter):
    LIVE_START = "{"

    def text(self, record: Record) -> str:
        return json.dumps(record) + "\n"


@dataclass
class Person:
    box: tuple[float, float, float, float]
    score: float
    track_id: float | None = None


@dataclass
class Line:
    source: str
    people: list[Person]
    frame: int | None = None


def read(path: Path) -> Results:
    from passerby.parsing.documents import read_json_lines  # slow to import, and the writer needs none of it

    entries = []
    for line in read_json_lines(path, Line):
        with blaming(f"{path}: {line.source}"):
            rows = [[*person.box, person.score] for person in line.people]
            found = from_rows(rows, [person.track_id for person in line.people])
        entries.append(Entry(line.source, line.frame or 0, found))
    return Results(entries, names_empty_pictures=True)
