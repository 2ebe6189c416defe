"""The verifier's first filters, from a ResNet-18 that has learnt ImageNet."""

import torch

from passerby.errors import blaming, import_extra
from passerby.training.net.layers import Shape
from passerby.training.net.network import PIXEL_SCALE, PIXEL_ZERO, Filters, folded
from passerby.training.teacher import IMAGENET_DEVIATION, IMAGENET_MEAN

MODEL_NAME = "resnet18.a1_in1k"  # timm's; Apache-2.0
ACTIVATION_GAIN = 1 / 3  # its activations reach three times our cap


def imagenet_filters(shape: Shape) -> dict[str, Filters]:
    """Filters for those layers of a `verifier_shape` that ResNet-18 has."""
    timm = import_extra("timm", "train-net")
    with blaming(f"cannot load the pretrained weights timm/{MODEL_NAME}", Exception):
        resnet = timm.create_model(MODEL_NAME, pretrained=True)
    filters = {"stem": _for_our_pixels(folded(resnet.conv1, resnet.bn1))}
    for stage in range(1, 5):
        for number, block in enumerate(getattr(resnet, f"layer{stage}")):
            pairs = {
                "first": (block.conv1, block.bn1),
                "second": (block.conv2, block.bn2),
                "shortcut": block.downsample,
            }
            for part, pair in pairs.items():
                if pair is not None:
                    weight, bias = folded(*pair)
                    filters[f"stage{stage}_{number}_{part}"] = Filters(weight, bias * ACTIVATION_GAIN)
    return {layer.name: filters[layer.name] for layer in shape.layers if layer.name in filters}


def _for_our_pixels(stem: Filters) -> Filters:
    mean, deviation = (255 * torch.from_numpy(each)[:, None, None] for each in (IMAGENET_MEAN, IMAGENET_DEVIATION))
    bias = stem.bias + (stem.weight * (PIXEL_ZERO - mean) / deviation).sum(dim=(1, 2, 3))
    return Filters(stem.weight / deviation / PIXEL_SCALE * ACTIVATION_GAIN, bias * ACTIVATION_GAIN)
