"""Saves a network with its ONNX copy and card as a new version."""

import logging
import os
import subprocess
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any
from unittest.mock import patch

import keras
import numpy as np

from hypersinh.arrays import Array
from hypersinh.engines import KerasNetwork, OnnxNetwork
from hypersinh.errors import InputError, TrainingError
from hypersinh.store.folders import ENCODERS, Store, Version, check_name
from hypersinh.store.manifest import CARD_FILE

from ..console import say
from .drafts import Draft
from .promotion import name_lock, use_unless_faulty

TOLERANCE = 1e-4
OPSET = 18


def check_writable(store: Store, name: str) -> None:
    """Called before fitting, so that a long run does not end with nowhere to save."""
    for folder in (store.user, store.user / check_name(name), store.user / ENCODERS):
        try:
            TemporaryFile(dir=next(path for path in (folder, *folder.parents) if path.exists())).close()
        except OSError as error:
            raise InputError(
                f"The models folder {folder} cannot be written ({error.strerror}). "
                "Make it writable, or set HYPERSINH_MODELS_DIR to another."
            ) from None


def publish(store: Store, name: str, draft: Draft) -> Version:
    """Store a draft as the next version of `name`. It does not go live."""
    files = {**network_files(draft.network, draft.sample), **draft.files, CARD_FILE: draft.card(name).encode()}
    with store.staging() as folder:
        for file, content in files.items():
            (folder / file).write_bytes(content)
        version = store.publish(name, folder, draft.manifest.model_copy(update={"provenance": draft.provenance}))
    say(f"Saved {version}, with its card, in {version.folder}")
    return version


def network_files(network: Any, sample: Array, stem: str = "model") -> dict[str, bytes]:
    """A network's Keras file and its ONNX copy, by name, once the two agree on `sample`."""
    with TemporaryDirectory() as folder:
        keras_file, onnx_file = Path(folder, f"{stem}.keras"), Path(folder, f"{stem}.onnx")
        network.save(keras_file)
        export_onnx(network, onnx_file)
        original, copy = KerasNetwork(keras_file)(sample), OnnxNetwork(onnx_file)(sample)
        if not np.isfinite(original).all():
            raise TrainingError("The model gives scores that are not numbers, so it was not published.")
        if (gap := np.abs(original - copy).max()) > TOLERANCE * max(1, np.abs(original).max()) or np.isnan(gap):
            raise TrainingError(f"The model's ONNX copy differs from it by {gap:.2g}, so it was not published.")
        return {file.name: file.read_bytes() for file in (keras_file, onnx_file)}


def go_live(store: Store, version: Version) -> bool:
    """Serve a version that there are no rows to judge by, unless its labels or input differ from the live one's."""
    with name_lock(store, version.name):
        return use_unless_faulty(store, version, [])


def export_onnx(network: Any, file: Path) -> None:
    import onnx

    if keras.backend.backend() != "tensorflow":
        _export_under_tensorflow(network, file)
        return
    logging.getLogger("tf2onnx").setLevel(logging.CRITICAL)
    network(np.zeros([size or 1 for size in network.input_shape], network.inputs[0].dtype))
    # ONNX Runtime optimises a graph as it loads it. tf2onnx's own passes are slow, and change ConvNeXt's scores.
    with warnings.catch_warnings(action="ignore"), patch.dict("tf2onnx.optimizer._optimizers", clear=True):
        network.export(str(file), format="onnx", opset_version=OPSET, verbose=False)
    graph = onnx.load(file)
    _replace_erfc(graph.graph)
    onnx.helper.strip_doc_string(graph)
    onnx.save(graph, file)


def _export_under_tensorflow(network: Any, file: Path) -> None:
    """The converter reads TensorFlow's graphs, and a process cannot change its backend. This one may hold the GPU."""
    script = (
        f"import sys, pathlib, hypersinh.engines, {__name__} as saving; "
        "saving.export_onnx(hypersinh.engines.load_keras(sys.argv[1]), pathlib.Path(sys.argv[2]))"
    )
    environment = os.environ | {"KERAS_BACKEND": "tensorflow", "CUDA_VISIBLE_DEVICES": "-1", "JAX_PLATFORMS": "cpu"}
    with TemporaryDirectory() as folder:
        network.save(saved := Path(folder, "network.keras"))
        done = subprocess.run([sys.executable, "-P", "-c", script, saved, file], env=environment, capture_output=True)
    if done.returncode:  # not a TrainingError, which would delete the run's checkpoints
        raise ChildProcessError(f"TensorFlow could not export the model: {done.stderr.decode(errors='replace')[-300:]}")


def _replace_erfc(graph: Any) -> None:
    """TensorFlow's GELU uses erfc(x), which ONNX has only as 1 - erf(x)."""
    from onnx.helper import make_node

    for place, node in reversed(list(enumerate(graph.node))):
        if node.op_type == "Erfc":
            one, erf = f"{node.name}/one", f"{node.name}/erf"
            graph.node.insert(place + 1, make_node("Sub", [one, erf], list(node.output)))
            graph.node.insert(place + 1, make_node("Constant", [], [one], value_float=1.0))
            node.op_type, node.output[0] = "Erf", erf
