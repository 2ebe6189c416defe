"""Finding the list that names the classes of some YOLO labels."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from passerby.datasets.folder import TEXT_SUFFIXES, Folder
from passerby.parsing.class_lists import ClassList, agreed_class_list, is_class_list

LEVELS_ABOVE = 2  # images/val and valid/images lie this far below their dataset's list


class ClassFinder:
    """description: the YAML file that the user passed, which overrules any other list."""

    def __init__(self, folder: Folder, description: Path | None) -> None:
        self._root, self._description = Path(os.path.abspath(folder.path)), description
        self._anywhere = tuple(filter(is_class_list, folder.files(*TEXT_SUFFIXES)))
        # A dataset may have thousands of folders that share one list.
        self._lists_in, self._agreed = cache(_lists_in), cache(agreed_class_list)

    def find(self, labels_home: Path, pictures_home: Path) -> ClassList | None:
        return next(filter(None, map(self._agreed, self._candidates(labels_home, pictures_home))), None)

    def _candidates(self, labels_home: Path, pictures_home: Path) -> Iterator[tuple[Path, ...]]:
        """Those from the two folders up to the dataset's; then those anywhere in it; then those just above it."""
        if self._description:
            yield (self._description,)
        homes = {labels_home, pictures_home}
        homes |= {place for home in homes for place in home.parents if place.is_relative_to(self._root)}
        yield tuple(path for home in sorted(homes) for path in self._lists_in(home))
        yield self._anywhere
        # A list in labels/ serves labels/val, even if the dataset is images/val.
        yield from map(self._lists_in, (labels_home.parent, *self._root.parents[:LEVELS_ABOVE]))


def _lists_in(home: Path) -> tuple[Path, ...]:
    return tuple(sorted(path for path in home.glob("[!.]*") if is_class_list(path) and path.is_file()))
