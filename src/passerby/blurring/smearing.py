"""A blur that cannot be undone, since it keeps only a few rounded colours of each region."""

import cv2
import numpy as np

from passerby import boxes

CELLS_ACROSS = 2  # a region's shorter side; a face is no wider than that, so it keeps about four colours
MOST_CELLS_ALONG = 8
LEVELS = 32  # exact means, from the shifting cells of many frames, would add up to a finer picture
SKETCH_SIDE = 256  # the smears are smooth, so they are worked out on a picture with about this shorter side


def smear(pixels: np.ndarray, regions: np.ndarray) -> None:
    """Changes the (height, width) or (height, width, channels) pixels in place."""
    height, width = pixels.shape[:2]
    inside = _whole_pixels(regions, width, height)
    if not len(inside):
        return
    reduction = max(1, min(width, height) // SKETCH_SIDE)
    values = pixels if pixels.dtype in (np.uint8, np.uint16) else pixels.astype(np.float32)
    sketch = cv2.resize(values, None, fx=1 / reduction, fy=1 / reduction, interpolation=cv2.INTER_AREA)
    # Enlarging the sketch reads one of its pixels beyond each region.
    cells = inside * np.tile(np.divide(sketch.shape[1::-1], (width, height)), 2) + boxes.OUTWARD
    smeared = cv2.resize(_blended(sketch, _whole_pixels(cells, *sketch.shape[1::-1])), (width, height))
    for left, top, right, bottom in inside.tolist():
        pixels[top:bottom, left:right] = smeared.reshape(pixels.shape)[top:bottom, left:right]


def _whole_pixels(regions: np.ndarray, width: int, height: int) -> np.ndarray:
    inside = boxes.clipped(np.hstack([np.floor(regions[:, :2]), np.ceil(regions[:, 2:])]), width, height).astype(int)
    return inside[(boxes.sizes(inside) > 0).all(axis=1)]


def _blended(sketch: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """Each region's smear, fading into the others' where they overlap."""
    canvas = np.atleast_3d(sketch).astype(np.float32)
    # Deeper pixels seldom fill their range, so their levels follow their own.
    step = (255.0 if sketch.dtype == np.uint8 else float(np.ptp(canvas)) or 1.0) / (LEVELS - 1)
    brightest = canvas.max()
    total, weights = np.zeros_like(canvas), np.zeros((*canvas.shape[:2], 1), np.float32)
    # The largest go first, so that a small region within a large one finds no detail left to keep.
    for left, top, right, bottom in regions[np.argsort(-boxes.areas(regions), kind="stable")].tolist():
        region, size = np.s_[top:bottom, left:right], (right - left, bottom - top)
        cell = max(min(size) / CELLS_ACROSS, max(size) / MOST_CELLS_ALONG)
        means = cv2.resize(canvas[region], [max(1, round(side / cell)) for side in size], interpolation=cv2.INTER_AREA)
        canvas[region] = np.atleast_3d(cv2.resize(np.minimum(np.round(means / step) * step, brightest), size))
        weight = np.outer(_tent(size[1]), _tent(size[0]))[:, :, None]
        total[region] += weight * canvas[region]
        weights[region] += weight
    total /= np.maximum(weights, 1)
    return np.asarray(total if sketch.dtype.kind == "f" else total.round(), sketch.dtype)


def _tent(length: int) -> np.ndarray:
    rising = np.arange(1, length + 1, dtype=np.float32)
    return np.minimum(rising, rising[::-1]) ** 2
