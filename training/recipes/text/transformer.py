"""A BERT-style encoder in `keras.ops`, which reads many short texts packed into each row."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
import onnx
from keras import ops
from onnx import helper, numpy_helper

from hypersinh.activation import Tensor
from hypersinh.arrays import Floats, Integers
from hypersinh.store.manifest import ENCODER_FILES

ROW_TOKENS = 72  # holds all but one sentence in a thousand
SLOTS = 12
EMPTY = -1
PRODUCTS = ("query", "key", "value", "attended", "inner", "outer")
"""A layer's dense products, in order. Their kernels have a row for each input."""


@dataclass(frozen=True)
class Weights:
    arrays: dict[str, Floats]
    heads: int
    epsilon: float
    tokenizer_file: Path

    @property
    def layers(self) -> int:
        return sum(name.endswith("query.kernel") for name in self.arrays)

    @property
    def width(self) -> int:
        return int(self.arrays["words"].shape[1])

    @property
    def vector_length(self) -> float:
        """The length of each half of a sentence's vector, at which a head starts well."""
        return math.sqrt(self.width) / 2


def read_weights(folder: Path) -> Weights:
    """The weights of a format 1 encoder, as floats again."""
    network_file, tokenizer_file = ENCODER_FILES
    graph = onnx.load(folder / network_file).graph
    stored = {constant.name: numpy_helper.to_array(constant) for constant in graph.initializer}

    def constants(operator: str) -> list[list[Any]]:
        nodes = (node for node in graph.node if node.op_type == operator)
        return [[stored[name] for name in node.input if name in stored] for node in nodes]

    def attribute(operator: str, name: str) -> Any:
        return helper.get_node_attr_value(next(node for node in graph.node if node.op_type == operator), name)

    (table,), (scales,), *_ = constants("Gather")
    arrays = {"words": table * scales, "positions": constants("Slice")[0][0]}
    arrays["words.gamma"], arrays["words.beta"] = constants("LayerNormalization")[0]
    kernels, norms = iter(constants("MatMulNBits")), iter(constants("SkipLayerNormalization"))
    biases = zip(constants("MultiHeadAttention"), constants("BiasGelu"), strict=True)
    for layer, ((attention_bias,), (inner_bias,)) in enumerate(biases):
        for name, (blocks, scales) in zip(PRODUCTS, kernels, strict=False):
            arrays[f"{layer}.{name}.kernel"] = (
                ((blocks - np.float32(128)) * scales[..., None]).reshape(len(blocks), -1).T
            )
        for name, bias in zip(
            ("query", "key", "value", "inner"), [*np.split(attention_bias, 3), inner_bias], strict=True
        ):
            arrays[f"{layer}.{name}.bias"] = bias
        for name in ("attended", "outer"):
            arrays |= dict(
                zip((f"{layer}.{name}.{part}" for part in ("gamma", "beta", "bias")), next(norms), strict=True)
            )
    heads, epsilon = attribute("MultiHeadAttention", "num_heads"), attribute("LayerNormalization", "epsilon")
    return Weights(arrays, heads, epsilon, folder / tokenizer_file)


def pack(tokens: Sequence[list[int]], order: Iterable[int], rows: int) -> Iterator[tuple[Integers, Integers]]:
    """Batches of (id, position, slot) for each token, and of the text in each slot. Little is spent on padding."""
    waiting, left_over = iter(order), list[int]()
    while True:
        packed, members = np.zeros((rows, ROW_TOKENS, 3), np.int32), np.full((rows, SLOTS), EMPTY)
        packed[..., 2] = EMPTY
        free, filled = np.full(rows, ROW_TOKENS), np.zeros(rows, int)
        texts, left_over = left_over, []
        room = rows * ROW_TOKENS - sum(len(tokens[text]) for text in texts)
        while room > 0 and (text := next(waiting, None)) is not None:
            texts.append(text)
            room -= len(tokens[text])
        if not texts:
            return
        for text in sorted(texts, key=lambda text: -len(tokens[text])):
            row, ids = int(free.argmax()), tokens[text][:ROW_TOKENS]
            if len(ids) > free[row]:
                left_over.append(text)
                continue
            place = packed[row, ROW_TOKENS - free[row] :][: len(ids)]
            place[:, 0], place[:, 1], place[:, 2] = ids, np.arange(len(ids)), filled[row]
            members[row, filled[row]] = text
            filled[row] += 1
            free[row] = 0 if filled[row] == SLOTS else free[row] - len(ids)
        yield packed, members


class Transformer(keras.layers.Layer):
    """Packed rows in, a vector for each of a row's slots out.

    A vector has two halves. The mean over tokens can keep the pretrained meaning, while the first token
    is free to learn feeling and negation.
    """

    def __init__(self, start: Weights, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.start = start
        self.named = {}
        for name, values in start.arrays.items():
            # Tuning the table would move the words that the data has away from those that it lacks.
            tuned = name not in ("words", "positions")
            self.named[name] = self.add_weight(values.shape, "zeros", trainable=tuned, name=name.replace(".", "_"))
            self.named[name].assign(np.array(values))

    def call(self, packed: Tensor) -> Tensor:
        return self.vectors_and_inputs(packed)[0]

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape[0], SLOTS, 2 * self.start.width

    def vectors_and_inputs(self, packed: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """The vectors, and what each dense product was given, from which quantising takes its scales."""
        inputs: dict[str, Tensor] = {}

        def dense(values: Tensor, name: str) -> Tensor:
            inputs[name] = values
            return ops.matmul(values, self.named[f"{name}.kernel"]) + self.named[f"{name}.bias"]

        ids, positions, slots = ops.unstack(packed, 3, axis=-1)
        embedded = ops.take(self.named["words"], ids, axis=0) + ops.take(self.named["positions"], positions, axis=0)
        states = self._norm(ops.reshape(embedded, (-1, self.start.width)), "words")
        together = ops.equal(slots[:, None, :, None], slots[:, None, None, :])
        by_head = (-1, ROW_TOKENS, self.start.heads, self.start.width // self.start.heads)
        for layer in range(self.start.layers):
            parts = [ops.reshape(dense(states, f"{layer}.{name}"), by_head) for name in PRODUCTS[:3]]
            attended = ops.reshape(ops.dot_product_attention(*parts, mask=together), (-1, self.start.width))
            states = self._norm(states + dense(attended, f"{layer}.attended"), f"{layer}.attended")
            inner = ops.gelu(dense(states, f"{layer}.inner"), approximate=False)
            states = self._norm(states + dense(inner, f"{layer}.outer"), f"{layer}.outer")

        members = ops.cast(ops.equal(slots[:, None, :], ops.arange(SLOTS)[None, :, None]), "float32")
        firsts = members * ops.cast(ops.equal(positions, 0), "float32")[:, None, :]
        states = ops.reshape(states, (-1, ROW_TOKENS, self.start.width))
        halves = [ops.matmul(chosen, states) for chosen in (members, firsts)]
        units = [half * ops.rsqrt(ops.sum(half * half, axis=-1, keepdims=True) + 1e-6) for half in halves]
        return ops.concatenate(units, axis=-1) * self.start.vector_length, inputs

    def _norm(self, values: Tensor, name: str) -> Tensor:
        gamma, beta = self.named[f"{name}.gamma"], self.named[f"{name}.beta"]
        return ops.layer_normalization(values, gamma, beta, epsilon=self.start.epsilon)
