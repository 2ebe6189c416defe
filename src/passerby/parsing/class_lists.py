"""The files in which YOLO tools keep the names of their classes."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from passerby.errors import InputError, blaming
from passerby.files import read_text
from passerby.parsing.documents import checked, read_json, read_yaml

YAML_SUFFIXES = (".yaml", ".yml")
TEXT_SUFFIXES = (".names", ".labels")  # Darknet's obj.names, Roboflow's _darknet.labels
TEXT_NAMES = frozenset(
    "classes.txt _classes.txt class_names.txt class_list.txt predefined_classes.txt names.txt labels.txt "
    "label_list.txt labelmap.txt".split()
)
LABEL_STUDIO_NOTES = "notes.json"
DATASET_KEYS = ("names", "nc", "kpt_shape")

Name = str | int | float | bool  # YAML reads a class called 0 or "no" as a number or a truth value


class ClassList(NamedTuple):
    """keypoint_numbers: how many numbers of each row are keypoints, if the file says."""

    path: Path
    names: dict[int, str]
    keypoint_numbers: int | None = None


class DataYaml(msgspec.Struct):
    """Ultralytics' description of a dataset. A split is a folder of pictures or a list of them, or several such."""

    names: list[Name] | dict[int, Name] | None = None
    kpt_shape: tuple[int, int] | None = None
    path: str | None = None
    train: str | list[str] | None = None
    val: str | list[str] | None = None
    validation: str | list[str] | None = None
    test: str | list[str] | None = None


class Category(msgspec.Struct):
    id: int
    name: Name


def is_class_list(path: Path) -> bool:
    """Whether it is named like one."""
    return path.suffix.lower() in YAML_SUFFIXES + TEXT_SUFFIXES or path.name.lower() in {
        *TEXT_NAMES,
        LABEL_STUDIO_NOTES,
    }


def read_names(path: Path) -> list[str]:
    """A name from each line that is not blank."""
    with blaming(path):
        return [line.strip() for line in read_text(path).splitlines() if line.strip()]


def read_data_yaml(path: Path) -> DataYaml | None:
    """None for a YAML file that describes no dataset."""
    with blaming(path):
        settings = read_yaml(path, if_it_has=DATASET_KEYS)
        is_dataset = isinstance(settings, dict) and settings.keys() & set(DATASET_KEYS)
        return checked(settings, DataYaml) if is_dataset else None


def agreed_class_list(paths: Iterable[Path]) -> ClassList | None:
    """The fullest of these lists. They must not contradict each other."""
    lists = [found for path in paths if (found := _read_class_list(path))]
    if not lists:
        return None
    fullest = max(lists, key=lambda found: len(found.names))
    for other in lists:
        for number, name in other.names.items():
            if (rival := fullest.names.get(number, name)).casefold() != name.casefold():
                raise InputError(
                    f"class {number} is {rival!r} in {fullest.path} but {name!r} in {other.path}; "
                    "remove the wrong list, or pass the right YAML file as the dataset"
                )
    return fullest._replace(keypoint_numbers=max(found.keypoint_numbers or 0 for found in lists) or None)


def _read_class_list(path: Path) -> ClassList | None:
    if path.suffix.lower() in YAML_SUFFIXES:
        if not (settings := read_data_yaml(path)) or not (settings.names or settings.kpt_shape):
            return None
        pairs = settings.names.items() if isinstance(settings.names, dict) else enumerate(settings.names or [])
        keypoint_numbers = math.prod(settings.kpt_shape) if settings.kpt_shape else None
        return ClassList(path, {number: str(name) for number, name in pairs}, keypoint_numbers)
    if path.name.lower() == LABEL_STUDIO_NOTES:
        with blaming(path):
            notes = read_json(path)
            categories = checked(notes.get("categories", []) if isinstance(notes, dict) else [], list[Category])
        names = {category.id: str(category.name) for category in categories}
    else:
        names = dict(enumerate(read_names(path)))
    return ClassList(path, names) if names else None
