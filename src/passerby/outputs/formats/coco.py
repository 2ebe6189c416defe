"""COCO JSON: a whole file with a score on each annotation, or the bare list of results that COCO's scorer takes."""

import itertools
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from passerby import boxes
from passerby.detections import Detections
from passerby.errors import InputError, OutputError, blaming
from passerby.files import replacing
from passerby.outputs.formats.entries import Entry, Results, from_rows
from passerby.outputs.growing_file import GrowingFile, encoded
from passerby.outputs.ownership import CHUNK_BYTES, Output
from passerby.outputs.records import Record, xywh
from passerby.parsing.coco_json import Annotation, Document, plain_id
from passerby.parsing.documents import checked, read_json
from passerby.sources.pictures import PICTURE_SUFFIXES

HEAD = b'{"info": {}, "categories": [{"id": 1, "name": "person"}], "images": ['
MIDDLE, TAIL = b'\n], "annotations": [', b"\n]}\n"
FIRST_ROOM = 1024
PERSON_CATEGORY = 1
NUMBER = re.compile(r"0*[0-9]{1,15}")  # longer ones lose digits in some readers of JSON


class ImageIds:
    """As in COCO itself, 000000000139.jpg has the id 139. Other pictures, and frames, count from 1."""

    def __init__(self) -> None:
        self._count = 0
        self._named: set[int] = set()

    def next(self, source: str) -> int:
        path = Path(source)
        if path.suffix.lower() in PICTURE_SUFFIXES and NUMBER.fullmatch(path.stem):
            number = int(path.stem)
            if number not in self._named and not 1 <= number <= self._count:
                self._named.add(number)
                return number
        self._count = next(number for number in itertools.count(self._count + 1) if number not in self._named)
        return self._count


class CocoWriter:
    """Two lists grow in one file, which must be valid JSON after each record.

    So spaces follow the list of images, for later ones to overwrite. When they run out, the file is copied with more.
    """

    def __init__(self, output: Output, *, live: bool) -> None:
        self._output, self._live = output, live
        self._image_ids, self._annotation_id = ImageIds(), 0
        if live:
            output.set_aside()
        self._file = self._new_file()
        self._images_end, self._room = self._file.size, FIRST_ROOM
        self._file.append(b" " * self._room + MIDDLE, TAIL)

    def write(self, record: Record) -> None:
        image_id = self._image_ids.next(record["source"])
        image = {"id": image_id, "file_name": record["source"]} | {
            key: record[key] for key in ("width", "height", "frame")
        }
        image_text = _listed(image, first=self._images_end == len(HEAD))
        if len(image_text) > self._room:
            self._copy(room=self._images_end + len(image_text))
        self._file.append(b"".join(self._annotation(person, image_id) for person in record["people"]), TAIL)
        self._file.patch(self._images_end, image_text)
        self._images_end, self._room = self._images_end + len(image_text), self._room - len(image_text)

    def publish(self) -> None:
        self._file.publish()

    def close(self) -> None:
        with suppress(OutputError):  # on a full disk the spaces may stay
            self._copy(room=0)
        self._file.close()

    def _annotation(self, person: Record, image_id: int) -> bytes:
        self._annotation_id += 1
        box = xywh(person)
        entry = {"id": self._annotation_id, "image_id": image_id, "category_id": PERSON_CATEGORY}
        extent = {"bbox": box, "area": round(box[2] * box[3], 2), "iscrowd": 0}
        rest = {key: person[key] for key in person if key != "box"}
        return _listed(entry | extent | rest, first=self._annotation_id == 1)

    def _new_file(self) -> GrowingFile:
        file = GrowingFile(self._output, live=self._live)
        try:
            file.append(HEAD)
        except OutputError:
            file.abandon()
            raise
        file.allow_patches()
        return file

    def _copy(self, room: int) -> None:
        old, new = self._file, self._new_file()
        try:
            for offset in range(len(HEAD), self._images_end, CHUNK_BYTES):
                new.append(old.read(offset, min(CHUNK_BYTES, self._images_end - offset)))
            for offset in range(0, room, CHUNK_BYTES):
                new.append(b" " * min(CHUNK_BYTES, room - offset))
            for offset in range(self._images_end + self._room, old.size, CHUNK_BYTES):
                new.append(old.read(offset, min(CHUNK_BYTES, old.size - offset)), TAIL)
        except OutputError:
            new.abandon()
            raise
        old.abandon()
        self._file, self._room = new, room
        if old.is_published:
            new.publish()


def _listed(entry: Record, *, first: bool) -> bytes:
    """As the next line of a JSON list."""
    return encoded(("\n" if first else ",\n") + json.dumps(entry))


def write_list(path: Path, pictures: Iterable[tuple[int | str | None, Detections]], category: int | str) -> None:
    """pictures: each one's image id, and its people."""
    results = (
        {"image_id": image_id, "category_id": category, "bbox": box, "score": score}
        for image_id, people in pictures
        for box, score in zip(boxes.to_xywh(people.xyxy).tolist(), people.scores.tolist(), strict=True)
    )
    with blaming(path), replacing(path) as draft:
        draft.write_text("[\n" + ",\n".join(map(json.dumps, results)) + "\n]\n", encoding="utf-8")


def read(path: Path) -> Results:
    with blaming(path):
        content = read_json(path)
        if isinstance(content, dict):
            return _read_whole(checked(content, Document))
        groups = _grouped(checked(content, list[Annotation]))
        return Results([_entry(group[0].file_name or "", 0, group, key) for (key, _), group in groups.items()])


def _read_whole(document: Document) -> Results:
    """Its ids and categories are its own, whatever the dataset's are."""
    groups: dict[int | str, list[Annotation]] = defaultdict(list)
    for (key, _), group in _grouped(document.annotations).items():
        groups[key] += group
    if strays := groups.keys() - {plain_id(image.id) for image in document.images}:
        raise InputError(f"the image_id {min(map(str, strays))} of a result is not among its images")
    entries = [_entry(image.name, checked(image.frame, int), groups[plain_id(image.id)]) for image in document.images]
    names = {plain_id(category.id): str(category.name) for category in document.categories}
    return Results(entries, names, names_empty_pictures=True)


def _grouped(results: Sequence[Annotation]) -> dict[tuple[int | str, str | None], list[Annotation]]:
    groups = defaultdict(list)
    for number, result in enumerate(results):
        with blaming(f"result {number}"):
            if result.score is None:
                raise InputError("the key 'score' is missing")
            result.xyxy()
        groups[plain_id(result.image_id), result.file_name].append(result)
    return groups


def _entry(source: str, frame: int, results: Sequence[Annotation], image_id: int | str | None = None) -> Entry:
    rows = [[*result.xyxy(), result.score or 0.0] for result in results]
    track_ids = [result.track_id for result in results]
    categories = [PERSON_CATEGORY if each.category_id is None else plain_id(each.category_id) for each in results]
    return Entry(source, frame, from_rows(rows, track_ids), categories, image_id)
