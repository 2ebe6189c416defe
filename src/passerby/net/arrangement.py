"""From a model of `net` or `net-large` to its pipeline. The parts take their arguments from the model."""

from dataclasses import replace
from typing import Any

from passerby.errors import InputError
from passerby.merging import Merge
from passerby.model_file import Model
from passerby.net.calibration import Calibration, GlimpseDiscount
from passerby.net.proposer import NetworkProposer
from passerby.net.runtime import Graph
from passerby.net.verifier import NetworkVerifier
from passerby.pipeline import MergeAgain, Pipeline, Reach, Verifier


def arrange_networks(model: Model) -> Pipeline:
    settings = model.geometry
    proposer = NetworkProposer(Graph(model.arrays["proposer"].tobytes()), **settings["proposer"])
    discounts = [GlimpseDiscount(**settings["glimpses"])]
    finishers: list[Verifier] = []
    if "verifier" in settings:  # a file of version 1 has none
        verifier = NetworkVerifier(Graph(model.arrays["verifier"].tobytes()), **settings["verifier"])
        last_merge = MergeAgain(Merge(**settings["last_merge"]))
        # The verifier overrates glimpses as the proposer does, so they are discounted again.
        finishers = [Calibration(**settings["calibration"]), verifier, last_merge, *discounts]
    reach = Reach(**settings["reach"])
    return Pipeline(proposer, discounts, Merge(**settings["merge"]), model.threshold, reach, finishers)


def with_providers(pipeline: Pipeline, providers: tuple[str, ...]) -> Pipeline:
    """The pipeline with each of its networks on these execution providers."""

    def moved(part: Any) -> Any:
        if isinstance(part, NetworkProposer | NetworkVerifier):
            return replace(part, graph=replace(part.graph, providers=providers))
        return part

    parts = (pipeline.proposer, *pipeline.verifiers, *pipeline.finishers)
    if not any(isinstance(part, NetworkProposer | NetworkVerifier) for part in parts):
        raise InputError("providers apply only to the methods net and net-large")
    verifiers, finishers = ([moved(part) for part in each] for each in (pipeline.verifiers, pipeline.finishers))
    return replace(pipeline, proposer=moved(pipeline.proposer), verifiers=verifiers, finishers=finishers)
