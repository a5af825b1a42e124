"""The linear model that a network has to beat to be worth having."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from threadpoolctl import threadpool_limits

from hypersinh.arrays import Array

from ..scoring.scores import Scores, score
from .base import Dataset


def score_baseline(dataset: Dataset) -> dict[str, Scores]:
    """Its name, and its scores on the test rows."""
    targets, name = dataset.targets, dataset.features.baseline_name
    rows, train, test = dataset.features.baseline_inputs(dataset.split)
    values = targets.values[rows]

    def classify(classes: Array) -> Array:
        if len(set(classes)) == 1:
            return np.full(test.shape[0], classes[0])
        model = LogisticRegression(C=10 if dataset.input == "text" else 0.1, class_weight="balanced")
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), threadpool_limits(1):
            return np.asarray(model.fit(train, classes).predict(test))

    if targets.task == "regression":
        name = name.replace("logistic", "ridge")
        answers = Ridge().fit(train, values).predict(test).reshape(test.shape[0], -1)
    elif targets.task == "multilabel":
        answers = np.column_stack([classify(column) for column in values.T])
    else:
        answers = np.eye(len(targets.labels))[classify(values.argmax(axis=1))]
    return {name: score(targets.task, targets.labels, targets.values[dataset.split.test], answers)}
