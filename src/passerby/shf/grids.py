"""The two forms that features take: a packed grid of cells for speed, and integral histograms for free blocks."""

from typing import Any

import numpy as np

from passerby.compiling import inlined, kernel
from passerby.shf.cells import ACROSS, BINS, BLUE, DOWN, GREEN, MAGNITUDE, RED, SUMS
from passerby.shf.lanes import LANES, if_greater, load, root, store, store_transposed

CHANNELS = 16
PACKED_CELL = 4  # pixels
INTEGRAL_CELL = 2  # every block of the papers starts and ends on an even pixel
NOISE_FLOOR = 4.0 * PACKED_CELL**2  # keeps flat regions from being normalised into texture
DARKNESS_FLOOR = 60.0 * PACKED_CELL**2
ORIENTATION_SCALE = 150  # the byte of an orientation as strong as the contrast around it


@kernel
def pool(sums: np.ndarray) -> None:
    """Replace each cell by the mean of it and its neighbours to the right and below."""
    rows, _, width = sums.shape
    upright = np.empty((SUMS, width + 1), np.float32)
    for row in range(rows):
        here, below = row * SUMS * width, min(row + 1, rows - 1) * SUMS * width
        for channel in range(SUMS):
            for x in range(0, width, LANES):
                at = channel * width + x
                store(upright, at + channel, load(sums, here + at) + load(sums, below + at))
            upright[channel, width] = upright[channel, width - 1]
        for channel in range(SUMS):
            for x in range(0, width, LANES):
                at = channel * width + x
                store(sums, here + at, (load(upright, at + channel) + load(upright, at + channel + 1)) * 0.25)


@kernel
def packed_grid(sums: np.ndarray, grid: np.ndarray) -> None:
    """Fill `grid`, (rows, columns, 16) uint8.

    A cell holds 9 orientations, their total and the signed mean gradient, each over the contrast of the 3x3 cells
    around it; and its own contrast, brightness and two opponent colours.
    """
    rows, _, width = sums.shape
    around, square = np.empty(width + 2, np.float32), np.empty((CHANNELS, LANES), np.float32)
    for row in range(rows):
        above, below = (max(row - 1, 0) * SUMS + MAGNITUDE) * width, (min(row + 1, rows - 1) * SUMS + MAGNITUDE) * width
        level = (row * SUMS + MAGNITUDE) * width
        for x in range(0, width, LANES):
            store(around, x + 1, load(sums, above + x) + load(sums, level + x) + load(sums, below + x))
        around[0], around[-1] = around[1], around[-2]
        for x in range(0, width, LANES):
            contrast = (load(around, x) + load(around, x + 1) + load(around, x + 2)) * (1 / 9)
            _describe(sums, row * SUMS * width + x, width, 1 / (contrast + NOISE_FLOOR), square)
            store_transposed(grid, (row * width + x) * CHANNELS, square)


@inlined
def _describe(sums: np.ndarray, at: int, width: int, gain: Any, square: np.ndarray) -> None:
    for channel in range(BINS + 1):
        _put(square, channel, root(load(sums, at + channel * width) * gain) * ORIENTATION_SCALE)
    red, green, blue = load(sums, at + RED * width), load(sums, at + GREEN * width), load(sums, at + BLUE * width)
    brightness = red + green + blue
    tint = 400 / (brightness + DARKNESS_FLOOR)
    _put(square, 10, load(sums, at + ACROSS * width) * gain * 60 + 128)
    _put(square, 11, load(sums, at + DOWN * width) * gain * 60 + 128)
    _put(square, 12, root(load(sums, at + MAGNITUDE * width)) * 4)
    _put(square, 13, root(brightness) * 2)
    _put(square, 14, (red - green) * tint + 128)
    _put(square, 15, ((red + green) * 0.5 - blue) * tint + 128)


@inlined
def _put(square: np.ndarray, channel: int, value: Any) -> None:
    value = if_greater(value, 0, value, 0)
    store(square, channel * LANES, if_greater(255, value, value, 255))


@kernel
def integral_histogram(sums: np.ndarray, integral: np.ndarray) -> None:
    """Fill (rows + 1, columns + 1, 16) int32 zeros with each orientation's sum above and left of a corner."""
    rows, _, width = sums.shape
    for row in range(rows):
        for channel in range(BINS):
            running = np.int32(0)
            for column in range(width):
                running += np.int32(sums[row, channel, column] + np.float32(0.5))
                integral[row + 1, column + 1, channel] = running
        above, current = integral[row].ravel(), integral[row + 1].ravel()
        for index in range(len(current)):
            current[index] += above[index]
