"""What is done to each file, wherever that happens."""

import threading
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from enum import Enum
from typing import Protocol

from passerby.batch.plan import Task
from passerby.counting.shapes import Zone
from passerby.detector import Detector
from passerby.errors import InputError, OutputError
from passerby.outputs.drawn_file import DrawnFile
from passerby.outputs.records import Record, to_record
from passerby.sources.frame import Frame
from passerby.sources.opening import Reader
from passerby.sources.pictures import PictureFile
from passerby.watching.watcher import Watcher


class Ending(Enum):
    FINISHED = "finished"


Item = Record | InputError | Ending
"""A source gives its records, and then FINISHED or its error. If it was stopped, it gives neither."""

Result = tuple[str, Item]
"""A task's name, and one of its items."""


class Work(Protocol):
    """The settings that every file is run with. It pickles, to go to other processes and machines."""

    def attempt(self, task: Task, stop: threading.Event) -> Generator[Item, None, None]: ...

    def on_one_thread(self) -> "Work": ...


def failure(task: Task, error: InputError) -> InputError:
    """The error, with the source called as the user called it."""
    return InputError(str(error).replace(task.location, task.name, 1))


@dataclass(frozen=True)
class Job:
    """The work of `detect`."""

    detector: Detector
    ignore: tuple[Zone, ...] = ()
    track: bool = False
    fps: float | None = None

    def attempt(self, task: Task, stop: threading.Event) -> Generator[Item, None, None]:
        watcher = Watcher(self.detector, ignore=self.ignore, track=self.track and not task.leaf.still)
        sinks, finished = [DrawnFile(task.drawing)] if task.drawing else [], False
        try:
            with closing(watcher.run(self._frames(task, stop), sinks)) as observations:
                for seen in observations:
                    finished = seen.frame.last
                    yield to_record(seen) | {"source": task.name}
        except OutputError:
            raise
        except InputError as error:
            yield failure(task, error)
        else:
            if finished:
                yield Ending.FINISHED

    def on_one_thread(self) -> "Job":
        return replace(self, detector=self.detector.with_settings(threads=1))

    def _frames(self, task: Task, stop: threading.Event) -> Iterator[Frame]:
        if task.leaf.still:
            with closing(PictureFile(task.location)) as picture:  # opened once, for detection and drawing alike
                yield Frame(task.name, 0, None, *picture.size, picture.render, last=True)
        else:
            yield from Reader(self.fps).frames_of([task.location], stop)
