"""Per-window metrics, as in the SHF paper: windows on people against every window of pictures without any."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from passerby.datasets.dataset import Dataset
from passerby.datasets.layouts import open_dataset
from passerby.detector import Detector
from passerby.errors import InputError
from passerby.evaluation.curves import Curve
from passerby.evaluation.protocols import find_protocol
from passerby.progress import track
from passerby.shf.classifier import regions_around
from passerby.shf.parts import SlidingWindows

USUAL_RATE = 1e-4  # false positives per window, where papers quote their miss rate
MARGIN = 2  # cells around a person's window, which give its edge the neighbours that it has in a scan


@dataclass(frozen=True)
class WindowEvaluation:
    """curve: its false positive rate is per window.
    threshold: where the classifier itself says "person": past the last stage, or above an SVM's zero.
    """

    curve: Curve
    threshold: float

    def least_error_threshold(self) -> float:
        """The threshold of the highest accuracy on these windows. Take it from validation data, for use on others."""
        curve = self.curve
        last_of_ties = np.diff(curve.scores, append=-np.inf) < 0
        gains = (curve.recall - curve.false_positive_rate)[last_of_ties]
        return float(curve.scores[last_of_ties][gains.argmax()]) if len(gains) else self.threshold

    def summary(self) -> dict[str, float]:
        """Precision and accuracy weigh both classes alike; else they would only measure the number of negatives."""
        hits, false_alarms = self.curve.counts_at(self.threshold)
        detection_rate, false_rate = hits / max(self.curve.targets, 1), false_alarms / self.curve.trials
        return {
            "precision": detection_rate / max(detection_rate + false_rate, 1e-12),
            "detection_rate": detection_rate,
            "accuracy": (detection_rate + 1 - false_rate) / 2,
            "false_positives_per_window": false_rate,
            "miss_rate_at_1e-4": 1 - self.curve.recall_at(USUAL_RATE),
            "positives": self.curve.targets,
            "negatives": self.curve.trials,
        }


def evaluate_windows(
    people: str | Path | Dataset, negatives: str | Path | Dataset, method: str | Path | Detector
) -> WindowEvaluation:
    """`people` gives a window for each target. `negatives` holds pictures without people, whose windows all count."""
    detector = method if isinstance(method, Detector) else Detector(method)
    scan = detector.pipeline.proposer
    if not isinstance(scan, SlidingWindows) or detector.pipeline.verifiers:
        raise InputError(
            f"{detector.name} is not one window classifier; per-window metrics are for shf-paper, hog and hog-cascade"
        )
    classifier, trees = scan.classifier, scan.classifier.trees
    if not trees.staged:  # an SVM's floors only spare the scan work, so every window gets its whole margin
        classifier = classifier.with_floor(-np.inf)
        scan = replace(scan, classifier=classifier)
    last, middle = len(trees.floors), np.full((1, 2), MARGIN, np.int32)

    def ranks(found: np.ndarray, depths: np.ndarray) -> np.ndarray:
        """How many weak classifiers a window passed; past the last, its sum adds from 0 to 2."""
        ranked = depths.astype(float)
        ranked[depths == last] += 1 + found[:, 4] / (1 + abs(found[:, 4]))
        return ranked

    people, negatives = open_dataset(people), open_dataset(negatives)
    protocol, positive, negative = find_protocol(None, people.protocol), [], []
    for sample, pixels in zip(people.samples, track(people.pictures(), "People", len(people)), strict=True):
        regions = regions_around(protocol.truth(sample)[0], classifier.window, MARGIN)
        positive.append(ranks(*classifier.search(detector.scene(pixels)[0], regions, middle, (2 * MARGIN, 2 * MARGIN))))
    for pixels in track(negatives.pictures(), "Negatives", len(negatives)):
        scene = detector.scene(pixels)[0]
        negative += [ranks(*scan.scan(scene, tile)) for tile in scan.tiles(scene)]
    if not negative:
        raise InputError(f"{negatives.path}: its pictures are smaller than the window")
    scores = np.concatenate(negative + positive)  # negatives first, so that ties do not flatter
    trials = sum(map(len, negative))
    correct, above_all = np.arange(len(scores)) >= trials, scores > scores.min()
    curve = Curve.pool(scores[above_all], correct[above_all], int(correct.sum()), trials)
    return WindowEvaluation(curve, last if trees.staged else last + 1)
