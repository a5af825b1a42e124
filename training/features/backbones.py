"""Pretrained CNNs, from a model hub at a pinned revision or from a folder."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors import SafetensorError
from safetensors.numpy import load_file

from hypersinh.arrays import Array
from hypersinh.errors import InputError
from hypersinh.store.folders import checksum

from ..console import say
from ..data.examples import Shape
from .architectures import Weights, convnext, resnet

WEIGHTS_FILE, CONFIG_FILE = "model.safetensors", "config.json"
PINNED = {
    "convnext": ("timm/convnext_tiny.fb_in22k", "342f2588bb2ea79d793d0712c9be16ec6ae0149a"),
    "resnet50": ("timm/resnet50.a1_in1k", "767268603ca0cb0bfe326fa87277f19c419566ef"),
    "resnet18": ("timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf"),
}
"""The best first."""
BASELINE = "resnet18"
ARCHITECTURES = {f"resnet{depth}": (f"ResNet-{depth}", resnet) for depth in (18, 34, 50, 101, 152)} | {
    f"convnext_{size}": (f"ConvNeXt-{size.title()}", convnext) for size in ("tiny", "small", "base")
}


class DownloadError(InputError):
    """The hub cannot be reached, and has not been before."""


@dataclass(frozen=True)
class Backbone:
    architecture: str
    origin: str
    """Its place on the hub, or the checksum of a folder's weights."""
    weights: Weights
    mean: Array
    spread: Array
    crop: float
    """The share of a picture's shorter side that its makers keep."""

    @property
    def title(self) -> str:
        return ARCHITECTURES[self.architecture][0]

    def network(self, shape: Shape, side: int, grid: int) -> Any:
        """From pixels of 0 to 255, enlarged to `side`, to feature maps of at most `grid` cells a side."""
        values = pixels = keras.Input(shape, name="pixels")
        if shape[:2] != (side, side):
            # Resizing is in training mode by default, which would turn on the dropout after it.
            values = keras.layers.Resizing(side, side)(values, training=False)
        if shape[2] == 1:
            values = keras.layers.Concatenate()([values] * 3)
        values = keras.layers.Rescaling((1 / 255 / self.spread).tolist(), (-self.mean / self.spread).tolist())(values)
        try:
            return keras.Model(pixels, ARCHITECTURES[self.architecture][1](values, self.weights, grid))
        except (KeyError, ValueError):
            raise InputError(f"The --backbone folder's {WEIGHTS_FILE} is not that of a timm {self.title}.") from None


def load_backbone(name: str, *, download: bool = True) -> Backbone:
    """`name` is one of `PINNED`, or a folder with a timm model's weights and configuration."""
    folder = _from_hub(*PINNED[name], download=download) if name in PINNED else Path(name).expanduser()
    try:
        config, weights = json.loads((folder / CONFIG_FILE).read_bytes()), load_file(folder / WEIGHTS_FILE)
        architecture, inputs = config["architecture"], config["pretrained_cfg"]
        if architecture not in ARCHITECTURES:
            raise ValueError
        mean, spread, crop = np.array(inputs["mean"]), np.array(inputs["std"]), float(inputs.get("crop_pct", 1))
    except (OSError, ValueError, KeyError, TypeError, SafetensorError):
        raise InputError(
            f"--backbone needs {', '.join(PINNED)}, or a folder with the intact {WEIGHTS_FILE} and {CONFIG_FILE} "
            f"of a timm model ({', '.join(ARCHITECTURES)}). {folder} is not one."
        ) from None
    origin = "@".join(PINNED[name]) if name in PINNED else f"sha256:{checksum(folder / WEIGHTS_FILE)}"
    return Backbone(architecture, origin, weights, mean, spread, crop)


def best_backbone() -> Backbone:
    """The best that can be had, since a mirror of the hub or an offline cache may hold only some."""
    errors = []
    for name in PINNED:
        try:
            backbone = load_backbone(name)
        except DownloadError as error:
            errors.append(error)
        else:
            if errors:
                say(f"{errors[0]} This run uses the weaker {backbone.title}.")
            return backbone
    raise errors[0]


def baseline_backbone(chosen: Backbone, *, download: bool) -> Backbone | None:
    """ResNet-18, if it can be had."""
    if chosen.architecture == BASELINE:
        return chosen
    with suppress(DownloadError):
        return load_backbone(BASELINE, download=download)
    return None


def _from_hub(repository: str, revision: str, *, download: bool) -> Path:
    fetch = partial(hf_hub_download, repository, revision=revision, local_files_only=not download)
    try:
        fetch(CONFIG_FILE)
        if download and not isinstance(try_to_load_from_cache(repository, WEIGHTS_FILE, revision=revision), str):
            say(f"Downloading {repository} from Hugging Face, once. None of your data is sent.")
        return Path(fetch(WEIGHTS_FILE)).parent
    except Exception as error:  # the hub's client and its HTTP library each have their own
        raise DownloadError(
            f"{repository} could not be downloaded ({type(error).__name__}). On a machine that is online, run "
            f"`hf download {repository} {CONFIG_FILE} {WEIGHTS_FILE} --revision {revision} --local-dir FOLDER`, "
            "copy the folder here, and give --backbone FOLDER."
        ) from error
