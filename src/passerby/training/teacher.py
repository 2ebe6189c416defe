"""A large pretrained detector that labels training pictures, with a cache of what it said."""

import hashlib
import json
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from passerby.detections import Detections
from passerby.errors import blaming, import_extra

MODEL_NAME = "facebook/detr-resnet-50"
INPUT_SIDE = 600  # of a square with the input's area
MOST_ENLARGEMENT = 2.0
LOWEST_SCORE = 0.15
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


def picture_key(pixels: np.ndarray) -> str:
    """A name that follows the picture's content, so that moving a file keeps its labels."""
    return hashlib.sha256(np.ascontiguousarray(pixels).data).hexdigest()[:16]


class Teacher:
    """Finds people slowly and well. Each answer is appended to `cache`, a JSON Lines file."""

    def __init__(self, cache: Path) -> None:
        self._cache = cache
        with blaming(f"{cache}: not a cache of labels", ValueError, AttributeError):
            lines = cache.read_text().split() if cache.exists() else []
            # A line that an interruption cut short is labelled again.
            whole = [line for line in lines if line.endswith("}") or not line.startswith('{"')]
            self._known = {key: rows for line in whole for key, rows in json.loads(line).items()}

    def label(self, pixels: np.ndarray) -> Detections:
        """The people in an RGB picture, down to very doubtful ones."""
        key = picture_key(pixels)
        if key not in self._known:
            self._known[key] = self._predict(pixels)
            self._cache.parent.mkdir(parents=True, exist_ok=True)
            with self._cache.open("a") as file:
                file.write("\n" + json.dumps({key: self._known[key]}, separators=(",", ":")))
        rows = np.array(self._known[key], float).reshape(-1, 5)
        return Detections(rows[:, :4], rows[:, 4]).best_first()

    @cached_property
    def _network(self) -> Any:
        torch, transformers, _ = (import_extra(module, "teacher") for module in ("torch", "transformers", "timm"))
        with blaming(f"cannot load the teacher {MODEL_NAME}"):
            transformers.logging.set_verbosity_error()
            network = transformers.DetrForObjectDetection.from_pretrained(MODEL_NAME).eval()
        if not torch.cpu._is_avx512_bf16_supported():
            return network
        # Only the backbone takes bfloat16: its 8 bits are too coarse for box coordinates.
        backbone = network.model.backbone.model.to(torch.bfloat16, memory_format=torch.channels_last)
        backbone.register_forward_pre_hook(lambda _, inputs: inputs[0].bfloat16())
        backbone.register_forward_hook(lambda _, __, maps: [maps[-1].float()])
        return network

    def _predict(self, pixels: np.ndarray) -> list[list[float]]:
        torch = import_extra("torch", "teacher")
        height, width = pixels.shape[:2]
        scale = min(INPUT_SIDE / np.sqrt(width * height), MOST_ENLARGEMENT)
        size = [max(32, round(side * scale / 32) * 32) for side in (width, height)]
        resized = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
        standardised = (resized.astype(np.float32) / 255 - IMAGENET_MEAN) / IMAGENET_DEVIATION
        network = self._network
        with torch.inference_mode():
            output = network(pixel_values=torch.from_numpy(standardised[None]).permute(0, 3, 1, 2))
        scores = output.logits[0].softmax(-1)[:, network.config.label2id["person"]].numpy()
        centres, sizes = np.hsplit(output.pred_boxes[0].numpy().astype(float), 2)
        xyxy = np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1) * (width, height, width, height)
        rows = np.column_stack([xyxy.round(1), scores.astype(float).round(3)])
        return list(rows[scores >= LOWEST_SCORE].tolist())
