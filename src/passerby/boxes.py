"""Geometry of (n, 4) arrays of boxes: left, top, right, bottom, with width = right - left."""

import numpy as np

PEDESTRIAN_ASPECT = 0.41  # width over height; Dollár et al. 2012
OUTWARD = np.array([-1, -1, 1, 1])  # for each side of a box


def from_xywh(xywh: np.ndarray) -> np.ndarray:
    return np.concatenate([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]], axis=1)


def to_xywh(xyxy: np.ndarray) -> np.ndarray:
    return np.concatenate([xyxy[:, :2], sizes(xyxy)], axis=1)


def from_centres(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    reach = sizes / 2
    return np.concatenate([centres - reach, centres + reach], axis=1)


def centres(xyxy: np.ndarray) -> np.ndarray:
    return np.asarray((xyxy[:, :2] + xyxy[:, 2:]) / 2)


def sizes(xyxy: np.ndarray) -> np.ndarray:
    return np.asarray(xyxy[:, 2:] - xyxy[:, :2])


def widths(xyxy: np.ndarray) -> np.ndarray:
    return np.asarray(xyxy[:, 2] - xyxy[:, 0])


def heights(xyxy: np.ndarray) -> np.ndarray:
    return np.asarray(xyxy[:, 3] - xyxy[:, 1])


def longer_sides(xyxy: np.ndarray) -> np.ndarray:
    return np.asarray(sizes(xyxy).max(axis=1))


def areas(xyxy: np.ndarray) -> np.ndarray:
    return np.asarray(widths(xyxy) * heights(xyxy))


def feet(xyxy: np.ndarray) -> np.ndarray:
    """The middle of each bottom edge, where the person stands."""
    return np.column_stack([centres(xyxy)[:, 0], xyxy[:, 3]])


def with_aspect(xyxy: np.ndarray, aspect: float) -> np.ndarray:
    """The same heights and centres, with width = aspect * height."""
    return from_centres(centres(xyxy), heights(xyxy)[:, None] * (aspect, 1))


def mirrored(xyxy: np.ndarray, width: float) -> np.ndarray:
    """Where the boxes lie when a picture of this width is flipped left to right."""
    return np.asarray(xyxy[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (width, 0, width, 0))


def clipped(xyxy: np.ndarray, width: float, height: float) -> np.ndarray:
    inside: np.ndarray = np.minimum(np.maximum(xyxy, 0), (width, height, width, height))
    return inside


def intersections(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(n, m) shared areas."""
    width = np.minimum(first[:, 2:3], second[:, 2]) - np.maximum(first[:, 0:1], second[:, 0])
    height = np.minimum(first[:, 3:4], second[:, 3]) - np.maximum(first[:, 1:2], second[:, 1])
    shared: np.ndarray = np.maximum(width, 0) * np.maximum(height, 0)
    return shared


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(n, m) intersection over union."""
    shared = intersections(first, second)
    ratios: np.ndarray = shared / np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-12)
    return ratios


def best_overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(n,) how well each of the first boxes fits any of the second; 0 if there are none."""
    return np.asarray(overlaps(first, second).max(axis=1, initial=0))


def around(xyxy: np.ndarray) -> np.ndarray:
    """(4,) the smallest box that holds them all."""
    return np.hstack([xyxy[:, :2].min(axis=0), xyxy[:, 2:].max(axis=0)])


def shares_inside(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(n, m) how much of each of the first boxes lies inside each of the second."""
    ratios: np.ndarray = intersections(first, second) / np.maximum(areas(first)[:, None], 1e-12)
    return ratios
