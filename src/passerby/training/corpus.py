"""Datasets made ready to learn from: reduced, completed by the teacher, and split for validation."""

import math
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from passerby import boxes
from passerby.datasets.dataset import Dataset, Sample
from passerby.detections import Detections
from passerby.errors import InputError
from passerby.merging import Merge
from passerby.progress import track
from passerby.sources.pictures import read_picture
from passerby.training.teacher import Teacher, picture_key

CONFIDENT = 0.9  # the teacher's people from this score on are targets
DOUBTFUL = 0.4  # and from this score on, ignore regions
VALIDATION_SHARE = 1 / 6
MOST_VALIDATION_PICTURES = 120  # of each dataset
LEAST_VISIBILITY = 0.5


@dataclass(frozen=True, eq=False)
class Example:
    """One picture to learn from.

    people, ignored: (n, 4) boxes in `pixels`.
    by_authors: how many of the first `people` are the dataset's own, not the teacher's.
    mask: the main person's pixels, if the dataset has a `masks` folder beside its pictures.
    """

    pixels: np.ndarray
    people: np.ndarray
    ignored: np.ndarray
    by_authors: int
    dataset: int
    mask: np.ndarray | None


@dataclass(frozen=True)
class Corpus:
    training: list[Example]
    validation: list[Example]
    datasets: list[dict[str, Any]]  # for the model's provenance


def gather(datasets: Sequence[Dataset], teacher: Teacher | None, largest_side: int) -> Corpus:
    """Read and check every picture. Pixels go to a temporary file, so that memory does not limit their number.

    largest_side: a picture is reduced to the area of a square with this side.
    """
    for dataset in datasets:
        if not dataset.labelled and teacher is None:
            raise InputError(f"{dataset.path}: it has no labels; add --teacher to have a model label it")
    entries, held_out = [], []
    with tempfile.TemporaryFile() as store:
        for number, dataset in enumerate(datasets):
            pictures = track(dataset.pictures(), f"Reading {dataset.path.name}", len(dataset))
            for index, (sample, pixels) in enumerate(zip(dataset.samples, pictures, strict=True)):
                people, ignored, by_authors = _labels(sample, pixels, teacher)
                held_out.append(is_held_out(dataset, index, pixels))
                scale = min(1, largest_side / math.sqrt(pixels.size / 3))
                reduced = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
                rest = (people * scale, ignored * scale, by_authors, number, _mask(sample, reduced.shape))
                entries.append((store.tell(), reduced.shape, rest))
                store.write(reduced.data)
        if not any(len(rest[0]) for _, _, rest in entries):
            raise InputError("there are no people in these datasets")
        store.flush()
        stored = np.asarray(np.memmap(store, np.uint8, "r"))
    examples = [
        Example(stored[start : start + math.prod(shape)].reshape(shape), *rest) for start, shape, rest in entries
    ]
    return Corpus(
        [example for example, held in zip(examples, held_out, strict=True) if not held],
        [example for example, held in zip(examples, held_out, strict=True) if held],
        [{"name": "/".join(dataset.path.absolute().parts[-2:]), "pictures": len(dataset)} for dataset in datasets],
    )


def is_held_out(dataset: Dataset, index: int, pixels: np.ndarray) -> bool:
    share = min(VALIDATION_SHARE, MOST_VALIDATION_PICTURES / len(dataset))
    if dataset.samples[index].frame is not None:  # neighbouring frames are near copies, so the end is held out
        return index >= (1 - share) * len(dataset)
    return int(picture_key(pixels)[:8], 16) < share * 16**8


def _labels(sample: Sample, pixels: np.ndarray, teacher: Teacher | None) -> tuple[np.ndarray, np.ndarray, int]:
    inside = boxes.clipped(sample.xyxy, pixels.shape[1], pixels.shape[0])
    usable = ~sample.ignored & (sample.visibility >= LEAST_VISIBILITY) & (boxes.sizes(inside).min(axis=1) >= 1)
    people, ignored = inside[usable], inside[~usable]
    if teacher is None:
        return people, ignored, len(people)
    seen = Merge(overlap=0.6)(teacher.label(pixels))
    return *complete(people, ignored, seen), len(people)


def complete(people: np.ndarray, ignored: np.ndarray, seen: Detections) -> tuple[np.ndarray, np.ndarray]:
    """Add those whom the teacher saw and the labels lack: as people if it was confident, else as ignore regions."""
    new = seen[(boxes.best_overlaps(seen.xyxy, people) < 0.5) & (seen.scores >= DOUBTFUL)]
    known = np.vstack([people, ignored])
    # One that lies inside a labelled box may be the same person, boxed another way.
    clear = boxes.shares_inside(new.xyxy, known).max(axis=1, initial=0) < 0.8
    confident = (new.scores >= CONFIDENT) & clear & (boxes.sizes(new.xyxy).min(axis=1) >= 1)
    return np.vstack([people, new.xyxy[confident]]), np.vstack([ignored, new.xyxy[~confident]])


def _mask(sample: Sample, shape: tuple[int, ...]) -> np.ndarray | None:
    if sample.path is None or not (path := sample.path.parent.parent / "masks" / f"{sample.path.stem}.png").is_file():
        return None
    return cv2.resize((read_picture(path)[:, :, 0] > 0).astype(np.uint8), (shape[1], shape[0]))
