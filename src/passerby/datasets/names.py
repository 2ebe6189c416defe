"""Finding a picture by what a label file or result file calls it, perhaps on another machine."""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from passerby.errors import InputError
from passerby.sources.pictures import PICTURE_SUFFIXES

MOST_NAMES_SHOWN = 3
MOST_COMPARED = 16


class PictureName(NamedTuple):
    """folders, stem, suffix: without the differences of case and Unicode that file systems bring.
    spelling: the stem as it was written.
    """

    folders: tuple[str, ...]
    stem: str
    suffix: str
    spelling: str

    @staticmethod
    def parse(name: str | Path) -> "PictureName":
        *folders, last = [part for part in re.split(r"[/\\]", str(name)) if part not in ("", ".")] or [""]
        stem, dot, suffix = last.rpartition(".")
        if (dot + suffix).lower() not in PICTURE_SUFFIXES:  # a name such as "2024.01.05" has none
            stem, suffix = last, ""
        return PictureName(tuple(map(plain, folders)), plain(stem), suffix.lower(), stem)

    def fit(self, other: "PictureName") -> tuple[int, bool, bool]:
        """For two names of one stem: greater where they are more alike."""
        shared = 0
        for own, theirs in zip(reversed(self.folders), reversed(other.folders), strict=False):
            if own != theirs:
                break
            shared += 1
        return shared, self.spelling == other.spelling, self.suffix == other.suffix


def plain(text: str) -> str:
    """macOS decomposes accents, and it and Windows ignore case."""
    return unicodedata.normalize("NFC", text).casefold().strip()


def some(names: Iterable[object], most: int = MOST_NAMES_SHOWN) -> str:
    """The first few, for a message."""
    listed = list(map(str, names))
    return ", ".join(listed[:most]) + (f" and {len(listed) - most} more" if len(listed) > most else "")


class NameIndex:
    """A list of pictures, searched by name. Pictures may have moved or changed format since they were named."""

    def __init__(self, names: Iterable[str | Path]) -> None:
        self._given = list(names)
        self.names = [PictureName.parse(name) for name in self._given]
        # Many folders may hold a 000001.jpg, so each picture is also listed by its folders' endings and names.
        self._by_folder: dict[tuple[str, str], set[int]] = defaultdict(set)
        self._by_ending: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for place, name in enumerate(self.names):
            self._by_ending[name.stem,].append(place)
        for places in [places for places in self._by_ending.values() if len(places) > 1]:
            for place in places:
                for ending in _endings(self.names[place])[:-1]:
                    self._by_ending[ending].append(place)
                    self._by_folder[ending[0], ending[-1]].add(place)

    def __contains__(self, name: str) -> bool:
        return (PictureName.parse(name).stem,) in self._by_ending

    def find(self, name: str, hints: Collection[str] = ()) -> int | None:
        """The place of the picture that fits best. hints: folders that it may lie under, to settle a tie."""
        wanted = PictureName.parse(name)
        places = next(filter(None, map(self._by_ending.get, _endings(wanted))), [])
        if len(places) < 2:
            return places[0] if places else None
        likely = {*wanted.folders, *map(plain, hints)}
        if len(places) > MOST_COMPARED:  # the rarest of the likely folders, such as a sequence's, says the most
            under = filter(None, (self._by_folder.get((folder, wanted.stem)) for folder in sorted(likely)))
            rarest = min(under, key=len, default=set())
            places = sorted(rarest) if 0 < len(rarest) < len(places) else places
        fits = [(len(likely.intersection(self.names[at].folders)), wanted.fit(self.names[at])) for at in places]
        greatest = max(fits)
        best = [place for place, fit in zip(places, fits, strict=True) if fit == greatest]
        if len(best) > 1:
            best = self._named_in_full(wanted, best) or best
        if len(best) > 1:
            raise InputError(f"{name} could be any of {some(self._given[place] for place in best)}")
        return best[0]

    def _named_in_full(self, wanted: PictureName, places: list[int]) -> list[int]:
        """Of photos/a.jpg and photos/old/a.jpg, "a.jpg" is the first: its whole path from their shared folder."""
        levels = zip(*(self.names[place].folders for place in places), strict=False)
        shared = tuple(names[0] for names in itertools.takewhile(lambda names: len(set(names)) == 1, levels))
        return [place for place in places if self.names[place].folders == shared + wanted.folders]


def _endings(name: PictureName) -> list[tuple[str, ...]]:
    """Longest first."""
    return [(*name.folders[start:], name.stem) for start in range(len(name.folders) + 1)]
