"""The network's training loop, which resumes from its checkpoint."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from passerby.errors import InputError, blaming
from passerby.files import replacing
from passerby.progress import note, track
from passerby.training.corpus import Example
from passerby.training.net.crops import Batch, Cropper
from passerby.training.net.export import from_onnx, to_onnx
from passerby.training.net.learner import Learner
from passerby.training.net.mistakes import NO_MISTAKES, find_mistakes
from passerby.training.net.network import Network

WARM_UP_STEPS = 150
COOLING_SHARE = 0.6  # the rate is steady, then falls to zero over this share of the steps
STEPS_PER_ROUND = 6_000  # each round after the first begins with a search for mistakes
MOST_REPLICAS = 4
SECONDS_BETWEEN_CHECKPOINTS = 60
STEPS_BETWEEN_NOTES = 500


def fit(
    examples: list[Example], steps: int, seed: int, checkpoint: Path, run: str, start: bytes | None, pace: float
) -> bytes:
    """Train, and give the ONNX graph.

    run: describes the data and settings; a checkpoint of another run is refused.
    start: the ONNX graph to go on from, or None for random weights.
    pace: multiplies the learning rates.
    """
    torch.manual_seed(seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    cropper = Cropper(examples)
    network = from_onnx(start, torch.from_numpy(cropper.batch(seed, 0).pixels)) if start else Network()
    replicas = 1 if device.type == "cuda" else min(torch.get_num_threads(), MOST_REPLICAS)
    learner = Learner(network, device, replicas)
    step, cropper.mistakes = _resume(checkpoint, run, learner.stateful)
    saved_at = time.monotonic()
    losses: list[float] = []
    with _sharing_cores(replicas) as pool:
        while step < steps:
            if step and step % STEPS_PER_ROUND == 0:
                cropper.mistakes = find_mistakes(to_onnx(network), examples, np.random.default_rng([seed, step]), pool)
            this_round = range(step, min(steps, (step // STEPS_PER_ROUND + 1) * STEPS_PER_ROUND))
            batch_of = _supplier(_Batches(cropper, seed), this_round, device)
            progress = track(this_round, f"Training to step {this_round.stop} of {steps}", len(this_round))
            for first in (number for number in progress if (number - this_round.start) % replicas == 0):
                step = min(first + replicas, this_round.stop)
                warmth = min(1, step / WARM_UP_STEPS, (steps - first) / (COOLING_SHARE * steps))
                losses += learner.learn(batch_of, range(first, step), pace * warmth, pool)
                if len(losses) >= STEPS_BETWEEN_NOTES:
                    note(f"Step {step} of {steps}: loss {sum(losses) / len(losses):.3f}")
                    losses.clear()
                if time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS or step == steps:
                    _save(checkpoint, run, learner.stateful, step, cropper.mistakes)
                    saved_at = time.monotonic()
    return to_onnx(network)


@contextmanager
def _sharing_cores(replicas: int) -> Iterator[Executor]:
    """A thread for each replica, with its share of PyTorch's own."""
    threads = torch.get_num_threads()
    torch.set_num_threads(threads // replicas)
    try:
        with ThreadPoolExecutor(replicas) as pool:
            yield pool
    finally:
        torch.set_num_threads(threads)


class _Batches(torch.utils.data.Dataset[Batch]):
    def __init__(self, cropper: Cropper, seed: int) -> None:
        self._cropper, self._seed = cropper, seed

    def __getitem__(self, step: int) -> Batch:
        return self._cropper.batch(self._seed, step)


def _supplier(batches: _Batches, steps: range, device: torch.device) -> Callable[[int], Batch]:
    """From a step to its batch. A GPU outruns one core's cropping, so other processes crop for it, in order."""
    if device.type == "cpu":
        return batches.__getitem__
    loader = iter(torch.utils.data.DataLoader(batches, None, sampler=steps, num_workers=torch.get_num_threads() - 1))
    return lambda step: next(loader)


def _save(checkpoint: Path, run: str, stateful: list[Any], step: int, mistakes: np.ndarray) -> None:
    states = [part.state_dict() for part in stateful]
    with replacing(checkpoint) as draft:
        torch.save({"run": run, "step": step, "states": states, "mistakes": torch.from_numpy(mistakes)}, draft)


def _resume(checkpoint: Path, run: str, stateful: list[Any]) -> tuple[int, np.ndarray]:
    """Load the checkpoint, if there is one, and give the next step and its round's mistakes."""
    if not checkpoint.exists():
        return 0, NO_MISTAKES
    with blaming(checkpoint, Exception):
        saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
        if saved["run"] != run:
            raise InputError("it belongs to a run with other data or settings; delete it, or choose another output")
        for part, state in zip(stateful, saved["states"], strict=True):
            part.load_state_dict(state)
    note(f"Resuming at step {saved['step']}")
    return int(saved["step"]), np.asarray(saved.get("mistakes", NO_MISTAKES))
