"""The network as a part of the pipeline."""

import itertools
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
import onnxruntime

from passerby import boxes
from passerby.detections import Detections
from passerby.errors import InputError, blaming
from passerby.net.decoding import COARSEST_STRIDE, STRIDE, decode
from passerby.scene import Scene

LOWEST_LOGIT, FAINT_LOGIT = -2.6, -1.4  # 0.07, which ends as a score of 0.02 after the discounts; and 0.2
CANDIDATES_PER_MEGAPIXEL = 4000
# The network knows people up to about this height. Taller ones are found in a further, smaller pass.
TALLEST_PERSON = 400
PASS_REDUCTION = 4
HANDOVER_HEIGHTS = (180, 280)  # between these, both passes report a person
SMALLEST_INPUT_SIDE = 96
ROUNDING = 0.35  # sides round down more often than up: 16:9 frames fall just on the half
TILE, TILE_MARGIN = 2048, 192  # tiles bound the memory; the margin gives their edge cells context


@dataclass(frozen=True)
class NetworkProposer:
    """graph: an ONNX model.
    person_pixels: the picture is resized so that a person of `min_height` is this tall.
    providers: ONNX Runtime's execution providers, by preference.
    """

    graph: bytes = field(repr=False)
    person_pixels: float
    providers: tuple[str, ...] = ("CPUExecutionProvider",)

    def __post_init__(self) -> None:
        available = onnxruntime.get_available_providers()
        if missing := [name for name in self.providers if name not in available]:
            raise InputError(f"ONNX Runtime has no {missing[0]} here, only {', '.join(available)}")

    def __call__(self, scene: Scene) -> Detections:
        passes = [self._look(scene, *plan) for plan in self._passes(scene)]
        return passes[0] if len(passes) == 1 else Detections.concatenate(passes)

    def _passes(self, scene: Scene) -> Iterator[tuple[float, float, float]]:
        """Each pass's scale, and the least and greatest height that it reports."""
        side = (scene.width * scene.height) ** 0.5
        scale, shortest = max(self.person_pixels / scene.min_height, min(1, SMALLEST_INPUT_SIDE / side)), 0.0
        while scale * scene.height > TALLEST_PERSON:
            yield scale, shortest, HANDOVER_HEIGHTS[1]
            scale, shortest = scale / PASS_REDUCTION, HANDOVER_HEIGHTS[0] / PASS_REDUCTION
        yield scale, shortest, np.inf

    def _look(self, scene: Scene, scale: float, shortest: float, tallest: float) -> Detections:
        width, height = (
            max(1, int(side * scale / COARSEST_STRIDE + ROUNDING)) * COARSEST_STRIDE
            for side in (scene.width, scene.height)
        )
        session = _session(self.graph, self.providers, scene.threads, os.getpid())
        run = _run if max(width, height) <= TILE else _run_in_tiles
        outputs = run(session, scene.at_size(width, height))
        cells = _promising(outputs[:, :, 4].copy(), 1 + CANDIDATES_PER_MEGAPIXEL * width * height // 10**6)
        answers = outputs[cells].astype(float)
        centres, sizes = decode(np.array(cells[::-1]).T, answers[:, :4])
        stretch = np.array((scene.width / width, scene.height / height))
        found = Detections(boxes.from_centres(centres * stretch, sizes * stretch), 1 / (1 + np.exp(-answers[:, 4])))
        if shortest == 0 and tallest == np.inf:
            return found
        return found[(sizes[:, 1] >= shortest) & (sizes[:, 1] <= tallest)]


def _promising(logits: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the cells that may have seen someone."""
    # Faint cells would nearly all be merged away, at some cost, so only their peaks go on.
    best_nearby = cv2.dilate(logits, None)  # type: ignore[call-overload]
    rows, columns = (logits >= best_nearby.clip(LOWEST_LOGIT, FAINT_LOGIT)).nonzero()
    if len(rows) <= most:
        return rows, columns
    best = np.argsort(-logits[rows, columns], kind="stable")[:most]
    return rows[best], columns[best]


def _run(session: Any, pixels: np.ndarray) -> np.ndarray:
    outputs: np.ndarray = session.run(["outputs"], {"rgb": np.ascontiguousarray(pixels[None])})[0][0]
    return outputs


def _run_in_tiles(session: Any, pixels: np.ndarray) -> np.ndarray:
    height, width = pixels.shape[:2]
    outputs = np.empty((height // STRIDE, width // STRIDE, 5), np.float32)
    core = np.s_[: TILE // STRIDE, : TILE // STRIDE]
    for top, left in itertools.product(range(0, height, TILE), range(0, width, TILE)):
        y, x = max(0, top - TILE_MARGIN), max(0, left - TILE_MARGIN)
        answer = _run(session, pixels[y : top + TILE + TILE_MARGIN, x : left + TILE + TILE_MARGIN])
        outputs[top // STRIDE :, left // STRIDE :][core] = answer[(top - y) // STRIDE :, (left - x) // STRIDE :][core]
    return outputs


@lru_cache(maxsize=16)
def _session(graph: bytes, providers: tuple[str, ...], threads: int, process_id: int) -> Any:
    """Kept outside the proposer, which must pickle; and one a process, as threads do not survive a fork."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    # Between pictures the cores belong to the caller, who is probably decoding the next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    with blaming("the model's network cannot be loaded", Exception):  # ONNX Runtime's errors share no other base
        return onnxruntime.InferenceSession(graph, options, providers=providers)
