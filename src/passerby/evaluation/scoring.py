"""Scoring a detector, a function or a file of results, on a dataset."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from passerby import boxes
from passerby.datasets.dataset import Dataset, Sample
from passerby.datasets.layouts import open_dataset
from passerby.datasets.names import some
from passerby.datasets.regions import with_ignore_regions
from passerby.datasets.results import LinedUp, read_results
from passerby.detections import Detections
from passerby.detector import Detector
from passerby.errors import InputError, blaming
from passerby.evaluation.account import account_of_detections, account_of_labels
from passerby.evaluation.curves import Curve
from passerby.evaluation.functions import as_detections
from passerby.evaluation.matching import DISCARDED, Matched, match
from passerby.evaluation.protocols import MotProtocol, Protocol, find_protocol
from passerby.model_file import Model
from passerby.outputs.formats import coco
from passerby.pipeline import Pipeline
from passerby.progress import note, track

Method = str | Path | Model | Pipeline | Detector | Callable[[np.ndarray], Any]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Detections beside their ground truth. Rates are fractions.

    threshold: where true and false positives are counted; None counts every detection.
    dataset, results: where the samples and the detections came from, for the summary to account for.
    """

    name: str
    protocol: Protocol
    samples: Sequence[Sample] = field(repr=False)
    detections: Sequence[Detections] = field(repr=False)
    threshold: float | None = None
    dataset: Dataset | None = field(default=None, repr=False)
    results: LinedUp | None = field(default=None, repr=False)

    @cached_property
    def matches(self) -> list[Matched]:
        matches = []
        for sample, found in zip(self.samples, self.detections, strict=True):
            counted, (targets, ignored) = self.protocol.counted(found), self.protocol.truth(sample)
            outcomes, kept = np.full(len(counted), DISCARDED), ~self.protocol.excused(sample, counted.xyxy)
            outcomes[kept] = match(counted.xyxy[kept], targets, ignored, self.protocol.overlap)
            matches.append(Matched(counted, targets, outcomes))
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
        """The figures, and under `labels` and `detections`, what was matched and what was left out."""
        true_positives, false_positives = self.curve.counts_at(-np.inf if self.threshold is None else self.threshold)
        rates = {"miss_rate": self.miss_rate, "ap50": self.ap50, "ap75": self.ap75}
        if isinstance(self.protocol, MotProtocol):
            rates["mot_ap"] = self.curve.eleven_point_precision()
        return {
            "method": self.name,
            **(rates if self.curve.targets else dict.fromkeys(rates)),
            "protocol": self.protocol.name,
            "pictures": len(self.samples),
            "targets": self.curve.targets,
            "threshold": self.threshold,
            "true_positives": true_positives,
            "false_positives": false_positives,
            "labels": account_of_labels(self.samples, self.dataset, self.curve.targets),
            "detections": account_of_detections(self.detections, self.matches, self.results),
        }

    def save_results(self, path: str | Path) -> None:
        """Write the detections as the list that COCO's own scorer takes, with the dataset's ids."""
        if self.dataset is None or not self.dataset.is_coco or not self.dataset.person_categories:
            raise InputError("a COCO list of results needs a COCO dataset, whose ids it takes")
        ids = [sample.image_id for sample in self.samples]
        coco.write_list(Path(path), zip(ids, self.detections, strict=True), self.dataset.person_categories[0])


def evaluate(
    dataset: str | Path | Dataset,
    method: Method | None = None,
    *,
    detections: str | Path | Sequence[Any] | None = None,
    protocol: str | Protocol | None = None,
    height_scale: float = 1.0,
    ignore: str | Path | None = None,
    threshold: float | None = None,
    category: int | str | None = None,
    allow_unmatched: bool = False,
) -> Evaluation:
    """Score `method`, run at threshold 0, or else `detections`: a result file or folder, or one value a sample.

    dataset: a path, or what `open_dataset` gives, which can also pick a split and name the classes of people.
    method: anything that a `Detector` takes, a `Detector`, or a function from a picture's RGB array to its people:
        `Detections`, a pair of boxes and scores, or rows of x1, y1, x2, y2 and score.
    height_scale: multiplies each detection's height about its centre, for boxes that include padding.
    ignore: a JSON file of further ignore regions, {"picture": [[x1, y1, x2, y2], ...]}.
    threshold: where true and false positives are counted; by default the detector's own.
    category: the one that is people in a result file, where the dataset's classes do not tell.
    allow_unmatched: leave out results for pictures that the dataset lacks, which are otherwise an error.
    """
    if method is not None and detections is not None:
        raise InputError("give a method or detections, not both")
    if not 0 < height_scale < np.inf:
        raise InputError(f"the height scale must be above 0, not {height_scale}")
    dataset = with_ignore_regions(open_dataset(dataset), Path(ignore)) if ignore else open_dataset(dataset)
    rules, results = find_protocol(protocol, dataset.protocol), None
    if not dataset.samples:
        raise InputError(f"{dataset.path}: it has no pictures to score")
    if isinstance(rules, MotProtocol) and dataset.layout != "mot":
        raise InputError(f"the protocol {rules.name} needs a dataset in the MOTChallenge layout")
    _warn_of_missing_labels(dataset)
    if isinstance(detections, str | Path):
        results = read_results(Path(detections), dataset, category=category, allow_unmatched=allow_unmatched)
        name, found = Path(detections).absolute().name, results.detections
    elif detections is not None:
        if len(detections) != len(dataset):
            raise InputError(f"give detections for each of the {len(dataset)} pictures, not for {len(detections)}")
        name, found = "detections", _checked(detections, dataset)
    elif callable(method) and not isinstance(method, Pipeline):
        name = getattr(method, "__name__", type(method).__name__)
        pictures = track(dataset.pictures(), name, len(dataset))
        found = _checked((method(np.require(pixels, requirements="W")) for pixels in pictures), dataset)
    else:
        detector = method if isinstance(method, Detector) else Detector(method) if method else Detector()
        name, threshold = detector.name, detector.threshold if threshold is None else threshold
        eager = detector.with_settings(threshold=0.0)
        found = [eager.detect(pixels) for pixels in track(dataset.pictures(), name, len(dataset))]
    if height_scale != 1:
        found = [_with_height_scale(each, height_scale) for each in found]
    return Evaluation(name, rules, dataset.samples, found, threshold, dataset, results)


def _warn_of_missing_labels(dataset: Dataset) -> None:
    if not dataset.labelled:
        note(f"{dataset.path}: no labels found, so every detection counts as a false positive.")
    homes = {sample.path.parent for sample in dataset.samples if sample.path}
    # Where lists divide one folder into splits, the pictures beside ours are another split's.
    homes = {home for home in homes if dataset.split is None or dataset.split in home.parts}
    if bare := [path.name for path in dataset.other_pictures if path.parent in homes]:
        note(f"{dataset.path}: {len(bare)} pictures have no labels, and are not scored: {some(bare)}.")


def _checked(values: Iterable[Any], dataset: Dataset) -> list[Detections]:
    """An exception in the user's function, which `values` may be calling, is not ours to reword."""
    found = []
    for sample, value in zip(dataset.samples, values, strict=True):
        with blaming(f"the detections for {sample.name}"):
            found.append(as_detections(value))
    return found


def _with_height_scale(found: Detections, scale: float) -> Detections:
    return Detections(boxes.from_centres(boxes.centres(found.xyxy), boxes.sizes(found.xyxy) * (1, scale)), found.scores)
