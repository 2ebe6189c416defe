"""The SHF paper's weak classifiers (section 2.1): a linear SVM on the 9-bin histograms of a patch's 4x4-pixel cells."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import scipy.linalg

from passerby.shf.cells import BINS
from passerby.shf.features import CellShfs
from passerby.shf.grids import ORIENTATION_SCALE, PACKED_CELL
from passerby.training.cascades.blocks import cell_weights, linear_svm, variable_size_rectangles

SVM_COST = 0.01  # the paper gives none; this is Dalal and Triggs's
PATCHES_AT_ONCE = 512


class Patch(NamedTuple):
    """In cells of the window."""

    top: int
    left: int
    rows: int
    columns: int

    @property
    def cells(self) -> tuple[slice, slice]:
        return np.s_[self.top : self.top + self.rows, self.left : self.left + self.columns]


class PatchSvm(NamedTuple):
    patch: Patch
    weights: np.ndarray  # (rows * columns * 9,)
    bias: float


def variable_size_patches() -> list[Patch]:
    """The 5031 blocks in whole cells, where 3947 of them remain distinct."""
    rectangles = np.array(variable_size_rectangles()) // PACKED_CELL
    return [Patch(*rectangle) for rectangle in np.unique(rectangles, axis=0).tolist()]


def patch_features(windows: np.ndarray, patch: Patch) -> np.ndarray:
    """(windows, cells * 9): the histograms of the patch's cells, each of about unit length."""
    rows, columns = patch.cells
    return np.asarray(windows[:, rows, columns, :BINS].reshape(len(windows), -1) / np.float32(ORIENTATION_SCALE))


def patch_svm(windows: np.ndarray, labels: np.ndarray, patch: Patch) -> PatchSvm:
    return PatchSvm(patch, *linear_svm(patch_features(windows, patch), labels, SVM_COST))


def least_squares_margins(windows: np.ndarray, labels: np.ndarray, patches: Sequence[Patch]) -> Iterator[np.ndarray]:
    """For each patch, the windows' margins under the least-squares form of its SVM, less its bias.

    All share one matrix of products, so thousands take seconds.
    """
    rows, columns = windows.shape[1:3]
    features = patch_features(windows, Patch(0, 0, rows, columns))
    features -= features.mean(axis=0)
    gram, fits = features.T @ features, features.T @ np.where(labels, np.float32(1), np.float32(-1))
    gram[np.diag_indices_from(gram)] += 1 / SVM_COST
    places = np.arange(len(gram)).reshape(rows, columns, BINS)
    for first in range(0, len(patches), PATCHES_AT_ONCE):
        share = patches[first : first + PATCHES_AT_ONCE]
        templates = np.zeros((len(share), len(gram)), np.float32)
        for template, patch in zip(templates, share, strict=True):
            own = places[patch.cells].ravel()
            template[own] = scipy.linalg.cho_solve(scipy.linalg.cho_factor(gram[np.ix_(own, own)]), fits[own])
        yield from templates @ features.T


def margins(windows: np.ndarray, svm: PatchSvm) -> np.ndarray:
    return np.asarray(patch_features(windows, svm.patch) @ svm.weights + np.float32(svm.bias))


def cell_shfs(svms: Sequence[PatchSvm], patches: np.ndarray, confidences: np.ndarray, *, signs: bool) -> CellShfs:
    """The SHFs of these patches and confidences, (n, 3) each, as the scan takes them."""
    return CellShfs(
        patches.astype(np.int32),
        confidences.astype(np.float32),
        np.array([svm.patch for svm in svms], np.int32),
        *cell_weights([svm.weights / np.float32(ORIENTATION_SCALE) for svm in svms]),
        np.array([svm.bias for svm in svms], np.float32),
        signs,
    )
