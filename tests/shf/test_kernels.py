"""The kernels against plain versions."""

import numba
import numpy as np
import pytest
from scipy import ndimage

from passerby import Scene
from passerby.shf.cascade import Trees, run_cascade
from passerby.shf.cells import cell_sums
from passerby.shf.classifier import Classifier
from passerby.shf.features import NORM_FLOOR, PackedShfs
from passerby.shf.grids import integral_histogram, packed_grid, pool
from passerby.shf.parts import SlidingWindows
from passerby.shf.search import Regression, Window
from passerby.training.cascades.blocks import Block, BlockSvm, block_features, block_shfs
from passerby.training.cascades.patches import Patch, PatchSvm, cell_shfs, margins

RANDOM = np.random.default_rng(0)
PIXELS = RANDOM.integers(256, size=(70, 150, 3), dtype=np.uint8)
PAIR, CONFIDENCES = np.array([[0, 1, 0]], np.int32), np.array([[2, 5, 0]], np.float32)
VALUE_ALONE = Trees(*(np.array(part, np.float32) for part in ([[0]], [[0, 0]], [1], [-np.inf])), False)


def plain_sums(pixels, left, top, step, rows, columns, cell):
    y, x = np.meshgrid(
        top + (np.arange(-1, rows * cell + 1) + 0.5) * step - 0.5,
        left + (np.arange(columns * cell) + 0.5) * step - 0.5,
        indexing="ij",
    )
    planes = np.array(
        [
            ndimage.map_coordinates(plane.astype(float), [y, x], order=1, mode="nearest")
            for plane in pixels.transpose(2, 0, 1)
        ]
    )
    planes = planes.round(6)  # so that equally strong colours tie exactly
    padded = np.pad(planes, ((0, 0), (0, 0), (1, 1)), "edge")
    across, down = padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2], padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1]
    strongest = (across**2 + down**2).argmax(axis=0)[None]
    across, down = (np.take_along_axis(part, strongest, 0)[0] for part in (across, down))
    magnitude, angle = np.hypot(across, down), np.arctan2(down, across)
    votes = [magnitude * np.maximum(0, 1 - abs(np.sin(angle - k * np.pi / 9)) / np.sin(np.pi / 9)) for k in range(9)]
    return (
        np.array([*votes, magnitude, *planes[:, 1:-1], across, down])
        .reshape(15, rows, cell, columns, cell)
        .sum(axis=(2, 4))
        .swapaxes(0, 1)
    )


@pytest.mark.parametrize(
    ("left", "top", "step", "cell"),
    [(0, 0, 1, 4), (-9, -7, 1, 4), (100, 60, 1, 2), (3.25, 2.5, 1.5, 4), (7.5, 1.25, 0.5, 2)],
)
def test_cell_sums(left, top, step, cell):
    pixels = PIXELS & 0xF0  # so that blending two rows rounds nothing
    region = float(left), float(top), float(step), 9, 32, cell
    assert cell_sums(pixels, False, *region) == pytest.approx(plain_sums(pixels, *region), abs=0.05)
    assert np.array_equal(cell_sums(pixels[:, :, ::-1].copy(), True, *region), cell_sums(pixels, False, *region))


@pytest.fixture
def sums():
    return cell_sums(PIXELS, False, 0.0, 0.0, 1.0, 9, 32, 4)


def test_packed_grid(sums):
    packed_grid(sums, grid := np.empty((9, 32, 16), np.uint8))
    *votes, magnitude, red, green, blue, across, down = sums.swapaxes(0, 1).astype(float)
    gain, brightness = 1 / (ndimage.uniform_filter(magnitude, 3, mode="nearest") + 64), red + green + blue
    expected = [150 * np.sqrt(part * gain) for part in (*votes, magnitude)] + [
        128 + 60 * part * gain for part in (across, down)
    ]
    expected += [4 * np.sqrt(magnitude), 2 * np.sqrt(brightness)]
    expected += [128 + 400 * part / (brightness + 960) for part in (red - green, (red + green) / 2 - blue)]
    assert abs(grid + 0.5 - np.dstack(expected).clip(0, 255)).max() < 0.51


def test_pool(sums):
    padded = np.pad(sums, ((0, 1), (0, 0), (0, 1)), "edge")
    pool(sums)
    assert sums == pytest.approx(
        (padded[:-1, :, :-1] + padded[1:, :, :-1] + padded[:-1, :, 1:] + padded[1:, :, 1:]) / 4, abs=0.01
    )


@pytest.fixture
def integral(sums):
    integral_histogram(sums, integral := np.zeros((10, 33, 16), np.int32))
    return integral


def test_integral_histogram(sums, integral):
    assert np.array_equal(integral[1:, 1:, :9], np.floor(sums[:, :9] + 0.5).swapaxes(1, 2).cumsum(0).cumsum(1))


