"""Measuring a pipeline on held-out pictures, to choose its operating point."""

from collections.abc import Sequence

import numpy as np

from passerby.datasets.dataset import Sample
from passerby.detector import Detector
from passerby.evaluation.protocols import INRIA
from passerby.evaluation.scoring import Evaluation
from passerby.pipeline import Pipeline
from passerby.training.corpus import Example

FALSE_POSITIVES_PER_PICTURE = 0.1
LEAST_USEFUL_RECALL = 0.4
FEWEST_TO_JUDGE_BY = 30  # people


def validate(pipeline: Pipeline, examples: Sequence[Example]) -> Evaluation:
    detector = Detector(pipeline, threshold=0.0, threads=1)
    found = [detector.detect(example.pixels) for example in examples]
    return Evaluation("validation", INRIA, [_as_sample(example) for example in examples], found)


def operating_point(evaluation: Evaluation) -> float:
    """The threshold with 0.1 false positives a picture. On easy pictures that is too lax, and the best F1 holds."""
    curve = evaluation.curve
    if not len(curve.scores):
        return 0.5
    f1 = curve.true_positives / (curve.true_positives + curve.false_positives + curve.targets)
    return max(curve.threshold_at(FALSE_POSITIVES_PER_PICTURE), float(curve.scores[f1.argmax()]))


def fault_of(evaluation: Evaluation, threshold: float, *, held_out: bool) -> str | None:
    """Why the model cannot be trusted, if it cannot."""
    found, people = evaluation.curve.counts_at(threshold)[0], evaluation.curve.targets
    if found < LEAST_USEFUL_RECALL * people:
        return (
            f"this model is of little use: at its threshold it finds {found} of {people} "
            f"{'held-out' if held_out else 'training'} people. Train on more pictures, or fine-tune net with --from net"
        )
    if not held_out or people < FEWEST_TO_JUDGE_BY:
        return (
            f"this model may be of little use: {people if held_out else 0} held-out people are too few to judge it "
            "or to set its threshold by. Train on more pictures"
        )
    return None


def _as_sample(example: Example) -> Sample:
    xyxy = np.vstack([example.people, example.ignored])
    return Sample("", None, xyxy, np.arange(len(xyxy)) >= len(example.people), np.full(len(xyxy), np.inf))
