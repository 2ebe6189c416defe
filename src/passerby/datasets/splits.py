"""Picking one split. Scoring on training pictures, or training on test pictures, is never what was meant."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from passerby.datasets.folder import Folder
from passerby.datasets.names import NameIndex, some
from passerby.datasets.split_names import SHORT_NAMES, SPLIT, SPLIT_IN_NAME, short_name, split_in
from passerby.errors import InputError
from passerby.parsing.class_lists import read_names

Item = TypeVar("Item")

LABEL_SUFFIX = re.compile(r"\.(txt|xml|json)$", re.IGNORECASE)
MOST_SPLITS_SHOWN = 10


def choose(
    splits: Mapping[str, list[Item]], everything: list[Item], wanted: str | None
) -> tuple[str | None, list[Item]]:
    """The split that is wanted, or else the only one, and its items. Without splits, everything."""
    splits = {name: items for name, items in splits.items() if items}
    names = some(sorted(splits), MOST_SPLITS_SHOWN)
    if wanted is None:
        first = next(iter(splits.values()), everything)
        if any(items != first for items in splits.values()):
            raise InputError(f"it holds the splits {' and '.join(names.rsplit(', ', 1))}; pick one with --split")
        return next(iter(splits), None), first
    fitting = [name for name in splits if name.lower() == wanted.lower()]
    fitting = fitting or [
        name for name in splits if short_name(name) == SHORT_NAMES.get(wanted.lower(), wanted.lower())
    ]
    if len(fitting) != 1:
        raise InputError(f"it has no labelled split called {wanted!r}" + (f", only {names}" if names else ""))
    return fitting[0], splits[fitting[0]]


def of_one_split(folder: Folder, files: list[Path]) -> tuple[str | None, list[Path]]:
    """Of files that each stand for one picture: by the folders that they lie in, or else by lists of their names."""
    splits = _grouped((split_in(folder.folders_of(path)), path) for path in files)
    if len(splits) < 2 and (listed := _listed_splits(folder, files)):
        return choose(listed, files, folder.split)
    return _choose_or_keep_all(splits, files, folder.split)


def documents_of_one_split(folder: Folder, files: list[Path]) -> tuple[str | None, list[Path]]:
    """Of files that each describe many pictures: by their own names or their folders'."""

    def split_of(path: Path) -> str | None:
        in_name = SPLIT_IN_NAME.search(path.stem)
        return split_in(folder.folders_of(path)) or (in_name[1] if in_name else None)

    return _choose_or_keep_all(_grouped((split_of(path), path) for path in files), files, folder.split)


def one_document(folder: Folder, files: list[Path]) -> tuple[str | None, Path]:
    """For a format with one file for all the pictures of a split."""
    split, files = documents_of_one_split(folder, files)
    if len(files) > 1:
        raise InputError(f"name one of its annotation files: {some(files)}")
    return split, files[0]


def _grouped(pairs: Iterable[tuple[str | None, Path]]) -> dict[str, list[Path]]:
    groups = defaultdict(list)
    for split, path in pairs:
        if split:
            groups[split].append(path)
    return groups


def _choose_or_keep_all(
    splits: Mapping[str, list[Path]], files: list[Path], wanted: str | None
) -> tuple[str | None, list[Path]]:
    """One folder that happens to be called test does not make the files beside it another split."""
    if wanted is None and len(splits) == 1 and sum(map(len, splits.values())) < len(files):
        return None, files
    return choose(splits, files, wanted)


def is_list(path: Path) -> bool:
    """Whether it is named like a list of one split's pictures."""
    return path.suffix.lower() == ".txt" and (
        _is_image_set(path) or bool(re.fullmatch(SPLIT, path.stem, re.IGNORECASE))
    )


def home_of_list(path: Path) -> Path:
    """The folder of the dataset that a list belongs to."""
    folders = Path(os.path.abspath(path)).parents
    return next((folder.parent for folder in folders[:2] if folder.name == "ImageSets"), path.parent)


def _is_image_set(path: Path) -> bool:
    """VOC keeps ImageSets/Main/val.txt, and beside it a person_val.txt for each class. KITTI's users omit Main."""
    folders = path.absolute().parts[-3:-1]
    is_for_a_class = "_" in path.stem and path.with_stem(path.stem.rpartition("_")[2] or "_").exists()
    return (folders == ("ImageSets", "Main") or folders[-1:] == ("ImageSets",)) and not is_for_a_class


def _lists(folder: Folder) -> list[Path]:
    return [path for path in folder.files(".txt") if is_list(path) and not folder.has_picture(path.stem)]


def _listed_splits(folder: Folder, files: Sequence[Path]) -> dict[str, list[Path]]:
    if not (lists := _lists(folder)):
        return {}
    index = NameIndex(LABEL_SUFFIX.sub("", os.path.abspath(path)) for path in files)
    places: dict[str, set[int | None]] = defaultdict(set)
    for path in lists:
        hints = path.absolute().parent.parts
        places[path.stem].update(index.find(name, hints) for name in read_names(path))
    splits = {name: [path for place, path in enumerate(files) if place in found] for name, found in places.items()}
    return {name: paths for name, paths in splits.items() if paths}


def listed_pictures(folder: Folder, split: str | None) -> list[Path]:
    """Those that the split's list names, if it has one."""
    named = (folder.picture(name, path) for path in _lists(folder) if path.stem == split for name in read_names(path))
    return [picture for picture in dict.fromkeys(named) if picture]
