"""The recipe of `net` and `net-large`: the proposer, then the verifier on its boxes, then their calibration."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from passerby.errors import InputError
from passerby.methods import load_model
from passerby.model_file import Model
from passerby.progress import inform
from passerby.training.corpus import Corpus
from passerby.training.net.calibrating import calibrated
from passerby.training.net.courses import Course, ProposerCourse, VerifierCourse
from passerby.training.net.export import from_onnx
from passerby.training.net.fitting import fit
from passerby.training.net.imagenet import MODEL_NAME, imagenet_filters
from passerby.training.net.layers import PROPOSER, verifier_shape
from passerby.training.net.network import Network
from passerby.training.net.settings import CROP_SIDE, SETTINGS

STEPS_FROM_SCRATCH, STEPS_OF_TUNING = 20_000, 2_000
VERIFIER_STEPS = 0.2  # for each of the proposer's; they take three times as long
# Shares of the full learning rates. Any faster, and a trained network forgets all but the new pictures.
TUNING_PACE, IMAGENET_PACE = 0.1, 0.2
PEDESTRIAN_RARELY_THERE = (0, 0, -1.3, 0, -4.5)  # what each cell of a new proposer answers
RESNET_STAGES, FROZEN_LAYERS = 3, 5


def train_net(
    corpus: Corpus, method: str, seed: int, steps: int | None, start: Model | None, checkpoints: Sequence[Path]
) -> Model:
    """checkpoints: the proposer's and the verifier's."""
    if start and start.method not in SETTINGS:
        raise InputError(f"the model to start from is {start.method}, not net")
    if steps is None:
        steps = STEPS_OF_TUNING if start else STEPS_FROM_SCRATCH
    # A file of version 1 has no verifier, so it gets the shipped one.
    arrays = load_model("net").arrays | start.arrays if start else {}
    started_from = start.provenance if start else None
    if steps:
        run = json.dumps([seed, corpus.datasets, sum(len(example.people) for example in corpus.training), started_from])
        graphs = _trained(corpus, seed, steps, {name: arrays[name].tobytes() for name in arrays}, checkpoints, run)
        arrays = {name: np.frombuffer(graph, np.uint8) for name, graph in graphs.items()}
    provenance = {"steps": steps, "from": started_from, "pretrained": f"timm/{MODEL_NAME}"}
    return calibrated(Model(method, 0.0, SETTINGS[method], arrays, provenance), corpus.validation or corpus.training)


def _trained(
    corpus: Corpus, seed: int, steps: int, start: dict[str, bytes], checkpoints: Sequence[Path], run: str
) -> dict[str, bytes]:
    """The graphs of both networks, learnt on from those in `start` or, if it is empty, made anew."""
    shape = verifier_shape(CROP_SIDE, RESNET_STAGES)
    pretrained = {} if start else imagenet_filters(shape)  # first, so that a failed download costs no training
    torch.manual_seed(seed)

    inform("Training the proposer.")
    course: Course = ProposerCourse(corpus.training, seed)
    network = from_onnx(start["proposer"], _sample(course)) if start else Network(PROPOSER, PEDESTRIAN_RARELY_THERE)
    proposer = fit(network, course, steps, TUNING_PACE if start else 1, checkpoints[0], run)

    inform("Training the verifier.")
    course = VerifierCourse(corpus.training, seed, proposer, CROP_SIDE)
    if start:
        network = from_onnx(start["verifier"], _sample(course))
    else:
        network = Network(shape)
        network.adopt(pretrained, _sample(course))
    network.freeze(FROZEN_LAYERS)
    pace = TUNING_PACE if start else IMAGENET_PACE
    verifier = fit(network, course, math.ceil(VERIFIER_STEPS * steps), pace, checkpoints[1], run)
    return {"proposer": proposer, "verifier": verifier}


def _sample(course: Course) -> torch.Tensor:
    return torch.from_numpy(course.batch(0)[0])
