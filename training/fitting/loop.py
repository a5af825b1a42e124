"""The fitting loop: it stops early, resumes, and refuses to go on once it diverges."""

import math
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import keras
import numpy as np

from hypersinh.arrays import Floats, Integers
from hypersinh.errors import TrainingError

from ..console import progress_bar, say
from ..features.base import Dataset, Features
from ..options import Hyperparameters
from ..workspace import fingerprint, load_checkpoint, save_checkpoint
from .networks import suits_xla
from .objectives import Objective

WARM_UP_SHARE = 0.05
PREDICTION_ROWS = 128
COMPILE_FROM_STEPS = 2_000  # a shorter run ends before XLA pays for itself
# Times the loss of a network that knows nothing: on both training and validation rows, and on either.
LOST_FACTOR = 3
DIVERGED_FACTOR = 20

Batches = Callable[[np.random.Generator], Iterator[Any]]


@dataclass
class History:
    loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)

    @property
    def best_epoch(self) -> int:
        return int(np.argmin(self.validation_loss)) + 1


@dataclass(frozen=True)
class Fit:
    network: Any
    """With the weights of its best epoch."""
    objective: Objective
    choices: Hyperparameters
    history: History


def fit_dataset(
    dataset: Dataset,
    choices: Hyperparameters,
    folder: Path | None,
    *,
    build: Callable[[], Any] | None = None,
    after_epoch: Callable[[History], None] | None = None,
) -> Fit:
    """Fit the features' usual network, or the one from `build`. With a `folder`, each epoch is checkpointed there."""
    seed_everything(choices.seed)
    features, (train, validation, _) = dataset.features, dataset.split
    objective = Objective(dataset.targets, train, choices.loss)
    network = build() if build else features.network(dataset.outputs, choices)
    size = min(choices.batch_size, len(train))
    steps = math.ceil(len(train) / size)
    compile_network(network, objective.loss, choices, steps)

    def batches(random: np.random.Generator) -> Iterator[Any]:
        # The last batch is topped up from the first, so that every step has one shape.
        for rows in np.resize(random.permutation(train), (steps, size)):
            yield features.training_batch(rows, random), objective.expected(rows)

    def loss_of(logits: Floats) -> float:
        return float(keras.ops.mean(objective.loss(objective.expected(validation), logits)))

    checkpoint = folder / f"{fingerprint(choices, train, dataset.targets.values)}.npz" if folder else None
    history = fit_epochs(
        network,
        batches,
        steps,
        lambda: loss_of(predict(network, features, validation)),
        choices,
        checkpoint,
        after_epoch,
    )
    # A bounded network may explode without ever reaching infinity.
    ignorant = max(loss_of(np.zeros_like(objective.expected(validation))), 0.1)
    better, worse = sorted([history.loss[history.best_epoch - 1], min(history.validation_loss)])
    if better > LOST_FACTOR * ignorant or worse > DIVERGED_FACTOR * ignorant:
        raise _diverged(len(history.loss), choices)
    return Fit(network, objective, choices, history)


def seed_everything(seed: int) -> None:
    keras.utils.set_random_seed(seed)
    if keras.backend.backend() == "tensorflow":
        import tensorflow

        tensorflow.get_logger().setLevel("ERROR")


def compile_network(network: Any, loss: Any, choices: Hyperparameters, steps: int) -> None:
    """AdamW, with a rate that warms up and then falls along a cosine."""
    total = steps * choices.epochs
    warm_up = int(WARM_UP_SHARE * total)
    rate = keras.optimizers.schedules.CosineDecay(
        choices.learning_rate / 10,
        total - warm_up,
        warmup_target=choices.learning_rate,
        warmup_steps=max(1, warm_up),
    )
    optimizer = keras.optimizers.AdamW(rate, weight_decay=choices.weight_decay)
    optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
    compiled = (total >= COMPILE_FROM_STEPS and suits_xla(network)) or keras.backend.backend() == "jax"
    network.compile(optimizer, loss, jit_compile=compiled)


def fit_epochs(
    network: Any,
    batches: Batches,
    steps: int,
    validation_loss: Callable[[], float],
    choices: Hyperparameters,
    checkpoint: Path | None,
    after_epoch: Callable[[History], None] | None = None,
) -> History:
    """Train a compiled network on `steps` batches an epoch, and leave it with its best weights."""
    network.optimizer.build(network.trainable_variables)
    variables = network.variables + network.optimizer.variables
    history, best = History(), network.get_weights()
    if checkpoint and checkpoint.exists():
        state, arrays = load_checkpoint(checkpoint)
        history, best = History(**state), arrays[: len(best)]
        for variable, value in zip(variables, arrays[len(best) :], strict=False):
            variable.assign(value)
        say(f"Resuming after epoch {len(history.loss)}.")

    for epoch in range(len(history.loss) + 1, choices.epochs + 1):
        if history.loss and 0 < choices.patience < epoch - history.best_epoch:
            say(f"Stopping early: epoch {history.best_epoch} was the best.")
            break
        title = f"Epoch {epoch}/{choices.epochs}"
        loss = _train(network, batches(np.random.default_rng([choices.seed, epoch])), steps, title)
        held_out = validation_loss()
        if not math.isfinite(loss + held_out):
            raise _diverged(epoch, choices)
        history.loss.append(loss)
        history.validation_loss.append(held_out)
        if history.best_epoch == epoch:
            best = network.get_weights()
        if checkpoint:
            save_checkpoint(checkpoint, asdict(history), [*best, *(variable.numpy() for variable in variables)])
        say(f"{title}: loss {loss:.4f}, validation loss {held_out:.4f}")
        if after_epoch:
            after_epoch(history)
    network.set_weights(best)
    return history


def predict(network: Any, features: Features, rows: Integers) -> Floats:
    starts = range(0, len(rows), PREDICTION_ROWS)
    return np.concatenate([network.predict_on_batch(features.batch(rows[s : s + PREDICTION_ROWS])) for s in starts])


def _train(network: Any, batches: Iterator[Any], steps: int, title: str) -> float:
    total = 0.0
    with progress_bar() as bar:
        for batch in bar.track(batches, total=steps, description=title):
            total += float(network.train_on_batch(*batch))
            if not math.isfinite(total):
                break
    return total / steps


def _diverged(epoch: int, choices: Hyperparameters) -> TrainingError:
    return TrainingError(
        f"Training diverged by epoch {epoch}, at a learning rate of {choices.learning_rate:g}, so nothing was "
        "published. Try a lower --learning-rate."
    )
