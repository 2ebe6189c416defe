"""Text files with a row of numbers on each line."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from passerby.errors import InputError, blaming
from passerby.files import read_text


def number_rows(path: Path, columns: int) -> Iterator[list[float]]:
    """Each line's numbers, of which there are at least `columns`. A first line of column names is passed over."""
    with blaming(path):
        lines = read_text(path).splitlines()
    rows = ((number, cells) for number, line in enumerate(lines, start=1) if (cells := _cells(line)))
    for index, (number, cells) in enumerate(rows):
        if index == 0 and len(cells) >= max(columns, 2) and all(cell.strip()[:1].isalpha() for cell in cells):
            continue
        try:
            row = [float(cell) for cell in cells]
        except ValueError:
            row = []
        if len(row) < columns or not all(map(math.isfinite, row)):
            found = lines[number - 1][:60]
            raise InputError(f"{path}, line {number}: expected {columns} or more numbers, found {found!r}")
        yield row


def _cells(line: str) -> list[str]:
    """Nothing for a blank line or a remark. An empty cell stays, or the later ones would shift into its column."""
    line = line.replace('"', "").lstrip(" ").rstrip(",;\t ")
    if not line or line.startswith(("#", "%", "sep=")):
        return []
    if ";" in line or ("\t" in line and ",\t" not in line):  # spreadsheets that separate so may write decimal commas
        return line.replace(",", ".").replace(";", "\t").split("\t")
    return line.split("," if "," in line else None)


def to_number(text: str | None, name: str) -> float:
    """A finite number, which the error calls `name`."""
    try:
        number = float(text or "")
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{name} is missing" if text is None else f"{name} must be a number, not {text[:40]!r}")
    return number


def number_table(path: Path, columns: int) -> np.ndarray:
    """(n, columns): the first numbers of each line."""
    return np.array([row[:columns] for row in number_rows(path, columns)]).reshape(-1, columns)
