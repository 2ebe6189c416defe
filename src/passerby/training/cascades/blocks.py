"""HOG blocks of any size with a linear SVM each, on integral histograms, as hog and hog-cascade use them."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from passerby.compiling import kernel
from passerby.shf.cells import BINS
from passerby.shf.features import NORM_FLOOR, PATCHES, BlockShfs
from passerby.shf.grids import CHANNELS, INTEGRAL_CELL
from passerby.shf.lanes import box_sum, store
from passerby.shf.search import Window

WINDOW = Window(64, 128, 96.0, INTEGRAL_CELL)  # Dalal and Triggs's, with 16 pixels above and below the person


class Block(NamedTuple):
    """In corners of the integral histogram, which are two pixels apart."""

    top: int
    left: int
    cell_height: int
    cell_width: int
    rows: int
    columns: int


class BlockSvm(NamedTuple):
    block: Block
    weights: np.ndarray  # (rows * columns * 9,)
    bias: float


def variable_size_rectangles() -> list[tuple[int, int, int, int]]:
    """Top, left, height and width in pixels of 5031 blocks, from 12x12 to 64x128.

    Neither paper lists its blocks. This list has their number, their range and Zhu et al.'s ratios and steps.
    """
    rectangles = []
    for side in range(12, WINDOW.width + 1, 2):
        for height, width in ((side, side), (2 * side, side), (side, 2 * side)):
            step = 4 if width <= 16 else 6 if width <= 26 else 8
            tops, lefts = range(0, WINDOW.height - height + 1, step), range(0, WINDOW.width - width + 1, step)
            rectangles += [(top, left, height, width) for top in tops for left in lefts]
    return rectangles


def of_four_cells(top: int, left: int, height: int, width: int) -> Block:
    """2x2 cells, as in Dalal and Triggs and in Zhu et al."""
    cell_height, cell_width = height // (2 * INTEGRAL_CELL), width // (2 * INTEGRAL_CELL)
    return Block(top // INTEGRAL_CELL, left // INTEGRAL_CELL, cell_height, cell_width, 2, 2)


@kernel
def block_features(integrals: np.ndarray, block: Block) -> np.ndarray:
    """(windows, cells * 9): each window's histograms in the block, normalised together."""
    row_length, cells = integrals.shape[2] * CHANNELS, block.rows * block.columns
    down, across = block.cell_height * row_length, block.cell_width * CHANNELS
    features = np.empty((len(integrals), cells * BINS), np.float32)
    values = np.empty(cells * BINS + CHANNELS, np.float32)
    for window in range(len(integrals)):
        corner = (window * integrals.shape[1] + block.top) * row_length + block.left * CHANNELS
        for cell in range(cells):
            start = corner + cell // block.columns * down + cell % block.columns * across
            store(values, cell * BINS, box_sum(integrals, start, across, down))
        squares = NORM_FLOOR**2 * cells
        for index in range(cells * BINS):
            squares += values[index] ** 2
        for index in range(cells * BINS):
            features[window, index] = values[index] * np.float32(1 / np.sqrt(squares))
    return features


def linear_svm(features: np.ndarray, labels: np.ndarray, cost: float) -> tuple[np.ndarray, float]:
    """Weights and bias. Centred features converge in a fraction of the passes."""
    mean = features.mean(axis=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm = LinearSVC(C=cost, dual=True, tol=0.1, max_iter=100, random_state=0).fit(features - mean, labels)
    return svm.coef_[0].astype(np.float32), float(svm.intercept_[0] - svm.coef_[0] @ mean)


def block_shfs(svms: Sequence[BlockSvm]) -> BlockShfs:
    """Each SVM alone, as the scan takes it."""
    return BlockShfs(
        *each_alone(len(svms)),
        np.array([svm.block for svm in svms], np.int32),
        *cell_weights([svm.weights for svm in svms]),
        np.array([svm.bias for svm in svms], np.float32),
        signs=False,
        rooted=False,
    )


def each_alone(count: int) -> tuple[np.ndarray, np.ndarray]:
    """The patches and confidences of SHFs that are one SVM each."""
    patches = np.arange(count, dtype=np.int32).repeat(PATCHES).reshape(-1, PATCHES)
    return patches, np.tile(np.eye(1, PATCHES, dtype=np.float32), (count, 1))


def cell_weights(weights: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Where each SVM's cells start, and all their weights as a row of 16 for each cell."""
    cells = [part.reshape(-1, BINS) for part in weights]
    firsts = np.cumsum([0, *map(len, cells[:-1])], dtype=np.int32)
    return firsts, np.pad(np.concatenate(cells), ((0, 0), (0, CHANNELS - BINS)))
