"""YOLO labels: a text file for each picture, with boxes as fractions of its size."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from passerby.datasets.dataset import Mark, Sample
from passerby.datasets.folder import Folder
from passerby.datasets.formats.yolo_classes import ClassFinder
from passerby.datasets.formats.yolo_yaml import pictures_by_split
from passerby.datasets.labels import Labels
from passerby.datasets.names import plain, some
from passerby.datasets.splits import choose, is_list, of_one_split
from passerby.errors import InputError
from passerby.parsing.class_lists import YAML_SUFFIXES, ClassList, is_class_list
from passerby.parsing.yolo_rows import YoloRow, read_yolo_rows
from passerby.sources.pictures import PICTURE_SUFFIXES, picture_size

PICTURE_FOLDER = re.compile(r"(jpeg)?images?|imgs?", re.IGNORECASE)
LABEL_FOLDERS = ("labels", "Labels", "label", "annotations", "Annotations")
ROW = re.compile(r"\s*\d\S*([ \t,;]+[-.\d]\S*){4}")


def read_yolo(folder: Folder) -> Labels | None:
    """The pictures of a folder, if any has labels."""
    if folder.only or not any(_label_files(folder.pictures, folder.path)[0].values()):
        return None
    present, splits = {os.path.abspath(path): path for path in folder.pictures}, {}
    for description in (path for path in folder.files(*YAML_SUFFIXES) if not folder.folders_of(path)):
        for name, paths in pictures_by_split(description).items():
            if inside := [present[key] for key in map(os.path.abspath, paths) if key in present]:
                splits[name] = inside
    if len(splits) > 1 and len({tuple(paths) for paths in splits.values()}) > 1:
        split, pictures = choose(splits, folder.pictures, folder.split)
    else:
        split, pictures = of_one_split(folder, folder.pictures)
    return read_labels(pictures, folder, split)


def read_labels(pictures: Sequence[Path], folder: Folder, split: str | None, description: Path | None = None) -> Labels:
    """description: the YAML file that names the classes, where the user passed one."""
    label_files, strays = _label_files(pictures, folder.path)
    if not any(label_files.values()):
        raise InputError(f"it has no YOLO label file for any picture{f' of the split {split}' if split else ''}")
    if orphans := [path for path in strays if not folder.has_picture(path.stem) and ROW.match(folder.opening(path))]:
        raise InputError(f"YOLO boxes need their picture's size, but there is no picture for {some(orphans)}")
    by_home: dict[Path, dict[Path, Path]] = defaultdict(dict)
    for picture, path in label_files.items():
        if path:
            by_home[path.parent][picture] = path
    marks: dict[Path, list[Mark]] = {}
    numberings, finder = [], ClassFinder(folder, description)
    for home, files in by_home.items():
        classes = finder.find(home, Path(os.path.abspath(next(iter(files)))).parent)
        rows = read_yolo_rows(files.values(), classes.keypoint_numbers if classes else None)
        marks |= {picture: _marks(rows[path], picture, path, classes) for picture, path in files.items()}
        numberings.append(classes.names if classes else {})
    samples = [Sample(picture.name, picture, marks=marks.get(picture, [])) for picture in pictures]
    # Without names, class 0 is people, as in COCO.
    unnamed = not any(numberings) and any(mark.kind == "0" for found in marks.values() for mark in found)
    shared = numberings[0] if numberings and all(names == numberings[0] for names in numberings) else {}
    return Labels("yolo", samples, split, classes=dict(shared.items()), people=["0"] if unnamed else None)


def _label_files(pictures: Sequence[Path], root: Path) -> tuple[dict[Path, Path | None], list[Path]]:
    """Each picture's label file, if any, and the text files among those that are for no picture."""
    by_home = defaultdict(list)
    for picture in pictures:
        by_home[picture.parent].append(picture)
    found: dict[Path, Path | None] = {}
    seen: list[Path] = []
    for home, group in by_home.items():
        by_name: dict[str, Path] = {}
        for place in _label_folders(Path(os.path.abspath(home)), Path(os.path.abspath(root))):
            texts = sorted(path for path in place.glob("[!.]*.[tT][xX][tT]") if not is_class_list(path))
            seen += texts
            by_name = {name: path for path in texts for name in (plain(path.stem), path.stem)} | by_name
        for picture in group:
            # Where a.jpg and a.png lie together, their labels are a.jpg.txt and a.png.txt.
            names = (picture.name, picture.stem, plain(picture.name), plain(picture.stem))
            found[picture] = next(filter(None, map(by_name.get, names)), None)
    taken, stems = set(found.values()), {plain(path.stem) for home in by_home for path in _pictures_in(home)}
    strays = (path for path in dict.fromkeys(seen) if path not in taken and plain(path.stem) not in stems)
    return found, [path for path in strays if not is_list(path)]


def _pictures_in(home: Path) -> list[Path]:
    return [path for path in home.glob("*") if path.suffix.lower() in PICTURE_SUFFIXES]


def _label_folders(home: Path, root: Path) -> Iterator[Path]:
    """Where the labels of the pictures in `home` may be, likeliest first."""
    parts = home.parts
    levels = [level for level in reversed(range(1, len(parts))) if PICTURE_FOLDER.fullmatch(parts[level])]
    for name in LABEL_FOLDERS:
        yield from (Path(*parts[:level], name, *parts[level + 1 :]) for level in levels[:1])
    yield home
    yield home / "labels"
    if home.parent.is_relative_to(root) and not levels:
        yield home.parent / "labels" / home.name
        yield home.parent / "labels"


def _marks(rows: list[YoloRow], picture: Path, path: Path, classes: ClassList | None) -> list[Mark]:
    names = classes.names if classes else {}
    if classes and names and (unlisted := {row.category for row in rows} - names.keys()):
        raise InputError(f"{path}: it has the class {min(unlisted)}, which {classes.path} does not list")
    size = picture_size(picture) if rows else (0, 0)
    return [Mark(names.get(row.category, str(row.category)), row.in_pixels(*size)) for row in rows]
