"""Text files with a row of numbers on each line: MOT, YOLO and Caltech's results."""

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
        if index == 0 and len(cells) >= columns and all(cell.strip()[:1].isalpha() for cell in cells):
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


def number_table(path: Path, columns: int) -> np.ndarray:
    """(n, columns): the first numbers of each line."""
    return np.array([row[:columns] for row in number_rows(path, columns)]).reshape(-1, columns)


def rows_by_frame(table: np.ndarray) -> dict[int, np.ndarray]:
    """Rows grouped by their first column, a frame number from 1, and keyed by the frame's index from 0."""
    ordered = table[np.argsort(table[:, 0], kind="stable")]
    numbers, starts = np.unique(ordered[:, 0], return_index=True)
    return {int(number) - 1: rows for number, rows in zip(numbers, np.split(ordered, starts[1:]), strict=False)}
