"""What to hide in a picture, and in each frame of a video."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from passerby import boxes
from passerby.blurring.cover import Guesses, cover
from passerby.blurring.following import Look
from passerby.blurring.regions import regions_of, whole_people
from passerby.blurring.search import RIVAL_OVERLAP, TURNED_THRESHOLD, Search, best_scores_at
from passerby.blurring.threads import in_order
from passerby.detections import Detections, scaled
from passerby.errors import InputError
from passerby.sources.frame import Frame

TURNED_LOOKS_A_SECOND = 5  # whoever is not upright moves slowly, and their track covers the frames between


class Looks(NamedTuple):
    """All that was found in a video, in frames of `size`. times: every frame's. fps: on average."""

    size: tuple[int, int]
    times: np.ndarray
    fps: float
    upright: list[Look]
    turned: list[Look]


@dataclass(frozen=True)
class Finder:
    search: Search
    heads: bool

    def in_picture(self, pixels: np.ndarray) -> np.ndarray:
        size, candidates = (pixels.shape[1], pixels.shape[0]), self.search.upright(pixels)
        upright = regions_of(candidates.xyxy[self.search.believes(candidates, size)], size, heads=self.heads)
        return np.vstack([upright, whole_people(self.search.turned(pixels, candidates).xyxy)])

    def look_through(self, frames: Iterator[Frame]) -> Looks:
        first = next(frames)
        if first.time is None:
            raise InputError(f"{first.source}: it has no timing; a folder of frames needs its frame rate (--fps)")
        size, times, upright, turned = (first.width, first.height), [], [], []
        for time, look, turned_look in in_order(lambda job: self._look(*job, size), _jobs(chain([first], frames))):
            times.append(time)
            upright.append(look)
            turned += [turned_look] if turned_look else []
        period = times[-1] / (len(times) - 1) if times[-1] else first.period
        return Looks(size, np.array(times), 1 / period, upright, turned)

    def in_frames(self, looks: Looks) -> list[np.ndarray]:
        upright = _by_frame(cover(looks.upright, looks.times, self.search.threshold), looks, heads=self.heads)
        turned = _by_frame(cover(looks.turned, looks.times, self.search.threshold), looks, heads=False)
        return [np.vstack(both) for both in zip(upright, turned, strict=True)]

    def _look(
        self, number: int, frame: Frame, also_turned: bool, size: tuple[int, int]
    ) -> tuple[float, Look, Look | None]:
        def in_first_size(found: Detections) -> Detections:
            return scaled(found, (size[0] / frame.width, size[1] / frame.height))

        candidates = self.search.upright(frame.pixels)
        upright = Look(number, in_first_size(candidates), self.search.believes(candidates, (frame.width, frame.height)))
        if not also_turned:
            return frame.time or 0.0, upright, None
        turned = self.search.turned(frame.pixels, candidates)
        # Now and then a walker scores as well upside down, so it takes a track to overrule a clear upright box.
        unopposed = best_scores_at(turned.xyxy, candidates, RIVAL_OVERLAP) < TURNED_THRESHOLD
        return frame.time or 0.0, upright, Look(number, in_first_size(turned), unopposed)


def _jobs(frames: Iterable[Frame]) -> Iterator[tuple[int, Frame, bool]]:
    """Each frame's number, the frame, and whether it is also looked at turned."""
    turn = None
    for number, frame in enumerate(frames):
        previous, turn = turn, int((frame.time or 0) * TURNED_LOOKS_A_SECOND)
        yield number, frame, turn != previous


def _by_frame(guesses: Guesses, looks: Looks, *, heads: bool) -> list[np.ndarray]:
    regions = regions_of(guesses.xyxy, looks.size, heads=heads) + np.outer(guesses.doubts, boxes.OUTWARD)
    return np.split(regions, guesses.frames.searchsorted(np.arange(1, len(looks.times))))
