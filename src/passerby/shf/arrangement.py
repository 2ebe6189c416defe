"""From a model of `shf` to its pipeline. The parts take their arguments from the model."""

from typing import Any

from passerby.merging import Merge
from passerby.model_file import Model
from passerby.pipeline import MergeAgain, Pipeline, Verifier
from passerby.shf.parts import CascadeVerifier, LastLook, Shortlist
from passerby.shf.storage import load_classifier, load_scan

# A file that names no arguments was trained for these, and takes no last look.
UNSAID: dict[str, Any] = {"shortlist": {"most": 32, "overlap": 0.7}, "merge": {"overlap": 0.45, "nested": 0.7}}


def arrange_cascades(model: Model) -> Pipeline:
    settings, fine = UNSAID | model.geometry, load_classifier(model, "second_look")
    verifiers: list[Verifier] = [Shortlist(**settings["shortlist"]), CascadeVerifier(fine)]
    finishers: list[Verifier] = []
    if "last_merge" in settings:
        finishers = [LastLook(fine), MergeAgain(Merge(**settings["last_merge"]))]
    merge = Merge(**settings["merge"])
    return Pipeline(load_scan(model), tuple(verifiers), merge, model.threshold, finishers=tuple(finishers))
