"""Scores a stored model on labelled data, through the same path that serves it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hypersinh.arrays import Floats
from hypersinh.settings import Settings
from hypersinh.store.catalogue import Catalogue
from hypersinh.store.model import Model
from hypersinh.text.passages import Passages

from .console import track
from .examples import Picture, packed_test_pictures, picture_pixels, read_pictures, read_texts
from .scoring import Scores, decide, score
from .targets import encode_targets

ROWS_PER_PASS = 256


def evaluate_model(
    name: str,
    data: Path,
    *,
    version: str | None = None,
    text_column: str = "text",
    file_column: str = "file",
    label_column: str = "label",
    settings: Settings | None = None,
) -> Scores:
    """An .npz file that holds a test split is scored on that split."""
    catalogue = Catalogue(settings or Settings())
    model = catalogue.load(catalogue.store.find(name, version))
    manifest = model.manifest
    if manifest.input == "text":
        texts = read_texts(data, text_column, label_column)
        targets = encode_targets(texts, manifest.task, manifest.labels)
        scores = score_texts(model, texts.inputs)
    else:
        pictures = packed_test_pictures(data) or read_pictures(data, file_column, label_column)
        targets = encode_targets(pictures, manifest.task, manifest.labels)
        scores = score_pictures(model, pictures.inputs)
    return score(manifest.task, manifest.labels, targets.values, decide(scores, manifest))


def score_texts(model: Model, texts: Sequence[str]) -> Floats:
    starts = track(range(0, len(texts), ROWS_PER_PASS), "Scoring")
    return np.concatenate([model.score_passages(Passages(texts[s : s + ROWS_PER_PASS]))[1] for s in starts])


def score_pictures(model: Model, pictures: Sequence[Picture]) -> Floats:
    starts = track(range(0, len(pictures), ROWS_PER_PASS), "Scoring")
    batches = ([picture_pixels(picture, model.shape) for picture in pictures[s : s + ROWS_PER_PASS]] for s in starts)
    return np.concatenate([model.score_images(batch) for batch in batches])
