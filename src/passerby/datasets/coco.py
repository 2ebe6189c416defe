"""COCO JSON, and CityPersons' `val_gt.json`, which is COCO JSON with visibility."""

import json
import math
from pathlib import Path
from typing import Any

from passerby.datasets.dataset import PERSON_NAMES, Dataset, Sample, box_fields
from passerby.datasets.folder import Folder
from passerby.errors import InputError, blaming
from passerby.files import read_bytes


def load_json(path: Path) -> Any:
    with blaming(path):
        return json.loads(read_bytes(path))


def xywh_of(entry: dict[str, Any]) -> list[float]:
    box = [float(value) for value in entry["bbox"]]
    if len(box) != 4 or not all(map(math.isfinite, box)) or min(box[2:]) < 0:
        raise InputError(f"'bbox' must be x, y, width and height, not {box[:8]}")
    return box


def read_coco(folder: Folder) -> Dataset | None:
    documents = {path: document for path in folder.files(".json") if _is_ground_truth(document := load_json(path))}
    if len(documents) > 1:
        raise InputError(f"{folder.path}: name one of its annotation files: {', '.join(map(str, documents))}")
    return next((_read_document(path, document, folder) for path, document in documents.items()), None)


def read_coco_file(path: Path) -> Dataset:
    # COCO itself keeps annotations/ beside the picture folders.
    home = path.absolute().parent
    return _read_document(path, load_json(path), Folder(home.parent if home.name.lower() == "annotations" else home))


def _is_ground_truth(document: Any) -> bool:
    """Results may lie in the same folder and have the same shape; their scores give them away."""
    if not isinstance(document, dict) or "images" not in document or not isinstance(document.get("annotations"), list):
        return False
    return not any(isinstance(entry, dict) and "score" in entry for entry in document["annotations"][:1])


def _read_document(path: Path, document: Any, folder: Folder) -> Dataset:
    with blaming(path):
        if not isinstance(document, dict):
            raise InputError("not COCO ground truth, which is an object with 'images' and 'annotations'")
        names = {category["id"]: str(category["name"]).strip().lower() for category in document["categories"]}
        person_ids = frozenset(key for key, name in names.items() if name in PERSON_NAMES)
        if not person_ids:
            raise InputError(
                f"no category is named person or pedestrian; it has {', '.join(list(names.values())[:10])}"
            )
        rows: dict[Any, list[list[float]]] = {image["id"]: [] for image in document["images"]}
        if len(rows) < len(document["images"]):
            raise InputError("two images have the same 'id'")
        for index, entry in enumerate(document["annotations"]):
            with blaming(f"annotations[{index}]"):
                if entry["image_id"] not in rows:
                    raise InputError(f"its image_id {entry['image_id']!r} is not among the images")
                if entry["category_id"] not in names:
                    raise InputError(f"its category_id {entry['category_id']!r} is not among the categories")
                if entry["category_id"] in person_ids:
                    ignored = int(entry.get("iscrowd") or 0) or int(entry.get("ignore") or 0)
                    rows[entry["image_id"]].append([*xywh_of(entry), ignored, entry.get("vis_ratio", math.inf)])
        samples = []
        for image in document["images"]:
            name = image.get("im_name") or image["file_name"]
            fields = box_fields(rows[image["id"]], xywh=True)
            samples.append(Sample(name, folder.picture(name, path), *fields, image_id=image["id"]))
        if any("vis_ratio" in entry for entry in document["annotations"]):
            return Dataset(path, "citypersons", samples, "citypersons", person_ids)
        return Dataset(path, "coco", samples, "inria", person_ids)
