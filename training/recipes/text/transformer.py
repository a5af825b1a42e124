"""A pretrained BERT-style encoder in `keras.ops`, which reads many short texts packed into each row."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
from huggingface_hub import hf_hub_download
from keras import ops
from safetensors.numpy import load_file

from hypersinh.activation import Tensor
from hypersinh.arrays import Floats

DROPOUT = 0.1


@dataclass(frozen=True)
class Pretrained:
    weights: dict[str, Floats]
    """By their names on the hub."""
    layers: int
    heads: int
    epsilon: float
    tokenizer_file: Path

    @property
    def width(self) -> int:
        return len(self.weights["embeddings.LayerNorm.bias"])

    @property
    def vector_length(self) -> float:
        """The length of each half of a sentence's vector, at which a head starts well."""
        return math.sqrt(self.width) / 2


def download(repository: str) -> Pretrained:
    config = json.loads(Path(hf_hub_download(repository, "config.json")).read_bytes())
    stored = load_file(hf_hub_download(repository, "model.safetensors"))
    named = {name.removeprefix("roberta."): values.astype("float32") for name, values in stored.items()}
    weights = {name: values for name, values in named.items() if name.startswith("encoder.") or "LayerNorm" in name}
    # RoBERTa counts positions from 2. Every token has type 0, which is folded into the positions.
    first = 2 if config["model_type"] == "roberta" else 0
    weights["words"] = named["embeddings.word_embeddings.weight"]
    weights["positions"] = (
        named["embeddings.position_embeddings.weight"][first:] + named["embeddings.token_type_embeddings.weight"][0]
    )
    tokenizer_file = Path(hf_hub_download(repository, "tokenizer.json"))
    return Pretrained(
        weights, config["num_hidden_layers"], config["num_attention_heads"], config["layer_norm_eps"], tokenizer_file
    )


class Transformer(keras.layers.Layer):
    """Packed rows in, a vector for each of a row's `slots` out.

    A vector has two halves. The mean over tokens can keep the pretrained meaning, while the first token
    is free to learn feeling and negation.
    """

    def __init__(self, pretrained: Pretrained, slots: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pretrained, self.slots = pretrained, slots
        self.dropout = keras.layers.Dropout(DROPOUT)
        self.named = {}
        for name, values in pretrained.weights.items():
            # Tuning the table would move the words that the data has away from those that it lacks.
            self.named[name] = self.add_weight(values.shape, "zeros", trainable=name != "words", name=name)
            self.named[name].assign(values)

    def call(self, packed: Tensor, training: bool = False) -> Tensor:
        ids, positions, slots = ops.unstack(packed, 3, axis=-1)
        embedded = ops.take(self.named["words"], ids, axis=0) + ops.take(self.named["positions"], positions, axis=0)
        states = self.dropout(self._norm(embedded, "embeddings"), training=training)
        apart = ops.where(ops.equal(slots[:, None, :, None], slots[:, None, None, :]), 0.0, -1e9)
        for index in range(self.pretrained.layers):
            layer = f"encoder.layer.{index}"
            attended = self._attend(states, apart, f"{layer}.attention.self")
            states = self._residual(states, attended, f"{layer}.attention.output", training)
            inner = ops.gelu(self._dense(states, f"{layer}.intermediate.dense"), approximate=False)
            states = self._residual(states, inner, f"{layer}.output", training)

        members = ops.cast(ops.equal(slots[:, None, :], ops.arange(self.slots)[None, :, None]), "float32")
        firsts = members * ops.cast(ops.equal(positions, 0), "float32")[:, None, :]
        halves = [ops.matmul(chosen, states) for chosen in (members, firsts)]
        units = [half * ops.rsqrt(ops.sum(half * half, axis=-1, keepdims=True) + 1e-6) for half in halves]
        return ops.concatenate(units, axis=-1) * self.pretrained.vector_length

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape[0], self.slots, 2 * self.pretrained.width

    def _attend(self, states: Tensor, apart: Tensor, name: str) -> Tensor:
        tokens, heads, width = states.shape[1], self.pretrained.heads, self.pretrained.width
        query, key, value = (
            ops.reshape(self._dense(states, f"{name}.{part}"), (-1, tokens, heads, width // heads))
            for part in ("query", "key", "value")
        )
        shares = ops.softmax(ops.einsum("bqhd,bkhd->bhqk", query, key) / math.sqrt(width // heads) + apart)
        return ops.reshape(ops.einsum("bhqk,bkhd->bqhd", shares, value), (-1, tokens, width))

    def _residual(self, states: Tensor, update: Tensor, name: str, training: bool) -> Tensor:
        return self._norm(states + self.dropout(self._dense(update, f"{name}.dense"), training=training), name)

    def _dense(self, values: Tensor, name: str) -> Tensor:
        return ops.einsum("bti,oi->bto", values, self.named[f"{name}.weight"]) + self.named[f"{name}.bias"]

    def _norm(self, values: Tensor, name: str) -> Tensor:
        centred = values - ops.mean(values, axis=-1, keepdims=True)
        scaled = centred * ops.rsqrt(ops.mean(centred * centred, axis=-1, keepdims=True) + self.pretrained.epsilon)
        return scaled * self.named[f"{name}.LayerNorm.weight"] + self.named[f"{name}.LayerNorm.bias"]
