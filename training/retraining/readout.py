"""Reads the features and logits of a published network, and rebuilds its last layer with a correction."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import layers, ops
from scipy import sparse

from hypersinh.activation import Tensor
from hypersinh.arrays import Array, Floats, Integers
from hypersinh.errors import InputError
from hypersinh.store.manifest import EncoderFeatures, Manifest, Task, WordFeatures
from hypersinh.text.words import PADDING

from ..fitting.objectives import OUTPUT_ACTIVATIONS

DIRECT = "direct"
"""A text model's hidden layers keep only what its labels need. This layer lets new labels read the input itself."""

Matrix = Any
"""Dense, or sparse for bags of words."""


@dataclass(frozen=True)
class Outputs:
    """The features that a correction reads and the network's logits, with a row for each input."""

    features: Matrix
    logits: Floats
    """A column per label, even for a binary model."""

    def __getitem__(self, rows: Array) -> "Outputs":
        return Outputs(self.features[rows], self.logits[rows])

    def __len__(self) -> int:
        return len(self.logits)

    @staticmethod
    def join(parts: Iterable["Outputs"]) -> "Outputs":
        features, logits = zip(*((part.features, part.logits) for part in parts), strict=True)
        stacked = sparse.vstack(features, "csr") if sparse.issparse(features[0]) else np.vstack(features)
        return Outputs(stacked, np.vstack(logits))


@dataclass(frozen=True)
class Correction:
    """`logits @ carry + features @ weights + bias`. `carry` maps the old labels' logits to the new labels'."""

    carry: Floats
    weights: Floats
    bias: Floats

    def __call__(self, outputs: Outputs) -> Outputs:
        return Outputs(outputs.features, outputs.logits @ self.carry + outputs.features @ self.weights + self.bias)


class Readout:
    """Its features are the last hidden layer for images, that and the vector for encoded text, or the bag of words."""

    def __init__(self, network: Any, manifest: Manifest) -> None:
        self._input = network.inputs[0]
        hidden, dense = _last_dense(network)
        self._body = keras.Model(self._input, hidden)
        self._kernel: Floats = np.asarray(dense.kernel)
        self._bias: Floats = np.asarray(dense.bias) if dense.use_bias else np.zeros(dense.units, np.float32)
        direct = [layer.get_weights()[0] for layer in network.layers if layer.name == DIRECT]
        self._buckets = manifest.preparation.buckets if isinstance(manifest.preparation, WordFeatures) else 0
        width = self._input.shape[1] if isinstance(manifest.preparation, EncoderFeatures) else self._buckets
        self._direct: Floats = direct[0] if direct else np.zeros((width, dense.units), np.float32)
        # A binary network's one logit is how far the second label leads the first.
        self._to_labels = (
            np.array([[0, 1]], np.float32) if manifest.task == "binary" else np.eye(dense.units, dtype="f")
        )

    def reset(self, labels: int) -> None:
        """Replace the last layer with one that gives all-zero logits for this many labels."""
        self._kernel, self._direct = (np.zeros((len(old), labels), np.float32) for old in (self._kernel, self._direct))
        self._bias, self._to_labels = np.zeros(labels, np.float32), np.eye(labels, dtype=np.float32)

    def read(self, batches: Iterable[Array]) -> Outputs:
        return Outputs.join(map(self._read, batches))

    def corrected(self, correction: Correction, task: Task) -> Any:
        """A network of the same kind that gives the corrected scores. Correcting it again does not enlarge it."""
        kernel, direct, bias = (
            w @ self._to_labels @ correction.carry for w in (self._kernel, self._direct, self._bias)
        )
        hidden_width = 0 if self._buckets else len(kernel)
        kernel[:hidden_width] += correction.weights[:hidden_width]
        direct += correction.weights[hidden_width:]
        bias += correction.bias
        if task == "binary":
            kernel, direct, bias = (np.diff(weights) for weights in (kernel, direct, bias))

        logits = _apply_with_weights(layers.Dense(len(bias), name="logits"), self._body.outputs[0], kernel, bias)
        if self._buckets:
            rows = _apply_with_weights(layers.Embedding(*direct.shape, name=DIRECT), self._input, direct)
            present = ops.cast(ops.not_equal(self._input, PADDING), "float32")
            bag = layers.Dot(axes=1, name="direct_bag")([layers.UnitNormalization(name="direct_share")(present), rows])
            logits = layers.Add(name="corrected")([logits, bag])
        elif len(direct):
            shortcut = _apply_with_weights(layers.Dense(len(bias), use_bias=False, name=DIRECT), self._input, direct)
            logits = layers.Add(name="corrected")([logits, shortcut])
        return keras.Model(self._input, layers.Activation(OUTPUT_ACTIVATIONS[task], name="scores")(logits))

    def _read(self, batch: Array) -> Outputs:
        hidden = ops.convert_to_numpy(self._body(batch, training=False)).astype(np.float32)
        logits, features = hidden @ self._kernel + self._bias, hidden
        if self._buckets:
            features = _bags(batch, self._buckets)
            logits += features @ self._direct
        elif len(self._direct):
            features = np.hstack([hidden, batch])
            logits += batch @ self._direct
        return Outputs(features, logits @ self._to_labels)


def _last_dense(network: Any) -> tuple[Tensor, Any]:
    """The layer that gives the logits, and its input."""
    names = [layer.name for layer in network.layers]
    if DIRECT in names and "logits" in names:
        return network.get_layer("logits").input, network.get_layer("logits")
    *earlier, last = network.layers
    while earlier and isinstance(last, layers.Activation | layers.Softmax):
        last = earlier.pop()
    if isinstance(last, keras.Model):  # an imported model, inside the layers that scale its pixels
        hidden, dense = _last_dense(last)
        return keras.Model(last.inputs[0], hidden)(earlier[-1].output, training=False), dense
    if not isinstance(last, layers.Dense) or len(last.input.shape) != 2:
        raise InputError("--from needs a model that ends in a dense layer. Train a new model instead.")
    return last.input, last


def _apply_with_weights(layer: Any, inputs: Tensor, *weights: Floats) -> Tensor:
    outputs = layer(inputs)
    layer.set_weights(weights)
    return outputs


def _bags(ids: Integers, buckets: int) -> Matrix:
    """A row of unit length for each row of padded word ids."""
    rows, places = np.nonzero(ids != PADDING)
    shares = 1 / np.sqrt(np.bincount(rows)[rows]).astype(np.float32)
    return sparse.csr_array((shares, (rows, ids[rows, places])), shape=(len(ids), buckets))
