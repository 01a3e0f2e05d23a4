"""Write the encoder as an ONNX graph for one text at a time, with integer weights."""

from pathlib import Path

import numpy as np
import onnx
import torch
from afteraction_embedded.encoder import MEANING
from afteraction_embedded.pieces import WIDTH, WINDOW_HEAD, WINDOW_TAIL
from onnx import helper, numpy_helper
from student import MIDDLE_LAYER, Student

# Seven bits, because processors without VNNI overflow on eight and would answer differently.
_LARGEST = 63
_FIRST_POSITION = 2  # XLM-R counts positions from after its padding id
_FUSED = {"DynamicQuantizeMatMul", "MultiHeadAttention", "Gelu"}


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def op(self, kind: str, *inputs, **attributes) -> str:
        """Add a node. An input is the name of another node's output, or an array."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"t{len(self.nodes)}"
        domain = "com.microsoft" if kind in _FUSED else ""
        self.nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, value) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(torch.as_tensor(value).detach().numpy(), name))
        return name

    def linear(self, x: str, layer, *, has_peaks: bool = False) -> str:
        """Where a few pieces have huge activations, each piece is scaled alone before all are quantised together."""
        weight = layer.weight.detach().numpy().T
        step = np.abs(weight).max(axis=0) / _LARGEST
        quantised = np.round(weight / step).astype(np.int8), step, np.zeros(len(step), np.int8)
        if not has_peaks:
            return self.op("DynamicQuantizeMatMul", x, *quantised, layer.bias)
        largest = self.op("ReduceMax", self.op("Abs", x), axes=[2])
        product = self.op("DynamicQuantizeMatMul", self.op("Div", x, largest), *quantised)
        return self.op("Add", self.op("Mul", product, largest), layer.bias)

    def add_and_normalise(self, x: str, other: str, norm) -> str:
        return self.op("LayerNormalization", self.op("Add", x, other), norm.weight, norm.bias, epsilon=norm.eps)

    def block(self, queries: str, x: str, layer) -> str:
        attention, mixer = layer.attention.self, layer.attention.output
        inputs = self.linear(queries, attention.query), self.linear(x, attention.key), self.linear(x, attention.value)
        attended = self.op("MultiHeadAttention", *inputs, num_heads=attention.num_attention_heads)
        x = self.add_and_normalise(self.linear(attended, mixer.dense), queries, mixer.LayerNorm)
        wide = self.op("Gelu", self.linear(x, layer.intermediate.dense, has_peaks=True))
        return self.add_and_normalise(self.linear(wide, layer.output.dense, has_peaks=True), x, layer.output.LayerNorm)


def export(student: Student, path: Path) -> None:
    graph, embeddings = _Graph(), student.embeddings
    positions = embeddings.position_embeddings.weight[_FIRST_POSITION:][: WINDOW_HEAD + WINDOW_TAIL + 2]
    positions = (positions + embeddings.token_type_embeddings.weight[0])[None]
    used = graph.op("Slice", positions, [0], graph.op("Shape", "pieces", start=1, end=2), [1])
    states = [graph.add_and_normalise("pieces", used, embeddings.LayerNorm)]
    *layers, last = student.layers
    for layer in layers:
        states.append(graph.block(states[-1], states[-1], layer))
    # Only the first position of the last layer is read, so only that is computed.
    first = graph.block(graph.op("Slice", states[-1], [0], [1], [1]), states[-1], last)
    meaning = graph.op("Concat", first, graph.op("ReduceMean", states[MIDDLE_LAYER], axes=[1]), axis=2)
    topic = graph.op("Add", graph.op("MatMul", meaning, student.topic.weight.T), student.topic.bias)
    output = graph.op("Concat", meaning, topic, axis=2)
    proto = helper.make_graph(
        graph.nodes,
        "encoder",
        [helper.make_tensor_value_info("pieces", onnx.TensorProto.FLOAT, [1, "length", WIDTH])],
        [helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, [1, 1, MEANING + WIDTH])],
        graph.constants,
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    onnx.save(helper.make_model(proto, opset_imports=opsets, ir_version=8), path)
