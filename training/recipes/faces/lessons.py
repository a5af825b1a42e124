"""The long fits behind the shipped face networks. Augmentation and loss are compiled into one step with them."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np

from hypersinh.arrays import Floats, Pixels
from hypersinh.errors import TrainingError

from ...console import say
from .augmentation import PhotoFaults

LEARNING_RATE = 0.003
WEIGHT_DECAY = 0.1
WARM_UP_EPOCHS = 4
AVERAGING_MOMENTUM = 0.999


class Lesson(keras.Model):
    """A subclass's `call` takes pictures and their targets, and returns the pupils' loss on each."""

    def __init__(self, pupils: Sequence[Any], batch_size: int, seed: int) -> None:
        super().__init__(dtype="float32")
        self.pupils, self.batch_size, self.seed = list(pupils), batch_size, seed
        self.faults = PhotoFaults(seed)

    def teach(self, pictures: Pixels, targets: Floats, epochs: int, callbacks: Sequence[Any] = ()) -> None:
        """Leaves the pupils with a running average of their latest weights."""
        if not self.compiled:
            self._compile()
        size = min(self.batch_size, len(pictures))
        steps = len(pictures) // size

        def batches() -> Iterator[Any]:
            random = np.random.default_rng(self.seed)
            while True:
                for rows in np.resize(random.permutation(len(pictures)), (steps, size)):
                    yield (pictures[rows], targets[rows]), targets[rows]

        schedule = keras.callbacks.LearningRateScheduler(lambda epoch, _: learning_rate(epoch, epochs))
        self.fit(
            batches(), steps_per_epoch=steps, epochs=epochs, callbacks=[schedule, *callbacks], shuffle=False, verbose=0
        )

    def _compile(self) -> None:
        optimizer = keras.optimizers.AdamW(
            LEARNING_RATE, WEIGHT_DECAY, beta_2=0.99, use_ema=True, ema_momentum=AVERAGING_MOMENTUM
        )
        optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
        self.built = True
        self.compile(optimizer, loss=lambda _, losses: losses, jit_compile=True)
        optimizer.build(self.trainable_variables)


def resumable(folder: Path, epochs: int) -> list[Any]:
    """Callbacks that report each epoch, and keep it in `folder` for an interrupted run to go on from."""

    def report(epoch: int, logs: dict[str, float]) -> None:
        if not math.isfinite(logs["loss"]):
            raise TrainingError(f"Training diverged by epoch {epoch + 1}, so nothing was published.")
        say(f"Epoch {epoch + 1}/{epochs}: loss {logs['loss']:.4f}")

    backup = keras.callbacks.BackupAndRestore(str(folder), double_checkpoint=True)
    return [backup, keras.callbacks.LambdaCallback(on_epoch_end=report)]


def learning_rate(epoch: int, epochs: int) -> float:
    """It warms up, then falls along a cosine."""
    if epoch < WARM_UP_EPOCHS:
        return LEARNING_RATE * (epoch + 1) / (WARM_UP_EPOCHS + 1)
    return LEARNING_RATE * (1 + math.cos(math.pi * (epoch - WARM_UP_EPOCHS) / (epochs - WARM_UP_EPOCHS))) / 2
