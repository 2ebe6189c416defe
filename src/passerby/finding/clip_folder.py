"""A clip for each sighting, in a folder that repeats the sources' own tree."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from datetime import datetime, timedelta
from pathlib import Path

import av

from passerby.batch.job import Ending, Item, Result, failure
from passerby.batch.plan import Task
from passerby.errors import InputError, OutputError, blaming
from passerby.files import refuse_overwriting
from passerby.outputs.clips import MARGIN_SECONDS, Cut, Cutter
from passerby.outputs.ownership import Output
from passerby.outputs.records import Record
from passerby.outputs.sighting_files import is_sighting
from passerby.outputs.tree import places
from passerby.progress import note
from passerby.sources.reel import Reel
from passerby.sources.stored import video_file_of


class ClipFolder:
    def __init__(self, output: Output, tasks: Sequence[Task], fps: float | None) -> None:
        self._output, self._tasks, self._fps = output, {task.name: task for task in tasks}, fps
        paths = places(Path(), [task.leaf for task in tasks], [".mp4"] * len(tasks))
        self._stems = {task.name: path.with_suffix("") for task, path in zip(tasks, paths, strict=True)}

    def adding_clips(self, results: Iterable[Result]) -> Iterator[Result]:
        """The results, with a recording's sightings held back until it has been searched and its clips are there."""
        sightings: list[Record] = []
        for name, item in itertools.chain(results, [("", Ending.FINISHED)]):
            if sightings and not (isinstance(item, dict) and name == sightings[0]["source"]):
                source = sightings[0]["source"]
                error = self._attempt(self._tasks[source], sightings)
                yield from ((source, sighting) for sighting in sightings)
                sightings = []
                if error and name == source and item is Ending.FINISHED:
                    item = error
            if isinstance(item, dict) and is_sighting(item):
                sightings.append(item)
            elif name:
                yield name, item

    def _attempt(self, task: Task, sightings: list[Record]) -> Item | None:
        try:
            self._cut(task, sightings)
        except OutputError:
            raise
        except InputError as error:
            return failure(task, error)
        except OSError as error:
            raise OutputError(f"{self._output.name}: {error.strerror or error}") from error
        except av.FFmpegError as error:
            return InputError(f"{task.name}: its clips cannot be cut ({error.strerror})")
        return None

    def _cut(self, task: Task, sightings: list[Record]) -> None:
        video, output = video_file_of(Path(task.location)), self._output
        if video is None or "key_time" not in sightings[0]:
            note(f"{task.name}: clips are cut only from video files, so it gets none")
            return
        with ExitStack() as cleanup:
            with blaming(video, av.FFmpegError):
                cutter = Cutter(Reel(video, self._fps, cleanup), video, sound=self._fps is None)
            names = [f"{self._stems[task.name]}-{_position(each['start'])}{cutter.suffix}" for each in sightings]
            cuts = [_cut_of(sighting, output.path / name) for sighting, name in zip(sightings, names, strict=True)]
            cuts = [cut for cut in cuts if output.may_replace(cut.path)]
            if replaced := [cut.path for cut in cuts if cut.path.exists()]:
                refuse_overwriting(replaced, [each.location for each in self._tasks.values()])
            for cut in cuts:
                output.promise(cut.path)
            cutter.cut(cuts)
        for cut in cuts:
            output.seal(cut.path)
        for sighting, name in zip(sightings, names, strict=True):
            sighting |= {"clip": str(output.name / name), "clip_start": round(sighting["key_time"], 3) + 0.0}


def _position(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60:02}h{minutes % 60:02}m{second:02}s"


def _cut_of(sighting: Record, path: Path) -> Cut:
    start, created = sighting["key_time"], None
    if "wall_start" in sighting:
        created = datetime.fromisoformat(sighting["wall_start"]) - timedelta(seconds=sighting["start"] - start)
    return Cut(path, start, sighting["end"] + MARGIN_SECONDS, created)
