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
    first = True
    for number, line in enumerate(lines, start=1):
        # Spreadsheets that separate with semicolons or tabs may write decimal commas.
        fields = line.replace(",", "." if ";" in line or ("\t" in line and ",\t" not in line) else " ")
        words = fields.replace(";", " ").replace('"', " ").split()
        if not words or words[0].startswith(("#", "%")):
            continue
        is_header, first = (
            first and len(words) >= columns and all(word[0].isalpha() and word not in ("nan", "inf") for word in words),
            False,
        )
        if is_header:
            continue
        try:
            row = [float(word) for word in words]
        except ValueError:
            row = []
        if len(row) < columns or not all(map(math.isfinite, row)):
            raise InputError(f"{path}, line {number}: expected {columns} or more numbers, found {line[:60]!r}")
        yield row


def number_table(path: Path, columns: int) -> np.ndarray:
    """(n, columns): the first numbers of each line."""
    return np.array([row[:columns] for row in number_rows(path, columns)]).reshape(-1, columns)


def rows_by_frame(table: np.ndarray) -> dict[int, np.ndarray]:
    """Rows grouped by their first column, a frame number from 1, and keyed by the frame's index from 0."""
    ordered = table[np.argsort(table[:, 0], kind="stable")]
    numbers, starts = np.unique(ordered[:, 0], return_index=True)
    return {int(number) - 1: rows for number, rows in zip(numbers, np.split(ordered, starts[1:]), strict=False)}
