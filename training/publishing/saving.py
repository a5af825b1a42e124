"""Saves a network with its ONNX copy and card as a new version."""

import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from hypersinh.arrays import Array
from hypersinh.engines import KerasNetwork, OnnxNetwork
from hypersinh.errors import TrainingError
from hypersinh.store.folders import Store, Version
from hypersinh.store.manifest import KERAS_FILE, ONNX_FILE, Manifest

from ..console import say
from .cards import Card
from .promotion import settle, turn

TOLERANCE = 1e-4
OPSET = 18


def publish(store: Store, name: str, network: Any, manifest: Manifest, card: Card, sample: Array) -> Version:
    """Both copies must agree on `sample`. `network` is not compiled, so no optimiser state is saved."""
    with store.staging() as folder:
        network.save(folder / KERAS_FILE)
        export_onnx(network, folder / ONNX_FILE)
        original, copy = KerasNetwork(folder / KERAS_FILE)(sample), OnnxNetwork(folder / ONNX_FILE)(sample)
        if not np.isfinite(original).all():
            raise TrainingError("The model gives scores that are not numbers, so it was not published.")
        if (gap := np.abs(original - copy).max()) > TOLERANCE * max(1, np.abs(original).max()) or np.isnan(gap):
            raise TrainingError(f"The model's ONNX copy differs from it by {gap:.2g}, so it was not published.")
        card.write(folder, name, manifest)
        version = store.publish(name, folder, manifest)
    say(f"Saved {version}, with its card, in {version.folder}")
    return version


def go_live(store: Store, version: Version) -> bool:
    """Serve a version that there are no rows to judge by, unless its labels or input differ from the live one's."""
    with turn(store, version.name):
        return settle(store, version, [])


def export_onnx(network: Any, file: Path) -> None:
    import onnx

    logging.getLogger("tf2onnx").setLevel(logging.CRITICAL)
    network(np.zeros([size or 1 for size in network.input_shape], network.inputs[0].dtype))
    with warnings.catch_warnings(action="ignore"):
        network.export(str(file), format="onnx", opset_version=OPSET, verbose=False)
    graph = onnx.load(file)
    onnx.helper.strip_doc_string(graph)
    onnx.save(graph, file)
