"""Writes a BERT-shaped encoder as a fused int8 ONNX graph, straight from its weights.

The graph takes one review's passages end to end with no padding; a bias keeps them from attending to each other.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

Weights = Mapping[str, NDArray[np.float32]]


def supports(config: Mapping[str, Any]) -> bool:
    return (
        config.get("model_type") in ("bert", "roberta", "xlm-roberta")
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


def build_graph(config: Mapping[str, Any], weights: Weights) -> ModelProto:
    graph = _Graph(weights, config["layer_norm_eps"])
    first_position = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
    places = weights["embeddings.position_embeddings.weight"][first_position:]
    places = places + weights["embeddings.token_type_embeddings.weight"][0]
    states = graph.add_and_normalise(
        graph.node("Cast", "words", to=TensorProto.FLOAT),
        graph.node("Gather", graph.constant(places), "positions"),
        "embeddings.LayerNorm",
    )
    for index in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{index}"
        parts = [graph.linear(states, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        mixed = graph.fused("MultiHeadAttention", *parts, "", "", "bias", num_heads=config["num_attention_heads"])
        mixed = graph.linear(mixed, f"{layer}.attention.output.dense")
        states = graph.add_and_normalise(mixed, states, f"{layer}.attention.output.LayerNorm")
        wide = graph.fused("Gelu", graph.linear(states, f"{layer}.intermediate.dense"))
        states = graph.add_and_normalise(
            graph.linear(wide, f"{layer}.output.dense"), states, f"{layer}.output.LayerNorm"
        )
    vectors = graph.node("MatMul", "pooling", states)

    width, describe = config["hidden_size"], helper.make_tensor_value_info
    inputs = [
        describe("words", TensorProto.FLOAT16, [1, "tokens", width]),
        describe("positions", TensorProto.INT64, [1, "tokens"]),
        describe("bias", TensorProto.FLOAT, [1, 1, "tokens", "tokens"]),
        describe("pooling", TensorProto.FLOAT, [1, "passages", "tokens"]),
    ]
    outputs = [describe(vectors, TensorProto.FLOAT, [1, "passages", width])]
    return helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)],
        ir_version=10,
    )


class _Graph:
    """Collects nodes and constants; each method returns the name of its result."""

    def __init__(self, weights: Weights, epsilon: float) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._weights = weights
        self._epsilon = epsilon

    def constant(self, values: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(values, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def fused(self, operator: str, *inputs: str, **attributes: Any) -> str:
        return self.node(operator, *inputs, domain="com.microsoft", **attributes)

    def add_and_normalise(self, first: str, second: str, name: str) -> str:
        gain, shift = (self.constant(self._weights[f"{name}.{part}"]) for part in ("weight", "bias"))
        return self.fused("SkipLayerNormalization", first, second, gain, shift, epsilon=self._epsilon)

    def linear(self, states: str, name: str) -> str:
        matrix = self._weights[f"{name}.weight"].T
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / 127
        rounded = self.constant(np.rint(matrix / scales).astype(np.int8))
        bias = self.constant(self._weights[f"{name}.bias"])
        return self.fused("DynamicQuantizeMatMul", states, rounded, self.constant(scales), "", bias)
