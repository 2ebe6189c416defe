"""Cut-out people, for pasting into mosaics. Each is RGBA, trimmed to the person."""

import math

import cv2
import numpy as np

from passerby.training.net.cameras import as_warm_body

HIPS = (0.42, 0.55)  # of the height, from the top
BENDS = (35, 115)  # degrees
BUNDLE_SIDE = 64


def cut_out(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return _trimmed(np.dstack([pixels, mask * np.uint8(255)]))


def reduced(figure: np.ndarray, length: float) -> np.ndarray:
    shrinking = min(1, length / max(figure.shape))
    return cv2.resize(figure, np.ceil(shrinking * np.array(figure.shape[1::-1])).astype(int).tolist())


def lit(figure: np.ndarray, random: np.random.Generator, *, warm: bool) -> np.ndarray:
    """Anything from a silhouette to full sun; or, if `warm`, as a thermal camera shows them."""
    colours = cv2.cvtColor(figure, cv2.COLOR_RGBA2RGB)
    colours = as_warm_body(colours, random) if warm else cv2.convertScaleAbs(colours, alpha=random.uniform(0.3, 1.4))
    return np.dstack([colours, figure[:, :, 3]])


def bent_over(figure: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """With the upper body turned about the hips. Few photos show that, and cameras at doors often do."""
    height = len(figure)
    hips, overlap = round(height * random.uniform(*HIPS)), height // 14
    figure = np.pad(figure, ((0, 0), (hips, hips), (0, 0)))
    pivot = float(np.average(np.arange(figure.shape[1]), weights=figure[hips, :, 3] + 1e-6)), hips
    turn = cv2.getRotationMatrix2D(pivot, random.uniform(*BENDS), random.uniform(0.9, 1.15))
    upper = cv2.warpAffine(figure[: hips + overlap], turn, figure.shape[1::-1])
    figure[: hips - overlap] = 0
    return _trimmed(np.where(upper[:, :, 3:] > figure[:, :, 3:] / 2, upper, figure))


def as_bundle(figure: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Their clothes alone, in the shape of a bag or a dropped coat."""
    height = len(figure)
    top = random.uniform(0.22, 0.55)
    cloth = cv2.resize(figure[int(top * height) : math.ceil((top + 0.25) * height)], (BUNDLE_SIDE, BUNDLE_SIDE))
    angles = np.linspace(0, 2 * np.pi, random.integers(7, 16), endpoint=False)
    reaches = BUNDLE_SIDE / 2 * random.uniform(0.7, 1, (len(angles), 1))
    corners = BUNDLE_SIDE / 2 + reaches * np.column_stack([np.cos(angles), np.sin(angles)])
    outline = cv2.fillPoly(np.zeros(cloth.shape[:2], np.uint8), [corners.astype(np.int32)], (255,))
    cloth[outline == 0, 3] = 0
    return cloth


def _trimmed(figure: np.ndarray) -> np.ndarray:
    left, top, width, height = cv2.boundingRect(figure[:, :, 3].copy())
    return figure[top : top + height, left : left + width].copy()
