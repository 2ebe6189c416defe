"""Cascades in model files: the released ones still give what they gave, and no bad index reaches a kernel."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from passerby import Detector, InputError
from passerby.methods import load_model

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize(
    ("method", "best_box", "scores"),
    [
        ("shf", [67.88, 196.99, 151.15, 435.99], [0.994, 0.9916, 0.9914]),
        ("shf-paper", [248.48, 214.07, 300.19, 357.71], [0.9224, 0.9142, 0.8993]),
    ],
)
def test_a_released_model_gives_what_its_release_gave(method, best_box, scores, scene):
    found = Detector(STORED / f"{method}-version-1.npz", threshold=0.0).detect(scene[0])
    assert len(found) == 4
    assert found.xyxy[0] == pytest.approx(best_box, abs=0.1)
    assert found.scores[:3] == pytest.approx(scores, abs=1e-3)


@pytest.mark.parametrize("key", ["patches", "blocks", "first_cells"])
@pytest.mark.parametrize("change", [-120, 120])
def test_a_patch_outside_the_window_or_the_weights_is_refused(key, change):
    model, name = load_model("shf-paper"), f"scan.shfs.{key}"
    with pytest.raises(InputError, match="cannot be right"):
        Detector(replace(model, arrays=model.arrays | {name: model.arrays[name] + np.int32(change)}))


@pytest.mark.parametrize(
    "setting",
    [
        {"shortlist": {"most": "few", "overlap": 0.7}},
        {"shortlist": {"most": -1, "overlap": 0.7}},
        {"shortlist": {"most": 40, "overlap": 7}},
        {"merge": {"depth": 3}},
    ],
)
def test_arguments_that_cannot_work_are_refused(setting):
    model = load_model("shf")
    with pytest.raises(InputError, match="not a usable model"):
        Detector(replace(model, geometry=model.geometry | setting))
