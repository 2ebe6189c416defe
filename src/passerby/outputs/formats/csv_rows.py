"""CSV: a row for each person."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from passerby.errors import InputError, blaming
from passerby.files import read_text
from passerby.outputs.formats.entries import Entry, Results, from_rows
from passerby.outputs.formats.writer import LineWriter
from passerby.outputs.records import Record, foot
from passerby.outputs.spreadsheet import FORMULA_STARTS, as_text, csv_text
from passerby.parsing.tables import to_number

# New columns go at the end, since programs may read the earlier ones by position.
COLUMNS = ("source", "frame", "time", "x1", "y1", "x2", "y2", "score", "track_id", "wall_time", "foot_x", "foot_y")
NUMBERS = ("x1", "y1", "x2", "y2", "score")
SPELT_OUT_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")
EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]+')


class CsvWriter(LineWriter):
    HEADER = LIVE_START = csv_text([COLUMNS])

    def text(self, record: Record) -> str:
        place = as_text(record["source"]), record["frame"], record["time"]
        return csv_text(
            [*place, *person["box"], person["score"], person.get("track_id"), record.get("wall_time"), *foot(person)]
            for person in record["people"]
        )


def read(path: Path) -> Results:
    rows: dict[tuple[str, int], list[list[float]]] = defaultdict(list)
    track_ids: dict[tuple[str, int], list[float | None]] = defaultdict(list)
    with blaming(path):
        for number, cells in _named_cells(read_text(path)):
            with blaming(f"line {number}"):
                place = _source(cells["source"]), int(_optional_number(cells, "frame") or 0)
                rows[place].append([_number(cells, name) for name in NUMBERS])
                track_ids[place].append(_optional_number(cells, "track_id"))
        return Results([Entry(*place, from_rows(rows[place], track_ids[place])) for place in rows])


def _named_cells(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not blank, with its line's number."""
    hint = EXCEL_HINT.match(text)
    first_line = (text[:4096].strip().splitlines() or [""])[0]
    delimiter = hint[1] if hint and hint[1] in ",;\t|" else max(",;\t", key=first_line.count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    filled = (row for row in reader if "".join(row).strip())
    try:
        if hint:
            next(filled, None)
        names = [name.strip().lower() for name in next(filled, [])]
        if not {"source", *NUMBERS} <= set(names):
            raise InputError("its first line must name the columns source, x1, y1, x2, y2 and score")
        for row in filled:
            if "".join(row[len(names) :]).strip():
                raise InputError(f"line {reader.line_num}: it has more cells than there are columns")
            yield reader.line_num, dict(zip(names, row + [""] * len(names), strict=False))
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from error


def _source(cell: str) -> str:
    """Undoes what the writer does to a name that looks like a formula, or holds bytes that are no UTF-8."""
    name = cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell
    return SPELT_OUT_BYTE.sub(lambda found: chr(int(found[1], 16)), name)


def _number(cells: dict[str, str], name: str) -> float:
    return to_number(cells[name].replace(",", "."), name)  # spreadsheets may write decimal commas


def _optional_number(cells: dict[str, str], name: str) -> float | None:
    return _number(cells, name) if cells.get(name, "").strip() else None
