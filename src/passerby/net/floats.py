"""An int8 graph rewritten in floats, for devices that have no int8 kernels.

Each map keeps the range of its 8-bit form, 0 to 255, and is only not rounded.
"""

from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper


def in_floats(int8_model: bytes) -> bytes:
    model = onnx.load_from_string(int8_model)
    graph = _Rewriter(model.graph)
    graph.add("Cast", "rgb", result="rgb.floats", to=onnx.TensorProto.FLOAT)
    rewrites = {"QLinearConv": graph.convolve, "QLinearAdd": graph.sum, "DequantizeLinear": graph.dequantise}
    for node in model.graph.node:
        node.input[:] = ["rgb.floats" if name == "rgb" else name for name in node.input]
        rewrites.get(node.op_type, graph.nodes.append)(node)
    used = {name for node in graph.nodes for name in node.input}
    constants = [numpy_helper.from_array(value, name) for name, value in graph.constants.items() if name in used]
    floats = onnx.helper.make_graph(graph.nodes, model.graph.name, model.graph.input, model.graph.output, constants)
    standard = [opset for opset in model.opset_import if not opset.domain]
    rewritten = onnx.helper.make_model(floats, opset_imports=standard, ir_version=model.ir_version)
    return bytes(rewritten.SerializeToString())


class _Rewriter:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        self.nodes: list[onnx.NodeProto] = []

    def add(self, operator: str, *operands: str | np.ndarray | float, result: str = "", **attributes: Any) -> str:
        """Append a node, and give its result's name. Operands that are numbers become constants."""
        result = result or f"float.{len(self.nodes)}"
        names = [each if isinstance(each, str) else f"{result}.{place}" for place, each in enumerate(operands)]
        for name, operand in zip(names, operands, strict=True):
            if not isinstance(operand, str):
                self.constants[name] = np.asarray(operand, np.float32)
        self.nodes.append(onnx.helper.make_node(operator, names, [result], **attributes))
        return result

    def convolve(self, node: onnx.NodeProto) -> None:
        scale, zero, weight, steps, _, new_scale, new_zero, bias = (self.constants[name] for name in node.input[1:])
        gain = scale * steps / new_scale
        centred = self.add("Sub", node.input[0], zero) if zero else node.input[0]
        window: dict[str, Any] = {attribute.name: list(attribute.ints) for attribute in node.attribute}
        sums = self.add("Conv", centred, weight * gain[:, None, None, None], bias * gain + new_zero, **window)
        self.add("Clip", sums, 0, 255, result=node.output[0])

    def sum(self, node: onnx.NodeProto) -> None:
        new_scale = self.constants[node.input[6]]  # sums are rectified, so their zero point is 0
        terms = [self._real(*node.input[first : first + 3], unit=new_scale) for first in (0, 3)]
        self.add("Clip", self.add("Add", *terms), 0, 255, result=node.output[0])

    def dequantise(self, node: onnx.NodeProto) -> None:
        self.add("Identity", self._real(*node.input, unit=1), result=node.output[0])

    def _real(self, *quantised: str, unit: np.ndarray | float) -> str:
        source, scale, zero = quantised
        return self.add("Mul", self.add("Sub", source, self.constants[zero]), self.constants[scale] / unit)
