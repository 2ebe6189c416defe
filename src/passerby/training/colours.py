"""Random changes of light and camera, for every method's training."""

import cv2
import numpy as np

LUMA = np.array([0.299, 0.587, 0.114])
GREY_SHARE = 0.08
DIM_SHARE = 0.08


def relit(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    saturation = 0 if random.random() < GREY_SHARE else random.uniform(0.55, 1.45)
    tint = np.exp(random.normal(0, 0.06, (3, 1))) if saturation else 1
    gain = random.uniform(0.2, 0.5) if random.random() < DIM_SHARE else random.uniform(0.7, 1.3)
    matrix = (saturation * np.eye(3) + (1 - saturation) * LUMA) * tint * gain
    mixed = cv2.transform(pixels, np.column_stack([matrix, np.full(3, random.uniform(-12, 20) * gain)]))
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(random.normal(0, 0.18))
    return cv2.LUT(mixed, curve.round().astype(np.uint8))
