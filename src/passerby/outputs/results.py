"""Result files. Each takes records one at a time, and is valid whenever it is closed."""

import csv
import json
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TextIO

from passerby.detections import Detections
from passerby.errors import InputError
from passerby.sources.frame import Frame

Record = dict[str, Any]
"""One picture's or frame's line of JSON Lines."""

Write = Callable[[Record], object]
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
OWN_FOLDER_MARK = ".passerby"


def to_record(frame: Frame, people: Detections) -> Record:
    rows = [
        {"box": box, "score": score}
        for box, score in zip(people.xyxy.round(2).tolist(), people.scores.round(6).tolist(), strict=True)
    ]
    if people.track_ids is not None:
        rows = [row | {"track_id": track_id} for row, track_id in zip(rows, people.track_ids.tolist(), strict=True)]
    return {
        "source": frame.source,
        "frame": frame.index,
        "time": frame.time,
        "width": frame.width,
        "height": frame.height,
        "people": rows,
    }


def open_text(path: Path) -> TextIO:
    """For writing, a line at a time, so that a killed run loses nothing that it had finished."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("w", buffering=1, encoding="utf-8", errors="surrogateescape", newline="")


def _xywh(person: Record) -> list[float]:
    left, top, right, bottom = person["box"]
    return [left, top, round(right - left, 2), round(bottom - top, 2)]


@contextmanager
def json_lines(path: Path) -> Iterator[Write]:
    with open_text(path) as file:
        yield lambda record: file.write(json.dumps(record) + "\n")


@contextmanager
def csv_rows(path: Path) -> Iterator[Write]:
    def write(record: Record) -> None:
        source = record["source"]
        place = ["'" + source if source.startswith(FORMULA_STARTS) else source, record["frame"], record["time"]]
        rows.writerows([*place, *person["box"], person["score"], person.get("track_id")] for person in record["people"])

    with open_text(path) as file:
        rows = csv.writer(file)
        rows.writerow(["source", "frame", "time", "x1", "y1", "x2", "y2", "score", "track_id"])
        yield write


@contextmanager
def mot_text(path: Path) -> Iterator[Write]:
    def write(record: Record) -> None:
        for person in record["people"]:
            left, top, width, height = _xywh(person)
            box = f"{left + 1:.2f},{top + 1:.2f},{width},{height}"
            file.write(f"{record['frame'] + 1},{person.get('track_id', -1)},{box},{person['score']},-1,-1,-1\n")

    with open_text(path) as file:
        yield write


@contextmanager
def coco_json(path: Path) -> Iterator[Write]:
    image_id = annotation_id = 0

    def write(record: Record) -> None:
        nonlocal image_id, annotation_id
        image_id += 1
        image = {"id": image_id, "file_name": record["source"]}
        image |= {key: record[key] for key in ("width", "height", "frame")}
        images.write(_listed(image))
        for person in record["people"]:
            annotation_id += 1
            box = _xywh(person)
            entry = {"id": annotation_id, "image_id": image_id, "category_id": 1}
            extent = {"bbox": box, "area": round(box[2] * box[3], 2), "iscrowd": 0}
            file.write(_listed(entry | extent | {key: person[key] for key in person if key != "box"}))

    with open_text(path) as file, tempfile.TemporaryFile("w+") as images:
        file.write('{"info": {}, "categories": [{"id": 1, "name": "person"}], "annotations": [')
        try:
            yield write
        finally:
            file.write('\n], "images": [')
            images.seek(0)
            shutil.copyfileobj(images, file)
            file.write("\n]}\n")


def _listed(entry: Record) -> str:
    """As the next line of a JSON list whose ids count from 1."""
    return ("\n" if entry["id"] == 1 else ",\n") + json.dumps(entry)


def yolo_labels(folder: Path, label_files: Mapping[str, Path], videos: set[str]) -> AbstractContextManager[Write]:
    """A file for each picture. A video's frames go into a folder in the place of its file."""
    if not (folder / OWN_FOLDER_MARK).exists():
        for source, path in label_files.items():
            if (path.with_suffix("") if source in videos else path).exists():
                raise InputError(f"{path}: passerby did not write the labels there, and will not replace them")
    open_text(folder / OWN_FOLDER_MARK).close()

    def write(record: Record) -> None:
        path, size = label_files[record["source"]], (record["width"], record["height"])
        if record["source"] in videos:
            path = path.with_suffix("") / f"{record['frame']:06d}.txt"
        with open_text(path) as file:
            for left, top, width, height in map(_xywh, record["people"]):
                values = (left + width / 2, top + height / 2, width, height)
                print(0, *(f"{value / side:.6f}" for value, side in zip(values, size * 2, strict=True)), file=file)

    return nullcontext(write)


FILE_FORMATS: dict[str, Callable[[Path], AbstractContextManager[Write]]] = {
    ".jsonl": json_lines,
    ".csv": csv_rows,
    ".json": coco_json,
    ".txt": mot_text,
}
