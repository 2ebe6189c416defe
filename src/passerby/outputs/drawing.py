"""Boxes and labels on pictures."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from passerby.detections import Detections
from passerby.errors import OutputError, blaming
from passerby.files import replacing
from passerby.sources.pictures import PictureLike, read_picture

Colour = tuple[int, int, int]

PALETTE = (
    (0, 230, 90),
    (255, 110, 90),
    (90, 170, 255),
    (255, 190, 40),
    (225, 120, 255),
    (40, 225, 225),
    (255, 140, 190),
)
FONT = cv2.FONT_HERSHEY_SIMPLEX
GRID_STEPS = (10, 20, 50, 100, 200, 500, 1000)
MOST_GRID_LINES = 20


def colour_of(track_id: int | None) -> Colour:
    return PALETTE[(track_id or 0) % len(PALETTE)]


def stroke_width(canvas: np.ndarray) -> int:
    return max(1, round((canvas.size / 3) ** 0.5 / 350))


def draw(picture: PictureLike, people: Detections) -> np.ndarray:
    """An RGB copy of the picture with each person's box, and their track id or score."""
    canvas = read_picture(picture).copy()
    for xyxy, score, track_id in people[::-1]:
        outline(canvas, xyxy, colour_of(track_id), stroke_width(canvas))
        label = f"{score:.2f}" if track_id is None else str(track_id)
        write_label(canvas, label, xyxy[:2].tolist(), colour_of(track_id))
    return canvas


def outline(canvas: np.ndarray, xyxy: np.ndarray, colour: Colour, width: int) -> None:
    left, top, right, bottom = xyxy.round().astype(int).tolist()
    cv2.rectangle(canvas, (left, top), (right, bottom), colour, width)


def write_label(canvas: np.ndarray, text: str, corner: Sequence[float], colour: Colour) -> None:
    """Black text on a coloured tag above `corner`, moved as needed to stay inside the picture."""
    stroke = stroke_width(canvas)
    scale, weight = 0.15 + 0.15 * stroke, max(1, stroke // 2)
    (width, height), _ = cv2.getTextSize(text, FONT, scale, weight)
    width, height = width + 2 * stroke, height + 2 * stroke
    left, bottom = int(max(0, min(corner[0], canvas.shape[1] - width))), int(min(max(corner[1], height), len(canvas)))
    cv2.rectangle(canvas, (left, bottom - height), (left + width, bottom), colour, cv2.FILLED)
    cv2.putText(canvas, text, (left + stroke, bottom - stroke), FONT, scale, (0, 0, 0), weight, cv2.LINE_AA)


def with_grid(pixels: np.ndarray) -> np.ndarray:
    """A copy with numbered lines at round pixel positions."""
    canvas, white = pixels.copy(), (255, 255, 255)
    step = next((step for step in GRID_STEPS if max(pixels.shape) / step <= MOST_GRID_LINES), GRID_STEPS[-1])
    canvas[::step] = canvas[:, ::step] = white
    for x in range(step, pixels.shape[1], step):
        write_label(canvas, str(x), (x, 0), white)
    for y in range(step, len(pixels), step):
        write_label(canvas, str(y), (0, y), white)
    return canvas


def save_picture(pixels: np.ndarray, path: Path) -> None:
    with blaming(path, ValueError, raises=OutputError), replacing(path) as draft:
        Image.fromarray(pixels).save(draft, quality=90)
