"""`passerby.find`: the command, for Python."""

import os
import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any, Self

from passerby.counting.shapes import Zone
from passerby.detector import Detector
from passerby.errors import InputError
from passerby.finding.run import SearchRun
from passerby.finding.search import Search
from passerby.outputs.records import Record
from passerby.outputs.sighting_files import is_sighting, public
from passerby.progress import inform
from passerby.sources.wall_clock import zone_named

PathLike = str | os.PathLike[str]
FROM_TEXT: dict[str, Callable[[str], Any]] = {
    "wall_start": datetime.fromisoformat,
    "wall_end": datetime.fromisoformat,
    "clip": Path,
}


@dataclass(frozen=True)
class Finding:
    """A sighting in a recording. Times are seconds from its first frame.

    people: the most at once.
    best: when they are seen best.
    wall_start, wall_end: the time of day, if that is known.
    clip, clip_start: the file that was cut, if one was, and the time at which it begins.
    """

    source: str
    start: float
    end: float
    people: int
    best: float
    wall_start: datetime | None = None
    wall_end: datetime | None = None
    clip: Path | None = None
    clip_start: float | None = None

    @classmethod
    def of(cls, record: Record) -> Self:
        return cls(**public(record) | {key: kind(record[key]) for key, kind in FROM_TEXT.items() if key in record})


def find(
    source: PathLike | Sequence[PathLike],
    detector: Detector | None = None,
    *,
    zones: Sequence[Zone] = (),
    ignore: Sequence[Zone] = (),
    output: PathLike | None = None,
    report: PathLike | None = None,
    clips: PathLike | None = None,
    overwrite: bool = False,
    resume: bool = False,
    fps: float | None = None,
    start: datetime | str | None = None,
    timezone: str | tzinfo | None = None,
    jobs: int = 1,
    cluster: str | None = None,
    stop: threading.Event | None = None,
) -> Generator[Finding, None, None]:
    """Yields each sighting in a recording, a folder of them, or a list of either. The settings are the command's.

    A recording that cannot be read does not end the rest. It is an error after the last sighting.
    """
    sources = [os.fspath(each) for each in ([source] if isinstance(source, str | os.PathLike) else source)]
    detector = detector or Detector(threads=1)
    search = Search(detector, tuple(zones), tuple(ignore), fps, start, zone_named(timezone), thumbnails=bool(report))
    output, report, clips = (Path(name) if name else None for name in (output, report, clips))
    run, errors = SearchRun(search, output, report, clips, overwrite, resume, jobs, cluster), []
    with closing(run.over(sources, stop or threading.Event())) as items:
        for item in items:
            if isinstance(item, InputError):
                errors.append(str(item))
            elif is_sighting(item):
                yield Finding.of(item)
    if run.listing.passed_over:
        inform(run.listing.account())
    if errors:
        raise InputError("; ".join(errors))
