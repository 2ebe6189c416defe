"""Scoring a detector, or a file of results, on a dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from passerby import boxes
from passerby.datasets.dataset import Dataset, Sample
from passerby.datasets.layouts import open_dataset
from passerby.datasets.results import read_results, with_ignore_regions
from passerby.detections import Detections
from passerby.detector import Detector
from passerby.errors import InputError
from passerby.evaluation.curves import Curve
from passerby.evaluation.matching import DISCARDED, match
from passerby.evaluation.protocols import Protocol, find_protocol
from passerby.progress import track


class Matched(NamedTuple):
    """One picture's detections and targets as the protocol shapes them, and what `match` made of each detection."""

    found: Detections
    targets: np.ndarray
    outcomes: np.ndarray


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Detections beside their ground truth. Rates are fractions.

    threshold: where true and false positives are counted; None counts every detection.
    """

    name: str
    protocol: Protocol
    samples: Sequence[Sample] = field(repr=False)
    detections: Sequence[Detections] = field(repr=False)
    threshold: float | None = None

    @cached_property
    def matches(self) -> list[Matched]:
        matches = []
        for sample, found in zip(self.samples, self.detections, strict=True):
            counted, (targets, ignored) = self.protocol.counted(found), self.protocol.truth(sample)
            matches.append(Matched(counted, targets, match(counted.xyxy, targets, ignored, self.protocol.overlap)))
        return matches

    @cached_property
    def curve(self) -> Curve:
        scores = np.concatenate([matched.found.scores for matched in self.matches])
        outcomes = np.concatenate([matched.outcomes for matched in self.matches])
        kept = outcomes != DISCARDED
        targets = sum(len(matched.targets) for matched in self.matches)
        return Curve.pool(scores[kept], outcomes[kept] >= 0, targets, len(self.samples))

    @property
    def miss_rate(self) -> float:
        """The log-average over 0.01 to 1 false positives per image."""
        return self.curve.log_average_miss_rate(self.protocol.references)

    @cached_property
    def ap50(self) -> float:
        return self.average_precision(0.5)

    @cached_property
    def ap75(self) -> float:
        return self.average_precision(0.75)

    def average_precision(self, overlap: float) -> float:
        """With boxes left at their own width, so that it measures how tight they are."""
        return replace(self, protocol=replace(self.protocol, aspect=None, overlap=overlap)).curve.average_precision()

    def summary(self) -> dict[str, Any]:
        true_positives, false_positives = self.curve.counts_at(-np.inf if self.threshold is None else self.threshold)
        rates = {"miss_rate": self.miss_rate, "ap50": self.ap50, "ap75": self.ap75}
        return {
            "method": self.name,
            **(rates if self.curve.targets else dict.fromkeys(rates)),
            "protocol": self.protocol.name,
            "pictures": len(self.samples),
            "targets": self.curve.targets,
            "threshold": self.threshold,
            "true_positives": true_positives,
            "false_positives": false_positives,
        }


def evaluate(
    dataset: str | Path | Dataset,
    method: str | Path | Detector | None = None,
    *,
    detections: str | Path | Sequence[Detections] | None = None,
    protocol: str | Protocol | None = None,
    height_scale: float = 1.0,
    ignore: str | Path | None = None,
    threshold: float | None = None,
) -> Evaluation:
    """Score `method`, run at threshold 0, or else `detections`: a result file or folder, or one value a sample.

    height_scale: multiplies each detection's height about its centre, for boxes that include padding.
    ignore: a JSON file of further ignore regions, {"picture": [[x1, y1, x2, y2], ...]}.
    threshold: where true and false positives are counted; by default the detector's own.
    """
    if method is not None and detections is not None:
        raise InputError("give a method or detections, not both")
    if not 0 < height_scale < np.inf:
        raise InputError(f"the height scale must be above 0, not {height_scale}")
    dataset = with_ignore_regions(open_dataset(dataset), Path(ignore)) if ignore else open_dataset(dataset)
    rules = find_protocol(protocol, dataset.protocol)
    if not dataset.samples:
        raise InputError(f"{dataset.path}: it has no pictures to score")
    if detections is None:
        detector = method if isinstance(method, Detector) else Detector(method) if method else Detector()
        name = detector.name
        threshold = detector.threshold if threshold is None else threshold
        eager = detector.with_settings(threshold=0.0)
        detections = [eager.detect(pixels) for pixels in track(dataset.pictures(), name, len(dataset))]
    elif isinstance(detections, str | Path):
        name, detections = Path(detections).name, read_results(Path(detections), dataset)
    elif len(detections) == len(dataset):
        name = "detections"
    else:
        raise InputError(f"give detections for each of the {len(dataset)} pictures, not for {len(detections)}")
    if height_scale != 1:
        detections = [_with_height_scale(found, height_scale) for found in detections]
    return Evaluation(name, rules, dataset.samples, detections, threshold)


def _with_height_scale(found: Detections, scale: float) -> Detections:
    return Detections(boxes.from_centres(boxes.centres(found.xyxy), boxes.sizes(found.xyxy) * (1, scale)), found.scores)
