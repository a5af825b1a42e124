"""Writes an encoder as an ONNX graph in 8-bit arithmetic with fixed scales, beside its tokenizer."""

import shutil
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from keras import ops
from onnx import TensorProto, helper, numpy_helper

from hypersinh.arrays import Array, Floats
from hypersinh.errors import TrainingError
from hypersinh.store.manifest import ENCODER_FILES
from hypersinh.text.encoder import FIRST_NAMES, Encoder

from .transformer import EMPTY, ROW_TOKENS, Transformer, Weights, pack

LARGEST_WEIGHT = 64
"""Without VNNI, a processor adds two products of input and weight in 16 bits. 2 * 255 * 64 still fits."""
CALIBRATION_ROWS = 160
MIN_COSINE = 0.98


def export_encoder(weights: Weights, names: Collection[str], tokens: Sequence[list[int]], folder: Path) -> None:
    """`tokens` are ordinary sentences. They set the scales, and check the result."""
    sample = [ids for ids in islice(tokens, 10 * CALIBRATION_ROWS) if len(ids) <= ROW_TOKENS]
    packed, members = next(pack(sample, range(len(sample)), CALIBRATION_ROWS))
    vectors, inputs = Transformer(weights).vectors_and_inputs(ops.convert_to_tensor(packed))
    used = packed[..., 2].ravel() != EMPTY
    network = _Graph(weights, {name: ops.convert_to_numpy(values)[used] for name, values in inputs.items()}).build()
    helper.set_model_props(network, {FIRST_NAMES: " ".join(sorted(names))})
    network_file, tokenizer_file = ENCODER_FILES
    folder.mkdir(exist_ok=True)
    onnx.save(network, folder / network_file)
    shutil.copyfile(weights.tokenizer_file, folder / tokenizer_file)

    original = ops.convert_to_numpy(vectors)[members != EMPTY]
    copy = Encoder(folder).token_vectors([sample[row] for row in members[members != EMPTY]])
    cosine = np.mean((original * copy).sum(axis=1) / (original**2).sum(axis=1))
    if not cosine >= MIN_COSINE:
        raise TrainingError(f"The quantised encoder strays from the Keras one (cosine {cosine:.3f}).")


class _Graph:
    def __init__(self, weights: Weights, inputs: dict[str, Floats]) -> None:
        self.weights, self.arrays, self.inputs = weights, weights.arrays, inputs
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def build(self) -> onnx.ModelProto:
        states = self.embed()
        for layer in range(self.weights.layers):
            states = self.block(states, layer)
        halves = [
            self.add("ReduceMean", states, np.array([1]), keepdims=0),
            self.add("Gather", states, np.array(0), axis=1),
        ]
        joined = self.add("Concat", *(self.add("LpNormalization", half) for half in halves), axis=1)
        self.add("Mul", joined, np.array(self.weights.vector_length, np.float32))
        self.nodes[-1].output[0] = "vectors"
        graph = helper.make_graph(
            self.nodes,
            "encoder",
            [helper.make_tensor_value_info("ids", TensorProto.INT32, ["sentences", "tokens"])],
            [helper.make_tensor_value_info("vectors", TensorProto.FLOAT, ["sentences", 2 * self.weights.width])],
            self.constants,
        )
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def embed(self) -> str:
        table, scales = _rounded(self.arrays["words"], 127, axis=1)
        rows = self.add("Cast", self.add("Gather", table, "ids"), to=TensorProto.FLOAT)
        words = self.add("Mul", rows, self.add("Gather", scales, "ids"))
        length = self.add("Shape", "ids", start=1)
        summed = self.add("Add", words, self.add("Slice", self.arrays["positions"], np.array([0]), length))
        return self.normalised(summed, "words")

    def block(self, states: str, layer: int) -> str:
        parts = self.products(states, f"{layer}.query", f"{layer}.key", f"{layer}.value")
        attended = self.fused("MultiHeadAttention", *parts, num_heads=self.weights.heads)
        states = self.residual(states, attended, f"{layer}.attended")
        inner = self.fused("Gelu", *self.products(states, f"{layer}.inner"))
        return self.residual(states, inner, f"{layer}.outer")

    def residual(self, states: str, update: str, name: str) -> str:
        (product,) = self.products(update, name)
        # ONNX Runtime's fused SkipLayerNormalization takes six times as long as these two.
        return self.normalised(self.add("Add", product, states), name)

    def products(self, values: str, *names: str) -> list[str]:
        """Dense products of one input, which is rounded to 256 levels once."""
        seen, kernels = self.inputs[names[0]], [self.arrays[f"{name}.kernel"] for name in names]
        # A few channels are far larger than the rest. Moving half of that into the weights leaves both more levels.
        shrink = np.sqrt((np.abs(np.hstack(kernels)).max(axis=1) + 1e-6) / (np.abs(seen).max(axis=0) + 1e-2))
        low, high = min((seen * shrink).min(), 0), max((seen * shrink).max(), 1e-6)
        step = np.array((high - low) / 255, np.float32)
        zero = np.array(np.rint(-low / step), np.uint8)
        levels = self.add("QuantizeLinear", self.add("Mul", values, shrink.astype(np.float32)), step, zero)
        outputs = []
        for name, kernel in zip(names, kernels, strict=True):
            whole, scales = _rounded(kernel / shrink[:, None], LARGEST_WEIGHT, axis=0)
            # Rounding the weights shifts each output's mean, which the bias takes back.
            drift = seen.mean(axis=0) @ (whole * scales * shrink[:, None] - kernel)
            bias = (self.arrays[f"{name}.bias"] - drift).astype(np.float32)
            outputs.append(self.fused("MatMulIntegerToFloat", levels, whole, step, scales[0], zero, "", bias))
        return outputs

    def normalised(self, values: str, name: str) -> str:
        gamma, beta = self.arrays[f"{name}.gamma"], self.arrays[f"{name}.beta"]
        return self.add("LayerNormalization", values, gamma, beta, epsilon=self.weights.epsilon)

    def fused(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        return self.add(operator, *inputs, domain="com.microsoft", **attributes)

    def add(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        """Add a node whose inputs are earlier outputs or constants, and return its output's name."""
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.constants.append(numpy_helper.from_array(value, f"constant_{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        output = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output


def _rounded(values: Floats, largest: int, axis: int) -> tuple[Array, Floats]:
    """Whole numbers of at most this size, and the scale of each run along the axis."""
    scales = (np.maximum(np.abs(values).max(axis=axis, keepdims=True), 1e-8) / largest).astype(np.float32)
    return np.rint(values / scales).astype(np.int8), scales
