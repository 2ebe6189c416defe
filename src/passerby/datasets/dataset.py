"""The one type that every layout becomes, and that evaluation and training take."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from passerby.errors import InputError
from passerby.sources.opening import frames
from passerby.sources.pictures import read_picture

Box = tuple[float, float, float, float]
NO_BOX = (math.nan,) * 4


class Mark(NamedTuple):
    """One labelled thing, of any class.

    ignored: whether its file flags it as a crowd, as difficult or the like.
    visibility: its visible share; infinite where no occlusion is marked.
    fault: why it has no box. That is an error only if it turns out to be a person or an ignore region.
    is_person: set once it is known which classes are people.
    """

    kind: str
    xyxy: Box = NO_BOX
    ignored: bool = False
    visibility: float = math.inf
    fault: str | None = None
    is_person: bool = False


@dataclass(frozen=True, eq=False)
class Sample:
    """One annotated picture.

    name: its file's name, or "sequence/frame".
    path: the picture or the video that holds it; None if the dataset came without pictures.
    frame: its place in its sequence, from 0.
    xyxy: (n, 4) people and ignore regions.
    ignored: (n,) True for regions that are neither right nor wrong to detect, such as crowds.
    visibility: (n,) the visible share of each box; infinite where no occlusion is marked.
    embedded: gives its pixels, if its label file holds them in place of a `path`.
    size: its width and height, where the labels state them.
    marks: all that its labels hold, other classes included.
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
    embedded: Callable[[], np.ndarray] | None = field(default=None, repr=False)
    size: tuple[int, int] | None = None
    marks: Sequence[Mark] = field(default=(), repr=False)


def box_fields(rows: Sequence[Sequence[float]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A sample's three arrays, from rows of a box, whether it is ignored, and its visibility."""
    table = np.array(rows, float).reshape(len(rows), 6)
    if not np.isfinite(table[:, :4]).all() or (table[:, 2:4] < table[:, :2]).any():
        raise InputError("a box has a negative size, or a corner that is not a number")
    return table[:, :4], table[:, 4] > 0, table[:, 5]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Annotated pictures in a fixed order.

    layout: the format that it was read from; "pictures" and "video" have no labels.
    protocol: the name of the protocol that scores it by default.
    classes: the names of its classes by number, where the format numbers them.
    people: the names of the classes that are people.
    other_classes: how many boxes it has of each class that is neither people nor ignore regions.
    split: the one that was read, if it has any.
    other_pictures: those in its folder that are no samples, being of another split or without labels.
    """

    path: Path
    layout: str
    samples: Sequence[Sample] = field(repr=False)
    protocol: str = "inria"
    classes: Mapping[int | str, str] = field(default_factory=dict, repr=False)
    people: frozenset[str] = frozenset()
    other_classes: Mapping[str, int] = field(default_factory=dict, repr=False)
    split: str | None = None
    other_pictures: Sequence[Path] = field(default=(), repr=False)

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def labelled(self) -> bool:
        return self.layout not in ("pictures", "video")

    @property
    def is_coco(self) -> bool:
        """Whether its pictures and classes have COCO's ids."""
        return self.layout in ("coco", "citypersons")

    @property
    def person_categories(self) -> list[int | str]:
        """The numbers of the classes that are people."""
        return [number for number, name in self.classes.items() if name in self.people]

    def pictures(self, samples: Sequence[Sample] | None = None) -> Iterator[np.ndarray]:
        """The RGB pixels of all samples, or of some given in the dataset's order."""
        samples = self.samples if samples is None else samples
        if missing := [sample.name for sample in samples if not (sample.path or sample.embedded)]:
            raise InputError(f"{self.path}: {len(missing)} annotated pictures are missing, first {missing[0]}")
        for (path, in_video), group in itertools.groupby(samples, lambda sample: (sample.path, sample.in_video)):
            video = frames(str(path)) if in_video else iter(())
            for sample in group:
                if sample.embedded:
                    yield sample.embedded()
                elif not in_video:
                    yield read_picture(str(path))
                elif frame := next((frame for frame in video if frame.index == sample.frame), None):
                    yield frame.pixels
                else:
                    raise InputError(f"{path}: it ends before the annotated frame {sample.frame}")
