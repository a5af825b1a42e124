"""Fits a network to a dataset, then calibrates and scores it."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np

from hypersinh.arrays import Floats, Integers
from hypersinh.inference.model import label_scores

from .features.base import Dataset, Features, score_baseline
from .fitting.calibration import fit_scale, with_output
from .fitting.loop import History, compile_network, divergence, fit_epochs, seed_everything, shuffled_batches
from .fitting.objectives import Objective
from .options import Hyperparameters
from .publishing.drafts import SAMPLE_ROWS, Draft, HeldOut, assemble
from .retraining.memory import remember
from .workspace import fingerprint

PREDICTION_ROWS = 128
# A bounded network can diverge without reaching infinity. These limits are multiples of the loss of all-zero logits.
LIMIT_ON_BOTH = 3  # of the training and validation losses
LIMIT_ON_EITHER = 20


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
    """Fit the features' usual network, or the one from `build`. With a `folder`, checkpoints are kept there."""
    seed_everything(choices.seed)
    features, (train, validation, _) = dataset.features, dataset.split
    objective = Objective(dataset.targets, train, choices.loss)
    network = build() if build else features.network(dataset.outputs, choices)
    steps = math.ceil(len(train) / choices.batch_size)
    compile_network(network, objective.loss, choices, steps)

    def batches(random: np.random.Generator) -> Iterator[Any]:
        for rows in shuffled_batches(train, choices.batch_size, random):
            yield features.training_batch(rows, random), objective.expected(rows)

    def loss_of(logits: Floats) -> float:
        return float(keras.ops.mean(objective.loss(objective.expected(validation), logits)))

    checkpoint = folder / f"fit-{fingerprint(choices, train, dataset.targets.values)}.npz" if folder else None
    history = fit_epochs(
        network,
        batches,
        steps,
        lambda: loss_of(_predict(network, features, validation)),
        choices,
        checkpoint,
        after_epoch,
    )
    untrained = max(loss_of(np.zeros_like(objective.expected(validation))), 0.1)
    better, worse = sorted([history.loss[history.best_epoch - 1], min(history.validation_loss)])
    if better > LIMIT_ON_BOTH * untrained or worse > LIMIT_ON_EITHER * untrained:
        raise divergence(len(history.loss), choices)
    return Fit(network, objective, choices, history)


def finish(dataset: Dataset, fit: Fit, recall: Mapping[str, float] | None = None) -> Draft:
    features, targets, split = dataset.features, dataset.targets, dataset.split
    network = _calibrated(dataset, fit)

    def held_out(rows: Integers) -> HeldOut:
        return HeldOut(label_scores(_predict(network, features, rows), targets.task), targets.values[rows])

    sizes = "{:,} rows trained it, {:,} stopped and calibrated it, and {:,} tested it.".format(*map(len, split))
    draft = assemble(
        network,
        features.batch(split.validation[:SAMPLE_ROWS]),
        validation=held_out(split.validation),
        test=held_out(split.test),
        groups=[dataset.examples.groups[row] for row in split.test] if dataset.examples else (),
        recall=recall,
        baselines=score_baseline(dataset),
        history=fit.history,
        sections={"Data": sizes},
        input=dataset.input,
        task=targets.task,
        labels=targets.labels,
        preparation=features.preparer.preparation,
        training={
            **features.settings,
            **fit.choices._asdict(),
            "loss": fit.objective.loss_name,
            "epoch_kept": fit.history.best_epoch,
            **({"recall": dict(recall)} if recall else {}),
        },
    )
    remember(draft, features.batch, split.train, targets.values)
    features.complete(draft)
    return draft


def _predict(network: Any, features: Features, rows: Integers) -> Floats:
    starts = range(0, len(rows), PREDICTION_ROWS)
    return np.concatenate([network.predict_on_batch(features.batch(rows[s : s + PREDICTION_ROWS])) for s in starts])


def _calibrated(dataset: Dataset, fit: Fit) -> Any:
    task, rows, objective = dataset.targets.task, dataset.split.validation, fit.objective
    if task == "regression":
        return with_output(fit.network, task, objective.spread, objective.centre)
    # Weighting a rare label in the loss multiplied its odds by that weight. This undoes it, and a threshold takes over.
    inflation = np.log(objective.label_weights) if task == "multilabel" else 0
    scale, shift = fit_scale(_predict(fit.network, dataset.features, rows) - inflation, objective.expected(rows), task)
    return with_output(fit.network, task, scale, shift - scale * inflation)
