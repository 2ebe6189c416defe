"""The sightings that `find` gives, as JSON Lines, as CSV, and as a page of thumbnails."""

import json
import os
from pathlib import Path
from urllib.parse import quote

from passerby.errors import InputError
from passerby.outputs.formats.writer import LineWriter
from passerby.outputs.growing_file import encoded
from passerby.outputs.ownership import Output
from passerby.outputs.records import Record
from passerby.outputs.spreadsheet import as_text, csv_text

KEYS = ("source", "start", "end", "people", "best", "wall_start", "wall_end", "clip", "clip_start")


def is_sighting(record: Record) -> bool:
    """The other records tell how far a recording has been searched."""
    return "start" in record


def public(sighting: Record) -> Record:
    return {key: sighting[key] for key in KEYS if key in sighting}


def clock_text(seconds: float) -> str:
    """As a player shows a position: 1:02:03.4."""
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"


def counted(number: int, one: str, several: str = "") -> str:
    return f"{number} {one if number == 1 else several or one + 's'}"


class Tally:
    """Of all the records of a run."""

    def __init__(self) -> None:
        self.sightings, self.recordings, self._seconds = 0, 0, 0.0
        self._latest: Record = {"source": None}

    def add(self, record: Record) -> None:
        if is_sighting(record):
            self.sightings += 1
            return
        is_new = record["source"] != self._latest["source"]
        self.recordings += is_new
        self._seconds += record["searched"] - (0 if is_new else self._latest["searched"])
        self._latest = record

    def __str__(self) -> str:
        found = counted(self.sightings, "sighting") if self.sightings else "Nobody"
        return f"{found} in {counted(self.recordings, 'recording')} of {clock_text(self._seconds)}"


class SightingLines(LineWriter):
    def text(self, record: Record) -> str:
        return json.dumps(public(record)) + "\n" if is_sighting(record) else ""


class SightingRows(LineWriter):
    HEADER = csv_text([KEYS])

    def text(self, record: Record) -> str:
        cells = (as_text(cell) if isinstance(cell, str) else cell for cell in map(record.get, KEYS))
        return csv_text([cells]) if is_sighting(record) else ""


class SightingPage(LineWriter):
    """It grows by a thumbnail at a time, and is a whole page at every moment."""

    def __init__(self, output: Output, *, live: bool) -> None:
        import jinja2

        super().__init__(output, live=live)
        templates = jinja2.Environment(loader=jinja2.PackageLoader("passerby", "outputs"), autoescape=True)
        templates.filters |= {"clock": clock_text, "counted": counted, "link": self._link}
        self._parts = vars(templates.get_template("sightings.html").module)
        self._header, self._folder = str(self._parts["head"]()), output.path.parent
        self._tally, self._source = Tally(), None

    def text(self, record: Record) -> str:
        if not is_sighting(record):
            return ""
        is_first, self._source = record["source"] != self._source, record["source"]
        return str(self._parts["sighting"](record, is_first))

    def write(self, record: Record) -> None:
        self._tally.add(record)
        self._file.append(encoded(self._header + self.text(record)), encoded(self._parts["tail"](self._tally)))
        self._header = ""

    def _link(self, file: str) -> str:
        """Relative where it can be, so that the page and its clips can be moved together."""
        path = Path(os.path.realpath(file))
        if path.drive != self._folder.drive:
            return path.as_uri()
        return quote(os.fsencode(Path(os.path.relpath(path, self._folder)).as_posix()))


def list_writer(name: Path) -> type[LineWriter]:
    if writer := {".jsonl": SightingLines, ".csv": SightingRows}.get(name.suffix.lower()):
        return writer
    raise InputError(f"{name}: sightings go into a .jsonl or .csv file")


def page_writer(name: Path) -> type[LineWriter]:
    if name.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{name}: the report goes into an .html file")
    return SightingPage
