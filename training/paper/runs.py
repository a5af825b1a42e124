"""Trains one cell: the paper's network with one activation, or the product's own network on the same split."""

import csv
import math
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import keras
import numpy as np

from hypersinh.arrays import Array
from hypersinh.cores import usable_cores
from hypersinh.errors import TrainingError
from hypersinh.inference.catalogue import Catalogue
from hypersinh.settings import Settings

from ..console import progress_bar, silence
from ..features.base import Dataset
from ..features.datasets import image_dataset, text_dataset
from ..fitting.loop import fit_epochs, seed_everything, shuffled_batches
from ..fitting.networks import suits_xla
from ..options import Activation, Hyperparameters, ImageOptions, TextOptions
from ..recipes import paper_networks as networks
from ..scoring.scores import Scores, score
from ..supervised import finish, fit_dataset
from ..workspace import workspace
from .data import LabelledInputs, PaperData
from .experiments import EXPERIMENTS, MEASURES, PRODUCT, Cell

TEXT_VALIDATION_SHARE = 0.1
PREDICTION_ROWS = 500


def train_cell(name: str, activation: str, seed: int, data: PaperData, epochs: int | None = None) -> Cell:
    """`epochs` replaces the usual number."""
    keras.backend.clear_session()
    started = time.perf_counter()
    try:
        if activation == PRODUCT:
            scores = _product_scores(name, seed, data, epochs)
        else:
            scores = _paper_scores(name, cast(Activation, activation), seed, data, epochs or EXPERIMENTS[name].epochs)
        measured = {measure: round(scores.summary[measure], 4) for measure in MEASURES}
    except TrainingError:
        measured = None
    seconds = round(time.perf_counter() - started, 1)
    return Cell(experiment=name, activation=activation, seed=seed, scores=measured, seconds=seconds, device=_device())


def _paper_scores(name: str, activation: Activation, seed: int, data: PaperData, epochs: int) -> Scores:
    """Adam at its default rate. A text network overfits within a few epochs, so its best one is kept."""
    seed_everything(seed)
    train, test = data.network_inputs
    network = networks.word_bag(activation, data.class_count) if data.is_text else networks.IMAGES[name](activation)
    network.compile(
        "adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True), jit_compile=suits_xla(network)
    )
    choices = Hyperparameters(batch_size=EXPERIMENTS[name].batch_size, epochs=epochs, patience=2, seed=seed)
    classes, kept = data.train.classes, int(len(train) * (1 - TEXT_VALIDATION_SHARE * data.is_text))

    def batches(random: np.random.Generator) -> Iterator[tuple[Array, Array]]:
        return ((train[rows], classes[rows]) for rows in shuffled_batches(np.arange(kept), choices.batch_size, random))

    def classify(inputs: Array) -> Array:
        return np.asarray(network.predict(inputs, batch_size=PREDICTION_ROWS, verbose=0).argmax(axis=1))

    error_rate = (lambda: float(np.mean(classify(train[kept:]) != classes[kept:]))) if data.is_text else None
    with progress_bar() as bar, silence():
        task, steps = bar.add_task("Epochs", total=epochs), math.ceil(kept / choices.batch_size)
        fit_epochs(network, batches, steps, error_rate, choices, after_epoch=lambda _: bar.advance(task))
    one_hot = np.eye(network.output_shape[-1], dtype=np.float32)
    return score("multiclass", list(map(str, range(len(one_hot)))), one_hot[data.test.classes], one_hot[classify(test)])


def _product_scores(name: str, seed: int, data: PaperData, epochs: int | None) -> Scores:
    """What `hypersinh train` does with no options, short of publishing."""
    settings = Settings()
    with workspace(settings.cache_dir, name, "reproduce", seed, epochs, data.train.classes) as folder:
        dataset = _product_dataset(data, folder, settings)
        choices = dataset.features.defaults(len(dataset.split.train))
        choices = choices._replace(seed=seed, epochs=epochs or choices.epochs)
        scores = finish(dataset, fit_dataset(dataset, choices, folder)).scores
    assert scores
    return scores


def _product_dataset(data: PaperData, folder: Path, settings: Settings) -> Dataset:
    write = _write_texts if data.is_text else _write_images
    train, test = write(data.train, folder / "train"), write(data.test, folder / "test")
    if data.is_text:
        return text_dataset(train, TextOptions(test=test), Catalogue(settings))
    return image_dataset(train, ImageOptions(features="pixels", test=test), folder)


def _write_texts(rows: LabelledInputs, stem: Path) -> Path:
    with stem.with_suffix(".csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([("text", "label"), *zip(rows.inputs, rows.classes, strict=True)])
    return stem.with_suffix(".csv")


def _write_images(rows: LabelledInputs, stem: Path) -> Path:
    np.savez(stem, x=rows.inputs, y=rows.classes)
    return stem.with_suffix(".npz")


def _device() -> str:
    placed: Any = keras.ops.zeros(1)
    on_gpu = any(word in str(placed.device).lower() for word in ("gpu", "cuda"))
    return f"{keras.backend.backend()}, {'GPU' if on_gpu else f'{usable_cores()}-core CPU'}"
