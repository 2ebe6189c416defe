"""The named methods, each an arrangement of parts. A method's libraries are imported only when it is chosen."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from passerby.errors import InputError, blaming
from passerby.merging import Merge
from passerby.model_file import SHIPPED, Model
from passerby.pipeline import Pipeline, Reach

DEFAULT_METHOD = "net"
LEGS_PAPER_THRESHOLD = 0.985  # the paper's 0.86 false positives a picture, on INRIA's training set


def _net(model: Model) -> Pipeline:
    from passerby.net.arrangement import arrange_networks

    return arrange_networks(model)


def _shf(model: Model) -> Pipeline:
    from passerby.shf.arrangement import arrange_cascades

    return arrange_cascades(model)


def _block_scan(model: Model) -> Pipeline:
    from passerby.shf.storage import load_scan

    # Their window's person is 96 pixels tall, so that a 640x480 picture is scanned from its own size down.
    reach = Reach(share_of_side=1 / 5.8, shortest=48)
    return Pipeline(load_scan(model), (), Merge(0.3, vote=0.5, nested=0.65), model.threshold, reach)


def _legs(model: Model) -> Pipeline:
    from passerby.legs.agreement import Agreement
    from passerby.legs.hypotheses import LegProposer
    from passerby.legs.kosecka_zhang import KoseckaZhang
    from passerby.legs.segments import Canny, ScaleSpace
    from passerby.shf.parts import NearbyWindows, SlidingWindows

    cascade = _shf(model)
    assert isinstance(cascade.proposer, SlidingWindows)
    segments = ScaleSpace(KoseckaZhang(Canny(10, 25), straightness=12), person_pixels=40, reduction=1.6, shortest=6)
    proposer = LegProposer(segments, aspect=0.36)
    return replace(
        cascade, proposer=proposer, verifiers=(Agreement(), NearbyWindows(cascade.proposer), *cascade.verifiers)
    )


def _legs_paper(model: Model) -> Pipeline:
    from passerby.legs.hypotheses import LegProposer
    from passerby.legs.polylines import LiPolylines
    from passerby.legs.segments import Canny, ScaleSpace
    from passerby.legs.symmetry import GreyHistogram, Symmetry

    # What the paper leaves free is set to the best that experiments/legs_settings.py found.
    proposer = LegProposer(ScaleSpace(LiPolylines(Canny(60, 150)), person_pixels=96, shortest=20))
    return Pipeline(
        proposer, (Symmetry(GreyHistogram(8)),), Merge(overlap=0.5), model.threshold, Reach(1 / 2.5, shortest=48)
    )


ARRANGEMENTS: dict[str, Callable[[Model], Pipeline]] = {
    "net": _net,
    "net-large": _net,
    "shf": _shf,
    "legs": _legs,
    "shf-paper": _block_scan,
    "legs-paper": _legs_paper,
    "hog": _block_scan,
    "hog-cascade": _block_scan,
}
METHODS = tuple(ARRANGEMENTS)


def load_model(method: str | Path) -> Model:
    """A shipped model by its method's name, or a model file."""
    if method == "legs-paper":  # it learns nothing
        return Model("legs-paper", LEGS_PAPER_THRESHOLD, {}, {})
    if method == "legs":  # it verifies with the cascades of shf
        return replace(load_model("shf"), method="legs")
    if method in METHODS:
        return Model.load(SHIPPED / f"{method}.npz")
    if not Path(method).is_file():
        raise InputError(f"{method} is neither a model file nor one of the methods {', '.join(METHODS)}")
    return Model.load(method)


def arrange(method: str | Path | Model) -> Pipeline:
    """The pipeline of a named method, a model file or a model."""
    model = method if isinstance(method, Model) else load_model(method)
    with blaming(
        f"{model.method if method is model else method}: not a usable model", LookupError, TypeError, ValueError
    ):
        if model.method not in ARRANGEMENTS:
            raise InputError(f"its method {model.method!r} is unknown; upgrade passerby to run it")
        return ARRANGEMENTS[model.method](model)
