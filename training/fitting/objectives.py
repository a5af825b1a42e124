"""What a network is asked to minimise: the task's loss, with more weight on rare classes."""

from dataclasses import dataclass

import keras
import numpy as np
from keras import ops

from hypersinh.activation import Tensor
from hypersinh.arrays import Floats, Integers
from hypersinh.errors import InputError

from ..data.targets import Targets

OUTPUT_ACTIVATIONS = {
    "binary": "sigmoid",
    "multiclass": "softmax",
    "multilabel": "sigmoid",
    "regression": "linear",
}
CLASS_LOSSES = ("poisson", "hinge", "squared_hinge")
MULTICLASS_LOSSES = ("kl_divergence", "categorical_hinge")
NUMBER_LOSSES = ("mse", "mean_squared_error", "mae", "mean_absolute_error", "huber", "log_cosh")
MAX_WEIGHT = 10


@dataclass
class Objective:
    targets: Targets
    train_rows: Integers
    loss_name: str | None = None

    def __post_init__(self) -> None:
        task, values = self.targets.task, self.targets.values[self.train_rows]
        family = "categorical" if task == "multiclass" else "binary"
        own = () if task == "regression" else (f"{family}_crossentropy", f"{family}_focal_crossentropy", *CLASS_LOSSES)
        allowed = (*own, *MULTICLASS_LOSSES * (task == "multiclass"), *NUMBER_LOSSES)
        self.loss_name = (self.loss_name or allowed[0]).lower().replace("-", "_").removeprefix("sparse_")
        if self.loss_name not in allowed:
            raise InputError(
                f"The loss {self.loss_name!r} does not suit a {task} task. Choose from: {', '.join(allowed)}."
            )

        # Regression targets are standardised, so that one learning rate suits any unit.
        self.centre = values.mean(axis=0) if task == "regression" else np.zeros(1)
        self.spread = np.where(values.std(axis=0) > 0, values.std(axis=0), 1) if task == "regression" else np.ones(1)
        # The square root of the imbalance helps rare classes at little cost to common ones.
        counts = np.maximum(np.abs(values).sum(axis=0), 1)
        others = np.maximum(len(values) - counts, 1) if task == "multilabel" else counts.max()
        self.label_weights = np.clip(np.sqrt(others / counts), 1, MAX_WEIGHT).astype(np.float32)
        if task in ("binary", "multiclass"):
            self.label_weights /= (values @ self.label_weights).mean()

    def expected(self, rows: Integers) -> Floats:
        """The targets for these rows, as the network should give them."""
        values = ((self.targets.values[rows] - self.centre) / self.spread).astype(np.float32)
        return values[:, 1:] if self.targets.task == "binary" else values

    def loss(self, expected: Tensor, logits: Tensor) -> Tensor:
        task, function = self.targets.task, keras.losses.get(self.loss_name)
        if task == "regression":
            return function(expected, logits)
        if task == "multilabel":  # each label is a binary task of its own
            weights = 1 + expected * (self.label_weights - 1)
            expected, logits = ops.expand_dims(expected, -1), ops.expand_dims(logits, -1)
        else:
            classes = ops.concatenate([1 - expected, expected], axis=-1) if task == "binary" else expected
            weights = ops.sum(classes * self.label_weights, axis=-1)
        if "crossentropy" in str(self.loss_name):
            return weights * function(expected, logits, from_logits=True)
        if "hinge" in str(self.loss_name):
            return weights * function(expected, logits)
        return weights * function(expected, keras.activations.get(OUTPUT_ACTIVATIONS[task])(logits))
