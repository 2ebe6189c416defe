"""The sources within a folder, and an account of everything else in it."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from passerby.addresses import without_secrets
from passerby.errors import InputError
from passerby.files import is_hidden, receipts_of, walk
from passerby.sources.kinds import TEXT_SUFFIXES, is_live, is_video
from passerby.sources.pictures import PICTURE_SUFFIXES
from passerby.sources.sequence import is_sequence

HIDDEN = "hidden"
EXPECTED = TEXT_SUFFIXES | {HIDDEN, ".db"}  # what lies among pictures everywhere, as Thumbs.db does
MOST_KINDS_NAMED = 6


@dataclass
class Listing:
    """sources: each one's name, in order, and whether it is a still picture.
    passed_over: how many other files there are, by suffix.
    errors: one for each source or subfolder that cannot be read.
    """

    sources: dict[str, bool] = field(default_factory=dict)
    passed_over: Counter[str] = field(default_factory=Counter)
    errors: list[InputError] = field(default_factory=list)

    def add(self, source: str, *, folders_are_clips: bool = False) -> None:
        """A folder stands for its pictures, videos and MOTChallenge sequences, and anything else for itself."""
        path = Path(source)
        if is_live(source):
            self.sources[source.strip()] = False
        elif not os.path.exists(source):
            hint = "" if without_secrets(source) == source else "; an address starts with its scheme, such as rtsp://"
            self.errors.append(InputError(f"{source}: no such file or folder{hint}"))
        elif not path.is_dir() or is_sequence(path):
            self.sources[source] = not (path.is_dir() or is_video(path))
        elif found := self._search(path, folders_are_clips):
            self.sources |= found
        else:
            self.errors.append(InputError(f"{source}: it holds no pictures or videos"))

    def add_recordings(self, source: str, *, prefer_frames: bool) -> None:
        """What one camera filmed. Of a folder with both videos and pictures, such as thumbnails, one kind is taken."""
        if not os.path.isdir(source) or is_sequence(Path(source)):
            self.add(source)
            return
        inside = Listing(passed_over=self.passed_over, errors=self.errors)
        inside.add(source)
        pictures = [name for name, still in inside.sources.items() if still]
        # A video with receipts beside it was drawn by passerby, and shows the same people again.
        videos = [name for name, still in inside.sources.items() if not (still or receipts_of(Path(name)).exists())]
        if pictures and (prefer_frames or not videos):
            self.sources[source], taken = False, pictures
        else:
            self.sources, taken = self.sources | dict.fromkeys(videos, False), videos
        self.passed_over.update(_kind(Path(name)) for name in inside.sources.keys() - taken)

    @property
    def passed_over_the_unexpected(self) -> bool:
        return bool(self.passed_over.keys() - EXPECTED)

    def account(self) -> str:
        """A sentence on what was passed over, or nothing."""
        total, kinds = self.passed_over.total(), self.passed_over.most_common(MOST_KINDS_NAMED)
        counts = [f"{count} {kind}" for kind, count in kinds]
        if others := total - sum(count for _, count in kinds):
            counts.append(f"{others} more")
        return f"Passed over {total} other file{'s' * (total != 1)} ({', '.join(counts)})." if total else ""

    def _search(self, folder: Path, folders_are_clips: bool) -> dict[str, bool]:
        found: dict[str, bool] = {}
        paths = walk(folder, self.errors.append)
        sequences = {parent: _sequence_of(parent, folder) for parent in {path.parent for path in paths}}
        for path in paths:
            if is_hidden(path.name):
                self.passed_over[HIDDEN] += 1
            elif sequence := sequences[path.parent]:
                found[str(sequence)] = False
            elif path.is_fifo():  # reading it would wait for a writer
                self.passed_over[_kind(path)] += 1
            elif is_video(path):
                found[str(path)] = False
            elif path.suffix.lower() in PICTURE_SUFFIXES:
                found[str(path.parent if folders_are_clips else path)] = not folders_are_clips
            else:
                self.passed_over[_kind(path)] += 1
        return found


def _kind(path: Path) -> str:
    return path.suffix.lower() or "without a suffix"


def _sequence_of(parent: Path, root: Path) -> Path | None:
    return next((path for path in (parent, parent.parent) if path.is_relative_to(root) and is_sequence(path)), None)
