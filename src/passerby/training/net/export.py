"""From trainable weights to the int8 ONNX graph that ships, and back."""

from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnx.helper import make_node

from passerby.errors import blaming
from passerby.training.net.layers import Layer, Shape
from passerby.training.net.network import ACTIVATION_CAP, PIXEL_SCALE, PIXEL_ZERO, Block, Filters, Network, folded

# Weights take 7 bits: with 8, processors without VNNI overflow when they add pairs of products.
WEIGHT_STEPS = 63
OPSET, IR_VERSION = 17, 8
RUNTIME_DOMAIN = "com.microsoft"  # ONNX itself has no 8-bit addition
# The names of the scale and zero point of each kind of map, and their values.
PIXELS, RECTIFIED, SIGNED = ("pixel_scale", "pixel_zero"), ("scale", "zero"), ("signed_scale", "signed_zero")
QUANTISATIONS = {
    PIXELS: (np.float32(PIXEL_SCALE), np.uint8(PIXEL_ZERO)),
    RECTIFIED: (np.float32(ACTIVATION_CAP / 255), np.uint8(0)),
    SIGNED: (np.float32(ACTIVATION_CAP / 127), np.uint8(128)),
}


def to_onnx(network: Network) -> bytes:
    constants: dict[str, Any] = {
        "columns": np.array([0, 0, -1, 3 * network.shape.pixels_per_column]),
        "head.weight": network.head.weight.detach().cpu().numpy().T,
        "head.bias": network.head.bias.detach().cpu().numpy(),
    }
    for names, values in QUANTISATIONS.items():
        constants.update(zip(names, values, strict=True))
    nodes = [
        make_node("Reshape", ["rgb", "columns"], ["packed"]),
        make_node("Transpose", ["packed"], ["pixels"], perm=[0, 3, 1, 2]),
    ]
    for block in network.blocks.values():
        nodes += _layer_nodes(block, network, constants)
    # The head stays in floats: 8 bits are too coarse for tight boxes.
    nodes += [
        make_node("Transpose", [network.shape.layers[-1].name], ["cells"], perm=[0, 2, 3, 1]),
        make_node("DequantizeLinear", ["cells", *RECTIFIED], ["features"]),
        make_node("MatMul", ["features", "head.weight"], ["products"]),
        make_node("Add", ["products", "head.bias"], ["outputs"]),
    ]
    used = {name for node in nodes for name in node.input}
    graph = helper.make_graph(
        nodes,
        "passerby",
        [helper.make_tensor_value_info("rgb", onnx.TensorProto.UINT8, ["batch", "height", "width", 3])],
        [helper.make_tensor_value_info("outputs", onnx.TensorProto.FLOAT, ["batch", "rows", "columns", 5])],
        [numpy_helper.from_array(np.asarray(value), key) for key, value in constants.items() if key in used],
    )
    opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(RUNTIME_DOMAIN, 1)]
    return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION).SerializeToString())


def _layer_nodes(block: Block, network: Network, constants: dict[str, Any]) -> list[onnx.NodeProto]:
    """The nodes of one layer. Its weights are added to `constants`."""
    layer, nodes = block.layer, []
    name, source = layer.name, layer.inputs[0]
    if len(layer.inputs) == 2:
        constants[f"{name}.enlarged.shape"] = np.array([0, -1, 0, network.blocks[layer.inputs[1]].layer.channels])
        nodes += _doubled(layer.inputs[1], f"{name}.enlarged")
        nodes.append(make_node("Concat", [source, f"{name}.enlarged"], [f"{name}.joined"], axis=1))
        source = f"{name}.joined"
    given = PIXELS if source == "pixels" else RECTIFIED
    gives = SIGNED if layer.signed or layer.adds else RECTIFIED
    keys = [f"{name}.{part}" for part in ("weight", "steps", "zeros", "bias")]
    constants.update(zip(keys, _quantised(block, QUANTISATIONS[given][0]), strict=True))
    sums = f"{name}.sums" if layer.adds or layer.pooled else name
    window: dict[str, Any] = {"kernel_shape": layer.kernel, "strides": layer.stride, "pads": block.padding * 2}
    nodes.append(make_node("QLinearConv", [source, *given, *keys[:3], *gives, keys[3]], [sums], **window))
    if layer.adds:
        added = SIGNED if network.blocks[layer.adds].layer.signed else RECTIFIED
        operands = [sums, *SIGNED, layer.adds, *added, *RECTIFIED]
        nodes.append(make_node("QLinearAdd", operands, [name], domain=RUNTIME_DOMAIN))
    if layer.pooled:
        nodes.append(make_node("MaxPool", [sums], [name], kernel_shape=(3, 3), strides=(2, 2), pads=(1, 1, 1, 1)))
    return nodes


