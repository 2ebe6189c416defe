"""From the user's sources to a list of tasks."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import NamedTuple

from passerby.outputs.drawn_file import drawing_paths
from passerby.outputs.ownership import Output, is_folder
from passerby.outputs.tree import Leaf, leaves
from passerby.sources.listing import Listing
from passerby.sources.sequence import read_sequence


class Task(NamedTuple):
    """location, drawing: where the source is, and where it is drawn, from any working folder."""

    leaf: Leaf
    location: str
    drawing: Path | None = None

    @property
    def name(self) -> str:
        return self.leaf.name


def locations_of(sources: Mapping[str, bool]) -> dict[str, str]:
    """The same for every spelling of a source's folder, though links to one file stay different sources.

    sources: each one's name, and whether it is a still.
    """
    real_path = cache(os.path.realpath)

    def location(name: str, still: bool) -> str:
        folder, file = (name, "") if not still and os.path.isdir(name) else os.path.split(name)
        return os.path.normpath(os.path.join(real_path(folder), file))

    return {name: location(name, still) for name, still in sources.items()}


def distinct_locations(sources: Mapping[str, bool]) -> dict[str, str]:
    """As `locations_of`, with only the first name of a source that was named twice."""
    locations = locations_of(sources)
    first_names = {location: name for name, location in reversed(locations.items())}
    return {name: location for name, location in locations.items() if first_names[location] == name}


def plan(sources: Sequence[str], draw: Path | None, *, folders_are_clips: bool) -> tuple[list[Task], Listing]:
    """The tasks, and the listing that tells what gave none."""
    listing = Listing()
    for source in sources:
        listing.add(source, folders_are_clips=folders_are_clips)
    locations = distinct_locations(listing.sources)
    found = {name: listing.sources[name] for name in locations}
    if draw and draw.is_dir() and any(Path(source).resolve() in draw.resolve().parents for source in sources):
        drawn = _drawings_among(leaves(found, sources), locations, draw)
        found = {name: still for name, still in found.items() if name not in drawn}
    chosen = leaves(found, sources)
    drawings: Sequence[Path | None] = [None] * len(chosen)
    if draw:
        drawings = drawing_paths(draw.resolve() if is_folder(draw) else draw, chosen)
    return [Task(leaf, locations[leaf.name], drawing) for leaf, drawing in zip(chosen, drawings, strict=True)], listing


def input_files(locations: Sequence[str]) -> Iterator[str | Path | None]:
    for location in locations:
        yield location
        if os.path.isdir(location):
            sequence = read_sequence(Path(location))
            yield from (sequence.video, *sequence.pictures)


def _drawings_among(found: list[Leaf], locations: dict[str, str], draw: Path) -> set[str]:
    """In a drawing folder within a source, what an earlier run drew or this one will draw is not input. All else is."""
    with closing(Output(draw, folder=True)) as output:
        inside = {leaf.name: path for leaf in found if output.path in (path := Path(locations[leaf.name])).parents}
        targets = set(drawing_paths(output.path, [leaf for leaf in found if leaf.name not in inside]))
        return {
            name
            for name, path in inside.items()
            if path in targets or output.has_receipt(path) or any(map(output.has_receipt, path.glob("*")))
        }
