"""The networks in PyTorch: plain convolutions, which int8 kernels run near the processor's peak."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from passerby.training.net.layers import Layer, Shape

# Activations are capped at this, so that one fixed 8-bit scale serves every layer and export needs no calibration.
ACTIVATION_CAP = 6.0
PIXEL_ZERO, PIXEL_SCALE = 128, 1 / 64


class Filters(NamedTuple):
    """A convolution with its normalisation folded in."""

    weight: Tensor
    bias: Tensor


@torch.no_grad()
def folded(convolution: nn.Conv2d, norm: Any) -> Filters:
    gain = norm.weight / (norm.running_var + norm.eps).sqrt()
    return Filters(convolution.weight * gain[:, None, None, None], norm.bias - norm.running_mean * gain)


class Block(nn.Module):
    def __init__(self, layer: Layer, channels_in: int) -> None:
        super().__init__()
        self.layer = layer
        self.padding = [side // 2 if layer.padded else 0 for side in layer.kernel]
        window: dict[str, Any] = {"kernel_size": layer.kernel, "stride": layer.stride, "padding": self.padding}
        self.convolution = nn.Conv2d(channels_in, layer.channels, bias=False, **window)
        self.norm = nn.BatchNorm2d(layer.channels, momentum=0.03)

    def forward(self, maps: dict[str, Tensor]) -> Tensor:
        layer, joined = self.layer, maps[self.layer.inputs[0]]
        if len(layer.inputs) == 2:
            joined = torch.cat([joined, nn.functional.interpolate(maps[layer.inputs[1]], scale_factor=2)], dim=1)
        result = self.norm(self.convolution(joined))
        if layer.adds:
            result = result + maps[layer.adds]
        if layer.pooled:
            result = nn.functional.max_pool2d(result, 3, 2, 1)
        return nn.functional.hardtanh(result, -ACTIVATION_CAP if layer.signed else 0, ACTIVATION_CAP)


class Network(nn.Module):
    """From (batch, height, width, 3) uint8 to (batch, rows, columns, 5): a box and a score's logit for each cell."""

    def __init__(self, shape: Shape, first_answer: tuple[float, ...] = (0, 0, 0, 0, 0)) -> None:
        super().__init__()
        self.shape = shape
        channels = {"pixels": 3 * shape.pixels_per_column} | {layer.name: layer.channels for layer in shape.layers}
        self.blocks = {layer.name: Block(layer, sum(channels[name] for name in layer.inputs)) for layer in shape.layers}
        self.registered = nn.ModuleDict(self.blocks)
        self.head = nn.Linear(shape.layers[-1].channels, 5)
        with torch.no_grad():
            self.head.weight.mul_(0.1)
            self.head.bias.copy_(torch.tensor(first_answer))

    def forward(self, pixels: Tensor, *, bfloat16: bool = False) -> Tensor:
        columns = pixels.flatten(2).unflatten(2, (-1, 3 * self.shape.pixels_per_column)).permute(0, 3, 1, 2)
        maps = {"pixels": (columns.to(torch.bfloat16 if bfloat16 else torch.float32) - PIXEL_ZERO) * PIXEL_SCALE}
        with torch.autocast(pixels.device.type, torch.bfloat16, enabled=bfloat16):
            for name, block in self.blocks.items():
                maps[name] = block(maps)
        outputs: Tensor = self.head(maps[self.shape.layers[-1].name].permute(0, 2, 3, 1).float())
        return outputs

    @torch.no_grad()
    def adopt(self, filters: Mapping[str, Filters], pixels: Tensor) -> None:
        """Make the named layers compute what these filters do.

        Folding lost the normalisation's statistics, so they are measured again on `pixels`, a training batch.
        """
        hooks = []
        for name, (weight, bias) in filters.items():
            # Filters of equal length, as after training, so that one learning rate suits them all.
            lengths = weight.flatten(1).norm(dim=1).clamp(min=1e-9)
            self.blocks[name].convolution.weight.copy_(weight / lengths[:, None, None, None])
            hooks.append(self.blocks[name].norm.register_forward_pre_hook(_unfolding(lengths, bias)))
        self.eval()(pixels)
        for hook in hooks:
            hook.remove()
        self.train()

    def freeze(self, count: int) -> None:
        """Keep the first layers as they are, which spares most of their cost in training."""
        for block in list(self.blocks.values())[:count]:
            block.requires_grad_(False).eval()


def _unfolding(gain: Tensor, bias: Tensor) -> Any:
    """A hook that makes a normalisation compute gain * x + bias, under the statistics of the batch that it sees."""

    def hook(norm: Any, inputs: tuple[Tensor]) -> None:
        variance, mean = torch.var_mean(inputs[0], dim=(0, 2, 3))
        norm.running_mean.copy_(mean)
        norm.running_var.copy_(variance)
        norm.weight.copy_(gain * (variance + norm.eps).sqrt())
        norm.bias.copy_(bias + gain * mean)

    return hook