def _doubled(source: str, target: str) -> list[onnx.NodeProto]:
    """Nearest-neighbour enlargement by copying runs of bytes, several times as fast as the Resize operator."""
    cells, cell_pairs, row_pairs, large = (f"{target}.{step}" for step in ("cells", "wide", "tall", "large"))
    return [
        make_node("Transpose", [source], [cells], perm=[0, 2, 3, 1]),
        make_node("Concat", [cells, cells], [cell_pairs], axis=3),
        make_node("Concat", [cell_pairs, cell_pairs], [row_pairs], axis=2),
        make_node("Reshape", [row_pairs, f"{target}.shape"], [large]),
        make_node("Transpose", [large], [target], perm=[0, 3, 1, 2]),
    ]


def _quantised(block: Block, input_scale: np.float32) -> list[np.ndarray]:
    """Integer weights, their steps and zero points, and integer biases."""
    weight, bias = folded(block.convolution, block.norm)
    # A filter that has died must keep steps in which its bias can be counted.
    steps = torch.maximum(weight.abs().amax(dim=(1, 2, 3)) / WEIGHT_STEPS, 1e-7 * bias.abs() + 1e-12)
    integer_weight = (weight / steps[:, None, None, None]).round().to(torch.int8)
    integer_bias = (bias / (steps * float(input_scale))).round().int()
    parts = (integer_weight, steps, torch.zeros(len(steps), dtype=torch.int8), integer_bias)
    return [part.cpu().contiguous().numpy() for part in parts]


def from_onnx(graph: bytes, pixels: torch.Tensor) -> Network:
    """A trainable network of the graph's shape that computes what it does. `pixels` is a training batch."""
    with blaming("the model to start from holds no network that can be trained", Exception):
        stored = onnx.load_from_string(graph).graph
        constants = {tensor.name: torch.tensor(numpy_helper.to_array(tensor)) for tensor in stored.initializer}
        makers = {node.output[0]: node for node in stored.node}
        layers, filters = [], {}
        for node in (node for node in stored.node if node.op_type == "QLinearConv"):
            input_scale, weight, steps, bias = (constants[node.input[index]] for index in (1, 3, 4, 8))
            layers.append(_layer_of(node, len(weight), makers))
            filters[layers[-1].name] = Filters(weight * steps[:, None, None, None], bias * steps * input_scale)
        network = Network(Shape(tuple(layers), int(constants["columns"][-1]) // 3))
        network.head.load_state_dict({"weight": constants["head.weight"].T, "bias": constants["head.bias"]})
    network.adopt(filters, pixels)
    return network


def _layer_of(convolution: onnx.NodeProto, channels: int, makers: dict[str, onnx.NodeProto]) -> Layer:
    """The layer that `_layer_nodes` wrote around this node."""
    name = convolution.input[3].removesuffix(".weight")
    inputs: tuple[str, ...] = (convolution.input[0],)
    if inputs == (f"{name}.joined",):
        inputs = (makers[f"{name}.joined"].input[0], makers[f"{name}.enlarged.cells"].input[0])
    window = {attribute.name: tuple(attribute.ints) for attribute in convolution.attribute}
    last = makers[name]
    return Layer(
        name,
        channels,
        inputs,
        window["kernel_shape"],
        window["strides"],
        padded=window["pads"][:2] == tuple(side // 2 for side in window["kernel_shape"]),
        adds=last.input[3] if last.op_type == "QLinearAdd" else None,
        signed=last is convolution and convolution.input[6] == SIGNED[0],
        pooled=last.op_type == "MaxPool",
    )
