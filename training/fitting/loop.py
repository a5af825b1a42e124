"""The fitting loop: Keras' `fit`, with a callback that keeps the best epoch, stops early and writes checkpoints."""

import json
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

import keras
import numpy as np

from hypersinh.arrays import Integers
from hypersinh.errors import TrainingError

from ..console import progress_bar, say
from ..options import Hyperparameters
from .networks import suits_xla

WARM_UP_SHARE = 0.05
COMPILE_FROM_STEPS = 2_000  # a shorter run ends before XLA pays for itself
CHECKPOINT_SECONDS = 120  # within an epoch; each epoch also ends with a checkpoint

Batches = Callable[[np.random.Generator], Iterable[Any]]
"""Gives one epoch's (inputs, targets) pairs. It may run ahead of training, on another thread."""


@dataclass
class History:
    loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)

    @property
    def best_epoch(self) -> int:
        """Counted from 1. With no validation it is the last."""
        return int(np.argmin(self.validation_loss)) + 1 if self.validation_loss else len(self.loss)


def seed_everything(seed: int) -> None:
    keras.utils.set_random_seed(seed)
    if keras.backend.backend() == "tensorflow":
        import tensorflow

        tensorflow.get_logger().setLevel("ERROR")


def shuffled_batches(rows: Integers, size: int, random: np.random.Generator) -> Integers:
    """The row numbers of each batch in an epoch. The last is topped up from the first, so that all have one shape."""
    return np.resize(random.permutation(rows), (math.ceil(len(rows) / size), min(size, len(rows))))


def compile_network(network: Any, loss: Any, choices: Hyperparameters, steps: int, **optimizer_options: Any) -> None:
    """AdamW, with a rate that warms up and then falls along a cosine. `steps` is the length of an epoch."""
    total = steps * choices.epochs
    warm_up = int(WARM_UP_SHARE * total)
    rate = keras.optimizers.schedules.CosineDecay(
        choices.learning_rate / 10,
        total - warm_up,
        warmup_target=choices.learning_rate,
        warmup_steps=max(1, warm_up),
    )
    optimizer = keras.optimizers.AdamW(rate, weight_decay=choices.weight_decay, **optimizer_options)
    optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
    compiled = (total >= COMPILE_FROM_STEPS and suits_xla(network)) or keras.backend.backend() == "jax"
    network.compile(optimizer, loss, jit_compile=compiled)


def fit_epochs(
    network: Any,
    batches: Batches,
    steps: int,
    validation_loss: Callable[[], float] | None,
    choices: Hyperparameters,
    checkpoint: Path | None = None,
    after_epoch: Callable[[History], None] | None = None,
    callbacks: Sequence[Any] = (),
) -> History:
    """Train a compiled network on `steps` batches an epoch, and leave it with the weights of its best epoch.

    With a `checkpoint` file, a second call goes on from where the first stopped, to the same weights.
    """
    network.optimizer.build(network.trainable_variables)
    monitor = Monitor(network, steps, validation_loss, choices, checkpoint, after_epoch)

    def fit_until(last: int) -> None:
        first, done = len(monitor.history.loss), monitor.first_step
        epochs = (islice(batches(np.random.default_rng([choices.seed, n + 1])), steps) for n in count(first))
        network.fit(
            _as_dataset(network, islice(chain.from_iterable(epochs), done, None)),
            initial_epoch=first,
            epochs=first if monitor.out_of_patience else last,
            steps_per_epoch=steps - done,
            callbacks=[*callbacks, monitor],
            shuffle=False,
            verbose=0,
        )

    try:
        if monitor.first_step:  # the rest of an interrupted epoch has fewer steps than the others
            fit_until(len(monitor.history.loss) + 1)
        fit_until(choices.epochs)
    finally:
        monitor.bar.stop()
    if validation_loss:
        network.set_weights(monitor.best_weights)
    return monitor.history


def divergence(epoch: int, choices: Hyperparameters) -> TrainingError:
    return TrainingError(
        f"Training diverged by epoch {epoch}, at a learning rate of {choices.learning_rate:g}, so nothing was "
        "published. Try a lower --learning-rate."
    )


