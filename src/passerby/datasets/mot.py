"""MOTChallenge: a folder for each sequence, with `gt/gt.txt` and frames in `img1/` or a video."""

import math
from pathlib import Path

import numpy as np

from passerby.datasets.dataset import Dataset, Sample, box_fields
from passerby.datasets.folder import Folder
from passerby.datasets.tables import number_rows, rows_by_frame
from passerby.errors import InputError, blaming
from passerby.sources.sequence import read_sequence

PEDESTRIAN = 1
DISTRACTORS = (2, 7, 8, 12)  # on a vehicle, static, lookalike, reflection
LEAST_VISIBILITY = 0.65
MOST_FRAMES = 2_000_000


def read_mot(folder: Folder) -> Dataset | None:
    truths = [path for path in folder.files(".txt") if path.parts[-2:] == ("gt", "gt.txt")]
    samples = [sample for path in truths for sample in _read_sequence(path)]
    return Dataset(folder.path, "mot", samples) if truths else None


def _read_sequence(path: Path) -> list[Sample]:
    home = path.absolute().parents[1]
    sequence = read_sequence(home)
    rows = [entry for row in number_rows(path, 6) if (entry := _interpret(row))]
    by_frame = rows_by_frame(np.array(rows).reshape(-1, 7))
    with blaming(path):
        last = max(by_frame, default=-1) + 1
        length = sequence.length or len(sequence.pictures) or last
        if min(by_frame, default=0) < 0 or last > length or length > MOST_FRAMES:
            raise InputError(f"frames must count from 1 to at most {min(length, MOST_FRAMES)}")
        samples = []
        for frame in range(length):
            picture = sequence.pictures[frame] if frame < len(sequence.pictures) else sequence.video
            fields = box_fields(by_frame[frame][:, 1:] if frame in by_frame else [], xywh=True)
            name = f"{home.name}/{frame + 1:06d}"
            samples.append(Sample(name, picture, *fields, home.name, frame, in_video=sequence.video is not None))
        return samples


def _interpret(row: list[float]) -> list[float] | None:
    frame, _, left, top, width, height, *rest = row
    ignored = bool(rest) and rest[0] == 0
    if len(rest) == 3 and rest[1] > 0:  # from MOT16 on: a class and a visibility
        _, label, visibility = rest
        if label != PEDESTRIAN and label not in DISTRACTORS:
            return None
        ignored = ignored or label != PEDESTRIAN or 0 <= visibility < LEAST_VISIBILITY
    return [frame, left - 1, top - 1, width, height, ignored, math.inf]
