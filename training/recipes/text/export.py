"""Writes the tuned encoder as an 8-bit ONNX graph of ONNX Runtime's fused operators, beside its tokenizer.

Weights are quantised in blocks, and the word table row by row.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer

from hypersinh.arrays import Array, Floats
from hypersinh.errors import TrainingError
from hypersinh.store.manifest import ENCODER_FILES
from hypersinh.text.encoder import MAX_TOKENS, Encoder

from .packing import SLOTS, pack
from .transformer import Pretrained, Transformer

BLOCK = 128
INT8_ARITHMETIC = 4  # MatMulNBits' accuracy_level
MIN_COSINE = 0.995
PROBES = ("Thanks.", "We moved house in the spring, and I still haven't found the kettle.")


def export_encoder(pretrained: Pretrained, folder: Path) -> None:
    network_file, tokenizer_file = ENCODER_FILES
    tokenizer = Tokenizer.from_file(str(pretrained.tokenizer_file))
    tokenizer.padding = tokenizer.truncation = None
    tokenizer.save(str(folder / tokenizer_file), pretty=False)
    onnx.save(_Graph(pretrained).build(), folder / network_file)

    encoder = Encoder(folder)
    packed, _ = next(pack([encoder.tokens(probe) for probe in PROBES], range(len(PROBES)), len(PROBES)))
    original, copy = np.asarray(Transformer(pretrained, SLOTS)(packed))[:, 0], encoder.vectors(PROBES)
    cosine = ((original * copy).sum(axis=1) / (original**2).sum(axis=1)).min()
    if not cosine >= MIN_COSINE:
        raise TrainingError(f"The quantised encoder strays from the Keras one (cosine {cosine:.3f}).")


class _Graph:
    def __init__(self, pretrained: Pretrained) -> None:
        self.pretrained, self.weights = pretrained, pretrained.weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def build(self) -> onnx.ModelProto:
        states = self.embed()
        for index in range(self.pretrained.layers):
            states = self.block(states, f"encoder.layer.{index}")
        halves = [
            self.add("ReduceMean", states, np.array([1]), keepdims=0),
            self.add("Gather", states, np.array(0), axis=1),
        ]
        joined = self.add("Concat", *(self.add("LpNormalization", half) for half in halves), axis=1)
        self.add("Mul", joined, np.array(self.pretrained.vector_length, np.float32))
        self.nodes[-1].output[0] = "vectors"
        graph = helper.make_graph(
            self.nodes,
            "encoder",
            [helper.make_tensor_value_info("ids", TensorProto.INT32, ["sentences", "tokens"])],
            [helper.make_tensor_value_info("vectors", TensorProto.FLOAT, ["sentences", 2 * self.pretrained.width])],
            self.constants,
        )
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def embed(self) -> str:
        table, scales = _quantised(self.weights["words"])
        rows = self.add("Cast", self.add("Gather", table, "ids"), to=TensorProto.FLOAT)
        words = self.add("Mul", rows, self.add("Gather", scales, "ids"))
        length = self.add("Shape", "ids", start=1)
        positions = self.add("Slice", self.weights["positions"][:MAX_TOKENS], np.array([0]), length)
        summed = self.add("Add", words, positions)
        return self.add("LayerNormalization", summed, *self.norm("embeddings"), epsilon=self.pretrained.epsilon)

    def block(self, states: str, layer: str) -> str:
        names = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        bias = np.concatenate([self.weights[f"{name}.bias"] for name in names])
        parts = [self.product(states, name) for name in names]
        attended = self.fused("MultiHeadAttention", *parts, bias, num_heads=self.pretrained.heads)
        states = self.residual(states, attended, f"{layer}.attention.output")
        name = f"{layer}.intermediate.dense"
        inner = self.fused("BiasGelu", self.product(states, name), self.weights[f"{name}.bias"])
        return self.residual(states, inner, f"{layer}.output")

    def residual(self, states: str, update: str, name: str) -> str:
        inputs = self.product(update, f"{name}.dense"), states, *self.norm(name), self.weights[f"{name}.dense.bias"]
        return self.fused("SkipLayerNormalization", *inputs, epsilon=self.pretrained.epsilon)

    def product(self, values: str, name: str) -> str:
        outputs, inputs = self.weights[f"{name}.weight"].shape
        blocks, scales = _quantised(self.weights[f"{name}.weight"].reshape(outputs, -1, BLOCK))
        unsigned = (blocks.astype(np.int16) + 128).astype(np.uint8)
        shape = {"K": inputs, "N": outputs, "bits": 8, "block_size": BLOCK}
        return self.fused("MatMulNBits", values, unsigned, scales[..., 0], accuracy_level=INT8_ARITHMETIC, **shape)

    def norm(self, name: str) -> tuple[Floats, Floats]:
        return self.weights[f"{name}.LayerNorm.weight"], self.weights[f"{name}.LayerNorm.bias"]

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


def _quantised(values: Floats) -> tuple[Array, Floats]:
    """Whole numbers from -127 to 127, and the scale of each run along the last axis."""
    scales = (np.maximum(np.abs(values).max(axis=-1, keepdims=True), 1e-8) / 127).astype(np.float32)
    return np.rint(values / scales).astype(np.int8), scales
