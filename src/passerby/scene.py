"""One picture on its way through a pipeline."""

import math
import os
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

import cv2
import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

# Past this reduction, bilinear sampling skips so many pixels that noise and texture alias badly.
MOST_DIRECT_REDUCTION = 5
USUAL_SHARE_OF_SIDE = 1 / 8  # the usual `min_height`, over the side of a square with the picture's area


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool a process: a forked child inherits its parent's pool, but not the threads."""
    return ThreadPoolExecutor(thread_name_prefix="passerby")


@dataclass(frozen=True, eq=False)
class Scene:
    """A picture and all that was computed from it, so that the parts of a pipeline compute nothing twice.

    pixels: (height, width, 3) uint8, in the order that `bgr` says. `rgb` is always RGB.
    min_height: the shortest person to look for, in these pixels.
    closer: where it sees small people, a part may look for ones this many times shorter still.
    source: if these pixels are reduced, gives the RGB picture with up to so many times as many along each side.
    """

    pixels: np.ndarray
    min_height: float
    bgr: bool = False
    threads: int = 1
    closer: float = 1
    source: Callable[[float], np.ndarray] | None = field(default=None, repr=False)
    _computed: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])

    @property
    def room(self) -> float:
        """How many times more people fit than at the usual `min_height`; at least 1. Limits on boxes grow with it."""
        return max(1.0, self.width * self.height * (USUAL_SHARE_OF_SIDE / self.min_height) ** 2)

    @property
    def rgb(self) -> np.ndarray:
        return self.resized(1.0)

    def shared(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """What `compute` gives, computed only for the first part that asks under this key."""
        if key not in self._computed:
            self._computed[key] = compute()
        result: Result = self._computed[key]
        return result

    def finer(self, zoom: float) -> "Scene":
        """The same picture with at least `zoom` times the pixels along each side, or with all that the source has."""
        if zoom <= 1 or (source := self.source) is None:
            return self
        doubled = 2 ** math.ceil(math.log2(zoom))  # few sizes, so that parts share them

        def compute() -> Scene:
            pixels = source(doubled)
            return Scene(pixels, self.min_height * len(pixels) / self.height, threads=self.threads)

        return self.shared(("finer", doubled), compute)

    def resized(self, scale: float) -> np.ndarray:
        """The RGB picture with both sides multiplied by `scale` and rounded."""
        return self.at_size(max(1, round(self.width * scale)), max(1, round(self.height * scale)))

    def at_size(self, width: int, height: int) -> np.ndarray:
        """The RGB picture stretched to exactly this size."""

        def compute() -> np.ndarray:
            pixels = self.pixels
            if self.width > MOST_DIRECT_REDUCTION * width:
                pixels = cv2.resize(pixels, (2 * width, 2 * height))
            if pixels.shape[:2] != (height, width):
                pixels = cv2.resize(pixels, (width, height))
            return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB) if self.bgr else pixels

        return self.shared(("rgb", width, height), compute)

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """`work` on each item, in order, on the scene's threads. It pays only if `work` releases the GIL."""
        results: list[Any] = [None] * len(items)
        waiting = iter(range(len(items)))

        def drain() -> None:
            for index in waiting:
                results[index] = work(items[index])

        helpers = [_pool(os.getpid()).submit(drain) for _ in range(min(self.threads, len(items)) - 1)]
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return results
