"""The names that datasets give to their splits."""

import re
from collections.abc import Iterable

SPLIT = r"((?:trainval|train(?:ing)?|val(?:id(?:ation)?)?|test(?:ing)?)\d*)"
PADDING = r"(?:images?|labels?|annotations?|data|set)"
SPLIT_FOLDER = re.compile(rf"(?:{PADDING}[-_])?{SPLIT}(?:[-_]{PADDING})?|obj_(.+)_data", re.IGNORECASE)
SPLIT_IN_NAME = re.compile(rf"(?<![a-z]){SPLIT}(?![a-z])", re.IGNORECASE)
SHORT_NAMES = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}


def short_name(split: str) -> str:
    """Val2017, valid and validation are all "val"."""
    word = split.lower().rstrip("0123456789")
    return SHORT_NAMES.get(word, word)


def split_in(folders: Iterable[str]) -> str | None:
    """The first of these folders' names that names a split."""
    return next((found[1] or found[2] for name in folders if (found := SPLIT_FOLDER.fullmatch(name))), None)


def of_different_splits(first: Iterable[str], second: Iterable[str]) -> bool:
    """Whether two series of folders each name a split, and not the same."""
    return len({short_name(split) for split in map(split_in, (first, second)) if split}) > 1
