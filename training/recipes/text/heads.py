"""Fits the small hyper-sinh networks that sit on the encoder's vectors."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from hypersinh.activation import Tensor
from hypersinh.arrays import Array, Floats

from ...fitting.loop import compile_network, fit_epochs, seed_everything
from ...fitting.networks import vector_network
from ...options import Hyperparameters
from .labels import COLUMNS
from .targets import Targets, head_loss

CHOICES = Hyperparameters(layers=1, units=256, dropout=0.2, weight_decay=0.05, batch_size=256, epochs=5)


def fit_head(head: str, vectors: Floats, targets: Targets, choices: Hyperparameters = CHOICES) -> Any:
    """A network that gives the head's logits for a sentence alone."""
    values, trust = targets.values[:, COLUMNS[head]], targets.trust[:, COLUMNS[head]]
    seed_everything(choices.seed)
    network = vector_network(vectors.shape[1], values.shape[1], choices)
    own = Targets(values, trust, targets.frequency * trust.any(axis=1))
    fit_rows(network, head, vectors, own, choices)
    return network


def fit_rows(network: Any, head: str, inputs: Floats, targets: Targets, choices: Hyperparameters) -> None:
    expected, labels = np.hstack([targets.values, targets.trust]), targets.values.shape[1]
    steps = math.ceil(targets.frequency.sum() / choices.batch_size)

    def loss(expected: Tensor, logits: Tensor) -> Tensor:
        return head_loss(head, expected[:, :labels], expected[:, labels:], logits)

    def batches(random: np.random.Generator) -> Iterator[tuple[Array, Array]]:
        for rows in np.resize(targets.epoch(random), (steps, choices.batch_size)):
            yield inputs[rows], expected[rows]

    compile_network(network, loss, choices, steps)
    fit_epochs(network, batches, steps, None, choices)
