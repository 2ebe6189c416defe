"""Miss rate, precision and recall as the threshold falls."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from passerby.evaluation.protocols import REFERENCES


@dataclass(frozen=True, eq=False)
class Curve:
    """One point for each detection, by falling score.

    trials: how many pictures, or negative windows, the false positives are counted over.
    """

    scores: np.ndarray
    true_positives: np.ndarray
    false_positives: np.ndarray
    targets: int
    trials: int

    @staticmethod
    def pool(scores: np.ndarray, correct: np.ndarray, targets: int, trials: int) -> "Curve":
        order = np.argsort(-scores, kind="stable")
        return Curve(scores[order], np.cumsum(correct[order]), np.cumsum(~correct[order]), targets, trials)

    @property
    def recall(self) -> np.ndarray:
        return np.asarray(self.true_positives / max(self.targets, 1))

    @property
    def precision(self) -> np.ndarray:
        return np.asarray(self.true_positives / (self.true_positives + self.false_positives))

    @property
    def false_positive_rate(self) -> np.ndarray:
        """Per picture, or per window."""
        return np.asarray(self.false_positives / self.trials)

    def recall_at(self, rate: float) -> float:
        """The recall of the last point with at most this many false positives a trial; no interpolation."""
        points = np.searchsorted(self.false_positive_rate, rate, side="right")
        return float(self.recall[points - 1]) if points else 0.0

    def threshold_at(self, rate: float) -> float:
        """The lowest score that keeps within this many false positives a trial."""
        points = np.searchsorted(self.false_positive_rate, rate, side="right")
        return float(self.scores[max(int(points) - 1, 0)]) if len(self.scores) else 0.0

    def counts_at(self, threshold: float) -> tuple[int, int]:
        """True and false positives that score at least `threshold`."""
        points = np.count_nonzero(self.scores >= threshold)
        return (int(self.true_positives[points - 1]), int(self.false_positives[points - 1])) if points else (0, 0)

    def log_average_miss_rate(self, references: Sequence[float] = REFERENCES) -> float:
        return float(np.prod([1 - self.recall_at(rate) for rate in references]) ** (1 / len(references)))

    def average_precision(self) -> float:
        """The area under the envelope of precision, at all points, as in PASCAL VOC from 2010."""
        envelope = np.maximum.accumulate(self.precision[::-1])[::-1]
        return float(np.diff(self.recall, prepend=0) @ envelope)

    def eleven_point_precision(self) -> float:
        """The MOTChallenge devkit's AP: the mean precision where recall first reaches 0, 0.1, ... 1; no envelope."""
        points = np.searchsorted(self.recall, np.linspace(0, 1, 11))
        return float(np.append(self.precision, 0)[points].mean())
