"""Ignore regions that the user adds to a dataset."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from passerby.datasets.dataset import Box, Dataset, Mark, box_fields
from passerby.datasets.lookup import Lookup
from passerby.datasets.names import some
from passerby.detections import Detections
from passerby.errors import InputError, blaming
from passerby.outputs.formats.entries import Entry
from passerby.parsing.documents import checked, read_json
from passerby.progress import note

ADDED_REGION = "added ignore region"


def with_ignore_regions(dataset: Dataset, path: Path) -> Dataset:
    """The dataset with the further ignore regions of a JSON file, {"picture": [[x1, y1, x2, y2], ...]}."""
    samples = list(dataset.samples)
    with blaming(path):
        content = read_json(path)
        if not isinstance(content, dict):
            raise InputError('expected {"picture": [[x1, y1, x2, y2], ...]}')
        places = Lookup(dataset).places([Entry(name, 0, Detections()) for name in content])
        matched = {name: place for name, place in zip(content, places, strict=True) if isinstance(place, int)}
        if content and not matched:
            raise InputError(f"its regions match none of the pictures of {dataset.path}")
        for name, place in matched.items():
            with blaming(name):
                old, regions = samples[place], checked(content[name], list[Box])
                rows = np.column_stack([old.xyxy, old.ignored, old.visibility]).tolist()
                xyxy, ignored, visibility = box_fields(rows + [[*box, True, np.inf] for box in regions])
            marks = [*old.marks, *(Mark(ADDED_REGION, box) for box in regions)]
            samples[place] = replace(old, xyxy=xyxy, ignored=ignored, visibility=visibility, marks=marks)
    if unmatched := [name for name in content if name not in matched]:
        note(f"{path}: {len(unmatched)} of its pictures are not among those scored: {some(unmatched)}.")
    return replace(dataset, samples=samples)
