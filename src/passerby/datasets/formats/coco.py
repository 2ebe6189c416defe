"""COCO JSON, and CityPersons' `val_gt.json`, which is COCO JSON with visibility."""

import re
from pathlib import Path

from passerby.datasets.dataset import Mark, Sample
from passerby.datasets.folder import Folder
from passerby.datasets.labels import Labels, marked
from passerby.datasets.splits import one_document
from passerby.errors import InputError, blaming
from passerby.files import read_text
from passerby.outputs.formats.entries import is_ours
from passerby.parsing.coco_json import Annotation, Document, plain_id
from passerby.parsing.documents import checked, read_json

FIRST_ANNOTATION = re.compile(r'"annotations"\s*:\s*\[\s*(\{[^{}]*)?')


def read_coco(folder: Folder) -> Labels | None:
    files = [path for path in folder.label_files(".json") if _is_ground_truth(path, named=bool(folder.only))]
    if not files:
        return None
    # COCO and its imitators also keep captions, keypoints and stuff for the same pictures.
    split, path = one_document(folder, [path for path in files if "instances" in path.stem] or files)
    with blaming(path):
        content = read_json(path)
        if not isinstance(content, dict) or "images" not in content:
            raise InputError("not COCO ground truth, which is an object with 'images' and 'annotations', nor LabelMe's")
        return _read_document(path, checked(content, Document), folder, split)


def _is_ground_truth(path: Path, *, named: bool) -> bool:
    """Results may lie in the same folder and have the same shape; their scores give them away.

    A file that the user named is read in any case, to learn what is wrong with it, unless it is LabelMe's.
    """
    with blaming(path):
        text = read_text(path)
    if named:
        return '"imagePath"' not in text
    first = FIRST_ANNOTATION.search(text)
    return first is not None and '"images"' in text and '"score"' not in first[0] and not is_ours(text)


def _read_document(path: Path, document: Document, folder: Folder, split: str | None) -> Labels:
    classes = {plain_id(category.id): str(category.name).strip() for category in document.categories}
    marks: dict[int | str, list[Mark]] = {plain_id(image.id): [] for image in document.images}
    if len(marks) < len(document.images):
        raise InputError("two images have the same 'id'")
    used = set()
    for index, entry in enumerate(document.annotations):
        image, category = plain_id(entry.image_id), plain_id("" if entry.category_id is None else entry.category_id)
        if image not in marks:
            raise InputError(f"annotations[{index}]: its image_id {entry.image_id!r} is not among the images")
        if category not in classes:
            raise InputError(f"annotations[{index}]: its category_id {entry.category_id!r} is not among the categories")
        ignored = bool(entry.iscrowd or entry.ignore)
        mark = marked(classes[category], Annotation.xyxy, entry, f"{path}: annotations[{index}]", ignored=ignored)
        marks[image].append(mark if entry.vis_ratio is None else mark._replace(visibility=entry.vis_ratio))
        used.add(category)
    for group in _groups(document) - used:
        del classes[group]
    samples = [
        Sample(image.name, folder.picture(image.name, path), image_id=key, size=image.size, marks=marks[key])
        for key, image in zip(marks, document.images, strict=True)
    ]
    if any(entry.vis_ratio is not None for entry in document.annotations):
        return Labels("citypersons", samples, split, "citypersons", classes)
    return Labels("coco", samples, split, classes=classes)


def _groups(document: Document) -> set[int | str]:
    """Roboflow lists the project's name, such as "people", as a category above the real ones."""
    parents = [category.supercategory for category in document.categories if category.supercategory != "none"]
    return {plain_id(each.id) for each in document.categories if each.supercategory == "none" and each.name in parents}
