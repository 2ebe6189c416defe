import json
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from passerby.cli import options
from passerby.cli.signals import stopping_between_frames
from passerby.cli.summary import Span, count_summary
from passerby.errors import InputError
from passerby.progress import note, track


def count(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help="One camera's videos, a folder of them or of frames, a stream's address or a camera's number.",
        ),
    ],
    line: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME=]X1,Y1,X2,Y2", help="Drawn top to bottom, 'in' is left to right. Repeatable."),
    ] = None,
    zone: Annotated[
        list[str] | None,
        typer.Option(metavar=f"[NAME=]{options.POLYGON}", help="Measure occupancy and dwell time here. Repeatable."),
    ] = None,
    events: Annotated[Path | None, typer.Option(help="Log each crossing, entry and exit in this CSV file.")] = None,
    totals: Annotated[Path | None, typer.Option(help="Write each interval's totals into this CSV file.")] = None,
    heatmap: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Draw where people walked and stood into this picture.")
    ] = None,
    interval: Annotated[float, typer.Option(min=0.1, metavar="SECONDS", help="The length of an interval.")] = 60.0,
    start: options.Start = None,
    timezone: options.Timezone = None,
    fps: options.Fps = None,
    method: options.Method = "net",
    min_height: options.MinHeight = None,
    threshold: options.Threshold = None,
    output: options.Output = None,
    draw: options.Draw = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    ignore: options.Ignore = None,
    timeout: options.Timeout = 10.0,
    ca_file: options.CaFile = None,
    threads: options.Threads = None,
    provider: options.Provider = None,
) -> None:
    """Count the people who cross lines or stay in zones."""
    from passerby.batch.plan import input_files
    from passerby.files import refuse_overwriting
    from passerby.outputs.heat_map import HeatMap
    from passerby.outputs.logs import EventLog, TotalsLog
    from passerby.sources.opening import Reader
    from passerby.watching.watcher import Sink, Watcher

    if not (line or zone or heatmap):
        raise InputError("give a --line or a --zone, which `passerby grid` helps to choose, or a --heatmap")
    reader = Reader(fps, timeout, start, timezone, ca_file)
    listing = reader.recordings_of(sources)
    if pictures := [name for name, still in listing.sources.items() if still]:
        raise InputError(f"{pictures[0]}: counting takes videos, a stream or a folder of frames")
    refuse_overwriting([output, events, totals, draw, heatmap], [method, *input_files(list(listing.sources))])
    watcher = Watcher(
        options.detector(method, min_height, threshold, threads or 1, provider),
        lines=options.lines(line),
        zones=options.zones(zone, "--zone"),
        ignore=options.zones(ignore, "--ignore"),
    )
    sinks: list[Sink] = [EventLog(events, overwrite=overwrite)] if events else []
    sinks += [TotalsLog(totals, interval, overwrite=overwrite)] if totals else []
    sinks += [HeatMap(heatmap, overwrite=overwrite)] if heatmap else []
    sinks += options.sinks(output, draw, overwrite)

    span = Span()
    with stopping_between_frames() as stop:
        try:
            with (
                closing(reader.frames_of(list(listing.sources), stop)) as frames,
                closing(watcher.run(frames, sinks)) as watched,
            ):
                for seen in track(watched, "Counting"):
                    span.add(seen)
        finally:  # a cut-off video still has a count
            if span.frames:
                result = watcher.totals() | span.figures()
                print(json.dumps(result) if as_json else count_summary(result, listing.account()))
            if as_json and listing.passed_over_the_unexpected:
                note(listing.account())
