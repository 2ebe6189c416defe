import json
from pathlib import Path
from typing import Annotated, Any

import typer

from passerby.cli import options
from passerby.errors import InputError
from passerby.progress import track


def count(
    source: Annotated[
        str, typer.Argument(help="A video, a folder of frames, a stream's address or a camera's number.")
    ],
    line: Annotated[
        list[str] | None,
        typer.Option(metavar="X1,Y1,X2,Y2", help="Drawn top to bottom, 'in' is left to right. Repeatable."),
    ] = None,
    zone: Annotated[
        list[str] | None,
        typer.Option(metavar=options.POLYGON, help="Measure occupancy and dwell time here. Repeatable."),
    ] = None,
    events: Annotated[Path | None, typer.Option(help="Log each crossing, entry and exit in this CSV file.")] = None,
    totals: Annotated[Path | None, typer.Option(help="Write each interval's totals into this CSV file.")] = None,
    interval: Annotated[float, typer.Option(min=0.1, metavar="SECONDS", help="The length of an interval.")] = 60.0,
    fps: options.Fps = None,
    method: options.Method = "net",
    min_height: options.MinHeight = None,
    threshold: options.Threshold = None,
    output: options.Output = None,
    draw: options.Draw = None,
    as_json: options.Json = False,
    ignore: options.Ignore = None,
    timeout: options.Timeout = 10.0,
    threads: options.Threads = None,
    provider: options.Provider = None,
) -> None:
    """Count the people who cross lines or stay in zones."""
    from contextlib import closing

    from passerby.batch.census import census
    from passerby.batch.job import Job
    from passerby.batch.plan import input_files, plan
    from passerby.counting.counter import Counter
    from passerby.counting.shapes import Line, Zone
    from passerby.detector import Detector
    from passerby.files import refuse_overwriting

    if not line and not zone:
        raise InputError("give a --line or a --zone; `passerby grid` helps to choose one")
    lines = [Line(*options.points(text, "--line", exactly=2)) for text in line or ()]
    counter = Counter(lines, [Zone(options.points(text, "--zone")) for text in zone or ()])
    tasks, errors = plan([source], draw, folders_are_clips=True)
    if errors:
        raise errors[0]
    if len(tasks) > 1 or tasks[0].still:
        raise InputError(f"{source}: counting takes one video, stream or folder of frames")
    refuse_overwriting([output, events, totals, tasks[0].drawing], [method, *input_files(tasks)])
    detector = Detector(method, min_height=min_height, threshold=threshold, threads=threads or 1, providers=provider)
    job = Job(detector, tuple(Zone(options.points(text, "--ignore")) for text in ignore or ()), True, fps, timeout)

    frames, seconds = 0, 0.0
    try:
        with closing(census(job, tasks[0], counter, output, events, totals, interval)) as records:
            for record in track(records, "Counting"):
                frames, seconds = frames + 1, record["time"]
    finally:  # a stream ends only by Ctrl-C, and a cut-off video still has a count
        if frames:
            result = {**counter.totals(), "source": tasks[0].name, "frames": frames, "seconds": seconds}
            print(json.dumps(result) if as_json else _summary(result))


def _summary(result: dict[str, Any]) -> str:
    rows = [f"{result['frames']} frames, {result['seconds']:.1f} s"]
    rows += [f"Line {number}: {line['in']} in, {line['out']} out" for number, line in enumerate(result["lines"], 1)]
    rows += [
        f"Zone {number}: {zone['visits']} visits of {zone['mean_dwell']:.1f} s on average, "
        f"at most {zone['peak_occupancy']} at once"
        for number, zone in enumerate(result["zones"], 1)
    ]
    return "\n".join(rows)
