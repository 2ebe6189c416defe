"""One pass of the proposer's network over a picture."""

import itertools

import cv2
import numpy as np

from passerby import boxes
from passerby.detections import Detections
from passerby.net.calibration import probability
from passerby.net.decoding import COARSEST_STRIDE, STRIDE, decode
from passerby.net.levels import USUAL_BRIGHTNESS, USUAL_CONTRAST, levelled
from passerby.net.runtime import Graph
from passerby.scene import Scene

LOWEST_LOGIT, FAINT_LOGIT = -2.8, -1.4  # scores of 0.06 and 0.2
TILE, TILE_MARGIN = 2048, 192  # tiles bound the memory; the margin gives their edge cells context


def look(
    graph: Graph, scene: Scene, scale: float, contrast: float = USUAL_CONTRAST, brightness: float = USUAL_BRIGHTNESS
) -> Detections:
    """What the network's cells see in the picture at about this scale, in the scene's pixels."""
    width, height = (
        max(1, round(side * scale / COARSEST_STRIDE)) * COARSEST_STRIDE for side in (scene.width, scene.height)
    )
    outputs = _run(graph, levelled(scene.at_size(width, height), contrast, brightness), scene.threads)
    cells = _promising(outputs[:, :, 4].copy())
    answers = outputs[cells].astype(float)
    centres, sizes = decode(np.array(cells[::-1]).T, answers[:, :4])
    stretch = np.array((scene.width / width, scene.height / height))
    return Detections(boxes.from_centres(centres * stretch, sizes * stretch), probability(answers[:, 4]))


def _promising(logits: np.ndarray) -> tuple[np.ndarray, ...]:
    """The rows and columns of the cells that may have seen someone."""
    # Faint cells would nearly all be merged away, at some cost, so only their peaks go on.
    best_nearby = cv2.dilate(logits, None)  # type: ignore[call-overload]
    return np.nonzero(logits >= best_nearby.clip(LOWEST_LOGIT, FAINT_LOGIT))


def _run(graph: Graph, pixels: np.ndarray, threads: int) -> np.ndarray:
    height, width = pixels.shape[:2]
    if max(width, height) <= TILE:
        return np.asarray(graph(pixels[None], threads)[0])
    outputs = np.empty((height // STRIDE, width // STRIDE, 5), np.float32)
    core = np.s_[: TILE // STRIDE, : TILE // STRIDE]
    for top, left in itertools.product(range(0, height, TILE), range(0, width, TILE)):
        y, x = max(0, top - TILE_MARGIN), max(0, left - TILE_MARGIN)
        answer = graph(pixels[None, y : top + TILE + TILE_MARGIN, x : left + TILE + TILE_MARGIN], threads)[0]
        outputs[top // STRIDE :, left // STRIDE :][core] = answer[(top - y) // STRIDE :, (left - x) // STRIDE :][core]
    return outputs
