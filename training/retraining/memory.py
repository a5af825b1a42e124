"""A model's `memory.npz`: the mean and spread of its features over groups of training rows.

Rows drawn from these stand in for the data, which is not kept, when the model is corrected.
"""

import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.utils.extmath import randomized_svd

from hypersinh.arrays import Array, Floats, Integers
from hypersinh.store.manifest import Manifest

from ..data.targets import MIN_ROWS
from ..publishing.drafts import Draft
from ..scoring.scores import decide
from .readout import Correction, Outputs, Readout

MEMORY_FILE = "memory.npz"
HALF_MAX = np.finfo(np.float16).max
ROWS_A_LABEL = 200
ROWS_PER_PASS = 128
MAX_GROUPS = 160
MIN_GROUP_ROWS = 10
MAX_BUCKETS = 1_000
MIN_USES = 3  # a word that fewer rows use could point to one of them


@dataclass(frozen=True)
class Memory:
    means: Outputs
    """A row per group of similar inputs that got the same label. The features are always sparse."""
    spreads: Array
    """One for each stored feature."""

    @classmethod
    def of(cls, outputs: Outputs, manifest: Manifest) -> Self | None:
        """None if no label was given often enough to hide its rows in a mean."""
        if manifest.task == "regression":
            given = np.ones((len(outputs), 1), bool)
        else:
            given = decide(expit(outputs.logits) if manifest.task == "multilabel" else outputs.logits, manifest)
            given = np.column_stack([given, ~given.any(axis=1)])
        labelled = [outputs[np.flatnonzero(rows)] for rows in given.T if rows.sum() >= MIN_ROWS]
        most = MAX_GROUPS // max(1, len(labelled))
        return cls.join([cls(*_summary(group)) for rows in labelled for group in _similar_groups(rows, most)])

    @classmethod
    def join(cls, parts: Iterable[Self | None]) -> Self | None:
        kept = [part for part in parts if part]
        return cls(Outputs.join(p.means for p in kept), np.concatenate([p.spreads for p in kept])) if kept else None

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        if not (folder / MEMORY_FILE).exists():
            return None
        with np.load(folder / MEMORY_FILE) as saved:
            values, spreads = saved["values"].astype(np.float32)
            means = sparse.csr_array((values, saved["columns"], saved["starts"]), shape=tuple(saved["shape"]))
            return cls(Outputs(means, saved["logits"]), spreads)

    def to_bytes(self) -> bytes:
        stream, means = io.BytesIO(), self.means.features
        values = np.clip([means.data, self.spreads], -HALF_MAX, HALF_MAX).astype(np.float16)
        layout = {"columns": means.indices, "starts": means.indptr, "shape": means.shape}
        np.savez_compressed(stream, values=values, logits=self.means.logits, **layout)
        return stream.getvalue()

    def corrected(self, correction: Correction) -> Self:
        return type(self)(correction(self.means), self.spreads)

    def sample(self, copies: int, seed: int, *, dense: bool) -> Outputs:
        """Random rows around each mean."""
        random, means = np.random.default_rng(seed), self.means.features

        def draw() -> Outputs:
            rows = means.copy()
            rows.data += self.spreads * random.standard_normal(means.nnz, np.float32)
            return Outputs(rows.toarray() if dense else rows, self.means.logits)

        return Outputs.join(draw() for _ in range(copies))


def remember(draft: Draft, read: Callable[[Integers], Array], rows: Integers, targets: Floats) -> None:
    """Add the memory file to a draft, from some training `rows` of every label. `read` gives the network's input."""
    shuffled = np.random.default_rng(0).permutation(rows)
    present = (targets[shuffled] != 0) | (draft.manifest.task == "regression")
    rows = shuffled[(present & (present.cumsum(axis=0) <= ROWS_A_LABEL)).any(axis=1)]
    rows = np.union1d(rows, shuffled[:ROWS_A_LABEL])
    batches = (read(rows[start : start + ROWS_PER_PASS]) for start in range(0, len(rows), ROWS_PER_PASS))
    if memory := Memory.of(Readout(draft.network, draft.manifest).read(batches), draft.manifest):
        draft.files[MEMORY_FILE] = memory.to_bytes()


def _similar_groups(rows: Outputs, most: int) -> list[Outputs]:
    """Up to `most` groups, by halving the rows along the direction in which they differ most."""
    if most < 2 or len(rows) < 2 * MIN_GROUP_ROWS or sparse.issparse(rows.features):
        return [rows]
    positions = randomized_svd(rows.features - rows.features.mean(axis=0), 1, random_state=0)[0][:, 0]
    return [
        group for half in np.array_split(positions.argsort(), 2) for group in _similar_groups(rows[half], most // 2)
    ]


def _summary(group: Outputs) -> tuple[Outputs, Array]:
    features, columns = group.features, np.arange(group.features.shape[1])
    if sparse.issparse(features):
        uses = np.bincount(features.indices, minlength=len(columns))
        columns = np.sort(np.argsort(-uses, kind="stable")[: min(MAX_BUCKETS, (uses >= MIN_USES).sum())])
        features = features[:, columns].toarray()
    means = sparse.csr_array((features.mean(axis=0), columns, [0, len(columns)]), shape=(1, group.features.shape[1]))
    return Outputs(means, group.logits.mean(axis=0, keepdims=True)), features.std(axis=0)
