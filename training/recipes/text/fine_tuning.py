"""Fine-tunes the encoder under all four heads at once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops

from hypersinh.activation import Tensor
from hypersinh.arrays import Floats

from ...fitting.loop import compile_network, fit_epochs, seed_everything
from ...options import Hyperparameters
from .labels import LABELS, WIDTH
from .targets import Targets, joint_loss
from .transformer import EMPTY, ROW_TOKENS, SLOTS, Transformer, Weights, pack

# A batch's size is in packed rows, each of about four sentences.
CHOICES = Hyperparameters(weight_decay=0.01, learning_rate=1.5e-4, batch_size=20, epochs=2)
ANCHOR_WEIGHT = 4.0
"""The cost of moving a mean vector from where it started. Without it, the encoder forgets what users' heads need."""


class Sentences(NamedTuple):
    tokens: Sequence[list[int]]
    targets: Targets


def fine_tune(
    start: Weights,
    heads: Mapping[str, Any],
    train: Sentences,
    start_vectors: Floats,
    validation: Sentences,
    checkpoint: Path,
) -> Weights:
    """`heads` are already fitted to `start_vectors`, so that the first steps do not undo what the encoder knows."""
    choices = CHOICES
    seed_everything(choices.seed)
    encoder = Transformer(start)
    network = _network(encoder, heads)
    anchors = start_vectors[:, : start.width] / start.vector_length
    expected = np.hstack([train.targets.values, train.targets.trust, anchors], dtype=np.float32)
    steps = sum(1 for _ in pack(train.tokens, train.targets.epoch(np.random.default_rng(0)), choices.batch_size))

    def batches(random: np.random.Generator) -> Iterator[Any]:
        order = np.tile(train.targets.epoch(random), 2)  # an epoch's length varies, and each needs `steps` batches
        for packed, members in pack(train.tokens, order, choices.batch_size):
            yield packed, expected[members] * (members != EMPTY)[..., None]

    def validation_loss() -> float:
        logits = np.zeros((len(validation.tokens), WIDTH), np.float32)
        for packed, members in pack(validation.tokens, range(len(logits)), choices.batch_size):
            logits[members[members != EMPTY]] = network.predict_on_batch(packed)[members != EMPTY][:, :WIDTH]
        parts = validation.targets.values, validation.targets.trust, logits
        return float(ops.mean(joint_loss(*map(ops.convert_to_tensor, parts))))

    compile_network(network, _loss, choices, steps, global_clipnorm=1.0)
    fit_epochs(network, batches, steps, validation_loss, choices, checkpoint)
    return replace(start, arrays={name: weight.numpy() for name, weight in encoder.named.items()})


def _network(encoder: Transformer, heads: Mapping[str, Any]) -> Any:
    """Gives each slot's logits, followed by its mean vector at length 1."""
    packed, width = keras.Input((ROW_TOKENS, 3), dtype="int32"), encoder.start.width
    vectors = ops.reshape(encoder(packed), (-1, 2 * width))
    outputs = [*(heads[head](vectors) for head in LABELS), vectors[:, :width] / encoder.start.vector_length]
    return keras.Model(packed, ops.reshape(ops.concatenate(outputs, -1), (-1, SLOTS, WIDTH + width)))


def _loss(expected: Tensor, outputs: Tensor) -> Tensor:
    labels = joint_loss(expected[..., :WIDTH], expected[..., WIDTH : 2 * WIDTH], outputs[..., :WIDTH])
    # Half the squared distance is 1 - cosine. An empty slot's vectors are both zero.
    return labels + ANCHOR_WEIGHT * ops.sum(ops.square(expected[..., 2 * WIDTH :] - outputs[..., WIDTH:]), axis=-1) / 2
