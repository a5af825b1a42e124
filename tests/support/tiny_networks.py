"""Fits the tiny hyper-sinh networks behind `tiny_models`. Run as a script, so that tests need not import TensorFlow."""

import sys
from pathlib import Path

import keras
import numpy as np
from keras import layers

from hypersinh.activation import HyperSinh
from hypersinh.store.manifest import KERAS_FILE, ONNX_FILE
from hypersinh.text.words import bucket_ids, ngram_hashes, pad_ids
from hypersinh.training.publishing.saving import export_onnx
from tests.support.tiny_models import BUCKETS, CUES, MANIFESTS

FRAMES = ["{}", "work was {}", "home was {}", "it is {} today", "i think about {} a lot", "the day was {}"]


def text_network(kind):
    labels, cues = MANIFESTS[kind].labels, CUES[kind]
    rows = [(frame.format(cue), label) for frame in FRAMES for label in cues for cue in cues[label]]
    ids = pad_ids([bucket_ids(ngram_hashes(text), BUCKETS) for text, _ in rows])
    targets = np.array([[label == given for label in labels] for _, given in rows], np.float32)

    inputs = keras.Input((None,), dtype="int32")
    table = layers.Embedding(BUCKETS, 8, embeddings_initializer=keras.initializers.RandomNormal(stddev=0.01))
    present = layers.Embedding(BUCKETS, 1, weights=[np.sign(np.arange(BUCKETS))[:, None]], trainable=False)
    bag = layers.Reshape((8,))(layers.Dot(axes=1)([present(inputs), table(inputs)]))
    return fit(inputs, bag, kind, ids, targets)


def image_network(kind):
    manifest, random = MANIFESTS[kind], np.random.default_rng(0)
    shape, classes = manifest.preparation.shape, np.arange(96) % len(manifest.labels)
    targets = np.eye(len(manifest.labels), dtype=np.float32)[classes]
    bright = targets if kind == "colour" else classes[:, None] / classes.max()
    pixels = 175 * bright[:, None, None, :] + random.uniform(0, 80, (len(classes), *shape))

    inputs = keras.Input(shape)
    maps = layers.Conv2D(4, 3)(layers.Rescaling(1 / 255, offset=-0.5)(inputs))
    return fit(inputs, layers.GlobalAveragePooling2D()(maps), kind, pixels, targets)


def fit(inputs, features, kind, rows, targets):
    multilabel = MANIFESTS[kind].task == "multilabel"
    hidden = HyperSinh()(layers.Dense(8, activation="tanh")(features))
    outputs = layers.Dense(targets.shape[1], activation="sigmoid" if multilabel else "softmax")(hidden)
    learner = keras.Model(inputs, outputs)
    learner.compile(keras.optimizers.Adam(0.03), "binary_crossentropy" if multilabel else "categorical_crossentropy")
    for _ in range(150):
        learner.train_on_batch(rows, targets)
    return keras.Model(inputs, outputs)


if __name__ == "__main__":
    for kind, manifest in MANIFESTS.items():
        keras.utils.set_random_seed(0)
        network = text_network(kind) if manifest.input == "text" else image_network(kind)
        folder = Path(sys.argv[1]) / kind
        folder.mkdir()
        network.save(folder / KERAS_FILE)
        export_onnx(network, folder / ONNX_FILE)
