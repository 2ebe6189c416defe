"""How a model file holds a classifier. Kernels do not check their indices, so loading checks every one."""

from collections.abc import Callable
from typing import Any

import numpy as np

from passerby.errors import InputError
from passerby.model_file import Model
from passerby.shf.cascade import Trees
from passerby.shf.classifier import Classifier
from passerby.shf.features import PATCHES, BlockShfs, CellShfs, PackedShfs
from passerby.shf.grids import CHANNELS, INTEGRAL_CELL, PACKED_CELL
from passerby.shf.parts import SlidingWindows
from passerby.shf.search import Regression, Window

LARGEST_WINDOW_SIDE = 256
ANY = -1  # length

Read = Callable[..., np.ndarray]
"""From an array's name, type and shape to the array."""


def to_model(method: str, scan: SlidingWindows, second_look: Classifier | None = None) -> Model:
    geometry: dict[str, Any] = {"scales_per_octave": scan.scales_per_octave, "stride": scan.stride}
    arrays: dict[str, np.ndarray] = {}
    for name, classifier in {"scan": scan.classifier, "second_look": second_look}.items():
        if classifier is None:
            continue
        window = classifier.window._asdict()
        geometry[name] = {"window": window, "centre": classifier.centre, "spread": classifier.spread}
        for part in ("trees", "shfs", "regression"):
            for key, item in getattr(classifier, part)._asdict().items():
                arrays[f"{name}.{part}.{key}"] = np.asarray(item)
        if classifier.confidence_map is not None:
            arrays[f"{name}.confidence_map"] = classifier.confidence_map
    return Model(method, 0.0, geometry, arrays)


def load_scan(model: Model) -> SlidingWindows:
    scales_per_octave, stride = int(model.geometry["scales_per_octave"]), int(model.geometry["stride"])
    return SlidingWindows(load_classifier(model, "scan"), scales_per_octave, stride)


def load_classifier(model: Model, name: str) -> Classifier:
    def read(key: str, kind: type, *shape: int) -> np.ndarray:
        value = model.arrays[f"{name}.{key}"]
        _require(value.ndim == len(shape) and value.dtype == kind and not np.isnan(value).any(), key)
        _require(all(wanted in (ANY, size) for wanted, size in zip(shape, value.shape, strict=True)), key)
        return np.array(value, order="C")

    settings = model.geometry[name]
    window = Window(*(kind(settings["window"][key]) for key, kind in Window.__annotations__.items()))
    _require(window.cell in (PACKED_CELL, INTEGRAL_CELL), "cell")
    _require(all(8 <= side <= LARGEST_WINDOW_SIDE for side in window[:3]) and settings["spread"] > 0, "window")
    cells, packed = np.array([window.height, window.width]) // window.cell, window.cell == PACKED_CELL
    trees = _trees(read)
    with_svms = f"{name}.shfs.blocks" in model.arrays
    read_shfs = _block_shfs if not packed else _cell_shfs if with_svms else _packed_shfs
    shfs = read_shfs(read, trees.thresholds.size, cells)
    weights = read("regression.weights", np.float32, *((0, 0) if with_svms else cells), 4, CHANNELS)
    regression = Regression(weights, read("regression.biases", np.float32, 4))
    shown = read("confidence_map", np.float32, ANY, ANY) if f"{name}.confidence_map" in model.arrays else None
    return Classifier(window, trees, shfs, regression, float(settings["centre"]), float(settings["spread"]), shown)


def _trees(read: Read) -> Trees:
    thresholds = read("trees.thresholds", np.float32, ANY, ANY)
    count, nodes = thresholds.shape
    _require(count > 0 and nodes > 0 and (nodes + 1).bit_count() == 1, "trees")
    leaves = read("trees.leaves", np.float32, count, nodes + 1)
    slopes, floors = read("trees.slopes", np.float32, count), read("trees.floors", np.float32, count)
    return Trees(thresholds, leaves, slopes, floors, bool(read("trees.staged", bool)))


def _packed_shfs(read: Read, count: int, cells: np.ndarray) -> PackedShfs:
    patches = read("shfs.patches", np.uint8, count, 2, 2)
    _require((patches < cells * (1, CHANNELS)).all(), "patches")
    return PackedShfs(patches, read("shfs.signs", np.int8, count))


def _block_shfs(read: Read, count: int, cells: np.ndarray) -> BlockShfs:
    blocks = read("shfs.blocks", np.int32, ANY, 6)
    _require_inside(cells, *np.hsplit(blocks.astype(np.int64), 3))
    return BlockShfs(*_svms(read, count, blocks), bool(read("shfs.rooted", bool)))


def _cell_shfs(read: Read, count: int, cells: np.ndarray) -> CellShfs:
    blocks = read("shfs.blocks", np.int32, ANY, 4)
    corners, cell_counts = np.hsplit(blocks.astype(np.int64), 2)
    _require_inside(cells, corners, np.ones_like(corners), cell_counts)
    return _svms(read, count, blocks)


def _require_inside(cells: np.ndarray, corners: np.ndarray, cell_sizes: np.ndarray, cell_counts: np.ndarray) -> None:
    _require((corners >= 0).all() and (cell_sizes > 0).all() and (cell_counts > 0).all(), "blocks")
    _require((corners + cell_sizes * cell_counts <= cells).all(), "blocks")


def _svms(read: Read, count: int, blocks: np.ndarray) -> CellShfs:
    """The fields that both forms with SVMs have. Each row of `blocks` ends in its rows and columns of cells."""
    weights = read("shfs.weights", np.float32, ANY, CHANNELS)
    patches, firsts = read("shfs.patches", np.int32, count, PATCHES), read("shfs.first_cells", np.int32, len(blocks))
    _require(
        (firsts >= 0).all() and (firsts + blocks[:, -2:].prod(axis=1, dtype=np.int64) <= len(weights)).all(),
        "first_cells",
    )
    _require((patches >= 0).all() and (patches < len(blocks)).all(), "patches")
    confidences = read("shfs.confidences", np.float32, count, PATCHES)
    biases, signs = read("shfs.biases", np.float32, len(blocks)), bool(read("shfs.signs", bool))
    return CellShfs(patches, confidences, blocks, firsts, weights, biases, signs)


def _require(condition: Any, part: str) -> None:
    if not condition:
        raise InputError(f"the cascade's {part} cannot be right")
