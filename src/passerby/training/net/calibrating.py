"""Fitting the weights that make a model's scores probabilities."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from passerby import boxes
from passerby.detector import Detector
from passerby.model_file import Model
from passerby.net.arrangement import arrange_networks
from passerby.net.calibration import Calibration, log_odds, probability
from passerby.net.verifier import NetworkVerifier
from passerby.training.corpus import Example

PRIOR_STRENGTH = 10.0  # keeps the weights near the usual ones when there are few pictures


def calibrated(model: Model, examples: Sequence[Example]) -> Model:
    """The model with its proposer's calibration and its verifier's weights fitted to these pictures."""
    pipeline = arrange_networks(model)
    (verifier,) = (part for part in pipeline.finishers if isinstance(part, NetworkVerifier))
    detector = Detector(replace(pipeline, finishers=()), threshold=0.0)
    proposals = [detector.detect(example.pixels) for example in examples]

    rows = [
        _judged(example, found.xyxy, log_odds(found.scores)) for example, found in zip(examples, proposals, strict=True)
    ]
    usual = model.geometry["calibration"]
    calibration = Calibration(*logistic_fit(np.vstack(rows), (usual["slope"], usual["offset"])))

    rows = [np.empty((0, 3))]
    for example, found in zip(examples, proposals, strict=True):
        scene = detector.scene(example.pixels)[0]
        found = calibration(scene, found)
        if len(chosen := found[verifier.choose(found)]):
            corrected, opinions = verifier.examine(scene, chosen.xyxy)
            rows.append(_judged(example, corrected, log_odds(chosen.scores), opinions))
    weights = logistic_fit(np.vstack(rows), verifier.weights)
    fitted = {"calibration": vars(calibration), "verifier": model.geometry["verifier"] | {"weights": weights}}
    return replace(model, geometry=model.geometry | fitted)


def logistic_fit(rows: np.ndarray, usual: Sequence[float]) -> list[float]:
    """A weight for each column but the last, which is the outcome, and then the offset."""
    evidence, outcomes = np.column_stack([rows[:, :-1], np.ones(len(rows))]), rows[:, -1]

    def cost_and_slope(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, departure = evidence @ weights, weights - usual
        cost = (np.logaddexp(0, logits) - outcomes * logits).sum() + PRIOR_STRENGTH * departure @ departure / 2
        return cost, (probability(logits) - outcomes) @ evidence + PRIOR_STRENGTH * departure

    return [round(float(weight), 3) for weight in minimize(cost_and_slope, usual, jac=True).x]


def _judged(example: Example, xyxy: np.ndarray, *evidence: np.ndarray) -> np.ndarray:
    """A row for each box that can be judged: its evidence, and whether it is on a person."""
    right = boxes.best_overlaps(xyxy, example.people) >= 0.5
    unknown = boxes.shares_inside(xyxy, example.ignored).max(axis=1, initial=0) > 0.5
    return np.asarray(np.column_stack([*evidence, right])[right | ~unknown])
