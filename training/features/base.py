"""A dataset's prepared inputs, whether words, vectors or pixels, and the linear baseline that a network must beat."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from threadpoolctl import threadpool_limits

from hypersinh.arrays import Array, Integers
from hypersinh.preparers import Preparer

from ..data.examples import Examples
from ..data.splits import Split
from ..data.targets import Targets
from ..options import Hyperparameters
from ..publishing.drafts import Draft
from ..scoring.scores import Scores, score


class Features(ABC):
    preparer: Preparer
    """The one that the service will use for this model."""
    baseline_name = "TF-IDF with logistic regression"
    baseline_strength = 10.0
    """scikit-learn's C."""
    settings: Mapping[str, str] = {}
    """What the manifest records of these features."""

    @abstractmethod
    def defaults(self, rows: int) -> Hyperparameters:
        """Good choices for this many training rows."""

    @abstractmethod
    def network(self, outputs: int, choices: Hyperparameters) -> Any:
        """A new network that ends in logits."""

    @abstractmethod
    def batch(self, rows: Integers) -> Array:
        """The network's input for these rows."""

    @abstractmethod
    def baseline_inputs(self, split: Split) -> tuple[Integers, Any, Any]:
        """The rows that a linear baseline trains on, their matrix, and the test rows' matrix."""

    def training_batch(self, rows: Integers, random: np.random.Generator) -> Array:
        return self.batch(rows)

    def complete(self, draft: Draft) -> None:  # noqa: B027
        """Add to a draft whatever its network needs in front of it to take the preparer's input."""


@dataclass(frozen=True)
class Dataset:
    """Checked, split and prepared once, and then ready for any number of fits."""

    input: Literal["text", "image", "face"]
    features: Features
    targets: Targets
    split: Split
    examples: Examples[Any] = field(default_factory=Examples)
    contents: Sequence[str | bytes] = ()
    """Equal for equal inputs."""

    @property
    def outputs(self) -> int:
        return 1 if self.targets.task == "binary" else len(self.targets.labels)


def epochs_for(steps: int, rows: int, batch_size: int, least: int, most: int) -> int:
    """Small data needs more passes to reach the same number of steps."""
    return int(np.clip(steps * min(batch_size, rows) // rows, least, most))


def score_baseline(dataset: Dataset) -> dict[str, Scores]:
    """A linear model's name, and its scores on the test rows."""
    targets, name = dataset.targets, dataset.features.baseline_name
    rows, train, test = dataset.features.baseline_inputs(dataset.split)
    values = targets.values[rows]

    def chances(classes: Array, count: int) -> Array:
        scores = np.zeros((test.shape[0], count))
        if len(set(classes)) == 1:
            scores[:, int(classes[0])] = 1
            return scores
        model = LogisticRegression(C=dataset.features.baseline_strength, class_weight="balanced")
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), threadpool_limits(1):
            scores[:, np.unique(classes).astype(int)] = model.fit(train, classes).predict_proba(test)
        return scores

    scores = None
    if targets.task == "regression":
        name = name.replace("logistic", "ridge")
        answers = Ridge().fit(train, values).predict(test).reshape(test.shape[0], -1)
    elif targets.task == "multilabel":
        answers = np.column_stack([chances(column, 2).argmax(axis=1) for column in values.T])
    else:
        scores = chances(values.argmax(axis=1), len(targets.labels))
        answers = np.eye(len(targets.labels))[scores.argmax(axis=1)]
    return {name: score(targets.task, targets.labels, targets.values[dataset.split.test], answers, scores)}
