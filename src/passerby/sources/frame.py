"""One picture of a source, with its place in it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import numpy as np

from passerby.sources.wall_clock import WallClock


@dataclass(frozen=True, eq=False)
class Frame:
    """Pixels are made on first use, so a detector that needs few never pays for them all.

    index: counts from 0 in each file; in a live source it also counts the dropped frames.
    time: seconds from the first frame, which never go back; None for a still picture.
    render: gives the upright RGB pixels, reduced by at most the given scale.
    dropped: how many frames a live source has dropped so far.
    period: the usual seconds from one frame to the next, hereabouts.
    clock: turns the source's seconds into the time of day, if that is known.
    live: whether it comes from a camera or stream, and so cannot be read again.
    last: whether no frame follows.
    recordings: all the files that `time` runs through.
    """

    source: str
    index: int
    time: float | None
    width: int
    height: int
    render: Callable[[float], np.ndarray] = field(repr=False)
    dropped: int = 0
    period: float = 0.0
    clock: WallClock | None = None
    live: bool = False
    last: bool = False
    recordings: tuple[str, ...] = field(default=(), repr=False)

    @cached_property
    def pixels(self) -> np.ndarray:
        """(height, width, 3) uint8 RGB, upright."""
        return self.render(1.0)

    @property
    def wall_time(self) -> datetime | None:
        """The date and time of day, with its offset from UTC, if known."""
        return self.clock.at(self.time) if self.clock and self.time is not None else None
