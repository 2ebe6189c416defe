"""What other people's detectors return, as `Detections`."""

from typing import Any

import numpy as np

from passerby.datasets.labels import means_people
from passerby.detections import Detections
from passerby.errors import InputError
from passerby.outputs.formats.entries import from_rows

WHAT_TO_GIVE = "give Detections, a pair of (n, 4) boxes and (n,) scores, or (n, 5) rows of x1, y1, x2, y2 and score"


def as_detections(value: Any) -> Detections:
    """From `Detections`, ours or supervision's, a pair of boxes and scores, or rows of a box and its score."""
    if hasattr(value, "xyxy") and hasattr(value, "confidence"):
        value = _from_supervision(value)
    elif isinstance(value, tuple | list) and len(value) == 2 and _is_list_of_boxes(value[0]):
        value = Detections(_numbers(value[0]), _numbers(value[1]).ravel())
    rows = np.column_stack([value.xyxy, value.scores]) if isinstance(value, Detections) else _numbers(value)
    if rows.size and (rows.ndim != 2 or rows.shape[1] != 5):
        raise InputError(f"got {'None' if value is None else f'the shape {rows.shape}'}: {WHAT_TO_GIVE}")
    return from_rows(rows)


def _is_list_of_boxes(value: Any) -> bool:
    numbers = _numbers(value)
    return numbers.ndim == 2 or not numbers.size


def _numbers(value: Any) -> np.ndarray:
    try:
        return np.asarray(value, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"got a {type(value).__name__} that is no array of numbers: {WHAT_TO_GIVE}") from error


def _from_supervision(found: Any) -> Detections:
    if "class_name" in found.data:
        found = found[np.array([means_people(str(name)) for name in found.data["class_name"]], bool)]
    elif found.class_id is not None and len(set(found.class_id.tolist())) > 1:
        raise InputError("got boxes of several classes without names; give only the people")
    if found.confidence is None and len(found):
        raise InputError("got boxes without a confidence")
    return Detections(found.xyxy, found.confidence if len(found) else np.empty(0))
