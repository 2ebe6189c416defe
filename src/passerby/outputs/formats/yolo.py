"""YOLO labels: a folder with a text file for each picture, whose boxes are fractions of its size."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from passerby import boxes
from passerby.errors import InputError, blaming
from passerby.files import RECEIPTS_SUFFIX, files_under
from passerby.outputs.formats.entries import Entry, Results, from_rows
from passerby.outputs.ownership import Output
from passerby.outputs.records import Record, xywh
from passerby.outputs.tree import Leaf, places
from passerby.parsing.class_lists import TEXT_SUFFIXES, YAML_SUFFIXES, agreed_class_list, is_class_list
from passerby.parsing.yolo_rows import YoloRow, read_yolo_rows

MARGIN = 0.02  # of the picture's size, by which a box may stick out
MOST_ASTRAY = 0.25  # the share of boxes that may stick out further; detectors clip theirs
NUMBERED = re.compile(r"(.+)_([0-9]+)")


class YoloWriter:
    """Making one refuses a folder that holds someone else's labels for these sources, and writes nothing."""

    def __init__(self, output: Output, sources: Sequence[Leaf], *, live: bool) -> None:
        self._output, self._live = output, live
        files = places(output.path, sources, [".txt"] * len(sources))
        self._places = {
            leaf.name: file if leaf.still else file.with_suffix("") for leaf, file in zip(sources, files, strict=True)
        }
        self._videos = {leaf.name for leaf in sources if not leaf.still}
        earlier = (file for name in self._places for file in self._earlier_labels(name))
        self._corrected = set() if live else {file for file in earlier if not output.may_replace(file)}

    def write(self, record: Record) -> None:
        file = self._places[record["source"]]
        if self._live:
            self._output.set_aside(file)
            self._live = False
        if record["source"] in self._videos:
            file /= f"{record['frame']:06d}.txt"
        if file not in self._corrected:
            self._output.write(file, "".join(_line(person, record) for person in record["people"]).encode())

    def publish(self) -> None:
        pass

    def close(self) -> None:
        pass

    def _earlier_labels(self, source: str) -> list[Path]:
        place = self._places[source]
        return [file for file in place.glob("*.txt") if file.stem.isdecimal()] if source in self._videos else [place]


def _line(person: Record, record: Record) -> str:
    left, top, width, height = xywh(person)
    values, sides = (left + width / 2, top + height / 2, width, height), (record["width"], record["height"]) * 2
    return "0 " + " ".join(f"{value / side:.6f}" for value, side in zip(values, sides, strict=True)) + "\n"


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
    names = classes.names if classes else {0: "person"} if (folder / RECEIPTS_SUFFIX).exists() else {}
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
