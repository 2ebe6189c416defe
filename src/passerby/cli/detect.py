import json
import os
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated

import typer

from passerby.cli import options
from passerby.cli.signals import stopping_between_frames
from passerby.cli.summary import Findings
from passerby.errors import InputError
from passerby.progress import note, track

if TYPE_CHECKING:
    from passerby.batch.runner import Run
    from passerby.outputs.records import Record
    from passerby.sources.opening import Reader


def detect(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE...", help="Pictures, videos, folders, a stream's address or a camera's number."),
    ],
    method: options.Method = "net",
    min_height: options.MinHeight = None,
    threshold: options.Threshold = None,
    output: options.Output = None,
    draw: options.Draw = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    tracked: Annotated[bool, typer.Option("--track", help="Give each person in a video a lasting id.")] = False,
    ignore: options.Ignore = None,
    fps: options.Fps = None,
    timeout: options.Timeout = 10.0,
    ca_file: options.CaFile = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Skip what an earlier run with this --output finished.")
    ] = False,
    threads: options.Threads = None,
    provider: options.Provider = None,
) -> None:
    """Find the people in pictures and video."""
    from passerby.batch.job import Job
    from passerby.batch.plan import input_files, plan
    from passerby.batch.runner import Run
    from passerby.files import refuse_overwriting
    from passerby.scene import available_cores
    from passerby.sources.kinds import is_live
    from passerby.sources.opening import Reader, refuse_company_for_live

    refuse_company_for_live(sources)
    reader, live = Reader(fps, timeout, ca_file=ca_file), is_live(sources[0])
    if resume and (live or not output):
        raise InputError("--resume needs files as its sources, and the --output of the earlier run")
    tasks, listing = plan([] if live else sources, draw, folders_are_clips=tracked or fps is not None)
    refuse_overwriting(
        [output, *(task.drawing for task in tasks)], [method, *input_files([task.location for task in tasks])]
    )
    stills = not live and all(task.leaf.still for task in tasks)
    threads = threads or (jobs if stills else 1)  # a video's decoder wants the other cores
    detector = options.detector(method, min_height, threshold, threads, provider)
    job = Job(detector, options.zones(ignore, "--ignore"), tracked, fps)
    jobs, model_file = jobs or (1 if provider else available_cores()), Path(method) if os.path.isfile(method) else None
    run = Run(job, output, draw, overwrite, resume, jobs, cluster, model_file)
    for error in listing.errors:
        note(f"error: {error}")
    if not (tasks or live):
        raise typer.Exit(1)

    findings, failures = Findings(detector), len(listing.errors)
    with stopping_between_frames() as stop:
        with closing(_watch(sources[0], reader, run, stop) if live else run.over(tasks, stop)) as results:
            one_picture = stills and len(tasks) == 1
            for item in results if one_picture else track(results, "Detecting", len(tasks) if stills else None):
                if isinstance(item, InputError):
                    failures += 1
                    note(f"error: {item}")
                    continue
                findings.add(item)
                if as_json:
                    print(json.dumps(item), flush=True)
        if not as_json and findings.frames:
            print(findings.summary(stills, listing.account(), [path for path in (output, draw) if path]))
        elif listing.passed_over_the_unexpected:
            note(listing.account())
    raise typer.Exit(1 if failures else 0)


def _watch(source: str, reader: "Reader", run: "Run", stop: Event) -> Generator["Record", None, None]:
    """A camera's records. There is nothing to spread or to resume."""
    from passerby.outputs.records import to_record
    from passerby.watching.watcher import Watcher

    watcher = Watcher(run.job.detector, ignore=run.job.ignore, track=run.job.track)
    sinks = options.sinks(run.output, run.draw, run.overwrite)
    with closing(reader.frames_of([source.strip()], stop)) as frames, closing(watcher.run(frames, sinks)) as watched:
        yield from map(to_record, watched)
