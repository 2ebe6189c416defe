"""YOLO labels: a folder with a text file for each picture, whose boxes are fractions of its size."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from passerby import boxes
from passerby.errors import InputError, blaming
from passerby.files import files_under
from passerby.outputs.formats.entries import Entry, Results, from_rows
from passerby.parsing.class_lists import TEXT_SUFFIXES, YAML_SUFFIXES, agreed_class_list, is_class_list
from passerby.parsing.yolo_rows import YoloRow, read_yolo_rows

OWN_FOLDER_MARK = ".passerby"
MARGIN = 0.02  # of the picture's size, by which a box may stick out
MOST_ASTRAY = 0.25  # the share of boxes that may stick out further; detectors clip theirs
NUMBERED = re.compile(r"(.+)_([0-9]+)")


def read(folder: Path, is_video: Callable[[str], bool]) -> Results:
    """Ours, or what Ultralytics' `save_txt` writes, with a score on each row if it was given `save_conf`.

    is_video: whether a name is that of a video, whose frames have a file each.
    """
    everything = files_under(folder, {".txt", *TEXT_SUFFIXES, *YAML_SUFFIXES})
    paths = [path for path in everything if not is_class_list(path)]
    if not paths:
        raise InputError(f"{folder}: it holds no results; expected a .txt file of YOLO rows for each picture")
    classes = agreed_class_list(filter(is_class_list, everything))
    files = read_yolo_rows(paths, classes.keypoint_numbers if classes else None)
    scored = {row.score is not None for rows in files.values() for row in rows}
    if len(scored) > 1:
        bare = next(path for path, rows in files.items() if any(row.score is None for row in rows))
        raise InputError(f"{bare}: a row has no score, though other rows have")
    if scored == {True} and _has_score_first([row for rows in files.values() for row in rows]):
        raise InputError(f"{folder}: its rows seem to give the score before the box; YOLO gives it after")
    entries = []
    for path, rows in files.items():
        with blaming(path):
            found = from_rows([[*row.xyxy, 1.0 if row.score is None else row.score] for row in rows])
        entries.append(Entry(*_source(path, folder, is_video), found, [row.category for row in rows]))
    names = classes.names if classes else {0: "person"} if (folder / OWN_FOLDER_MARK).exists() else {}
    return Results(entries, dict(names.items()), (0,), in_fractions=True, scored=scored != {False})


def _has_score_first(rows: list[YoloRow]) -> bool:
    """Some scoring tools want class, score, x, y, width, height. Read as YOLO, many such boxes leave the picture."""
    xyxy = np.array([row.xyxy for row in rows])
    numbers = np.column_stack([boxes.centres(xyxy), boxes.sizes(xyxy), np.array([row.score for row in rows])])
    shifted = boxes.from_centres(numbers[:, 1:3], numbers[:, 3:])
    astray, astray_if_shifted = ((abs(each - 0.5) > 0.5 + MARGIN).any(axis=1).mean() for each in (xyxy, shifted))
    return bool(astray > MOST_ASTRAY and astray_if_shifted < astray / 2)


def _source(path: Path, folder: Path, is_video: Callable[[str], bool]) -> tuple[str, int]:
    """Our frames are clip/000000.txt, from 0, and Ultralytics' are clip_1.txt, from 1."""
    name = path.relative_to(folder).with_suffix("")
    video = name.parent.as_posix() if name.parent.name else folder.absolute().name
    if path.stem.isdecimal() and is_video(video) and path.with_stem("000000").exists():
        return video, int(path.stem)
    if (numbered := NUMBERED.fullmatch(path.stem)) and is_video(numbered[1]):
        return numbered[1], int(numbered[2]) - 1
    return name.as_posix(), 0
