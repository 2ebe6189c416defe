from dataclasses import replace

import numpy as np
import pytest
from support import write_streets

from passerby import Detector
from passerby.evaluation.curves import Curve
from passerby.evaluation.windows import WindowEvaluation, evaluate_windows
from passerby.outputs.drawing import save_picture


def test_the_threshold_of_least_error_weighs_the_classes_alike_and_parts_no_ties():
    # Down to 3, 2 of 4 people and no negative; to 2, 3 people and 4 negatives; to 1, all people and 5 negatives.
    scores = np.array([4.0, 3, 2, 2, 2, 2, 2, 1, 1, 0.5])
    correct = np.array([1, 1, 1, 0, 0, 0, 0, 1, 0, 0], bool)
    assert WindowEvaluation(Curve.pool(scores, correct, 4, 9), 0).least_error_threshold() == 3
    assert WindowEvaluation(Curve.pool(scores, correct, 4, 11), 0).least_error_threshold() == 1


def test_an_svms_early_exits_do_not_change_its_windows_ranks(tmp_path):
    streets, empty = write_streets(tmp_path / "streets", 2), tmp_path / "empty"
    empty.mkdir()
    save_picture(np.random.default_rng(0).integers(256, size=(100, 60, 3), dtype=np.uint8), empty / "noise.png")
    hog = Detector("hog").pipeline
    hasty = replace(hog, proposer=replace(hog.proposer, classifier=hog.proposer.classifier.with_floor(5)))
    shipped, changed = (evaluate_windows(streets, empty, Detector(each)) for each in (hog, hasty))
    assert changed.curve.scores == pytest.approx(shipped.curve.scores)
    assert replace(changed, threshold=changed.least_error_threshold()).summary()["accuracy"] > 0.9
