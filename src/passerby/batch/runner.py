"""A whole run over files: every task's records, in order, into the outputs."""

import itertools
import threading
import zlib
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from passerby.batch.job import Ending, Job, Result, Work
from passerby.batch.plan import Task
from passerby.batch.resuming import ResumableResults
from passerby.detector import Detector
from passerby.errors import InputError
from passerby.outputs.ownership import Output, is_folder
from passerby.outputs.records import Record
from passerby.outputs.results import refuse_unfit_format

PICTURES_PER_CHUNK = 32  # enough to outweigh sending the model along


@dataclass(frozen=True)
class Run:
    """model_file: the one that the job's detector was loaded from, if any."""

    job: Job
    output: Path | None = None
    draw: Path | None = None
    overwrite: bool = False
    resume: bool = False
    jobs: int = 1
    cluster: str | None = None
    model_file: Path | None = None

    def over(self, tasks: Sequence[Task], stop: threading.Event) -> Generator[Record | InputError, None, None]:
        """Each record once it is written, and an error for each source that failed. The others are still done."""
        with ExitStack() as cleanup:
            outputs = self._claim(cleanup, len(tasks))
            kept = None
            if self.output:
                kept = ResumableResults(outputs[self.output.resolve()], tasks, self._settings(), resume=self.resume)
                cleanup.callback(kept.close)
            remaining = [task for task in tasks if not (kept and kept.is_finished(task))]
            drawings = _Drawings(outputs[self.draw.resolve()] if self.draw else None, remaining)
            if self.cluster and self.draw:  # its workers do not stop when we do
                cleanup.callback(outputs[self.draw.resolve()].leave_promises_open)
            fresh = results_of(self.job, drawings.tasks, self.jobs, self.cluster, stop, drawings.promise)
            yield from recorded(drawings.sealing(cleanup.enter_context(closing(fresh))), tasks, kept, stop)

    def _claim(self, cleanup: ExitStack, source_count: int) -> dict[Path, Output]:
        """By resolved path, since labels and drawings may share a folder."""
        if self.output:
            refuse_unfit_format(self.output, source_count)
        names = {name.resolve(): name for name in (self.output, self.draw) if name}
        return {
            path: cleanup.enter_context(closing(Output(name, overwrite=self.overwrite, folder=is_folder(name))))
            for path, name in names.items()
        }

    def _settings(self) -> dict[str, Any]:
        """What must not change between a run and its resumption."""
        job = self.job
        return {
            **detector_settings(job.detector, self.model_file),
            "track": job.track,
            "fps": job.fps,
            "ignore": [zone.corners for zone in job.ignore],
            "draw": self.draw and self.draw.resolve().name,
        }


def detector_settings(detector: Detector, model_file: Path | None) -> dict[str, Any]:
    return {
        "method": zlib.crc32(model_file.read_bytes()) if model_file else detector.name,
        "threshold": detector.threshold,
        "min_height": detector.min_height,
    }


def results_of(
    job: Work,
    tasks: Sequence[Task],
    jobs: int,
    cluster: str | None,
    stop: threading.Event,
    starting: Callable[[Task], None] = lambda task: None,
) -> Generator[Result, None, None]:
    """Every task's items, in order. `starting` hears of each task first. After `stop`, what was done comes."""
    chunks = _chunks(tasks)
    jobs = min(jobs, len(chunks))
    if jobs > 1 or cluster:
        from passerby.batch.workers import results_from_workers

        yield from results_from_workers(job, chunks, jobs, cluster, stop, starting)
        return
    for task in itertools.takewhile(lambda _: not stop.is_set(), tasks):
        starting(task)
        yield from ((task.name, item) for item in job.attempt(task, stop))


def recorded(
    fresh: Iterable[Result], tasks: Sequence[Task], kept: ResumableResults | None, stop: threading.Event
) -> Iterator[Record | InputError]:
    """The fresh items once they are kept, with those that earlier runs finished in their places."""
    waiting = deque(tasks)
    for name, item in fresh:
        yield from _replays_before(name, waiting, kept)
        if kept and isinstance(item, dict):
            kept.add(item)
        if item is not Ending.FINISHED:
            yield item
        elif kept:
            kept.finish_source()
    if kept:
        if not stop.is_set():
            yield from _replays_before(None, waiting, kept)
        kept.put_in_order()


def _chunks(tasks: Sequence[Task]) -> list[list[Task]]:
    chunks: list[list[Task]] = []
    for task in tasks:
        if chunks and task.leaf.still and chunks[-1][-1].leaf.still and len(chunks[-1]) < PICTURES_PER_CHUNK:
            chunks[-1].append(task)
        else:
            chunks.append([task])
    return chunks


def _replays_before(name: str | None, waiting: deque[Task], kept: ResumableResults | None) -> Iterator[Record]:
    """The records of the tasks before this one that an earlier run finished."""
    while waiting and waiting[0].name != name:
        task = waiting.popleft()
        if kept and kept.is_finished(task):
            yield from kept.replay(task)


class _Drawings:
    """Workers draw, and this takes the receipts.

    tasks: as given, except that a drawing which the user has changed is not drawn again.
    """

    def __init__(self, output: Output | None, tasks: Sequence[Task]) -> None:
        self._output, self.tasks = output, list(tasks)
        if output and output.is_folder:
            self.tasks = [
                task if task.drawing and output.may_replace(task.drawing) else task._replace(drawing=None)
                for task in tasks
            ]
        elif output and tasks:
            output.check()
            self.tasks = [task._replace(drawing=output.path) for task in tasks]
        self._files = {task.name: task.drawing for task in self.tasks if task.drawing}

    def promise(self, task: Task) -> None:
        if self._output and task.name in self._files:
            self._output.promise(self._files[task.name])

    def sealing(self, results: Iterable[Result]) -> Iterator[Result]:
        """The results. A source's drawing gets its receipt when the source ends."""
        for name, item in results:
            if self._output and name in self._files and not isinstance(item, dict):
                self._output.seal(self._files[name])
            yield name, item
