"""COCO JSON: a whole file with a score on each annotation, or the bare list of results that COCO's scorer takes."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from passerby import boxes
from passerby.detections import Detections
from passerby.errors import InputError, blaming
from passerby.files import replacing
from passerby.outputs.formats.entries import Entry, Results, from_rows
from passerby.parsing.coco_json import Annotation, Document, plain_id
from passerby.parsing.documents import checked, read_json

PERSON_CATEGORY = 1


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
