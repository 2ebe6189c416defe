"""One update of the network from a few batches."""

import copy
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from passerby.training.net.network import Network

FILTER_RATE, FILTER_DECAY = 0.004, 0.04
OTHER_RATE = 0.003

Batch = tuple[np.ndarray, ...]
"""Pixels, then whatever the loss takes after the network's outputs."""


class Learner:
    """Muon trains the filters, as it learns more from each crop than AdamW does, and AdamW trains the rest.

    replicas: how many batches go through the network at once. A batch is too small to share among cores well.
    """

    def __init__(self, network: Network, loss: Callable[..., Tensor], device: torch.device, replicas: int) -> None:
        network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._loss, self._device = loss, device
        self._weights = [weight for weight in network.parameters() if weight.requires_grad]
        on_gpu = device.type == "cuda"
        self._bfloat16 = torch.cuda.is_bf16_supported() if on_gpu else torch.cpu._is_avx512_bf16_supported()
        # The copies share the weights, and have only their running statistics to themselves.
        shared = {id(weight): weight for weight in self._weights}
        self._replicas = [network, *(copy.deepcopy(network, dict(shared)) for _ in range(replicas - 1))]
        # Muon takes matrices, so it gets flat views of the filters' memory.
        self._views = [nn.Parameter(_as_matrix(weight.data)) for weight in self._weights]
        filters = [view for view, weight in zip(self._views, self._weights, strict=True) if weight.ndim == 4]
        others = [view for view, weight in zip(self._views, self._weights, strict=True) if weight.ndim < 4]
        self._optimisers = (
            torch.optim.Muon(
                filters, weight_decay=FILTER_DECAY, momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw"
            ),
            torch.optim.AdamW(others, weight_decay=0, betas=(0.9, 0.99), fused=True),
        )
        self.stateful: list[Any] = [network, *self._optimisers]

    def learn(self, batch_of: Callable[[int], Batch], steps: range, pace: float, pool: Executor) -> Sequence[float]:
        """Move the weights, at this share of the full rates, and give the loss of each step's batch."""
        lessons = pool.map(lambda replica, step: self._gradients(replica, batch_of(step)), self._replicas, steps)
        losses, gradients = zip(*lessons, strict=True)
        for view, parts in zip(self._views, zip(*gradients, strict=True), strict=True):
            view.grad = _as_matrix(sum(parts[1:], parts[0]) / len(parts))
        for optimiser, rate in zip(self._optimisers, (FILTER_RATE, OTHER_RATE), strict=True):
            optimiser.param_groups[0]["lr"] = rate * pace
            optimiser.step()
        return losses

    def _gradients(self, network: Network, batch: Batch) -> tuple[float, tuple[Tensor, ...]]:
        pixels, *targets = (torch.as_tensor(part, device=self._device) for part in batch)
        loss = self._loss(network(pixels, bfloat16=self._bfloat16), *targets)
        return loss.item(), torch.autograd.grad(loss, self._weights)


def _as_matrix(weight: Tensor) -> Tensor:
    return weight.permute(0, 2, 3, 1).reshape(len(weight), -1) if weight.ndim == 4 else weight.contiguous()
