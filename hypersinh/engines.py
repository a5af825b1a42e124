"""The two ways to run a network: its ONNX copy, or the Keras file itself."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from hypersinh.arrays import Array, Floats
from hypersinh.errors import needs_extra

Network = Callable[[Array], Floats]


class OnnxNetwork:
    def __init__(self, file: Path, threads: int = 1, *, fixed_shape: bool = False) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # failures are raised, and need not be logged as well
        options.enable_cpu_mem_arena = False  # it would hold on to the largest request's memory
        options.enable_mem_pattern = fixed_shape  # one is kept for every shape, and a text's shape varies
        # Each model has its own pool, whose idle threads would take cores from the next model.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name
        self._outputs = [self._session.get_outputs()[0].name]
        self.width: int = self._session.get_outputs()[0].shape[-1]
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, inputs: Array) -> Floats:
        outputs: Floats = self._session.run(self._outputs, {self._input: inputs})[0]
        return outputs


class KerasNetwork:
    def __init__(self, file: Path) -> None:
        self._model = load_keras(file)

    def __call__(self, inputs: Array) -> Floats:
        return np.asarray(self._model(inputs, training=False))


def load_keras(file: Path) -> Any:
    """Open a `.keras` file in safe mode, with our layers registered."""
    with needs_extra("train"):
        import keras
        from keras.src.applications.convnext import LayerScale, StochasticDepth
        from keras.src.applications.inception_resnet_v2 import CustomScaleLayer

        import hypersinh.activation  # noqa: F401

    # Keras saves these layers of its own applications, but does not register them.
    unregistered = {layer.__name__: layer for layer in (LayerScale, StochasticDepth, CustomScaleLayer)}
    return keras.saving.load_model(file, unregistered, compile=False, safe_mode=True)
