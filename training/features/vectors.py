"""Texts as vectors from the frozen, shipped encoder."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hypersinh.arrays import Array, Floats, Integers
from hypersinh.store.manifest import EncoderFeatures
from hypersinh.text.encoder import Encoder
from hypersinh.text.passages import Passages
from hypersinh.text.words import ngram_hashes

from ..console import track
from ..data.splits import Split
from ..fitting.networks import vector_network
from ..options import Hyperparameters
from .base import Features, epochs_for
from .words import TFIDF_BASELINE, tfidf_inputs

TEXTS_PER_PASS = 256


class TextVectors(Features):
    baseline_name = TFIDF_BASELINE

    def __init__(self, texts: Sequence[str], encoder: Encoder, checksum: str) -> None:
        self.preparation = EncoderFeatures(encoder=checksum)
        self._texts = texts
        starts = track(range(0, len(texts), TEXTS_PER_PASS), "Encoding texts")
        self._vectors: Floats = np.concatenate(
            [Passages(texts[start : start + TEXTS_PER_PASS]).text_vectors(encoder) for start in starts]
        )

    def defaults(self, rows: int) -> Hyperparameters:
        epochs = epochs_for(1_200, rows, 32, least=10, most=60)
        return Hyperparameters(
            layers=1,
            units=512,
            dropout=0.6,
            weight_decay=0.05,
            learning_rate=0.0003,
            batch_size=32,
            epochs=epochs,
            patience=max(3, epochs // 4),
        )

    def network(self, outputs: int, choices: Hyperparameters) -> Any:
        return vector_network(self._vectors.shape[1], outputs, choices)

    def batch(self, rows: Integers) -> Array:
        return self._vectors[rows]

    def baseline_inputs(self, split: Split) -> tuple[Integers, Any, Any]:
        return tfidf_inputs([ngram_hashes(text) for text in self._texts], split)
