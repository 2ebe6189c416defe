"""Reading a detector's results, and lining them up with a dataset's pictures."""

import os
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from passerby.datasets.categories import Category, person_categories
from passerby.datasets.dataset import Dataset, Sample
from passerby.datasets.lookup import Elsewhere, Lookup
from passerby.datasets.names import some
from passerby.detections import Detections
from passerby.errors import InputError, blaming
from passerby.outputs.formats import caltech, coco, csv_rows, json_lines, mot, yolo
from passerby.outputs.formats.entries import Entry, Results
from passerby.parsing.documents import opening
from passerby.progress import note
from passerby.sources.opening import frames
from passerby.sources.pictures import picture_size


@dataclass(frozen=True)
class LinedUp:
    """detections: the people for each sample.
    pictures: how many samples the results name.
    categories: those of the results that were taken for people.
    left_out: how many boxes were not used, by cause.
    """

    detections: list[Detections]
    pictures: int
    categories: list[Category]
    left_out: Mapping[str, int]


def read_results(
    path: Path, dataset: Dataset, *, category: Category | None = None, allow_unmatched: bool = False
) -> LinedUp:
    """From our JSON Lines or CSV, COCO JSON, MOT text, a YOLO folder or a Caltech `res/` folder."""
    if not os.path.exists(path):
        raise InputError(f"{path}: no such file or folder")
    lookup = Lookup(dataset)
    results = _read_folder(path, dataset, lookup) if path.is_dir() else _read_file(path, lookup)
    with blaming(path):
        places = lookup.places(results.entries)
        unknown = [entry for entry, place in zip(results.entries, places, strict=True) if place is Elsewhere.UNKNOWN]
        named = sum(isinstance(place, int) for place in places)
        if not named and (unknown or results.names_empty_pictures or (places and not lookup.sequences)):
            raise InputError(f"its results match none of the pictures of {dataset.path}{_examples(results.entries)}")
        if unknown and not allow_unmatched:
            raise InputError(
                f"{len(unknown)} of the {len(places)} pictures that it names are not in {dataset.path}"
                f"{_examples(unknown)}. To score the others, add --allow-unmatched"
            )
        categories = person_categories(results, dataset, category)
        detections, left_out, size_of = [Detections()] * len(dataset), Counter[str](), _size_finder()
        for entry, place in zip(results.entries, places, strict=True):
            if isinstance(place, Elsewhere):
                left_out[f"on_{place.name.lower()}_pictures"] += len(entry.found)
                continue
            people = entry.found
            if entry.categories is not None:
                people = people[np.array([each in categories for each in entry.categories], bool)]
                left_out["of_other_categories"] += len(entry.found) - len(people)
            if results.in_fractions and len(people):
                people = replace(people, xyxy=people.xyxy * (size_of(dataset.samples[place]) * 2))
            detections[place] = people
    if not lookup.sequences and (unscored := places.count(Elsewhere.UNSCORED)):
        note(f"{path}: {unscored} pictures are of another split or have no labels, and are not scored.")
    if results.names_empty_pictures and (missing := len(dataset) - named):
        note(f"{path}: {missing} of the {len(dataset)} pictures have no entry, so their people count as missed.")
    if not results.scored:
        note(f"{path}: its rows have no scores, so each counts as 1. Ultralytics adds them with save_conf.")
    return LinedUp(detections, named, sorted(categories, key=str), +left_out)


def _read_file(path: Path, lookup: Lookup) -> Results:
    """By what it holds: `passerby detect --json > results.txt` gives JSON Lines."""
    start = opening(path).lstrip()
    first_lines = "".join(start.splitlines()[:2]).lower()
    if path.suffix.lower() == ".jsonl" or re.match(r'\{\s*"source"', start):
        return json_lines.read(path)
    if path.suffix.lower() == ".json" or start.startswith(("[", "{")):
        return coco.read(path)
    if "source" in first_lines or (path.suffix.lower() == ".csv" and not lookup.sequences):
        return csv_rows.read(path)
    if not lookup.sequences:
        raise InputError(
            f"{path}: MOT results go by frame number, and match none of the dataset's pictures; "
            "for YOLO results, pass their folder"
        )
    if len(lookup.sequences) > 1:
        raise InputError(f"{path}: the dataset has several sequences, so pass a folder with SEQUENCE.txt for each")
    return mot.read({lookup.sequences[0]: path})


def _read_folder(folder: Path, dataset: Dataset, lookup: Lookup) -> Results:
    find, read = (caltech.find, caltech.read) if dataset.layout == "caltech" else (mot.find, mot.read)
    found = {sequence: place for sequence in lookup.sequences if (place := find(folder, sequence))}
    if not found and dataset.layout != "caltech":
        return yolo.read(folder, lambda name: lookup.sequence(name) is not None)
    if missing := [f"{sequence}.txt" for sequence in lookup.sequences if sequence not in found]:
        raise InputError(f"{folder}: it has no results for {len(missing)} sequences; expected {some(missing)}")
    return read(found)


def _examples(entries: Sequence[Entry]) -> str:
    def name(entry: Entry) -> str:
        frame = f", frame {entry.frame} from 0" if entry.frame else ""
        return f"{entry.source}{frame}" if entry.source else f"image_id {entry.image_id}"

    garbled = any("\N{REPLACEMENT CHARACTER}" in entry.source for entry in entries)
    hint = ". Some names are not UTF-8; save the file as UTF-8" if garbled else ""
    return f": {some(map(name, entries))}{hint}" if entries else ""


def _size_finder() -> Callable[[Sample], tuple[int, int]]:
    """A function that gives a sample's width and height, and opens each video once."""

    @cache
    def video_size(path: Path) -> tuple[int, int]:
        with closing(frames(path)) as video:
            first = next(video)
        return first.width, first.height

    def size_of(sample: Sample) -> tuple[int, int]:
        if sample.path:
            return video_size(sample.path) if sample.in_video else picture_size(sample.path)
        if not sample.size:
            raise InputError(f"YOLO boxes need their picture's size, but {sample.name} is missing")
        return sample.size

    return size_of
