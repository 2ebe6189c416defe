"""Where a network is wrong about its own training pictures, so that it can be shown those places more often."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np

from passerby import boxes
from passerby.detections import Detections
from passerby.merging import Merge
from passerby.scene import Scene
from passerby.training.corpus import Example

# A row of mistakes: which example, the scale that it was seen at, the running total of how much they matter, and a box.
EXAMPLE, SCALE, WEIGHT, BOX = 0, 1, 2, np.s_[3:]
NO_MISTAKES = np.empty((0, 7))

INPUT_SIDES = (150, 480)  # of a square with the input's area
FALSE_ALARM = 0.33  # the least score of one
# Surer than this about a tall box among people, the network has more often found an unlabelled person than erred.
SURE = 0.8
MISS = (0.12, 0.6)  # scores; a person who gets less is too hidden to learn from
SMALLEST_MISS = 24  # pixels along the longer side
UPRIGHT_ASPECTS = (0.22, 0.6)

Seeing = Callable[[Scene, float], Detections]
"""What is found in a picture at a scale."""


def find_mistakes(see: Seeing, examples: Sequence[Example], random: np.random.Generator, pool: Executor) -> np.ndarray:
    """Rows for the false alarms, and for the people with low scores. Each kind weighs 1 in all."""
    sides = random.uniform(*INPUT_SIDES, len(examples))
    found = pool.map(partial(_mistakes_in, see), range(len(sides)), examples, sides)
    kinds = [np.concatenate(rows) for rows in zip(*found, strict=True)]
    for rows in kinds:
        rows[:, WEIGHT] /= rows[:, WEIGHT].sum()
    mistakes = np.concatenate(kinds)
    mistakes[:, WEIGHT] = mistakes[:, WEIGHT].cumsum()
    return mistakes


def _mistakes_in(see: Seeing, index: int, example: Example, side: float) -> tuple[np.ndarray, np.ndarray]:
    scale = side / math.sqrt(example.pixels.size / 3)
    seen = see(Scene(example.pixels, 1), scale)
    seen = Merge()(seen[seen.scores > MISS[0]])
    overlaps = boxes.overlaps(seen.xyxy, example.people)

    false = (seen.scores > FALSE_ALARM) & (overlaps.max(axis=1, initial=0) < 0.45)
    false &= boxes.shares_inside(seen.xyxy, example.ignored).max(axis=1, initial=0) < 0.5
    if len(example.people):
        false &= ~(_upright(seen.xyxy) & (seen.scores > SURE))
    scores = ((overlaps > 0.5) * seen.scores[:, None]).max(axis=0, initial=0)
    missed = (scores > MISS[0]) & (scores < MISS[1])
    missed &= scale * boxes.longer_sides(example.people) > SMALLEST_MISS

    def rows(weights: np.ndarray, xyxy: np.ndarray) -> np.ndarray:
        shared = weights / math.sqrt(max(1, len(xyxy)))  # or crowds, whose labels are the least sure, would take over
        return np.column_stack([np.full((len(xyxy), 2), (index, scale)), shared, xyxy])

    return rows(seen.scores[false] ** 3, seen.xyxy[false]), rows(MISS[1] - scores[missed], example.people[missed])


def _upright(xyxy: np.ndarray) -> np.ndarray:
    aspects = boxes.widths(xyxy) / boxes.heights(xyxy)
    return np.asarray((aspects > UPRIGHT_ASPECTS[0]) & (aspects < UPRIGHT_ASPECTS[1]))
