import json
import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from passerby.cli import options
from passerby.cli.signals import stopping_between_frames
from passerby.errors import InputError
from passerby.progress import note, track

if TYPE_CHECKING:
    from passerby.outputs.records import Record


def find(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help="Videos, or folders of them.")],
    clips: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Cut each sighting out, with its sound, without re-encoding.")
    ] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write one page of thumbnails.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="List the sightings in this .jsonl or .csv file.")
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    zone: Annotated[
        list[str] | None,
        typer.Option(metavar=options.POLYGON, help="Only people whose feet are in this polygon. Repeatable."),
    ] = None,
    ignore: options.Ignore = None,
    start: options.Start = None,
    timezone: options.Timezone = None,
    fps: options.Fps = None,
    method: options.Method = "net",
    min_height: options.MinHeight = None,
    threshold: options.Threshold = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Skip the recordings that an earlier run with these outputs finished.")
    ] = False,
    threads: options.Threads = None,
    provider: options.Provider = None,
) -> None:
    """List when people appear in recordings."""
    from passerby.finding.run import SearchRun
    from passerby.finding.search import Search
    from passerby.outputs.sighting_files import Tally, is_sighting, public
    from passerby.scene import available_cores
    from passerby.sources.wall_clock import zone_named

    detector = options.detector(method, min_height, threshold, threads or 1, provider)
    zones, ignored = options.zones(zone, "--zone"), options.zones(ignore, "--ignore")
    search = Search(detector, zones, ignored, fps, start, zone_named(timezone), thumbnails=bool(report))
    jobs, model_file = jobs or (1 if provider else available_cores()), Path(method) if os.path.isfile(method) else None
    run = SearchRun(search, output, report, clips, overwrite, resume, jobs, cluster, model_file)

    tally, errors = Tally(), []

    def print_until_next_minute(results: Iterable["Record | InputError"]) -> Iterator[None]:
        for item in results:
            if isinstance(item, InputError):
                errors.append(item)
                note(f"error: {item}")
                continue
            tally.add(item)
            if is_sighting(item):
                print(json.dumps(public(item)) if as_json else _row(item), flush=True)
            else:
                yield

    with stopping_between_frames() as stop:
        with closing(run.over(sources, stop)) as results:
            for _ in track(print_until_next_minute(results), "Searching, by the minute"):
                pass
        if not as_json and tally.recordings:
            written = [str(path) for path in (output, report, clips) if path and path.exists()]
            wrote = f"Wrote {' and '.join(written)}." if written else ""
            print(" ".join(filter(None, [f"{tally}.", run.listing.account(), wrote])))
        elif run.listing.passed_over_the_unexpected:
            note(run.listing.account())
    raise typer.Exit(1 if errors else 0)


def _row(sighting: "Record") -> str:
    from passerby.outputs.sighting_files import clock_text, counted

    span = f"{clock_text(sighting['start'])} to {clock_text(sighting['end'])}"
    wall_start = sighting.get("wall_start", "")[:19].replace("T", " ")
    people = counted(sighting["people"], "person", "people")
    return "  ".join(filter(None, [sighting["source"], span, wall_start, people, sighting.get("clip")]))
