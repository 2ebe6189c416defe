"""What a dataset's folder holds, listed once for all readers."""

import os
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from passerby.datasets.dataset import Mark, Sample
from passerby.datasets.names import NameIndex
from passerby.datasets.split_names import of_different_splits
from passerby.files import files_under
from passerby.parsing.documents import opening
from passerby.sources.kinds import VIDEO_SUFFIXES
from passerby.sources.pictures import PICTURE_SUFFIXES

TEXT_SUFFIXES = frozenset(".txt .xml .json .jsonl .ndjson .odgt .csv .tsv .idl .al .yaml .yml .names .labels".split())
BINARY_SUFFIXES = frozenset(".vbb .mat .tfrecord .record .parquet".split())
# Beside the pictures, these hold masks and previews of the same names.
NOT_PHOTOS = re.compile(r"(ped)?masks|segmentation(class|object)\w*|\w*visualization", re.IGNORECASE)
# Where two folders hold pictures of one name, the labels are for these.
USUAL_FOLDERS = ("images", "JPEGImages", "PNGImages", "image_2")


class Folder:
    """only: the one label file to read, where the user named it.
    split: the one that the user asked for.
    """

    def __init__(self, path: Path, split: str | None = None, only: Path | None = None) -> None:
        self.path, self.split, self.only = path, split, only
        self._files = files_under(path, TEXT_SUFFIXES | BINARY_SUFFIXES | PICTURE_SUFFIXES | VIDEO_SUFFIXES)
        self._openings: dict[Path, str] = {}

    def files(self, *suffixes: str) -> list[Path]:
        return [path for path in self._files if path.suffix.lower() in suffixes]

    def label_files(self, *suffixes: str) -> list[Path]:
        if self.only:
            return [self.only] if self.only.suffix.lower() in suffixes else []
        return self.files(*suffixes)

    def opening(self, path: Path) -> str:
        """The start of a file's text, read once however many readers ask."""
        if path not in self._openings:
            self._openings[path] = opening(path)
        return self._openings[path]

    def files_of_pictures(self, suffix: str, is_of_format: Callable[[Path], object]) -> list[Path]:
        """The label files of a format with a file for each picture.

        A file among them that is named after a picture is one too, so that an empty or damaged one is not overlooked.
        """
        candidates = self.label_files(suffix)
        certain = set(filter(is_of_format, candidates))
        homes = {path.parent for path in certain}
        return [
            path for path in candidates if path in certain or (path.parent in homes and self.has_picture(path.stem))
        ]

    def folders_of(self, path: Path) -> tuple[str, ...]:
        """The names of the folders between this one and a file."""
        return path.parts[len(self.path.parts) : -1] if path.is_relative_to(self.path) else ()

    @cached_property
    def pictures(self) -> list[Path]:
        files = self.files(*PICTURE_SUFFIXES)
        return [path for path in files if not any(map(NOT_PHOTOS.fullmatch, self.folders_of(path)))]

    @cached_property
    def videos(self) -> list[Path]:
        return self.files(*VIDEO_SUFFIXES)

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(map(os.path.abspath, self.pictures))

    def has_picture(self, name: str) -> bool:
        return name in self._index

    def picture(self, name: str, label_file: Path, *hints: str) -> Path | None:
        """The picture that a label file calls `name`. hints: folders that it may lie under."""
        # instances_val2017.json describes val2017/.
        hints += (*label_file.absolute().parent.parts, *label_file.stem.split("_"), *USUAL_FOLDERS)
        place = self._index.find(name, hints)
        return None if place is None else self.pictures[place]

    def sample(self, label_file: Path, marks: list[Mark], stated_name: str = "") -> Sample:
        """For a label file that describes one picture, and may state its name."""
        # Tools leave the stated name stale when files are renamed, so the label file's own name comes first.
        own_name = label_file.stem
        if Path(own_name).suffix.lower() not in PICTURE_SUFFIXES:
            own_name += suffix if (suffix := Path(stated_name).suffix).lower() in PICTURE_SUFFIXES else ".jpg"
        picture = self.picture(os.path.abspath(label_file.with_name(own_name)), label_file)
        picture = picture or self.picture(stated_name, label_file)
        if picture and of_different_splits(self.folders_of(picture), self.folders_of(label_file)):
            picture = None
        return Sample(picture.name if picture else own_name, picture, marks=marks)
