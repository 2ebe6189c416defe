"""MOTChallenge: a folder for each sequence, with `gt/gt.txt` and frames in `img1/` or a video."""

import math
import os
from pathlib import Path

import numpy as np

from passerby.datasets.dataset import Mark, Sample
from passerby.datasets.folder import Folder
from passerby.datasets.labels import Labels
from passerby.datasets.splits import documents_of_one_split
from passerby.errors import InputError, blaming
from passerby.parsing import mot_rows
from passerby.parsing.class_lists import read_names
from passerby.parsing.mot_rows import CLASS, CONFIDENCE, FRAME, MOST_FRAMES, UNKNOWN, VISIBILITY
from passerby.sources.sequence import read_sequence

# Numbered from 1, as in Milan et al. 2016, table 6. MOT20 adds the last.
CLASSES = (
    "pedestrian",
    "person on vehicle",
    "car",
    "bicycle",
    "motorbike",
    "non motorized vehicle",
    "static person",
    "distractor",
    "occluder",
    "occluder on the ground",
    "occluder full",
    "reflection",
    "crowd",
)
DISTRACTORS = ("person on vehicle", "static person", "distractor", "reflection")
MOT20_DISTRACTORS = (*DISTRACTORS, "non motorized vehicle")
LEAST_VISIBILITY = 0.65


def is_truth(path: Path) -> bool:
    return path.absolute().parts[-2:] == ("gt", "gt.txt")


def read_mot(folder: Folder) -> Labels | None:
    if not (truths := list(filter(is_truth, folder.label_files(".txt")))):
        return None
    split, truths = documents_of_one_split(folder, truths)
    homes = [Path(os.path.abspath(path)).parents[1] for path in truths]
    samples, classes = [], {}
    for path, home in zip(truths, homes, strict=True):
        own_list = path.with_name("labels.txt")  # CVAT numbers the task's own classes
        names = dict(enumerate(read_names(own_list) if own_list.is_file() else CLASSES, start=1))
        samples += _read_sequence(path, home, names)
        classes.update(names)
    regions = MOT20_DISTRACTORS if all(home.name.startswith("MOT20") for home in homes) else DISTRACTORS
    numbered: dict[int | str, str] = dict(classes.items())
    return Labels("mot", samples, split, classes=numbered, regions=regions, least_visibility=LEAST_VISIBILITY)


def _read_sequence(path: Path, home: Path, names: dict[int, str]) -> list[Sample]:
    sequence, table = read_sequence(home), mot_rows.read_mot_rows(path, 6)
    by_frame = mot_rows.rows_by_frame(table[:, FRAME])
    with blaming(path):
        marks = _marks(table, names)
        last = max(by_frame, default=-1) + 1
        length = sequence.length or len(sequence.pictures) or last
        if not last <= length <= MOST_FRAMES:
            raise InputError(f"frames must count from 1 to at most {min(length, MOST_FRAMES)}")
    return [
        Sample(
            f"{home.name}/{frame + 1:06d}",
            sequence.pictures[frame] if frame < len(sequence.pictures) else sequence.video,
            sequence=home.name,
            frame=frame,
            in_video=sequence.video is not None,
            marks=[marks[row] for row in by_frame.get(frame, ())],
        )
        for frame in range(length)
    ]


def _marks(table: np.ndarray, names: dict[int, str]) -> list[Mark]:
    classes = table[:, CLASS]
    if (classes == 0).any() and (classes > 0).any():
        raise InputError("its eighth column has a class 0 among others, but MOTChallenge counts classes from 1")
    marks = []
    for box, row in zip(mot_rows.corners(table).tolist(), table.tolist(), strict=True):
        number, visibility = int(row[CLASS]), row[VISIBILITY]
        has_class = number not in (0, UNKNOWN)
        kind = names.get(number, str(number)) if has_class else CLASSES[0]
        marks.append(
            Mark(kind, tuple(box), row[CONFIDENCE] == 0, visibility if has_class and visibility >= 0 else math.inf)
        )
    return marks
