"""How the face networks are trained: augmentation and loss are compiled into one step with them."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np

from hypersinh.arrays import Floats, Pixels

from ...fitting.loop import fit_epochs, shuffled_batches
from ...options import Hyperparameters
from .augmentation import PhotoAugmentation

LEARNING_RATE = 0.003
WEIGHT_DECAY = 0.1
WARM_UP_EPOCHS = 4
AVERAGING_MOMENTUM = 0.999


class Trainer(keras.Model):
    """A subclass's `call` takes pictures and their targets, and returns the networks' loss on each picture."""

    def __init__(self, networks: Sequence[Any], batch_size: int, seed: int) -> None:
        super().__init__(dtype="float32")
        self.networks, self.batch_size, self.seed = list(networks), batch_size, seed
        self.augmentation = PhotoAugmentation(seed)

    def train(self, pictures: Pixels, targets: Floats, epochs: int, checkpoint: Path) -> None:
        """Leaves each network with a running average of its latest weights."""
        optimizer = keras.optimizers.AdamW(
            LEARNING_RATE, WEIGHT_DECAY, beta_2=0.99, use_ema=True, ema_momentum=AVERAGING_MOMENTUM
        )
        optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
        self.built = True
        self.compile(optimizer, loss=lambda _, losses: losses, jit_compile=True)

        def batches(random: np.random.Generator) -> Iterator[Any]:
            for rows in shuffled_batches(np.arange(len(pictures)), self.batch_size, random):
                yield (pictures[rows], targets[rows]), targets[rows]

        choices = Hyperparameters(learning_rate=LEARNING_RATE, epochs=epochs, seed=self.seed)
        schedule = keras.callbacks.LearningRateScheduler(lambda epoch, _: learning_rate(epoch, epochs))
        steps = max(1, len(pictures) // self.batch_size)
        fit_epochs(self, batches, steps, None, choices, checkpoint, callbacks=[schedule])


def with_precision(network: Any, policy: str) -> Any:
    """A copy whose layers compute under this Keras dtype policy. The last stays in float32, as all weights do."""
    if network.layers[1].dtype_policy.name == policy:
        return network

    def copy(layer: Any) -> Any:
        chosen = "float32" if layer is network.layers[-1] else policy
        return type(layer).from_config(layer.get_config() | {"dtype": chosen})

    copied = keras.models.clone_model(network, clone_function=copy)
    copied.set_weights(network.get_weights())
    return copied


def learning_rate(epoch: int, epochs: int) -> float:
    """It warms up, then falls along a cosine."""
    if epoch < WARM_UP_EPOCHS:
        return LEARNING_RATE * (epoch + 1) / (WARM_UP_EPOCHS + 1)
    return LEARNING_RATE * (1 + math.cos(math.pi * (epoch - WARM_UP_EPOCHS) / (epochs - WARM_UP_EPOCHS))) / 2
