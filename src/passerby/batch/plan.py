"""From the user's sources and outputs to a list of tasks, refusing what would overwrite or mix up files."""

import itertools
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from passerby.errors import InputError
from passerby.outputs.results import FILE_FORMATS, Write, yolo_labels
from passerby.sources.opening import expand, is_live, is_still, public_name
from passerby.sources.pictures import HEIF_SUFFIXES, PICTURE_SUFFIXES
from passerby.sources.sequence import read_sequence

DRAWN_VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv")


class Task(NamedTuple):
    """name: what results call the source.
    location: where it is, from any working folder.
    stem: its place within an output folder.
    """

    name: str
    location: str
    still: bool
    stem: Path
    drawing: Path | None = None


def plan(sources: Sequence[str], draw: Path | None, *, folders_are_clips: bool) -> tuple[list[Task], list[InputError]]:
    """The tasks, and an error for each source that gives none."""
    if len(sources) > 1 and any(map(is_live, sources)):
        raise InputError("a camera or stream never ends, so it must be the only source")
    names: list[str] = []
    errors = []
    for source in sources:
        try:
            names += _outside(draw, source, expand(source, folders_are_clips=folders_are_clips))
        except InputError as error:
            errors.append(error)
    if names and is_live(names[0]):
        tasks = [Task(public_name(names[0]), names[0], False, Path("live"))]
    else:
        tasks = _file_tasks(sources, names)
    if draw:
        drawings = _drawings(tasks, draw)
        tasks = [task._replace(drawing=path.absolute()) for task, path in zip(tasks, drawings, strict=True)]
    return tasks, errors


def _file_tasks(sources: Sequence[str], names: list[str]) -> list[Task]:
    """Stems are relative to the deepest folder that holds every source."""
    locations = {name: os.path.abspath(name) for name in names}
    whole, given = set(locations.values()), map(os.path.abspath, sources)
    homes = [path if os.path.isdir(path) and path not in whole else os.path.dirname(path) for path in given]
    levels = zip(*(Path(home).parts[1:] for home in homes), strict=False)  # the first part is the drive
    depth = 1 + sum(1 for _ in itertools.takewhile(lambda names: len(set(names)) == 1, levels))
    return [Task(name, path, is_still(name), Path(*Path(path).parts[depth:])) for name, path in locations.items()]


def input_files(tasks: Sequence[Task]) -> Iterator[str | Path | None]:
    for task in tasks:
        yield task.location
        if not task.still and os.path.isdir(task.location):
            sequence = read_sequence(Path(task.location))
            yield from (sequence.video, *sequence.pictures)


def _outside(draw: Path | None, source: str, names: list[str]) -> list[str]:
    """An earlier run's drawings, in a folder within the source, are not input."""
    if draw is None or not draw.is_dir() or Path(source).resolve() not in draw.resolve().parents:
        return names
    return [name for name in names if draw.resolve() not in Path(name).resolve().parents]


def _drawings(tasks: list[Task], draw: Path) -> list[Path]:
    if not draw.suffix or draw.is_dir():
        return _places(draw, tasks, [_drawn_suffix(task) for task in tasks])
    if len(tasks) > 1:
        raise InputError(f"{draw}: there are {len(tasks)} sources, so --draw needs a folder (or --fps, to join frames)")
    for task in tasks:
        if draw.suffix.lower() not in (PICTURE_SUFFIXES if task.still else DRAWN_VIDEO_SUFFIXES):
            raise InputError(f"{draw}: draw {task.name} into a {'.jpg or .png' if task.still else '.mp4'} file")
    return [draw] * len(tasks)


def _drawn_suffix(task: Task) -> str:
    if not task.still:
        return ".mp4"
    return ".jpg" if task.stem.suffix.lower() in {"", *HEIF_SUFFIXES} else task.stem.suffix


def _places(folder: Path, tasks: Sequence[Task], suffixes: Sequence[str]) -> list[Path]:
    """The sources' tree again under `folder`. Where a.jpg and a.png would share a file, each keeps its whole name."""
    short = [task.stem.with_suffix(suffix) for task, suffix in zip(tasks, suffixes, strict=True)]
    uses = Counter(short)
    return [
        folder / (path if uses[path] == 1 else f"{task.stem}{path.suffix}")
        for task, path in zip(tasks, short, strict=True)
    ]


def result_writer(output: Path, tasks: Sequence[Task]) -> AbstractContextManager[Write]:
    """The format goes by the suffix; a folder takes YOLO labels."""
    if not output.suffix or output.is_dir():
        places = _places(output, tasks, [".txt"] * len(tasks))
        label_files = {task.name: place for task, place in zip(tasks, places, strict=True)}
        return yolo_labels(output, label_files, {task.name for task in tasks if not task.still})
    if output.suffix.lower() not in FILE_FORMATS:
        raise InputError(f"{output}: results go into .jsonl, .csv, .json (COCO), .txt (MOT) or a folder (YOLO)")
    if output.suffix.lower() == ".txt" and len(tasks) > 1:
        raise InputError(f"{output}: MOT text holds one video, and there are {len(tasks)} sources")
    return FILE_FORMATS[output.suffix.lower()](output)
