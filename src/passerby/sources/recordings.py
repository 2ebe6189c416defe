"""Several recordings of one camera, on one clock."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from passerby.errors import InputError
from passerby.progress import note
from passerby.sources.frame import Frame
from passerby.sources.seq import is_seq
from passerby.sources.stored import frames_in
from passerby.sources.wall_clock import WallClock

# Creation times are whole seconds, so recordings that seem to be this far apart follow each other without a break.
SEAM_SECONDS = 1.5


def joined_frames(recordings: Sequence[str], fps: float | None) -> Iterator[Frame]:
    """Each recording starts at its creation time or, without one, where the one before it ended.

    One that cannot be read does not end the rest. It is an error after the last frame.
    """
    errors: list[InputError] = []
    starts = _in_order(recordings, errors)
    origin: float | None = None  # the POSIX time at second 0, by the recordings' own clock
    clock, end, overlapping = None, 0.0, []
    for name, created in starts.items():
        offset = end
        if created is not None:
            origin = created - end if origin is None else origin
            clock = clock or (None if end else WallClock(origin))
            if created - origin > end + SEAM_SECONDS:
                offset = created - origin
            elif created - origin < end - SEAM_SECONDS:
                overlapping.append(name)
        try:
            for frame in frames_in(Path(name), fps):
                if frame.time is None:
                    raise InputError(f"{name}: it has no timing; a folder of frames needs its frame rate (--fps)")
                end = offset + frame.time + frame.period
                yield replace(frame, source=name, time=round(offset + frame.time, 6), clock=clock)
        except InputError as error:
            errors.append(error)
    if overlapping:
        note(f"{_first_of(overlapping)}: created before the previous recording ended, but taken to follow it")
    if errors:
        raise InputError("; ".join(map(str, errors)))


def _in_order(recordings: Sequence[str], errors: list[InputError]) -> dict[str, float | None]:
    """Each one's creation time. They are sorted by it, if all have one."""
    from passerby.sources.video import creation_time

    starts: dict[str, float | None] = {}
    for name in recordings:
        try:
            starts[name] = creation_time(path) if (path := Path(name)).is_file() and not is_seq(path) else None
        except InputError as error:
            errors.append(error)
    undated = [name for name, created in starts.items() if created is None]
    if not undated:
        return dict(sorted(starts.items(), key=lambda item: item[1] or 0))
    if len(starts) > 1:
        note(f"{_first_of(undated)}: no creation time, so the recordings are joined end to end, in the order given")
    return starts


def _first_of(names: list[str]) -> str:
    return names[0] + (f" and {len(names) - 1} more" if names[1:] else "")
