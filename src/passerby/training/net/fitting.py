"""A network's training loop, which resumes from its checkpoint."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from passerby.errors import InputError, blaming
from passerby.files import replacing
from passerby.progress import inform, track
from passerby.training.net.courses import Course
from passerby.training.net.export import to_onnx
from passerby.training.net.learner import Batch, Learner
from passerby.training.net.network import Network

WARM_UP_STEPS = 150
COOLING_SHARE = 0.6  # the rate is steady, then falls to zero over this share of the steps
STEPS_PER_ROUND = 6_000  # each begins with a search for mistakes
MOST_REPLICAS = 4
SECONDS_BETWEEN_CHECKPOINTS = 60
STEPS_BETWEEN_NOTES = 500


def fit(network: Network, course: Course, steps: int, pace: float, checkpoint: Path, run: str) -> bytes:
    """Train, and give the ONNX graph.

    pace: multiplies the learning rates.
    run: describes the data and settings; a checkpoint of another run is refused.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    replicas = 1 if device.type == "cuda" else min(torch.get_num_threads(), MOST_REPLICAS)
    learner = Learner(network, course.loss, device, replicas)
    stateful = [*learner.stateful, course]
    step = _resume(checkpoint, run, stateful)
    saved_at = time.monotonic()
    losses: list[float] = []
    with _sharing_cores(replicas) as pool:
        while step < steps:
            if step % STEPS_PER_ROUND == 0:
                course.review(to_onnx(network), step, pool)
            this_round = range(step, min(steps, (step // STEPS_PER_ROUND + 1) * STEPS_PER_ROUND))
            batch_of = _supplier(_Batches(course), this_round, device)
            progress = track(this_round, f"Training to step {this_round.stop} of {steps}", len(this_round))
            for first in (number for number in progress if (number - this_round.start) % replicas == 0):
                step = min(first + replicas, this_round.stop)
                warmth = min(1, step / WARM_UP_STEPS, (steps - first) / (COOLING_SHARE * steps))
                losses += learner.learn(batch_of, range(first, step), pace * warmth, pool)
                if len(losses) >= STEPS_BETWEEN_NOTES:
                    inform(f"Step {step} of {steps}: loss {sum(losses) / len(losses):.3f}")
                    losses.clear()
                if time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS or step == steps:
                    _save(checkpoint, run, stateful, step)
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
    def __init__(self, course: Course) -> None:
        self._course = course

    def __getitem__(self, step: int) -> Batch:
        return self._course.batch(step)


def _supplier(batches: _Batches, steps: range, device: torch.device) -> Callable[[int], Batch]:
    """From a step to its batch. A GPU outruns one core's cropping, so other processes crop for it, in order."""
    if device.type == "cpu":
        return batches.__getitem__
    loader = iter(torch.utils.data.DataLoader(batches, None, sampler=steps, num_workers=torch.get_num_threads() - 1))
    return lambda step: next(loader)


def _save(checkpoint: Path, run: str, stateful: list[Any], step: int) -> None:
    states = [part.state_dict() for part in stateful]
    with replacing(checkpoint) as draft:
        torch.save({"run": run, "step": step, "states": states}, draft)


def _resume(checkpoint: Path, run: str, stateful: list[Any]) -> int:
    """Load the checkpoint, if there is one, and give the next step."""
    if not checkpoint.exists():
        return 0
    with blaming(checkpoint, Exception):
        saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
        if saved["run"] != run:
            raise InputError("it belongs to a run with other data or settings; delete it, or choose another output")
        for part, state in zip(stateful, saved["states"], strict=True):
            part.load_state_dict(state)
    inform(f"Resuming at step {saved['step']}")
    return int(saved["step"])
