"""The Caltech Pedestrian dataset: `annotations/setSS/VNNN.vbb` beside `setSS/VNNN.seq`."""

import io
import math
from pathlib import Path
from typing import Any

import numpy as np

from passerby.datasets.dataset import Mark, Sample
from passerby.datasets.folder import Folder
from passerby.datasets.labels import Labels
from passerby.datasets.splits import choose
from passerby.errors import InputError, blaming
from passerby.files import read_bytes

FRAME_STEP = 30
FIRST_TEST_SET = "set06"
REGIONS = ("person?", "people", "ignore")
MOST_BYTES = 64 * 2**20


def read_caltech(folder: Folder) -> Labels | None:
    """Every 30th frame of each video. Where training and test sets lie together, the test sets unless asked."""
    if not (files := folder.label_files(".vbb")):
        return None
    test = [path for path in files if _set_of(path) >= FIRST_TEST_SET]
    splits = {"train": [path for path in files if path not in test], "test": test}
    split, files = choose(splits, files, folder.split or ("test" if test else None))
    videos = {_sequence(path): path for path in folder.files(".seq")}
    samples = [sample for path in files for sample in _read_video(path, videos.get(_sequence(path)))]
    return Labels("caltech", samples, split, "caltech", people=["person"], regions=REGIONS)


def _set_of(path: Path) -> str:
    return path.absolute().parent.name


def _sequence(path: Path) -> str:
    return f"{_set_of(path)}/{path.stem}"


def _read_video(path: Path, video: Path | None) -> list[Sample]:
    with blaming(path):
        content = read_bytes(path, MOST_BYTES)
        try:
            marks = _marks_by_frame(content)
        except Exception as error:  # SciPy raises all kinds on a damaged file, and gives untyped arrays for a wrong one
            raise InputError(f"not a .vbb annotation ({error})") from error
    sequence = _sequence(path)
    prefix = sequence.replace("/", "_")
    return [
        Sample(f"{prefix}_I{frame:05d}.jpg", video, sequence=sequence, frame=frame, in_video=True, marks=found)
        for frame, found in marks.items()
    ]


def _marks_by_frame(content: bytes) -> dict[int, list[Mark]]:
    from scipy.io import loadmat

    annotation = loadmat(io.BytesIO(content), variable_names=["A"])["A"][0, 0]
    kinds = [str(label[0]) if label.size else "" for label in annotation["objLbl"].ravel()]
    lists = annotation["objLists"].ravel()
    frames = range(FRAME_STEP - 1, int(annotation["nFrame"].item()), FRAME_STEP)
    return {frame: [_mark(entry, kinds) for entry in lists[frame].ravel()] for frame in frames}


def _mark(entry: Any, kinds: list[str]) -> Mark:
    # Whole numbers arrive as uint8 or uint16, whose products overflow.
    box, visible = (np.ravel(entry[key]).astype(float) for key in ("pos", "posv"))
    left, top, width, height = box.tolist()
    visibility = visible[2:].prod() / box[2:].prod() if visible.any() else math.inf
    return Mark(kinds[int(entry["id"].item()) - 1], (left, top, left + width, top + height), visibility=visibility)
