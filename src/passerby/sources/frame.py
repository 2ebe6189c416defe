"""One picture of a source, with its place in it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Frame:
    """Pixels are made on first use, so a detector that needs few never pays for them all.

    index: counts from 0; in a live source it also counts the dropped frames.
    time: seconds from the source's start, or None for a still picture.
    dropped: how many frames a live source has dropped so far.
    render: gives the upright RGB pixels, reduced by at most the given scale.
    """

    source: str
    index: int
    time: float | None
    width: int
    height: int
    render: Callable[[float], np.ndarray] = field(repr=False)
    dropped: int = 0

    @cached_property
    def pixels(self) -> np.ndarray:
        """(height, width, 3) uint8 RGB, upright."""
        return self.render(1.0)
