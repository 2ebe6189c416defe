"""What every reader of results gives."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from passerby.detections import Detections
from passerby.errors import InputError

# How our JSON Lines, CSV, whole COCO file and COCO list begin.
OUR_OPENINGS = re.compile(r'\s*(\{"source": |source,frame,|\{"info": \{\}, "categories": |\[\s*\{"image_id": )')


class Entry(NamedTuple):
    """The boxes of one picture or frame.

    source: a picture, a video or a sequence, as the file calls it; empty if it gives only an `image_id`.
    frame: from 0.
    categories: each box's class, where the format has classes.
    """

    source: str
    frame: int
    found: Detections
    categories: Sequence[int | str] | None = None
    image_id: int | str | None = None


@dataclass(frozen=True)
class Results:
    """class_names: by category, where the results bring their own.
    first_categories: the numbers from which the format's users count classes. COCO's people come first.
    in_fractions: whether boxes are fractions of the picture's size.
    scored: False if the file has no scores, so that each is 1.
    names_empty_pictures: whether a picture in which nobody was found has an entry.
    """

    entries: Sequence[Entry]
    class_names: Mapping[int | str, str] = field(default_factory=dict)
    first_categories: tuple[int, ...] = (0, 1)
    in_fractions: bool = False
    scored: bool = True
    names_empty_pictures: bool = False


def is_ours(opening: str) -> bool:
    """Whether a file that begins so holds results that passerby wrote."""
    return bool(OUR_OPENINGS.match(opening))


def from_rows(rows: Sequence[Sequence[float]] | np.ndarray, track_ids: Sequence[object] = ()) -> Detections:
    """From rows of left, top, right, bottom and score. Track ids are kept if every box has a number for one."""
    table = np.array(rows, float).reshape(-1, 5)
    if not np.isfinite(table).all() or (table[:, 2:4] < table[:, :2]).any():
        raise InputError("a box has a negative size, or a value that is not a number")
    tracked = track_ids and all(isinstance(each, int | float) and 0 <= each < 2**53 for each in track_ids)
    return Detections(table[:, :4], table[:, 4], np.array(track_ids) if tracked else None)
