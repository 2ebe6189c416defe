"""What a verifier is shown of a box, and what its answer means. Training and detection share it."""

from typing import Any

import cv2
import numpy as np

from passerby import boxes
from passerby.net.levels import levelled

CONTEXT = 1.35
SQUARING = 0.3  # how far a narrow box is widened toward a square, to show what is beside it


def surroundings(xyxy: np.ndarray) -> np.ndarray:
    sizes = np.maximum(boxes.sizes(xyxy), 1)
    widened = sizes ** (1 - SQUARING) * sizes.max(axis=1, keepdims=True) ** SQUARING
    return boxes.from_centres(boxes.centres(xyxy), CONTEXT * widened)


def cut(pixels: np.ndarray, regions: np.ndarray, side: int) -> np.ndarray:
    """(n, side, side, 3) each region, stretched to a square and levelled."""
    crops = np.empty((len(regions), side, side, 3), np.uint8)
    for crop, (left, top, right, bottom) in zip(crops, regions.tolist(), strict=True):
        # A large region is sampled twice as finely and averaged, or its noise and texture would alias.
        samples = 2 * side if max(right - left, bottom - top) > 1.5 * side else side
        across, down = (right - left) / samples, (bottom - top) / samples
        to_picture = np.array([[across, 0, left + (across - 1) / 2], [0, down, top + (down - 1) / 2]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        view = cv2.warpAffine(pixels, to_picture, (samples, samples), flags=flags, borderMode=cv2.BORDER_REPLICATE)
        crop[:] = levelled(cv2.resize(view, (side, side)))
    return crops


def decode_in_crop(outputs: Any) -> tuple[Any, Any]:
    """The centre and size of the person's box, as shares of the crop's side, from arrays or tensors.

    outputs: (..., 4) the centre's offset from the crop's, and the size in octaves.
    """
    return 0.5 + outputs[..., :2] / 4, 2 ** (outputs[..., 2:].clip(-4, 2) / 2 - 0.5)
