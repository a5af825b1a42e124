"""Texts as bags of hashed words and word pairs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfTransformer

from hypersinh.arrays import Array, Floats, Integers
from hypersinh.store.manifest import WordFeatures
from hypersinh.text.words import bucket_ids, ngram_hashes, pad_ids

from .console import track
from .features import Features, epochs_for
from .networks import word_network
from .options import Hyperparameters
from .splits import Split
from .targets import Targets

MAX_WEIGHTS = 2**23  # 32 MB
MAX_BUCKETS = 2**20
TFIDF_BASELINE = "TF-IDF with logistic regression"


class WordBags(Features):
    baseline_name = TFIDF_BASELINE

    def __init__(self, texts: Sequence[str], targets: Targets, split: Split) -> None:
        self._hashes = [ngram_hashes(text) for text in track(texts, "Reading words")]
        self._width = int(np.clip(2 * len(targets.labels), 8, 64))
        distinct = len(np.unique(np.concatenate([self._hashes[row] for row in split.train])))
        buckets = min(max(8 * distinct, 2**12), MAX_BUCKETS, MAX_WEIGHTS // self._width)
        self.preparation = WordFeatures(buckets=buckets)
        self._ids = [bucket_ids(hashes, buckets) for hashes in self._hashes]
        self._importance = _importance(_counts([self._ids[row] for row in split.train], buckets), targets, split.train)

    def defaults(self, rows: int) -> Hyperparameters:
        epochs = epochs_for(1_500, rows, 32, least=3, most=60)
        return Hyperparameters(
            layers=1,
            units=128,
            dropout=0.4,
            weight_decay=0.01,
            learning_rate=0.002,
            batch_size=32,
            epochs=epochs,
            patience=max(2, epochs // 5),
        )

    def network(self, outputs: int, choices: Hyperparameters) -> Any:
        return word_network(self._importance, self._width, outputs, choices)

    def batch(self, rows: Integers) -> Array:
        return pad_ids([self._ids[row] for row in rows])

    def baseline_inputs(self, split: Split) -> tuple[Integers, Any, Any]:
        return tfidf_inputs(self._hashes, split)


def tfidf_inputs(hashes: Sequence[Integers], split: Split) -> tuple[Integers, Any, Any]:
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

    A bucket that no training row uses gets 0, so unknown words are ignored.
    """
    values = targets.values[rows]
    totals = np.asarray(bags.sum(axis=0)).ravel()
    best = np.zeros(len(totals))
    for marked in (values > values.mean(axis=0)).T:
        inside = bags.T @ marked.astype(np.float32)
        share = (inside.sum() + 1) / (totals.sum() + 2)
        ratio = np.log((inside + 2 * share) / (totals - inside + 2 * (1 - share)) * (1 - share) / share)
        best = np.maximum(best, ratio)
    return np.where(totals > 0, np.maximum(best, 0.01), 0).astype(np.float32)
