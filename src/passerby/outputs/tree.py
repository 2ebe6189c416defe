"""Where each source's file goes within an output folder: the sources' own tree, again."""

import itertools
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from passerby.sources.frame import Frame
from passerby.sources.kinds import is_live


class Leaf(NamedTuple):
    """name: what results call the source. stem: its place within an output folder."""

    name: str
    still: bool
    stem: Path


def leaves(sources: Mapping[str, bool], given: Sequence[str]) -> list[Leaf]:
    """`sources` says of each name whether it is a still. Stems start at the deepest folder that holds `given`."""
    paths = {name: os.path.abspath(name) for name in sources}
    whole = set(paths.values())
    homes = [
        path if os.path.isdir(path) and path not in whole else os.path.dirname(path)
        for path in map(os.path.abspath, given)
    ]
    levels = zip(*(Path(home).parts[1:] for home in homes), strict=False)  # the first part is the drive
    depth = 1 + sum(1 for _ in itertools.takewhile(lambda names: len(set(names)) == 1, levels))
    return [Leaf(name, sources[name], Path(*Path(path).parts[depth:])) for name, path in paths.items()]


def leaves_of(first: Frame) -> list[Leaf]:
    """For the source, or the recordings, that this frame is the first of."""
    if first.live or is_live(first.source):
        return [Leaf(first.source, False, Path("live"))]
    names = first.recordings or (first.source,)
    return leaves(dict.fromkeys(names, first.time is None and first.last), names)


def places(folder: Path, sources: Sequence[Leaf], suffixes: Sequence[str]) -> list[Path]:
    """Where a.jpg and a.png would share a file, each keeps its whole name."""
    short = [leaf.stem.with_suffix(suffix) for leaf, suffix in zip(sources, suffixes, strict=True)]
    uses = Counter(short)
    return [
        folder / (path if uses[path] == 1 else f"{leaf.stem}{path.suffix}")
        for leaf, path in zip(sources, short, strict=True)
    ]
