"""What a dataset's folder holds, listed once for all readers."""

from collections import defaultdict
from functools import cached_property
from pathlib import Path, PureWindowsPath

from passerby.errors import InputError
from passerby.files import files_under
from passerby.sources.pictures import PICTURE_SUFFIXES

LABEL_SUFFIXES = {".txt", ".xml", ".json", ".vbb", ".seq", ".yaml", ".yml", ".names"}
# Beside the pictures these hold files of the same names that are not photos.
MASK_FOLDERS = {"masks", "pedmasks", "segmentationclass", "segmentationobject"}


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._files = files_under(path, LABEL_SUFFIXES | PICTURE_SUFFIXES)

    def files(self, *suffixes: str) -> list[Path]:
        return [path for path in self._files if path.suffix.lower() in suffixes]

    @cached_property
    def pictures(self) -> list[Path]:
        return [path for path in self.files(*PICTURE_SUFFIXES) if path.parent.name.lower() not in MASK_FOLDERS]

    @cached_property
    def _pictures_by_stem(self) -> dict[str, list[Path]]:
        by_stem = defaultdict(list)
        for path in self.pictures:
            by_stem[path.stem].append(path)
        return by_stem

    def picture(self, name: str, label_file: Path) -> Path | None:
        """The picture that a label file calls `name`, even if it has since moved or changed format."""
        wanted = PureWindowsPath(name)  # takes either kind of slash
        candidates = self._pictures_by_stem.get(wanted.stem, [])
        if len(candidates) < 2:
            return candidates[0] if candidates else None
        hints = _hints(label_file)
        fits = [(_shared_ending(path.parts, wanted.parts), len(set(path.parts) & hints)) for path in candidates]
        if fits.count(max(fits)) > 1:
            raise InputError(f"{name} could be any of {', '.join(map(str, candidates))}")
        return candidates[fits.index(max(fits))]


def _hints(label_file: Path) -> set[str]:
    """Folder names that its pictures may lie under: instances_val2017.json describes val2017/."""
    return {*label_file.parent.parts, *label_file.stem.split("_")}


def _shared_ending(first: tuple[str, ...], second: tuple[str, ...]) -> int:
    return sum(first[-length:] == second[-length:] for length in range(1, len(second) + 1))
