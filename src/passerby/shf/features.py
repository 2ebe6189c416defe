"""Spatial Haar-like Features (section 2.3): weighted sums of two or three patches' values."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from passerby.compiling import inlined
from passerby.shf.grids import CHANNELS
from passerby.shf.lanes import box_sum, filled, load, root, total

PATCHES = 3  # of an SHF of blocks; a pair has no confidence in its third
NORM_FLOOR = 8.0  # for each cell of a block; keeps flat blocks from being normalised into texture


class PackedShfs(NamedTuple):
    """SHFs of one-dimensional features: one channel's value in a patch of the packed grid, plus or minus another's."""

    patches: np.ndarray  # (shfs, 2, 2) uint8: each patch's row, and its column * 16 + channel
    signs: np.ndarray  # (shfs,) int8: the second patch's weight


class BlockShfs(NamedTuple):
    """SHFs on integral histograms, whose patches are HOG blocks of any size with a linear SVM each (section 2.1)."""

    patches: np.ndarray  # (shfs, 3) int32: indices of blocks
    confidences: np.ndarray  # (shfs, 3) float32
    blocks: np.ndarray  # (blocks, 6) int32: top, left, cell height and cell width in corners; cell rows and columns
    first_cells: np.ndarray  # (blocks,) int32: where a block's cells start in `weights`
    weights: np.ndarray  # (cells, 16) float32
    biases: np.ndarray  # (blocks,) float32
    signs: bool  # whether a block gives only its SVM's sign
    rooted: bool  # whether blocks are normalised by Dalal and Triggs's L1-sqrt, and not by L2


class CellShfs(NamedTuple):
    """SHFs whose patches are rectangles of the packed grid with a linear SVM each.

    The grid's cells are normalised already, so a patch is a plain dot product.
    """

    patches: np.ndarray  # (shfs, 3) int32: indices of blocks
    confidences: np.ndarray  # (shfs, 3) float32
    blocks: np.ndarray  # (blocks, 4) int32: top, left, rows and columns, in cells
    first_cells: np.ndarray  # (blocks,) int32: where a block's cells start in `weights`
    weights: np.ndarray  # (cells, 16) float32
    biases: np.ndarray  # (blocks,) float32
    signs: bool  # whether a block gives only its SVM's sign


SvmShfs = BlockShfs | CellShfs
Shfs = PackedShfs | SvmShfs


def by_form(functions: dict[type, Callable[..., Any]]) -> Callable[..., Any]:
    """A function for kernels that is one of these, by the type of its first argument, at no run-time cost."""

    def either(*arguments: Any) -> Any:
        return functions[type(arguments[0])](*arguments)

    def choose(*arguments: Any) -> Any:
        chosen = functions[arguments[0].instance_class]

        def implementation(*arguments: Any) -> Any:
            return chosen(*arguments)

        return implementation

    overload(either, jit_options={"forceinline": True, "_nrt": False})(choose)
    return either


@inlined
def _packed_value(shfs: PackedShfs, shf: int, grid: np.ndarray, start: int, memory: np.ndarray, slot: int) -> Any:
    down, patches, values = grid.shape[1] * CHANNELS, shfs.patches, grid.flat
    first = values[np.uint64(start + patches[shf, 0, 0] * down + patches[shf, 0, 1])]
    second = values[np.uint64(start + patches[shf, 1, 0] * down + patches[shf, 1, 1])]
    return np.float32(first + shfs.signs[shf] * second)


@inlined
def block_margin(shfs: BlockShfs, block: int, integral: np.ndarray, start: int, rooted: bool) -> Any:
    """The SVM's output for the block's normalised histograms."""
    row_length, blocks = integral.shape[1] * CHANNELS, shfs.blocks
    down, across = blocks[block, 2] * row_length, blocks[block, 3] * CHANNELS
    corner = start + blocks[block, 0] * row_length + blocks[block, 1] * CHANNELS
    rows, columns, weight = blocks[block, 4], blocks[block, 5], shfs.first_cells[block] * CHANNELS
    products = squares = filled(0)
    for row in range(rows):
        for column in range(columns):
            histogram = box_sum(integral, corner + row * down + column * across, across, down)
            if rooted:  # L1-sqrt is L2 of the square roots
                histogram = root(histogram)
            products += histogram * load(shfs.weights, weight)
            squares += histogram * histogram
            weight += CHANNELS
    return total(products) / np.sqrt(total(squares) + np.float32(NORM_FLOOR**2 * rows * columns)) + shfs.biases[block]


@inlined
def _normalised_block_margin(shfs: BlockShfs, block: int, integral: np.ndarray, start: int) -> Any:
    if shfs.rooted:  # decided out here, or the compiler would take the roots either way
        return block_margin(shfs, block, integral, start, True)
    return block_margin(shfs, block, integral, start, False)


@inlined
def _cells_margin(shfs: CellShfs, block: int, grid: np.ndarray, start: int) -> Any:
    down, blocks = grid.shape[1] * CHANNELS, shfs.blocks
    rows, length = blocks[block, 2], blocks[block, 3] * CHANNELS
    cell, weight = start + blocks[block, 0] * down + blocks[block, 1] * CHANNELS, shfs.first_cells[block] * CHANNELS
    products = filled(0)
    for _ in range(rows):
        of_row = filled(0)  # a sum of its own, so that rows need not wait for one another
        for at in range(0, length, CHANNELS):
            of_row += load(grid, cell + at) * load(shfs.weights, weight + at)
        products += of_row
        cell, weight = cell + down, weight + length
    return total(products) + shfs.biases[block]


_margin = by_form({BlockShfs: _normalised_block_margin, CellShfs: _cells_margin})


@inlined
def _weighted_margins(shfs: SvmShfs, shf: int, grid: np.ndarray, start: int, memory: np.ndarray, slot: int) -> Any:
    value = np.float32(0)
    for part in range(PATCHES):
        block, confidence = shfs.patches[shf, part], shfs.confidences[shf, part]
        if confidence:
            if np.isnan(memory[block, slot]):  # many SHFs share a block
                margin = _margin(shfs, block, grid, start)
                memory[block, slot] = np.sign(margin) if shfs.signs else margin
            value += confidence * memory[block, slot]
    return value


shf_value = by_form({PackedShfs: _packed_value, BlockShfs: _weighted_margins, CellShfs: _weighted_margins})
"""(shfs, shf, grid, start, memory, slot): one SHF's value for the window that begins at element `start`."""

_block_count = inlined(lambda shfs: len(shfs.blocks))
remembered_patches = by_form({PackedShfs: inlined(lambda shfs: 0), BlockShfs: _block_count, CellShfs: _block_count})
"""(shfs): how many rows `shf_value` needs in `memory`, which holds NaN at first and has a column for each slot."""
