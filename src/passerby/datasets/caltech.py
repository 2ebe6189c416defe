"""The Caltech Pedestrian dataset: `annotations/setSS/VNNN.vbb` beside `setSS/VNNN.seq`."""

import io
import math
from pathlib import Path
from typing import Any

import numpy as np

from passerby.datasets.dataset import Dataset, Sample, box_fields
from passerby.datasets.folder import Folder
from passerby.errors import blaming
from passerby.files import read_bytes

FRAME_STEP = 30
FIRST_TEST_SET = "set06"
KEPT_LABELS = {"person", "person?", "people", "ignore"}
MOST_BYTES = 64 * 2**20


def read_caltech(folder: Folder) -> Dataset | None:
    """Every 30th frame of each video. Where training and test sets lie together, only the test sets."""
    files = folder.files(".vbb")
    files = [path for path in files if path.parent.name >= FIRST_TEST_SET] or files
    videos = {_sequence(path): path for path in folder.files(".seq")}
    samples = [sample for path in files for sample in read_vbb(path, videos.get(_sequence(path)))]
    return Dataset(folder.path, "caltech", samples, "caltech") if files else None


def _sequence(path: Path) -> str:
    return f"{path.parent.name}/{path.stem}"


def read_vbb(path: Path, video: Path | None = None, step: int = FRAME_STEP) -> list[Sample]:
    from scipy.io import loadmat

    with blaming(path):
        annotation = loadmat(io.BytesIO(read_bytes(path, MOST_BYTES)), variable_names=["A"])["A"][0, 0]
        labels = [str(label[0]) if label.size else "" for label in annotation["objLbl"].ravel()]
        lists, sequence = annotation["objLists"].ravel(), _sequence(path)
        return [
            Sample(
                f"{sequence.replace('/', '_')}_I{frame:05d}.jpg",
                video,
                *box_fields(_read_objects(lists[frame], labels), xywh=True),
                sequence,
                frame,
                in_video=True,
            )
            for frame in range(step - 1, int(annotation["nFrame"].item()), step)
        ]


def _read_objects(objects: Any, labels: list[str]) -> list[list[float]]:
    rows = []
    for entry in objects.ravel():
        label = labels[int(entry["id"].item()) - 1]
        # Whole numbers arrive as uint8 or uint16, whose products overflow.
        box, visible = (np.ravel(entry[key]).astype(float) for key in ("pos", "posv"))
        if label in KEPT_LABELS:
            visibility = visible[2:].prod() / box[2:].prod() if visible.any() else math.inf
            rows.append([*box, label != "person", visibility])
    return rows
