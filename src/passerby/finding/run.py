"""A whole search: every recording's sightings, in order, into the outputs."""

import os
import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from passerby.batch.plan import Task, distinct_locations, input_files
from passerby.batch.resuming import ResumableResults
from passerby.batch.runner import detector_settings, recorded, results_of
from passerby.errors import InputError
from passerby.files import refuse_overwriting
from passerby.finding.clip_folder import ClipFolder
from passerby.finding.search import Search
from passerby.outputs.formats.writer import Writer
from passerby.outputs.ownership import Output
from passerby.outputs.records import Record
from passerby.outputs.sighting_files import list_writer, page_writer
from passerby.outputs.tree import leaves
from passerby.sources.kinds import is_live
from passerby.sources.listing import Listing
from passerby.sources.wall_clock import starting_at


class _NoFile:
    """The writer for a folder of clips, which holds the journal when no file does."""

    def write(self, record: Record) -> None: ...

    def publish(self) -> None: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class SearchRun:
    """The first of `output`, `report` and `clips` that is given keeps the journal.

    model_file: the one that the search's detector was loaded from, if any.
    listing: tells, after `over` has begun, what was passed over.
    """

    search: Search
    output: Path | None = None
    report: Path | None = None
    clips: Path | None = None
    overwrite: bool = False
    resume: bool = False
    jobs: int = 1
    cluster: str | None = None
    model_file: Path | None = None
    listing: Listing = field(default_factory=Listing)

    def over(self, sources: Sequence[str], stop: threading.Event) -> Generator[Record | InputError, None, None]:
        """Each record once it is written, and an error for each source that failed. The others are still done."""
        if self.resume and not (self.output or self.report or self.clips):
            raise InputError("--resume needs the --output, --report or --clips of the earlier run")
        with ExitStack() as cleanup:
            clips = self._claim(self.clips, cleanup, folder=True) if self.clips else None
            tasks = self._plan(sources, clips)
            yield from self.listing.errors
            if not tasks:
                return
            files = self._files(tasks, cleanup) + ([(clips, _NoFile)] if clips else [])
            kept = None
            if files:
                first, start = files.pop(0)
                kept = ResumableResults(first, tasks, self._settings(), resume=self.resume, start=start)
                cleanup.callback(kept.close)
            for output, _ in files:
                output.check()
            remaining = [task for task in tasks if not (kept and kept.is_finished(task))]
            fresh = cleanup.enter_context(closing(results_of(self.search, remaining, self.jobs, self.cluster, stop)))
            results = ClipFolder(clips, tasks, self.search.fps).adding_clips(fresh) if clips else fresh
            yield from _written(recorded(results, tasks, kept, stop), [start for _, start in files], cleanup)

    def _plan(self, sources: Sequence[str], clips: Output | None) -> list[Task]:
        listing = self.listing
        for source in sources:
            if is_live(source):
                raise InputError(f"{source}: find searches recordings in files; watch a camera with count or serve")
            listing.add_recordings(source, prefer_frames=self.search.fps is not None)
        for picture in [name for name, still in listing.sources.items() if still]:
            listing.errors.append(InputError(f"{picture}: it is no video; detect finds the people in pictures"))
            del listing.sources[picture]
        locations = distinct_locations(listing.sources)
        if clips:
            locations = {
                name: place for name, place in locations.items() if name in sources or not _is_in(clips, place)
            }
        if self.search.start is not None:
            starting_at(self.search.start, self.search.timezone)
            if len(locations) > 1:
                raise InputError(f"--start dates one recording, and there are {len(locations)}")
        return [Task(leaf, locations[leaf.name]) for leaf in leaves(dict.fromkeys(locations, False), sources)]

    def _files(self, tasks: Sequence[Task], cleanup: ExitStack) -> list[tuple[Output, Callable[[], Writer]]]:
        """Each file that is written, and what starts that."""
        inputs = [self.model_file, *input_files([task.location for task in tasks])]
        refuse_overwriting([self.output, self.report, self.clips], inputs)
        kinds = [(name, kind(name)) for name, kind in ((self.output, list_writer), (self.report, page_writer)) if name]
        outputs = [(self._claim(name, cleanup), writer) for name, writer in kinds]
        return [(output, partial(writer, output, live=False)) for output, writer in outputs]

    def _claim(self, name: Path, cleanup: ExitStack, *, folder: bool = False) -> Output:
        if folder and name.exists() and not name.is_dir():
            raise InputError(f"{name}: it is a file, and --clips takes a folder")
        return cleanup.enter_context(closing(Output(name, overwrite=self.overwrite, folder=folder)))

    def _settings(self) -> dict[str, Any]:
        """What must not change between a run and its resumption."""
        search = self.search
        return detector_settings(search.detector, self.model_file) | {
            "zone": [zone.corners for zone in search.zones],
            "ignore": [zone.corners for zone in search.ignore],
            "fps": search.fps,
            "start": search.start and str(search.start),
            "timezone": search.timezone and str(search.timezone),
            "report": bool(self.report),
            "clips": self.clips and self.clips.resolve().name,
        }


def _is_in(clips: Output, location: str) -> bool:
    """Whether an earlier run cut this file, which shows the same people again."""
    path = Path(os.path.realpath(location))
    return clips.path in path.parents and clips.has_receipt(path)


def _written(
    items: Iterable[Record | InputError], starts: Sequence[Callable[[], Writer]], cleanup: ExitStack
) -> Generator[Record | InputError, None, None]:
    """The items, once more files have them. Those files are left alone until there is a record."""
    writers: list[Writer] = []
    for item in items:
        if isinstance(item, dict):
            writers = writers or [cleanup.enter_context(closing(start())) for start in starts]
            for writer in writers:
                writer.write(item)
                writer.publish()
        yield item
