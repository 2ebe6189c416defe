"""The one type that every reader gives, and that evaluation and training take."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from passerby.errors import InputError
from passerby.sources.opening import frames
from passerby.sources.pictures import read_picture

PERSON_NAMES = frozenset({"person", "persons", "people", "pedestrian", "pedestrians", "human"})


@dataclass(frozen=True, eq=False)
class Sample:
    """One annotated picture.

    name: its file's name, or "sequence/frame".
    path: the picture or the video that holds it; None if the dataset came without pictures.
    frame: its place in its sequence, from 0.
    xyxy: (n, 4) people and ignore regions.
    ignored: (n,) True for regions that are neither right nor wrong to detect, such as crowds.
    visibility: (n,) the visible share of each box; infinite where no occlusion is marked.
    """

    name: str
    path: Path | None
    xyxy: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))
    ignored: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    visibility: np.ndarray = field(default_factory=lambda: np.empty(0))
    sequence: str | None = None
    frame: int | None = None
    in_video: bool = False
    image_id: int | str | None = None


def box_fields(
    rows: Sequence[Sequence[float]] | np.ndarray, *, xywh: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A sample's three arrays, from rows of a box, whether it is ignored, and its visibility."""
    table = np.array(rows, float).reshape(len(rows), 6)
    if xywh:
        table[:, 2:4] += table[:, :2]
    if not np.isfinite(table[:, :4]).all() or (table[:, 2:4] < table[:, :2]).any():
        raise InputError("a box has a negative size, or a corner that is not a number")
    return table[:, :4], table[:, 4] > 0, table[:, 5]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Annotated pictures in a fixed order.

    layout: the format that it was read from; "pictures" and "video" have no labels.
    protocol: the name of the protocol that scores it by default.
    person_ids: the categories that stand for people in COCO results.
    """

    path: Path
    layout: str
    samples: Sequence[Sample] = field(repr=False)
    protocol: str = "inria"
    person_ids: frozenset[int] = frozenset()

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def labelled(self) -> bool:
        return self.layout not in ("pictures", "video")

    def pictures(self, samples: Sequence[Sample] | None = None) -> Iterator[np.ndarray]:
        """The RGB pixels of all samples, or of some given in the dataset's order."""
        samples = self.samples if samples is None else samples
        if missing := [sample.name for sample in samples if sample.path is None]:
            raise InputError(f"{self.path}: {len(missing)} annotated pictures are missing, first {missing[0]}")
        for (path, in_video), group in itertools.groupby(samples, lambda sample: (sample.path, sample.in_video)):
            video = frames(str(path)) if in_video else iter(())
            for sample in group:
                if not in_video:
                    yield read_picture(str(path))
                elif frame := next((frame for frame in video if frame.index == sample.frame), None):
                    yield frame.pixels
                else:
                    raise InputError(f"{path}: it ends before the annotated frame {sample.frame}")
