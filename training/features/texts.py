"""Texts as bags of hashed word n-grams, or as vectors from the frozen, shipped encoder."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfTransformer

from hypersinh.arrays import Array, Floats, Integers
from hypersinh.preparers import VectorPreparer, WordPreparer
from hypersinh.store.manifest import WordFeatures
from hypersinh.text.passages import Passages
from hypersinh.text.words import TRIPLES_FROM_BUCKETS, ngram_hashes

from ..console import chunks, track
from ..data.splits import Split
from ..data.targets import Targets
from ..fitting.networks import vector_network, word_network
from ..options import Hyperparameters
from .base import Features, epochs_for

MAX_WEIGHTS = 2**23  # 32 MB
MANY_ROWS = 4_000
TEXTS_PER_PASS = 256


class WordBags(Features):
    def __init__(self, texts: Sequence[str], targets: Targets, split: Split) -> None:
        self._hashes = [ngram_hashes(text) for text in track(texts, "Reading words")]
        self._width = int(np.clip(2 * len(targets.labels), 4, 64))
        distinct = len(np.unique(np.concatenate([self._hashes[row] for row in split.train])))
        buckets = min(max(4 * distinct, 2**12), TRIPLES_FROM_BUCKETS, MAX_WEIGHTS // self._width)
        self.preparer = preparer = WordPreparer(WordFeatures(buckets=buckets))
        self._ids = list(map(preparer.ids, self._hashes))
        bags = _counts([self._ids[row] for row in split.train], buckets).sign()
        self._importance = _importance(bags, targets, split.train)

    def defaults(self, rows: int) -> Hyperparameters:
        steps, batch_size = (600, 128) if rows > MANY_ROWS else (1_500, 32)
        epochs = epochs_for(steps, rows, batch_size, least=3, most=60)
        return Hyperparameters(
            layers=1,
            units=128,
            dropout=0.3,
            weight_decay=0.01,
            learning_rate=0.002,
            batch_size=batch_size,
            epochs=epochs,
            patience=max(2, epochs // 5),
        )

    def network(self, outputs: int, choices: Hyperparameters) -> Any:
        return word_network(self._importance, self._width, outputs, choices)

    def batch(self, rows: Integers) -> Array:
        return self.preparer.batch([self._ids[row] for row in rows])

    def baseline_inputs(self, split: Split) -> tuple[Integers, Any, Any]:
        return _tfidf_inputs(self._hashes, split)


class TextVectors(Features):
    def __init__(self, texts: Sequence[str], preparer: VectorPreparer) -> None:
        self.preparer, self._texts = preparer, texts
        parts = chunks(texts, TEXTS_PER_PASS, "Encoding texts")
        self._vectors = np.concatenate([preparer.rows(Passages(part), "whole") for part in parts])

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
        return self.preparer.batch(self._vectors[rows])

    def baseline_inputs(self, split: Split) -> tuple[Integers, Any, Any]:
        return _tfidf_inputs([ngram_hashes(text) for text in self._texts], split)


def _tfidf_inputs(hashes: Sequence[Integers], split: Split) -> tuple[Integers, Any, Any]:
    counts = _counts([row % 2**22 for row in hashes], 2**22)
    rows_with = counts[split.train].getnnz(axis=0)
    counts = counts[:, np.flatnonzero(rows_with >= min(2, rows_with.max()))]
    tfidf = TfidfTransformer(sublinear_tf=True).fit(counts[split.train])
    return split.train, tfidf.transform(counts[split.train]), tfidf.transform(counts[split.test])


def _counts(rows: Sequence[Integers], columns: int) -> Any:
    ids, starts = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    matrix = csr_matrix((np.ones(len(ids), np.float32), ids, starts), shape=(len(rows), columns))
    matrix.sum_duplicates()
    return matrix


def _importance(bags: Any, targets: Targets, rows: Integers) -> Floats:
    """How well each bucket tells the labels apart: its largest naive Bayes log ratio (Wang and Manning, 2012).

    The ratios come from the rows that the network then learns, so a rare bucket looks better than it is: smoothing
    and a factor for frequency hold it back. A bucket that no training row uses gets 0, so unknown words are ignored.
    """
    values = targets.values[rows]
    totals = np.asarray(bags.sum(axis=0)).ravel()
    smoothing = np.clip(len(rows) / 400, 2, 20)
    # Among many labels, any bucket leans to one by chance. So as they go from 2 to 32, up to one sighting is
    # discounted, and the ratio gains weight over the frequency.
    discount = np.clip(np.log2(values.shape[1] / 2) / 4, 0, 1)
    best = np.full(len(totals), 0.01)
    for marked in (values > values.mean(axis=0)).T:
        inside = bags.T @ marked.astype(np.float32)
        share = (inside.sum() + 1) / (totals.sum() + 2)
        odds = (np.maximum(inside - discount, 0) + smoothing * share) / (totals - inside + smoothing * (1 - share))
        best = np.maximum(best, np.log(odds * (1 - share) / share))
    importance: Floats = (best ** (1 + discount) * totals ** (0.2 - 0.1 * discount)).astype(np.float32)
    return importance
