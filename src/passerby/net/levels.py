"""Automatic contrast, so that a dark or foggy picture reaches the networks looking like any other."""

import cv2
import numpy as np

USUAL_CONTRAST = 48.0  # the standard deviation of a well-lit picture's values
MOST_GAIN = 4.0  # beyond this there is only noise to gain
SAMPLED_ROWS = 32


def levelled(pixels: np.ndarray, contrast: float = USUAL_CONTRAST) -> np.ndarray:
    """A picture with less contrast than this is stretched toward it, and moved toward mid-grey. Others stay."""
    rows = pixels[:: max(1, len(pixels) // SAMPLED_ROWS)]
    mean, deviation = (each.item() for each in cv2.meanStdDev(rows.reshape(len(rows), -1)))
    if deviation >= contrast:
        return pixels
    gain = contrast / max(deviation, contrast / MOST_GAIN)
    new_mean = 128 + (mean - 128) / gain
    return cv2.addWeighted(pixels, gain, pixels, 0, new_mean - gain * mean)
