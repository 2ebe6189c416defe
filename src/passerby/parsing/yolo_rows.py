"""YOLO rows, in fractions of the picture's size.

After its class, a row has a box (centre and size), a box and keypoints, or an outline. A score and a track id
may follow. No row says which it is, so the files of a folder are read together.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from passerby.errors import InputError, blaming
from passerby.parsing.tables import number_rows

BOX = 4
LARGEST_FRACTION = 2  # boxes may stick out of the picture, but more than this means pixels
KEYPOINT_REACH = 0.6  # of the box's size, from its centre: a hand may stick out a little
KEYPOINTS_INSIDE = 0.9


class YoloRow(NamedTuple):
    """xyxy: as fractions of the picture's size."""

    category: int
    xyxy: tuple[float, float, float, float]
    score: float | None

    def in_pixels(self, width: int, height: int) -> tuple[float, float, float, float]:
        left, top, right, bottom = self.xyxy
        return left * width, top * height, right * width, bottom * height


def read_yolo_rows(paths: Iterable[Path], keypoint_numbers: int | None = None) -> dict[Path, list[YoloRow]]:
    """keypoint_numbers: how many numbers follow each box for its keypoints, where a `kpt_shape` says so."""
    files = {path: list(number_rows(path, 1 + BOX)) for path in paths}
    long_rows = [row[1:] for rows in files.values() for row in rows if len(row) > 1 + BOX]
    keypoint_numbers = keypoint_numbers or _count_keypoint_numbers(long_rows)
    tracked = _end_in_track_ids(long_rows, keypoint_numbers)
    read = {}
    for path, rows in files.items():
        with blaming(path):
            read[path] = [_interpret(row, keypoint_numbers, tracked) for row in rows]
    return read


def _interpret(row: list[float], keypoint_numbers: int, tracked: bool) -> YoloRow:
    category, *numbers = row
    if category < 0 or category % 1:
        raise InputError(f"a row must start with a class's number, not {category:g}")
    if keypoint_numbers and len(numbers) > BOX:
        if not 0 <= len(numbers) - BOX - keypoint_numbers <= 2:
            raise InputError(f"a row has {len(row)} numbers, but 'kpt_shape' calls for {1 + BOX + keypoint_numbers}")
        del numbers[BOX : BOX + keypoint_numbers]
    if len(numbers) > BOX and numbers[-1] % 1 == 0 and tracked:
        numbers.pop()
    score = numbers.pop() if len(numbers) % 2 else None
    if len(numbers) == BOX:
        x, y, width, height = numbers
        numbers = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    if max(map(abs, numbers)) > LARGEST_FRACTION:
        raise InputError(f"boxes must be fractions of the picture's size, not {row[1:5]}")
    xs, ys = numbers[::2], numbers[1::2]
    return YoloRow(int(category), (min(xs), min(ys), max(xs), max(ys)), score)


def _end_in_track_ids(rows: list[list[float]], keypoint_numbers: int) -> bool:
    """Ids are whole. A last number of 1 could also be a score, or a corner on the picture's bottom edge."""
    after_box = [(len(row) - BOX - keypoint_numbers, row[-1]) for row in rows]
    if any(count > 0 and last > 1 and last % 1 == 0 for count, last in after_box):
        return True
    after_a_score = [(count, last) for count, last in after_box if count > 1]
    return bool(after_a_score) and all(count == 2 and last in (0, 1) for count, last in after_a_score)


def _count_keypoint_numbers(rows: list[list[float]]) -> int:
    """Where no `kpt_shape` is at hand. 0 if the rows hold outlines or plain boxes."""
    if len({len(row) for row in rows}) != 1:
        return 0
    table = np.array(rows)
    for dimensions in (3, 2):
        for trailing in (0, 1, 2):
            count = table.shape[1] - BOX - trailing
            if count >= 6 and count % dimensions == 0:
                points = table[:, BOX : BOX + count].reshape(len(table), -1, dimensions)
                if _are_keypoints(table[:, None, :2], table[:, None, 2:BOX], points):
                    return int(count)
    return 0


def _are_keypoints(centres: np.ndarray, sizes: np.ndarray, points: np.ndarray) -> bool:
    """Keypoints lie in their box, or at 0 if unseen."""

    def inside(places: np.ndarray) -> np.ndarray:
        return np.asarray((abs(places - centres) <= KEYPOINT_REACH * sizes).all(axis=2) | ~places.any(axis=2))

    have_flags = points.shape[2] == 3 and np.isin(points[:, :, 2], (0, 1, 2)).all()
    # In an outline, the supposed size would be one more corner, and lie among the others.
    return bool(inside(points[:, :, :2]).mean() >= KEYPOINTS_INSIDE and (have_flags or not inside(sizes).all()))
