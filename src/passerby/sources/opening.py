"""From what the user names as a source to its frames."""

import math
import os
import threading
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from pathlib import Path

from passerby.addresses import public_address
from passerby.errors import InputError
from passerby.progress import inform
from passerby.sources.frame import Frame
from passerby.sources.kinds import is_live
from passerby.sources.listing import Listing
from passerby.sources.recordings import joined_frames
from passerby.sources.stored import frames_in
from passerby.sources.wall_clock import WallClock, starting_at, zone_named

Source = str | os.PathLike[str] | int


def frames(
    source: Source | Sequence[Source],
    *,
    fps: float | None = None,
    timeout: float = 10.0,
    start: datetime | str | None = None,
    timezone: str | tzinfo | None = None,
    ca_file: str | Path | None = None,
    stop: threading.Event | None = None,
) -> Generator[Frame, None, None]:
    """The frames of a video, a `.seq`, a folder of frames, a stream, a camera or one picture.

    A list of recordings, or a folder of them, is one camera's, and its frames share one clock. Files drop nothing.
    A live source drops frames rather than lag.

    fps: the frame rate of a folder; for a video it overrides the timestamps.
    timeout: a live source is reconnected after so many seconds of silence.
    start: the date and time of the first frame, in place of the file's creation time.
    timezone: the zone of wall-clock times, such as "Europe/Berlin". By default it is this computer's.
    ca_file: a certificate to trust, such as a camera's own.
    stop: the frames end when this is set, even while a camera is down.
    """
    reader = Reader(fps, timeout, start, timezone, ca_file)
    listing = reader.recordings_of([source] if isinstance(source, str | os.PathLike | int) else source)
    if listing.passed_over:
        inform(listing.account())
    yield from reader.frames_of(list(listing.sources), stop or threading.Event())


@dataclass(frozen=True)
class Reader:
    """The settings of `frames`."""

    fps: float | None = None
    timeout: float = 10.0
    start: datetime | str | None = None
    timezone: str | tzinfo | None = None
    ca_file: str | Path | None = None

    def __post_init__(self) -> None:
        refuse_unusable_rate(self.fps)

    def recordings_of(self, sources: Iterable[Source]) -> Listing:
        names = [os.fspath(source) if isinstance(source, os.PathLike) else str(source) for source in sources]
        refuse_company_for_live(names)
        listing = Listing()
        for name in names:
            listing.add_recordings(name, prefer_frames=self.fps is not None)
        if listing.errors or not listing.sources:  # a mistyped recording would shift the time of all that follow it
            raise listing.errors[0] if listing.errors else InputError("there is no recording to read")
        listing.sources = dict({os.path.realpath(item[0]): item for item in listing.sources.items()}.values())
        return listing

    def frames_of(self, sources: Sequence[str], stop: threading.Event) -> Generator[Frame, None, None]:
        """Of one source, or of recordings. A folder among them is one of frames."""
        zone = zone_named(self.timezone)
        names = tuple(public_address(source) if is_live(source) else source for source in sources)
        given = None if self.start is None else starting_at(self.start, zone)
        with closing(self._unclocked(sources, stop)) as unclocked:
            for frame, last in _with_last(unclocked):
                if stop.is_set():
                    return
                if given and frame.live:
                    raise InputError("a live source is timed by its arrival, and takes no start")
                clock = given or (frame.clock and WallClock(frame.clock.origin, zone))
                source = frame.source if names[1:] else names[0]
                yield replace(frame, source=source, clock=clock, last=last, recordings=names)

    def _unclocked(self, recordings: Sequence[str], stop: threading.Event) -> Generator[Frame, None, None]:
        if len(recordings) > 1:
            yield from joined_frames(recordings, self.fps)
        elif is_live(recordings[0]):
            from passerby.sources.connection import Camera
            from passerby.sources.live import live_frames

            yield from live_frames(Camera(recordings[0], self.timeout, self.ca_file), self.fps, stop)
        else:
            yield from frames_in(Path(recordings[0]), self.fps)


def refuse_unusable_rate(fps: float | None) -> None:
    if fps is not None and not 0 < fps < math.inf:
        raise InputError(f"the frame rate must be above 0, not {fps}")


def refuse_company_for_live(sources: Sequence[str]) -> None:
    if len(sources) > 1 and any(map(is_live, sources)):
        raise InputError("a camera or stream never ends, so it must be the only source")


def _with_last(all_frames: Iterator[Frame]) -> Iterator[tuple[Frame, bool]]:
    """Each frame, and whether it is the last. Stored frames are read one ahead to tell."""
    held = None
    try:
        for frame in all_frames:
            if held:
                yield held, False
            if frame.live:
                yield frame, False
            else:
                held = frame
    except InputError:
        if held:
            yield held, True
        raise
    if held:
        yield held, True
