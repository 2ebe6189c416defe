"""YOLO labels: a text file for each picture, with boxes as fractions of its size."""

import math
from pathlib import Path

import numpy as np
import yaml

from passerby.datasets.dataset import PERSON_NAMES, Dataset, Sample, box_fields
from passerby.datasets.folder import Folder
from passerby.datasets.tables import number_rows
from passerby.errors import InputError, blaming
from passerby.files import read_bytes, read_text
from passerby.sources.pictures import picture_size

NAME_LISTS = ("classes.txt", "obj.names", "labels/classes.txt")
MOST_YAML_BYTES = 2**20
LARGEST_FRACTION = 2  # boxes may stick out of the picture, but more than this means pixels


def read_yolo(folder: Folder) -> Dataset | None:
    label_files = {picture: _label_file(picture) for picture in folder.pictures}
    if not any(label_files.values()):
        return None
    classes = _person_classes(folder.path)
    samples = [
        Sample(picture.name, picture, *box_fields(_read_boxes(labels, classes, picture) if labels else []))
        for picture, labels in label_files.items()
    ]
    return Dataset(folder.path, "yolo", samples)


def _label_file(picture: Path) -> Path | None:
    """Beside the picture, or in the same place under labels/ as it has under images/."""
    beside = picture.absolute().with_suffix(".txt")
    mirrored = Path("/labels/".join(beside.as_posix().rsplit("/images/", 1)))
    return next((path for path in (mirrored, beside) if path.is_file()), None)


def _person_classes(root: Path) -> set[int]:
    """Class 0, as in COCO, unless the dataset names its classes. A split's names lie one or two folders up."""
    for home in (root, *root.absolute().parents[:2]):
        for path in [*sorted(home.glob("*.y*ml")), *(home / name for name in NAME_LISTS)]:
            with blaming(path):
                if not path.is_file() or not (names := _class_names(path)):
                    continue
                if len(names) == 1:
                    return set(names)
                if people := {number for number, name in names.items() if name.strip().lower() in PERSON_NAMES}:
                    return people
                raise InputError("no class is named person or pedestrian")
    return {0}


def _class_names(path: Path) -> dict[int, str]:
    if path.suffix not in (".yaml", ".yml"):
        return dict(enumerate(read_text(path).strip().splitlines()))
    content = read_bytes(path, MOST_YAML_BYTES)
    settings = yaml.safe_load(content) if b"names" in content else None
    names = settings.get("names", []) if isinstance(settings, dict) else []
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {int(number): name if isinstance(name, str) else "" for number, name in pairs}


def _read_boxes(path: Path, classes: set[int], picture: Path) -> list[list[float]]:
    size, found = picture_size(picture), []
    for label, *numbers in number_rows(path, 5):
        if label not in classes:
            continue
        if len(numbers) >= 6 and len(numbers) % 2 == 0:  # an outline
            corners = np.reshape(numbers, (-1, 2))
        else:
            corners = np.add(numbers[:2], np.outer((-0.5, 0.5), numbers[2:4]))
        if np.abs(corners).max() > LARGEST_FRACTION:
            raise InputError(f"{path}: boxes must be fractions of the picture's size, not {numbers[:4]}")
        found.append([*corners.min(axis=0) * size, *corners.max(axis=0) * size, False, math.inf])
    return found
