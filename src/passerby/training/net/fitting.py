"""The network's training loop, which resumes from its checkpoint."""

import time
from pathlib import Path
from typing import Any

import torch
from torch import nn

from passerby.errors import InputError, blaming
from passerby.files import replacing
from passerby.progress import note, track
from passerby.training.corpus import Example
from passerby.training.net.crops import Cropper
from passerby.training.net.export import from_onnx, to_onnx
from passerby.training.net.loss import detection_loss
from passerby.training.net.network import Network

WARM_UP_STEPS = 150
COOLING_SHARE = 0.6  # the rate is steady, then falls to zero over this share of the steps
FILTER_RATE, FILTER_DECAY = 0.004, 0.04
OTHER_RATE = 0.003
SECONDS_BETWEEN_CHECKPOINTS = 60
STEPS_BETWEEN_NOTES = 500


class Optimisers:
    """Muon for the filters, which learns more from each crop than AdamW does, and AdamW for the rest."""

    def __init__(self, network: Network) -> None:
        self._filters = [weight for weight in network.parameters() if weight.ndim == 4]
        # Muon takes matrices, so it gets flat views of the filters' memory.
        self._flat = [nn.Parameter(_flattened(weight.data)) for weight in self._filters]
        others = [weight for weight in network.parameters() if weight.ndim < 4]
        self.each: list[torch.optim.Optimizer] = [
            torch.optim.Muon(
                self._flat, weight_decay=FILTER_DECAY, momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw"
            ),
            torch.optim.AdamW(others, weight_decay=0, betas=(0.9, 0.99), fused=True),
        ]

    def step(self, pace: float) -> None:
        for flat, weight in zip(self._flat, self._filters, strict=True):
            flat.grad = None if weight.grad is None else _flattened(weight.grad)
        for optimiser, rate in zip(self.each, (FILTER_RATE, OTHER_RATE), strict=True):
            optimiser.param_groups[0]["lr"] = rate * pace
            optimiser.step()


def _flattened(filters: torch.Tensor) -> torch.Tensor:
    return filters.permute(0, 2, 3, 1).reshape(len(filters), -1)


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
    bfloat16 = torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
    cropper = Cropper(examples)
    network = from_onnx(start, torch.from_numpy(cropper.batch(seed, 0).pixels)) if start else Network()
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimisers = Optimisers(network)
    stateful: list[Any] = [network, *optimisers.each]
    first = _resume(checkpoint, run, stateful)

    # A GPU outruns one core's cropping.
    workers = torch.get_num_threads() - 1 if device.type == "cuda" else 0
    batches = torch.utils.data.DataLoader(
        _Batches(cropper, seed), None, sampler=range(first, steps), num_workers=workers
    )
    saved_at, losses = time.monotonic(), []
    for step, batch in enumerate(track(batches, "Training", len(batches)), start=first):
        pixels, people, ignored = (part.to(device) for part in batch)
        loss = detection_loss(network(pixels, bfloat16=bfloat16), people, ignored)
        network.zero_grad()
        loss.backward()
        optimisers.step(pace * min(1, (step + 1) / WARM_UP_STEPS, (steps - step) / (COOLING_SHARE * steps)))
        losses.append(loss.item())
        if len(losses) == STEPS_BETWEEN_NOTES:
            note(f"Step {step + 1} of {steps}: loss {sum(losses) / len(losses):.3f}")
            losses.clear()
        if time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS or step + 1 == steps:
            with replacing(checkpoint) as draft:
                torch.save({"run": run, "step": step + 1, "states": [part.state_dict() for part in stateful]}, draft)
            saved_at = time.monotonic()
    return to_onnx(network)


class _Batches(torch.utils.data.Dataset[Any]):
    def __init__(self, cropper: Cropper, seed: int) -> None:
        self._cropper, self._seed = cropper, seed

    def __getitem__(self, step: int) -> Any:
        return self._cropper.batch(self._seed, step)


def _resume(checkpoint: Path, run: str, stateful: list[Any]) -> int:
    """Load the checkpoint, if there is one, and give the next step."""
    if not checkpoint.exists():
        return 0
    with blaming(checkpoint):
        saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
        if saved["run"] != run:
            raise InputError("it belongs to a run with other data or settings; delete it, or choose another output")
        for part, state in zip(stateful, saved["states"], strict=True):
            part.load_state_dict(state)
    note(f"Resuming at step {saved['step']}")
    return int(saved["step"])