@dataclass(eq=False)
class Monitor(keras.callbacks.Callback):
    """Validates each epoch, reports it, and saves all that an interrupted run needs.

    Keras' EarlyStopping and BackupAndRestore lose the best epoch and dropout's random state when a run resumes.
    """

    network: Any
    steps: int
    validation_loss: Callable[[], float] | None
    choices: Hyperparameters
    checkpoint: Path | None
    after_epoch: Callable[[History], None] | None

    def __post_init__(self) -> None:
        super().__init__()
        self.set_model(self.network)
        self.history, self.best_weights = History(), self.network.get_weights() if self.validation_loss else []
        self.first_step, self._earlier_loss = 0, 0.0  # of an epoch that was interrupted
        self._saved_at = time.monotonic()
        if self.checkpoint and self.checkpoint.exists():
            self._restore(self.checkpoint)
        self.bar = progress_bar()
        self._task = self.bar.add_task("", total=self.steps)

    @property
    def out_of_patience(self) -> bool:
        return 0 < self.choices.patience <= len(self.history.loss) - self.history.best_epoch

    def on_epoch_begin(self, epoch: int, logs: object = None) -> None:
        self._title = f"Epoch {epoch + 1}/{self.choices.epochs}"
        self.bar.reset(self._task, description=self._title, completed=self.first_step)
        self.bar.start()

    def on_train_batch_end(self, batch: int, logs: dict[str, float]) -> None:
        if not math.isfinite(logs["loss"]):
            raise divergence(len(self.history.loss) + 1, self.choices)
        self.bar.advance(self._task)
        step = self.first_step + batch + 1
        due = self.checkpoint and step < self.steps and time.monotonic() - self._saved_at > CHECKPOINT_SECONDS
        # Finishing part of an epoch takes a `fit` of its own, whose end would swap in the averaged weights.
        if due and not self.model.optimizer.use_ema:
            self._save(step, loss := self._mean_loss(step, logs))
            say(f"{self._title}, step {step:,}/{self.steps:,}: loss {loss:.4f}")

    def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
        self.bar.stop()
        history = self.history
        history.loss.append(self._mean_loss(self.steps, logs))
        self.first_step, line = 0, f"{self._title}: loss {history.loss[-1]:.4f}"
        if self.validation_loss:
            history.validation_loss.append(held_out := self.validation_loss())
            if not math.isfinite(held_out):
                raise divergence(epoch + 1, self.choices)
            if history.best_epoch == epoch + 1:
                self.best_weights = self.model.get_weights()
            line += f", validation loss {held_out:.4f}"
        self._save(0, 0)
        say(line)
        if self.after_epoch:
            self.after_epoch(history)
        if self.out_of_patience and epoch + 1 < self.choices.epochs:
            say(f"Stopping early: epoch {history.best_epoch} was the best.")
            self.model.stop_training = True

    def _mean_loss(self, step: int, logs: dict[str, float]) -> float:
        """Over the epoch so far. Keras' own mean starts at the step that a run resumed from."""
        return (self._earlier_loss * self.first_step + float(logs["loss"]) * (step - self.first_step)) / step

    def _variables(self) -> list[Any]:
        return [*self.model.variables, *self.model.optimizer.variables]

    def _save(self, step: int, loss: float) -> None:
        if not self.checkpoint:
            return
        arrays = [*self.best_weights, *(variable.numpy() for variable in self._variables())]
        partial = self.checkpoint.with_suffix(".partial")
        try:
            with partial.open("wb") as stream:
                np.savez(stream, *arrays, progress=json.dumps([asdict(self.history), step, loss]))
            partial.replace(self.checkpoint)
        finally:
            partial.unlink(missing_ok=True)
        self._saved_at = time.monotonic()

    def _restore(self, checkpoint: Path) -> None:
        with np.load(checkpoint) as saved:
            history, self.first_step, self._earlier_loss = json.loads(str(saved["progress"]))
            arrays = [saved[f"arr_{index}"] for index in range(len(saved) - 1)]
        self.history, self.best_weights = History(**history), arrays[: len(self.best_weights)]
        for variable, value in zip(self._variables(), arrays[len(self.best_weights) :], strict=True):
            variable.assign(value)
        epochs, step = len(self.history.loss), self.first_step
        say(f"Resuming at step {step + 1:,} of epoch {epochs + 1}." if step else f"Resuming after epoch {epochs}.")


def _as_dataset(network: Any, batches: Iterator[Any]) -> Any:
    """On TensorFlow, Keras takes a generator's shapes from its first two batches, but texts go on varying in length."""
    first = next(batches)
    stream = (batch for batch in chain([first], batches))
    if keras.backend.backend() != "tensorflow":
        return stream
    import tensorflow as tf

    inputs, *targets = tf.nest.map_structure(lambda array: tf.TensorSpec((None, *array.shape[1:]), array.dtype), first)
    if isinstance(shape := getattr(network, "input_shape", None), tuple):
        inputs = tf.TensorSpec(shape, inputs.dtype)
    elif shape:
        inputs = tuple(tf.TensorSpec(sizes, spec.dtype) for sizes, spec in zip(shape, inputs, strict=True))
    specs = tf.nest.flatten(signature := (inputs, *targets))

    def next_batch(_: object) -> Any:
        arrays = tf.numpy_function(lambda: tf.nest.flatten(next(stream)), [], [spec.dtype for spec in specs])
        shaped = [tf.ensure_shape(array, spec.shape) for array, spec in zip(arrays, specs, strict=True)]
        return tf.nest.pack_sequence_as(signature, shaped)

    # `Dataset.from_generator` changes malloc's settings for the whole process, which slows every large step.
    return tf.data.Dataset.range(1).repeat().map(tf.autograph.experimental.do_not_convert(next_batch))
