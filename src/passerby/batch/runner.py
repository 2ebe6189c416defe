"""A whole run: every task's records, in order, into the output."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from passerby.batch.job import Job
from passerby.batch.journal import Journal
from passerby.batch.plan import Task, result_writer
from passerby.batch.workers import outcomes
from passerby.errors import InputError
from passerby.outputs.results import Record
from passerby.sources.opening import is_live


def run(
    job: Job,
    tasks: Sequence[Task],
    output: Path | None,
    *,
    jobs: int = 1,
    cluster: str | None = None,
    resume: bool = False,
) -> Generator[Record | InputError, None, None]:
    """Each record once it is written, and an error for each source that failed. The others are still done."""
    live = any(is_live(task.location) for task in tasks[:1])
    if resume and (not output or live):
        raise InputError("--resume needs files as its sources, and the --output of the interrupted run")
    journal, complete = None, False
    with ExitStack() as cleanup:
        writer = result_writer(output, tasks) if output else None
        if output and not live:
            journal = Journal(output, _settings(job), resume)
            cleanup.callback(lambda: journal.close(complete=complete))
        write = cleanup.enter_context(writer) if writer else None
        finished = journal.finished if journal else {}
        if journal and write and output and output.is_file():
            # Results stay even if their source has gone since, or was not named this time.
            named = {task.name for task in tasks}
            for record in (record for name in finished if name not in named for record in journal.replay(name)):
                write(record)
        remaining = [task for task in tasks if task.name not in finished]
        fresh = cleanup.enter_context(closing(outcomes(job, remaining, jobs, None if live else cluster)))
        for task in tasks:
            replayed, failed = task.name in finished, False
            for item in journal.replay(task.name) if journal and replayed else next(fresh):
                if isinstance(item, InputError):
                    failed = True
                elif write:
                    if journal and not replayed:
                        journal.add(item)
                    write(item)
                yield item
            if journal and not replayed and not failed:
                journal.mark_done(task.name)
        complete = True


def _settings(job: Job) -> dict[str, object]:
    """What must not change between an interrupted run and its resumption."""
    detector, corners = job.detector, [zone.corners for zone in job.ignore]
    return {
        "method": detector.name,
        "threshold": detector.threshold,
        "min_height": detector.min_height,
        "track": job.track,
        "fps": job.fps,
        "ignore": corners,
    }
