"""Turns a fitted network into a calibrated, scored and documented model."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from hypersinh.arrays import Array
from hypersinh.inference.model import label_scores
from hypersinh.store.manifest import Manifest

from ..features.base import Dataset
from ..publishing.cards import Card
from ..retraining.memory import MEMORY_FILE, memory_of
from ..retraining.readout import UnreadableError
from ..scoring import plots
from ..scoring.baselines import score_baseline
from ..scoring.scores import Scores, decide, score
from .calibration import fit_scale, label_thresholds, uncertain_below, with_output
from .loop import PREDICTION_ROWS, Fit, predict

SAMPLE_ROWS = 64
REMEMBERED_ROWS = 200  # of each label


@dataclass
class Finished:
    network: Any
    manifest: Manifest
    card: Card
    scores: Scores
    sample: Array


def finish(dataset: Dataset, fit: Fit) -> Finished:
    features, targets, split = dataset.features, dataset.targets, dataset.split
    network = _calibrated(dataset, fit)
    manifest = Manifest(
        input=dataset.input,
        task=targets.task,
        labels=targets.labels,
        preparation=features.preparation,
        training={
            **fit.choices._asdict(),
            "loss": fit.objective.loss_name,
            "epoch_kept": fit.history.best_epoch,
        },
    )
    if targets.task != "regression":
        held_out = (
            label_scores(predict(network, features, split.validation), targets.task),
            targets.values[split.validation],
        )
        thresholds = label_thresholds(*held_out).tolist() if targets.task == "multilabel" else []
        chosen = {
            "thresholds": dict(zip(targets.labels, thresholds, strict=False)),
            "uncertain_below": uncertain_below(*held_out),
        }
        manifest = manifest.model_copy(update=chosen)

    answers = decide(label_scores(predict(network, features, split.test), targets.task), manifest)
    results = targets.task, targets.labels, targets.values[split.test], answers
    scores = score(*results)
    card = Card(
        sections={
            "Data": "{:,} rows trained it, {:,} stopped and calibrated it, and {:,} tested it.".format(
                *map(len, split)
            ),
            "Test scores": scores.tables(score_baseline(dataset)),
        },
        pictures={
            "confusion": plots.confusion(*results),
            "learning": plots.learning_curves(fit.history.loss, fit.history.validation_loss),
        },
    )
    with suppress(UnreadableError):  # a recipe's own network may not end as --from needs
        card.files[MEMORY_FILE] = memory_of(network, manifest, _remembered(dataset))
    manifest = manifest.model_copy(update={"scores": scores.summary})
    return Finished(network, manifest, card, scores, features.batch(split.validation[:SAMPLE_ROWS]))


def _remembered(dataset: Dataset) -> Iterator[Array]:
    """Batches of training inputs, with some of every label."""
    shuffled = np.random.default_rng(0).permutation(dataset.split.train)
    present = (dataset.targets.values[shuffled] != 0) | (dataset.targets.task == "regression")
    rows = shuffled[(present & (present.cumsum(axis=0) <= REMEMBERED_ROWS)).any(axis=1)]
    rows = np.union1d(rows, shuffled[:REMEMBERED_ROWS])
    return (dataset.features.batch(rows[s : s + PREDICTION_ROWS]) for s in range(0, len(rows), PREDICTION_ROWS))


def _calibrated(dataset: Dataset, fit: Fit) -> Any:
    task, rows, objective = dataset.targets.task, dataset.split.validation, fit.objective
    if task == "regression":
        return with_output(fit.network, task, objective.spread, objective.centre)
    # Weighing a label's rows raised its odds by that weight. Its threshold takes over that job.
    inflation = np.log(objective.label_weights) if task == "multilabel" else 0
    scale, shift = fit_scale(predict(fit.network, dataset.features, rows) - inflation, objective.expected(rows), task)
    return with_output(fit.network, task, scale, shift - scale * inflation)
