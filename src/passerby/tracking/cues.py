"""What the picture says about each box, beside the detector's score."""

from typing import NamedTuple

import numpy as np

COLOUR_SPREAD = 25.0  # levels by which one person's colours usually differ from frame to frame
LEAST_LIKENESS = 0.1  # light changes, so colours decide between people but rule nobody out
COLOUR_RATE = 0.2


class Cues(NamedTuple):
    """moving: (n,) whether the box differs from a fixed camera's background.
    colours: (n, k) its mean colours from top to bottom. With k = 0, everyone looks alike.
    """

    moving: np.ndarray
    colours: np.ndarray

    @classmethod
    def none_for(cls, count: int) -> "Cues":
        return cls(np.zeros(count, bool), np.empty((count, 0)))


def likeness_of_colours(remembered: list[np.ndarray], colours: np.ndarray) -> np.ndarray | float:
    """(n, m) from `LEAST_LIKENESS` to 1."""
    if not colours.size or any(len(each) != colours.shape[1] for each in remembered):
        return 1.0
    distances = ((np.array(remembered)[:, None] - colours) ** 2).mean(axis=2) / COLOUR_SPREAD**2
    return np.asarray(LEAST_LIKENESS + (1 - LEAST_LIKENESS) * np.exp(-distances / 2))


def blended(remembered: np.ndarray, colours: np.ndarray) -> np.ndarray:
    return remembered + COLOUR_RATE * (colours - remembered) if len(colours) == len(remembered) else remembered
