"""What a cascade has learnt, and how deep each position of a picture got in it."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.patches import Rectangle

from passerby.detector import Detector
from passerby.scene import Scene
from passerby.shf.classifier import Classifier
from passerby.shf.features import CellShfs, PackedShfs
from passerby.shf.grids import CHANNELS
from passerby.shf.parts import SlidingWindows, positions_up_to

SHFS_SHOWN = 8


def cascade_panels(scene: Scene, detector: Detector) -> Iterator[tuple[str, Callable[[Axes], object]]]:
    if isinstance(scan := detector.pipeline.proposer, SlidingWindows):
        title = "Confidence map" if scan.classifier.confidence_map is not None else "Where the features look"
        yield title, partial(draw_confidence, classifier=scan.classifier)
        yield f"The first {SHFS_SHOWN} features chosen", partial(draw_shfs, classifier=scan.classifier)
        yield "Weak classifiers passed, at the best scale", partial(draw_depths, scene=scene, scan=scan)


def patch_rectangles(classifier: Classifier, shf: int) -> list[tuple[int, int, int, int]]:
    """Left, top, width and height in the window's pixels."""
    shfs, cell = classifier.shfs, classifier.window.cell
    if isinstance(shfs, PackedShfs):
        side = cell * (1 + classifier.window.pooled)
        return [
            (cell * (place // CHANNELS), cell * row, side, side)
            for row, place in shfs.patches[shf, : 1 + abs(shfs.signs[shf])].tolist()
        ]
    blocks = shfs.blocks[shfs.patches[shf][shfs.confidences[shf] != 0]].tolist()
    if isinstance(shfs, CellShfs):
        return [(cell * left, cell * top, cell * columns, cell * rows) for top, left, rows, columns in blocks]
    return [
        (cell * left, cell * top, cell * width * columns, cell * height * rows)
        for top, left, height, width, rows, columns in blocks
    ]


def draw_confidence(axes: Axes, classifier: Classifier) -> None:
    """The paper's map where training made one; otherwise how much of each pixel the trees' first tests use."""
    width, height = classifier.window[:2]
    if (values := classifier.confidence_map) is None:
        values, (count, nodes) = np.zeros((height, width)), classifier.trees.thresholds.shape
        for tree in range(count):
            influence = np.ptp(classifier.trees.leaves[tree]) + classifier.trees.slopes[tree]
            for left, top, across, down in patch_rectangles(classifier, tree * nodes):
                values[top : top + down, left : left + across] += influence
    axes.figure.colorbar(axes.imshow(values, extent=(0, width, height, 0), cmap="magma"), ax=axes)


def draw_shfs(axes: Axes, classifier: Classifier) -> None:
    """Each on its own small window, with the person's place dotted."""
    width, height, person = classifier.window[:3]
    count, nodes = classifier.trees.thresholds.shape
    for tree in range(min(SHFS_SHOWN, count)):
        x, y, colour = 1.1 * width * (tree % 4), 1.05 * height * (tree // 4), colormaps["tab10"](tree)
        axes.add_patch(Rectangle((x, y), width, height, color="0.93"))
        corner = x + width / 2 - 0.18 * person, y + (height - person) / 2
        axes.add_patch(Rectangle(corner, 0.36 * person, person, fill=False, linestyle=":"))
        for left, top, across, down in patch_rectangles(classifier, tree * nodes):
            axes.add_patch(Rectangle((x + left, y + top), across, down, facecolor=(colour[:3], 0.35), edgecolor=colour))
    axes.set(xlim=(0, 4.3 * width), ylim=(2.05 * height, 0), aspect="equal", frame_on=False)


def draw_depths(axes: Axes, scene: Scene, scan: SlidingWindows) -> None:
    window = scan.classifier.window
    spacing = 1.2 * scan.stride * window.cell * scene.min_height / window.person_height
    deepest = np.ones((int(scene.height / spacing) + 1, int(scene.width / spacing) + 1))
    for tile in scan.tiles(scene):
        corners = positions_up_to(tile.last, scan.stride)[:, ::-1] * window.cell
        centres = tile.region[:, :2] + (corners + np.divide(window[:2], 2)) * tile.region[0, 2]
        cells = (centres[:, ::-1] / spacing).astype(int).clip(0, np.subtract(deepest.shape, 1))
        np.maximum.at(deepest, tuple(cells.T), scan.scan(scene, tile)[1])
    shown = axes.imshow(deepest, norm=LogNorm(1, max(2, len(scan.classifier.trees.floors))), cmap="viridis")
    axes.figure.colorbar(shown, ax=axes, shrink=0.7)
