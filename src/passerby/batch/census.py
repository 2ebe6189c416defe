"""Counting one source, with its logs, results and drawing."""

from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from passerby.batch.job import Job
from passerby.batch.plan import Task, result_writer
from passerby.counting.counter import Counter, Event
from passerby.detections import Detections
from passerby.outputs.logs import EventLog, IntervalLog
from passerby.outputs.overlay import Overlay
from passerby.outputs.results import Record, open_text
from passerby.sources.frame import Frame

DETAIL = 1.8  # over that of detection: a count needs people who walk together told apart


def census(
    job: Job,
    task: Task,
    counter: Counter,
    output: Path | None,
    events: Path | None,
    totals: Path | None,
    interval: float,
) -> Generator[Record, None, None]:
    """Each frame's record once it is counted. However the source ends, the files are left whole."""

    def log(happened: list[Event], time: float | None = None) -> None:
        if event_log:
            event_log.add(happened)
        if interval_log and time is not None:
            interval_log.add(happened, time)

    def watch(frame: Frame, people: Detections) -> None:
        log(counter.update(people, frame.time or 0, (frame.width, frame.height)), frame.time)

    job = replace(job, detector=job.detector.with_settings(detail=DETAIL))
    with ExitStack() as cleanup:
        write = cleanup.enter_context(result_writer(output, [task])) if output else None
        event_log = EventLog(cleanup.enter_context(open_text(events))) if events else None
        interval_log = IntervalLog(cleanup.enter_context(open_text(totals)), counter, interval) if totals else None
        if interval_log:
            cleanup.callback(interval_log.finish)
        cleanup.callback(lambda: log(counter.finish()))
        for record in cleanup.enter_context(closing(job.run(task, watch, Overlay(counter).draw))):
            if write:
                write(record)
            yield record
