"""Writes a BERT-shaped encoder as a fused int8 ONNX graph, straight from its weights.

The graph takes one sequence of word vectors, with no padding, and gives its embedding.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from workers.scoring.encoder import first_position

Weights = Mapping[str, NDArray[np.float32]]

_describe = helper.make_tensor_value_info


def build_graph(config: dict[str, Any], weights: Weights, first_token: bool) -> ModelProto:
    graph = _Graph(weights, config["layer_norm_eps"])
    places = weights["embeddings.position_embeddings.weight"][first_position(config) :]
    places = places + weights["embeddings.token_type_embeddings.weight"][0]
    states = graph.add_and_normalise(
        graph.node("Cast", "words", to=TensorProto.FLOAT),
        graph.node("Gather", graph.constant(places), "positions"),
        "embeddings.LayerNorm",
    )
    for index in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{index}"
        keys, values = (graph.linear(states, f"{layer}.attention.self.{part}") for part in ("key", "value"))
        if first_token and index == config["num_hidden_layers"] - 1:
            # Nothing reads the other tokens' last states.
            states = graph.node("Gather", states, graph.constant(np.array([0])), axis=1)
        queries = graph.linear(states, f"{layer}.attention.self.query")
        mixed = graph.fused("MultiHeadAttention", queries, keys, values, num_heads=config["num_attention_heads"])
        mixed = graph.linear(mixed, f"{layer}.attention.output.dense")
        states = graph.add_and_normalise(mixed, states, f"{layer}.attention.output.LayerNorm")
        wide = graph.fused("Gelu", graph.linear(states, f"{layer}.intermediate.dense"))
        narrow = graph.linear(wide, f"{layer}.output.dense")
        states = graph.add_and_normalise(narrow, states, f"{layer}.output.LayerNorm")
    vector = graph.node("ReduceMean", states, graph.constant(np.array([0, 1])), keepdims=0)

    width = config["hidden_size"]
    words = _describe("words", TensorProto.FLOAT16, [1, "tokens", width])
    positions = _describe("positions", TensorProto.INT64, ["tokens"])
    return graph.model([words, positions], _describe(vector, TensorProto.FLOAT, [width]))


def build_probe(width: int) -> ModelProto:
    """Multiplies ones by ones. Quantised, those are the largest numbers that the encoder can meet."""
    graph = _Graph({"sum.weight": np.ones((width, width), np.float32), "sum.bias": np.zeros(width, np.float32)}, 0)
    total = graph.linear("ones", "sum")
    return graph.model(
        [_describe("ones", TensorProto.FLOAT, [1, width])], _describe(total, TensorProto.FLOAT, [1, width])
    )


class _Graph:
    """Collects nodes and constants; each method returns the name of its result."""

    def __init__(self, weights: Weights, epsilon: float) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._levelled: dict[str, tuple[str, str]] = {}
        self._weights = weights
        self._epsilon = epsilon

    def model(self, inputs: list[ValueInfoProto], output: ValueInfoProto) -> ModelProto:
        return helper.make_model(
            helper.make_graph(self._nodes, "gripewatch", inputs, [output], self._constants),
            opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)],
            ir_version=10,
        )

    def constant(self, values: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(values, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def fused(self, operator: str, *inputs: str, **attributes: Any) -> str:
        return self.node(operator, *inputs, domain="com.microsoft", **attributes)

    def add_and_normalise(self, first: str, second: str, name: str) -> str:
        gain, shift = (self.constant(self._weights[f"{name}.{part}"]) for part in ("weight", "bias"))
        return self.node("LayerNormalization", self.node("Add", first, second), gain, shift, epsilon=self._epsilon)

    def linear(self, states: str, name: str) -> str:
        """In int8, with a scale for each token: a few tokens are so large that a shared one would flatten the rest."""
        if states not in self._levelled:
            peaks = self.node("ReduceMax", self.node("Abs", states), self.constant(np.array([-1])))
            peaks = self.node("Add", peaks, self.constant(np.array(1, np.float32)))  # never zero
            self._levelled[states] = self.node("Div", states, peaks), peaks
        levelled, peaks = self._levelled[states]
        matrix = self._weights[f"{name}.weight"].T
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / 127
        rounded = self.constant(np.rint(matrix / scales).astype(np.int8))
        product = self.fused("DynamicQuantizeMatMul", levelled, rounded, self.constant(scales))
        return self.node("Add", self.node("Mul", product, peaks), self.constant(self._weights[f"{name}.bias"]))
