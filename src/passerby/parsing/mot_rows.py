"""MOTChallenge rows: frame, id, left, top, width, height, then a flag or score, and up to three more numbers."""

from pathlib import Path

import numpy as np

from passerby import boxes
from passerby.errors import InputError
from passerby.parsing.tables import number_rows

UNKNOWN = -1
FRAME, TRACK, CONFIDENCE, CLASS, VISIBILITY = 0, 1, 6, 7, 8
COLUMNS = 10
MOST_FRAMES = 2_000_000


def read_mot_rows(path: Path, columns: int) -> np.ndarray:
    """(n, 10), with UNKNOWN for what a row leaves out, and for a class and visibility that the file does not have."""
    rows = [(row + [UNKNOWN] * COLUMNS)[:COLUMNS] for row in number_rows(path, columns)]
    table = np.array(rows, float).reshape(-1, COLUMNS)
    check_frames(table[:, FRAME], path)
    if _has_world_coordinates(table):
        table[:, CLASS:] = UNKNOWN
    return table


def _has_world_coordinates(table: np.ndarray) -> bool:
    """MOT15 has x, y and z where later years have a class and a visibility, sometimes with a spare tenth column."""
    classes, visibility, tenth = table[:, CLASS:].T
    are_classes = not (classes % 1).any() and (classes >= UNKNOWN).all()
    return bool(not are_classes or ((abs(visibility) > 1).any() and (tenth != UNKNOWN).any()))


def check_frames(numbers: np.ndarray, path: Path) -> None:
    if len(wrong := numbers[(numbers < 1) | (numbers > MOST_FRAMES) | (numbers % 1 > 0)]):
        raise InputError(f"{path}: frames must count from 1 to at most {MOST_FRAMES}, but one is {wrong[0]:g}")


def corners(table: np.ndarray) -> np.ndarray:
    """(n, 4) boxes. The format counts pixels from 1."""
    return boxes.from_xywh(table[:, 2:6] - (1, 1, 0, 0))


def rows_by_frame(numbers: np.ndarray) -> dict[int, np.ndarray]:
    """From each row's frame number, which counts from 1, to the rows of each frame, keyed by its index from 0."""
    order = np.argsort(numbers, kind="stable")
    distinct, starts = np.unique(numbers[order], return_index=True)
    return {int(number) - 1: rows for number, rows in zip(distinct, np.split(order, starts[1:]), strict=False)}
