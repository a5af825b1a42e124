"""Publishes someone's own Keras image model, wrapped to take pixels from 0 to 255 and to give scores."""

from pathlib import Path
from typing import Any

import keras
import numpy as np

from hypersinh.arrays import Floats
from hypersinh.engines import load_keras
from hypersinh.errors import HypersinhError, InputError
from hypersinh.settings import Settings
from hypersinh.store.folders import Store, Version, check_name
from hypersinh.store.manifest import PixelFeatures, Task

from ..console import say
from ..fitting.objectives import OUTPUT_ACTIVATIONS
from ..provenance import file_record, provenance
from .drafts import assemble
from .foreign_layers import expected_pixels, exportable, leaves, scale_pixels
from .saving import go_live, publish

USUAL_SIDE = 224  # that of Keras' applications
SAMPLE_PICTURES = 8


def import_keras(
    file: Path,
    name: str,
    *,
    labels: list[str] | None = None,
    pixels: str | None = None,
    task: Task | None = None,
    faces: bool = False,
    image_size: int | None = None,
    settings: Settings | None = None,
) -> Version:
    check_name(name)
    original = _open(file)
    shape = _image_shape(original, image_size)
    pixels = pixels or expected_pixels(original)
    if pixels in ("caffe", "torch") and shape[2] != 3:
        raise InputError(f"--pixels {pixels} is for colour images, but the model takes grey ones.")
    inputs = keras.Input(shape, name="pixels")
    scaled = keras.layers.Reshape(shape[: len(original.input_shape) - 1])(scale_pixels(inputs, pixels))
    # Keras' augmentation layers are on by default, and turn on the dropout after them too.
    outputs = exportable(original)(scaled, training=False)

    sample = _sample_pictures(shape)
    probe = np.asarray(keras.Model(inputs, outputs)(sample))
    bounded = bool(((probe >= 0) & (probe <= 1)).all()) and not _ends_linear(original)
    task = task or _infer_task(probe, bounded)
    if not bounded:
        outputs = keras.layers.Activation(OUTPUT_ACTIVATIONS[task])(outputs)
    labels = _labels(labels, task, probe.shape[1])
    fed = f"pixels in {pixels}" if pixels[-1].isdigit() else f"pixels as preprocess_input gives them in {pixels} mode"
    added = "" if bounded or task == "regression" else f" Its outputs get a {OUTPUT_ACTIVATIONS[task]}."
    found = f"It is read as {task}, with {fed.replace('-1-1', '-1 to 1')}, at {shape[1]} x {shape[0]}.{added}"
    say(f"{found} If that is wrong, import it again with --task or --pixels.")

    draft = assemble(
        keras.Model(inputs, outputs),
        sample,
        sections={
            "Origin": f"Imported, and neither calibrated nor scored here. {found} `hypersinh evaluate` scores it."
        },
        input="face" if faces else "image",
        task=task,
        labels=labels,
        preparation=PixelFeatures(shape=shape),
        thresholds=dict.fromkeys(labels, 0.5) if task == "multilabel" else {},
        uncertain_below=0 if task == "regression" else 0.6,
    )
    draft.provenance = provenance({"imported file": file_record(file)}, original.dtype_policy.name)
    store = Store((settings or Settings()).models_dir)
    try:
        version = publish(store, name, draft)
    except (HypersinhError, OSError):
        raise
    except Exception as error:
        raise InputError(f"{file.name} cannot be compiled to ONNX: {str(error)[-300:]}") from error
    go_live(store, version)
    return version


def _open(file: Path) -> Any:
    if file.suffix != ".keras":
        raise InputError(f"{file.name} is not a .keras file. Load it in Keras and save it as one.")
    try:
        return load_keras(file)
    except Exception as error:
        reason = str(error).strip().splitlines()[0][:300]
        raise InputError(f"{file.name} does not load in Keras' safe mode: {reason}") from error


def _image_shape(model: Any, side: int | None) -> tuple[int, int, int]:
    shape, output = getattr(model, "input_shape", None), getattr(model, "output_shape", None)
    if isinstance(shape, tuple) and isinstance(output, tuple) and len(shape) > 2 and len(output) == 2:
        _, height, width, *channels = shape
        if channels in ([], [1], [3]):
            if side and {height, width} - {None, side}:
                raise InputError(f"--image-size is for a model of no fixed size; this takes {width} x {height}.")
            return height or side or USUAL_SIDE, width or side or USUAL_SIDE, max(channels, default=1)
    raise InputError(
        f"The model must take one image (height, width, 1 or 3) and give one row; it takes {shape} and gives {output}."
    )


def _sample_pictures(shape: tuple[int, int, int]) -> Floats:
    """Smooth, like photos. Noise can drive a deep network to values at which rounding alone changes its scores."""
    coarse = np.random.default_rng(0).uniform(0, 255, (SAMPLE_PICTURES, 5, 5, shape[2]))
    return np.asarray(keras.ops.image.resize(coarse, shape[:2]), np.float32)


def _ends_linear(model: Any) -> bool:
    return getattr(leaves(model)[-1], "activation", None) is keras.activations.linear


def _infer_task(probe: Floats, bounded: bool) -> Task:
    if probe.shape[1] == 1:
        return "binary"
    return "multilabel" if bounded and not np.allclose(probe.sum(axis=1), 1, atol=1e-3) else "multiclass"


def _labels(labels: list[str] | None, task: Task, outputs: int) -> list[str]:
    if task == "binary" and outputs != 1:
        raise InputError(f"A binary model has 1 output; this has {outputs}. Use --task multiclass.")
    count = 2 if task == "binary" else outputs
    if labels and (len(labels) != count or len(set(filter(None, labels))) != count):
        raise InputError(f"The model needs {count} different labels; --labels has {len(set(filter(None, labels)))}.")
    return labels or [str(index) for index in range(count)]