@pytest.mark.parametrize(("signs", "rooted"), [(False, False), (True, False), (False, True)])
def test_an_shf_is_the_weighted_sum_of_its_blocks_svms(sums, integral, signs, rooted):
    blocks = [Block(1, 2, 2, 3, 2, 2), Block(0, 0, 1, 1, 4, 3)]
    svms, expected = (
        [
            BlockSvm(block, RANDOM.normal(size=9 * block.rows * block.columns).astype(np.float32), 0.3)
            for block in blocks
        ],
        0,
    )
    for confidence, ((top, left, height, width, rows, columns), weights, bias) in zip((2, 5), svms, strict=True):
        part = np.floor(sums[top : top + rows * height, :9, left : left + columns * width] + 0.5)
        cells = part.reshape(rows, height, 9, columns, width).sum(axis=(1, 4)).swapaxes(1, 2).ravel()
        cells = np.sqrt(cells) if rooted else cells
        features = cells / np.sqrt(cells @ cells + NORM_FLOOR**2 * rows * columns)
        if not rooted:  # only stored models have the roots
            block = Block(top, left, height, width, rows, columns)
            assert block_features(integral[None], block)[0] == pytest.approx(features, rel=1e-4)
        expected += confidence * (np.sign if signs else float)(features @ weights + bias)
    shfs = block_shfs(svms)._replace(patches=PAIR, confidences=CONFIDENCES, signs=signs, rooted=rooted)
    assert run_cascade(VALUE_ALONE, shfs, integral, np.array([0]))[0] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("signs", [False, True])
def test_a_patch_of_cells_is_a_dot_product_with_their_orientations(signs):
    grid = RANDOM.integers(256, size=(12, 16, 16), dtype=np.uint8)
    patches = [Patch(1, 2, 3, 5), Patch(4, 0, 2, 3)]
    svms = [PatchSvm(patch, RANDOM.normal(size=9 * patch.rows * patch.columns).astype("f"), 0.3) for patch in patches]
    window = grid[2:, 7:]
    cells = (window[1:4, 2:7, :9], window[4:6, 0:3, :9])
    outputs = [part.ravel() / 150 @ svm.weights + 0.3 for part, svm in zip(cells, svms, strict=True)]
    assert [margins(window[None], svm)[0] for svm in svms] == pytest.approx(outputs, rel=1e-4)
    shfs, start = cell_shfs(svms, PAIR, CONFIDENCES, signs=signs), np.array([16 * (2 * 16 + 7)])
    expected = np.dot((2, 5), np.sign(outputs) if signs else outputs)
    assert run_cascade(VALUE_ALONE, shfs, grid, start)[0] == pytest.approx(expected, rel=1e-4)


def random_cascade(count, nodes, staged, floor):
    floors = np.where(np.arange(count) % 3 == 2, floor, -np.inf)
    parts = (RANDOM.uniform(0, 255, (count, nodes)), RANDOM.normal(size=(count, nodes + 1)), np.zeros(count), floors)
    patches = RANDOM.integers((4, 48), size=(count * nodes, 2, 2)).astype(np.uint8)
    return Trees(*(part.astype(np.float32) for part in parts), staged), PackedShfs(
        patches, RANDOM.integers(-1, 2, count * nodes).astype(np.int8)
    )


@pytest.mark.parametrize("staged", [False, True])
def test_cascade(staged):
    (trees, shfs), grid = random_cascade(12, 7, staged, -1), RANDOM.integers(256, size=(40, 48, 16), dtype=np.uint8)

    def plain(window):
        score = earlier = 0.0
        for tree in range(12):
            node = 0
            while node < 7:
                first, second = (int(window[row, place]) for row, place in shfs.patches[7 * tree + node])
                node = 2 * node + 1 + (first + int(shfs.signs[7 * tree + node]) * second > trees.thresholds[tree, node])
            score += float(trees.leaves[tree, node - 7])
            if score - earlier < trees.floors[tree]:
                return score, tree
            earlier = score if staged and tree % 3 == 2 else earlier
        return score, 12

    places = list(np.ndindex(36, 45))
    expected = np.array([plain(grid[row:, column:].reshape(40 - row, -1)) for row, column in places])
    scores, depths = run_cascade(trees, shfs, grid, np.array([16 * (48 * row + column) for row, column in places]))
    assert scores == pytest.approx(expected[:, 0], abs=1e-4)
    assert depths.tolist() == expected[:, 1].tolist()
    assert 0 < (depths == 12).mean() < 1


def test_the_scan_tries_each_position_once_across_tiles():
    regression = Regression(np.zeros((14, 7, 4, 16), np.float32), np.array([0, 0, 0, np.log(0.5)], np.float32))
    scan = SlidingWindows(Classifier(Window(28, 56, 44.0, 4), *random_cascade(3, 1, False, -np.inf), regression), 1)
    xyxy = scan(Scene(np.zeros((50, 2400, 3), np.uint8), min_height=44)).xyxy
    assert xyxy[:, 2:] - xyxy[:, :2] == pytest.approx(np.tile((22, 44), (len(xyxy), 1)))
    lefts = np.sort(xyxy[xyxy[:, 1] == xyxy[0, 1], 0])
    assert np.diff(lefts) == pytest.approx(4)
    assert lefts[0] < 0 < 2400 < lefts[-1] + 22


def test_the_feature_kernel_is_compiled_to_vector_code():
    fresh = numba.njit(packed_grid.py_func)
    fresh(np.ones((1, 15, 16), np.float32), np.empty((1, 16, 16), np.uint8))
    assert "sqrt.v16f32" in fresh.inspect_llvm(fresh.signatures[0])
