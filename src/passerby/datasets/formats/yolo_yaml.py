"""The splits of a dataset that Ultralytics' `data.yaml` describes."""

import os
from pathlib import Path, PureWindowsPath

from passerby.files import files_under
from passerby.parsing.class_lists import read_data_yaml, read_names
from passerby.sources.pictures import PICTURE_SUFFIXES


def pictures_by_split(description: Path) -> dict[str, list[Path]]:
    """The pictures that can be found of each split that the file names."""
    if not (settings := read_data_yaml(description)):
        return {}
    home = description.parent
    roots = [home / settings.path, home.parent / settings.path, home] if settings.path else [home]
    entries = {"train": settings.train, "val": settings.val or settings.validation, "test": settings.test}
    return {
        name: [path for place in ([entry] if isinstance(entry, str) else entry) for path in _pictures(place, roots)]
        for name, entry in entries.items()
        if entry
    }


def _pictures(entry: str, roots: list[Path]) -> list[Path]:
    if not (place := _locate(entry, roots)):
        return []
    if place.is_dir():
        return files_under(place, PICTURE_SUFFIXES)
    listed = (_locate(name, [place.parent, *roots]) or place.parent / name for name in read_names(place))
    return [path for path in listed if path.suffix.lower() in PICTURE_SUFFIXES]


def _locate(entry: str, roots: list[Path]) -> Path | None:
    """Exports name places as on another machine, or one folder too high, so leading folders may be dropped."""
    parts = PureWindowsPath(entry).parts  # takes either kind of slash
    inward = [part for part in parts if part != ".."]
    # Roboflow's "../valid/images" lies beside its file, so that comes before a neighbour's folder of the same name.
    endings = [Path(*inward), Path(entry), *(Path(*inward[start:]) for start in range(1, len(inward)))]
    places = (Path(os.path.normpath(root / ending)) for ending in endings for root in roots)
    return next(filter(os.path.exists, places), None)
