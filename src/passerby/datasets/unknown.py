"""Noticing labels in a format that no reader knows, so that their pictures are not scored as empty."""

import re
from pathlib import Path

from passerby.datasets.folder import BINARY_SUFFIXES, TEXT_SUFFIXES, Folder
from passerby.outputs.formats.entries import is_ours
from passerby.sources.pictures import PICTURE_SUFFIXES

NUMBER = re.compile(r"(?<![\w./:-])-?\d+(?:\.\d+)?(?![/:-]|\.?\w)|(?<=\":)\d+")
PICTURE_NAME = re.compile("|".join(rf"\w\{suffix}\b" for suffix in PICTURE_SUFFIXES), re.IGNORECASE)
LABEL_WORD = re.compile(r"annot|label|truth|(?<![a-z])(b|bnd)?box|\bgt\b|xmin", re.IGNORECASE)
TEACHER_CACHE = re.compile(r'\s*\{"[0-9a-f]{16}":\[')  # which users may keep beside their pictures
NUMBERS_IN_A_BOX = 4


def unknown_labels(folder: Folder) -> list[Path]:
    texts = [path for path in folder.files(*TEXT_SUFFIXES) if _looks_like_labels(path, folder)]
    masks = {path.parent for path in folder.files(".png") if path.parent.name.startswith("Segmentation")}
    return folder.files(*BINARY_SUFFIXES) + texts + sorted(masks)


def _looks_like_labels(path: Path, folder: Folder) -> bool:
    """It has the numbers for a box, and is about pictures or labels. A licence, or a list of names, is neither."""
    text = folder.opening(path)
    if is_ours(text) or TEACHER_CACHE.match(text) or path.stem.lower().startswith(("readme", "licen")):
        return False
    named_as_labels = LABEL_WORD.search(" ".join([*folder.folders_of(path), path.stem.replace("_", " ")]))
    if path.suffix.lower() in (".json", ".xml") and (named_as_labels or LABEL_WORD.search(text)):
        return True  # its boxes may come after a long preamble
    about_pictures = (
        named_as_labels or folder.has_picture(path.stem) or PICTURE_NAME.search(text) or LABEL_WORD.search(text)
    )
    return bool(about_pictures) and len(NUMBER.findall(text)) >= NUMBERS_IN_A_BOX
