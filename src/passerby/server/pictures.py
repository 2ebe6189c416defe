"""Frames as the page and the snapshots show them."""

import cv2
import numpy as np

from passerby.detections import Detections, scaled
from passerby.outputs.drawing import colour_of, outline, stroke_width
from passerby.watching.observation import Observation

JPEG_QUALITY = 80


def pixels_of(seen: Observation, most_width: int) -> tuple[np.ndarray, Detections]:
    """The picture, converted no larger than needed, and the people in its pixels."""
    frame = seen.frame
    scale = min(1.0, most_width / frame.width)
    size = max(1, round(frame.width * scale)), max(1, round(frame.height * scale))
    pixels = frame.render(scale)
    if pixels.shape[1::-1] != size:
        pixels = cv2.resize(
            pixels, size, interpolation=cv2.INTER_AREA if 2 * size[0] <= pixels.shape[1] else cv2.INTER_LINEAR
        )
    return pixels, scaled(seen.people, (scale, scale))


def with_boxes(pixels: np.ndarray, people: Detections) -> np.ndarray:
    """Bold enough for a small picture, and without track ids, which mean nothing to its viewer."""
    canvas = pixels.copy()
    for xyxy, _, track_id in people:
        outline(canvas, xyxy, colour_of(track_id), max(2, stroke_width(canvas)))
    return canvas


def jpeg(pixels: np.ndarray) -> bytes:
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1].tobytes()
