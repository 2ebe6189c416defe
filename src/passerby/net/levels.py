"""Automatic levels, so that a dark or foggy picture reaches the networks looking like any other."""

import math

import cv2
import numpy as np

USUAL_CONTRAST, USUAL_BRIGHTNESS = 48.0, 100.0  # the standard deviation and the mean of a well-lit picture's values
MOST_GAIN = 4.0  # beyond this there is only noise to gain
GAMMAS = (0.5, 0.9)  # the strongest lift of shadows, and the weakest that is worth its time
SAMPLED_ROWS = 32
LEVELS = np.linspace(0, 1, 256)


def levelled(pixels: np.ndarray, contrast: float = USUAL_CONTRAST, brightness: float = 0) -> np.ndarray:
    """A picture with less contrast than this is stretched toward it, and moved toward mid-grey. Others stay.

    brightness: a darker picture first has its shadows lifted toward this mean. At night, one lamp can give it all the
        contrast that it should have.
    """
    mean, deviation = _spread(pixels)
    if mean < brightness and (gamma := math.log(brightness / 255, max(mean, 1) / 255)) < GAMMAS[1]:
        pixels = cv2.LUT(pixels, (255 * LEVELS ** max(gamma, GAMMAS[0])).astype(np.uint8))
        mean, deviation = _spread(pixels)
    if deviation >= contrast:
        return pixels
    gain = contrast / max(deviation, contrast / MOST_GAIN)
    new_mean = 128 + (mean - 128) / gain
    return cv2.addWeighted(pixels, gain, pixels, 0, new_mean - gain * mean)


def _spread(pixels: np.ndarray) -> tuple[float, float]:
    rows = pixels[:: max(1, len(pixels) // SAMPLED_ROWS)]
    mean, deviation = cv2.meanStdDev(rows.reshape(len(rows), -1))
    return mean.item(), deviation.item()
