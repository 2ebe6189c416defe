"""The boosted cascade (section 2.4), which drops a window as soon as its score falls below a floor."""

from typing import NamedTuple

import numpy as np

from passerby.compiling import kernel
from passerby.shf.features import Shfs, remembered_patches, shf_value

BATCH = 1024  # windows that go through the cascade together


class Trees(NamedTuple):
    """Weak classifiers as complete binary trees. Node `n` of tree `t` tests SHF number `t * nodes + n`.

    The papers' weak classifiers have one node. A linear SVM is a row of trees with only slopes.
    """

    thresholds: np.ndarray  # (trees, nodes) float32
    leaves: np.ndarray  # (trees, nodes + 1) float32
    slopes: np.ndarray  # (trees,) float32: adds this much of the last SHF's value
    floors: np.ndarray  # (trees,) float32: the least score that goes on; minus infinity within a stage
    staged: bool  # whether a floor applies to its own stage's sum, as in the papers, or to the running total


@kernel
def run_cascade(trees: Trees, shfs: Shfs, grid: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The score of each window that begins at these elements of the grid, and how many trees it passed."""
    scores, depths = np.zeros(len(starts), np.float32), np.zeros(len(starts), np.int32)
    count, nodes = trees.thresholds.shape
    for first in range(0, len(starts), BATCH):
        begins, totals, passed = starts[first : first + BATCH], scores[first:], depths[first:]
        living, alive = len(begins), np.arange(len(begins), dtype=np.uint32)
        memory = np.full((remembered_patches(shfs), living), np.nan, np.float32)
        earlier_stages, places, values = np.zeros(living, np.float32), np.zeros(living, np.uint32), np.empty(living, np.float32)
        # Windows go level by level, and are dropped by arithmetic: no branch depends on the picture.
        for tree in range(count):
            level_width = 1
            while level_width <= nodes:
                for index in range(living):
                    window, node = alive[index], places[index]
                    values[index] = shf_value(shfs, np.uint64(tree * nodes + node), grid, begins[window], memory, window)
                    places[index] = 2 * node + 1 + (values[index] > trees.thresholds[tree, node])
                level_width *= 2
            kept, floor, slope = np.uint64(0), trees.floors[tree], trees.slopes[tree]
            for index in range(living):
                window = alive[index]
                totals[window] += trees.leaves[tree, np.uint64(places[index] - nodes)] + slope * values[index]
                passes = totals[window] - earlier_stages[window] >= floor
                if trees.staged and floor > -np.inf:
                    earlier_stages[window] = totals[window]
                passed[window], places[index], alive[kept] = tree + passes, 0, window
                kept += np.uint64(passes)
            living = int(np.int64(kept))
            if not living:
                break
    return scores, depths
