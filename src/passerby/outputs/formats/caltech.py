"""Caltech's `res/NAME/`, which passerby only reads: `setSS/VNNN.txt`, or `setSS/VNNN/I00029.txt` for each frame."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from passerby import boxes
from passerby.errors import InputError, blaming
from passerby.files import files_under
from passerby.outputs.formats.entries import Entry, Results, from_rows
from passerby.parsing.mot_rows import check_frames, rows_by_frame
from passerby.parsing.tables import number_table


def find(folder: Path, sequence: str) -> Path | None:
    return next(filter(Path.exists, (folder / f"{sequence}.txt", folder / sequence)), None)


def read(places: Mapping[str, Path]) -> Results:
    """places: each sequence's file or folder."""
    entries = []
    for sequence, place in places.items():
        for frame, table in _files_of_frames(place) if place.is_dir() else _file_of_video(place):
            with blaming(place):
                found = from_rows(np.column_stack([boxes.from_xywh(table[:, :4]), table[:, 4]]))
            entries.append(Entry(sequence, frame, found))
    return Results(entries)


def _file_of_video(path: Path) -> Iterator[tuple[int, np.ndarray]]:
    """Rows of the frame, from 1, then x, y, width, height and score."""
    table = number_table(path, 6)
    check_frames(table[:, 0], path)
    return ((frame, table[rows, 1:]) for frame, rows in rows_by_frame(table[:, 0]).items())


def _files_of_frames(folder: Path) -> Iterator[tuple[int, np.ndarray]]:
    for path in files_under(folder, {".txt"}):
        if not (name := re.fullmatch(r"I?([0-9]+)", path.stem)):
            raise InputError(f"{path}: expected a name such as I00029.txt")
        yield int(name[1]), number_table(path, 5)
