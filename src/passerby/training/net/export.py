"""From trainable weights to the int8 ONNX graph that ships, and back."""

from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from passerby.errors import blaming
from passerby.training.net.network import (
    ACTIVATION_CAP,
    LAYERS,
    PIXEL_SCALE,
    PIXEL_ZERO,
    PIXELS_PER_COLUMN,
    Block,
    Network,
    weight_scales,
)

ACTIVATION_SCALE = ACTIVATION_CAP / 255
OPSET, IR_VERSION = 17, 8


def to_onnx(network: Network) -> bytes:
    constants: dict[str, Any] = {
        "columns": np.array([1, 0, -1, 3 * PIXELS_PER_COLUMN]),
        "pixel_scale": np.float32(PIXEL_SCALE),
        "pixel_zero": np.uint8(PIXEL_ZERO),
        "scale": np.float32(ACTIVATION_SCALE),
        "zero": np.uint8(0),
        "head.weight": network.head.weight.detach().cpu().numpy().T,
        "head.bias": network.head.bias.detach().cpu().numpy(),
    }
    node = helper.make_node
    nodes = [
        node("Reshape", ["rgb", "columns"], ["packed"]),
        node("Transpose", ["packed"], ["pixels"], perm=[0, 3, 1, 2]),
    ]
    for name, _, inputs, kernel, stride in LAYERS:
        source, block = inputs[0], network.blocks[name]
        if len(inputs) == 2:
            source = f"{name}.joined"
            constants[f"{name}.enlarged.shape"] = np.array([1, -1, 0, network.blocks[inputs[1]].norm.num_features])
            nodes += _doubled(inputs[1], f"{name}.enlarged")
            nodes.append(node("Concat", [inputs[0], f"{name}.enlarged"], [source], axis=1))
        scale, zero = ("pixel_scale", "pixel_zero") if source == "pixels" else ("scale", "zero")
        keys = [f"{name}.{part}" for part in ("weight", "steps", "zeros", "bias")]
        constants.update(zip(keys, _quantised(block, constants[scale]), strict=True))
        operands = [source, scale, zero, *keys[:3], "scale", "zero", keys[3]]
        nodes.append(node("QLinearConv", operands, [name], kernel_shape=kernel, strides=stride, pads=block.padding * 2))
    # The head stays in floats: 8 bits are too coarse for tight boxes.
    nodes += [
        node("Transpose", [LAYERS[-1].name], ["cells"], perm=[0, 2, 3, 1]),
        node("DequantizeLinear", ["cells", "scale", "zero"], ["features"]),
        node("MatMul", ["features", "head.weight"], ["products"]),
        node("Add", ["products", "head.bias"], ["outputs"]),
    ]
    graph = helper.make_graph(
        nodes,
        "passerby",
        [helper.make_tensor_value_info("rgb", onnx.TensorProto.UINT8, [1, "height", "width", 3])],
        [helper.make_tensor_value_info("outputs", onnx.TensorProto.FLOAT, [1, "rows", "columns", 5])],
        [numpy_helper.from_array(np.asarray(value), key) for key, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)
    return bytes(model.SerializeToString())


def _doubled(source: str, target: str) -> list[onnx.NodeProto]:
    """Nearest-neighbour enlargement by copying runs of bytes, several times as fast as the Resize operator."""
    cells, cell_pairs, row_pairs, large = (f"{target}.{step}" for step in ("cells", "wide", "tall", "large"))
    return [
        helper.make_node("Transpose", [source], [cells], perm=[0, 2, 3, 1]),
        helper.make_node("Concat", [cells, cells], [cell_pairs], axis=3),
        helper.make_node("Concat", [cell_pairs, cell_pairs], [row_pairs], axis=2),
        helper.make_node("Reshape", [row_pairs, f"{target}.shape"], [large]),
        helper.make_node("Transpose", [large], [target], perm=[0, 3, 1, 2]),
    ]


@torch.no_grad()
def _quantised(block: Block, input_scale: float) -> list[np.ndarray]:
    """Integer weights, their steps and zero points, and integer biases, with the normalisation folded in."""
    norm: Any = block.norm
    gain = norm.weight / (norm.running_var + norm.eps).sqrt()
    weight, bias = block.convolution.weight * gain[:, None, None, None], norm.bias - norm.running_mean * gain
    steps = weight_scales(weight)
    integer_bias = (bias / (steps.flatten() * input_scale)).round().clamp(-(2**30), 2**30).int()
    integer_weight, zeros = (weight / steps).round().to(torch.int8), torch.zeros(len(steps), dtype=torch.int8)
    parts = (integer_weight, steps.flatten(), zeros, integer_bias)
    return [part.cpu().contiguous().numpy() for part in parts]


@torch.no_grad()
def from_onnx(graph: bytes, pixels: torch.Tensor) -> Network:
    """A trainable network that computes what the graph does.

    Folding lost the normalisation's statistics, so they are measured again on `pixels`, a batch of training crops.
    """
    network = Network().eval()
    with blaming("the model to start from is not a network of this shape", Exception):
        stored = onnx.load_from_string(graph).graph.initializer
        constants = {tensor.name: torch.tensor(numpy_helper.to_array(tensor)) for tensor in stored}
        network.head.load_state_dict({"weight": constants["head.weight"].T, "bias": constants["head.bias"]})
        hooks = []
        for name, block in network.blocks.items():
            steps = constants[f"{name}.steps"]
            weight = constants[f"{name}.weight"] * steps[:, None, None, None]
            bias = constants[f"{name}.bias"] * steps * (PIXEL_SCALE if name == LAYERS[0].name else ACTIVATION_SCALE)
            # Filters of equal length, as after training, so that one learning rate suits them all.
            lengths = weight.flatten(1).norm(dim=1).clamp(min=1e-9)
            block.convolution.weight.copy_(weight / lengths[:, None, None, None])
            hooks.append(block.norm.register_forward_pre_hook(_unfolding(lengths, bias)))
    network(pixels)
    for hook in hooks:
        hook.remove()
    return network


def _unfolding(gain: torch.Tensor, bias: torch.Tensor) -> Any:
    """A hook that makes a normalisation compute gain * x + bias, under the statistics of the batch that it sees."""

    def hook(norm: Any, inputs: tuple[torch.Tensor]) -> None:
        variance, mean = torch.var_mean(inputs[0], dim=(0, 2, 3))
        norm.running_mean.copy_(mean)
        norm.running_var.copy_(variance)
        norm.weight.copy_(gain * (variance + norm.eps).sqrt())
        norm.bias.copy_(bias + gain * mean)

    return hook
