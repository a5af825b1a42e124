"""Pretrained ResNets, from a model hub at a pinned revision or from a folder, as frozen Keras networks."""

import json
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import keras
import numpy as np
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from keras import layers
from safetensors import SafetensorError
from safetensors.numpy import load_file

from hypersinh.activation import Tensor
from hypersinh.arrays import Array
from hypersinh.errors import InputError
from hypersinh.store.folders import checksum

from ..console import say
from ..data.examples import Shape

WEIGHTS_FILE, CONFIG_FILE = "model.safetensors", "config.json"
PINNED = {
    "resnet18": ("timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf"),
    "resnet50": ("timm/resnet50.a1_in1k", "767268603ca0cb0bfe326fa87277f19c419566ef"),
}
ARCHITECTURES = ("resnet18", "resnet34", "resnet50", "resnet101", "resnet152")
NORM_EPSILON = 1e-5


class DownloadError(InputError):
    """The hub cannot be reached, and has not been before."""


@dataclass(frozen=True)
class Backbone:
    title: str
    origin: str
    """Its place on the hub, or the checksum of a folder's weights."""
    weights: dict[str, Array]
    mean: Array
    spread: Array

    def network(self, shape: Shape) -> Any:
        """From pixels of 0 to 255 to the last stage's feature maps."""
        pixels = keras.Input(shape, name="pixels")
        values = layers.Rescaling((1 / 255 / self.spread).tolist(), (-self.mean / self.spread).tolist())(pixels)
        values = layers.ReLU()(self._convolve(values, "conv1", "bn1", stride=2))
        values = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(values))
        for stage in range(1, 5):
            blocks = (f"layer{stage}.{index}" for index in count())
            for index, block in enumerate(takewhile(lambda name: f"{name}.conv1.weight" in self.weights, blocks)):
                values = self._block(values, block, stride=2 if stage > 1 and not index else 1)
        return keras.Model(pixels, values)

    def _block(self, inputs: Tensor, name: str, stride: int) -> Tensor:
        depth, values = 3 if f"{name}.conv3.weight" in self.weights else 2, inputs
        for step in range(1, depth + 1):
            values = self._convolve(
                values, f"{name}.conv{step}", f"{name}.bn{step}", stride if step == depth - 1 else 1
            )
            values = layers.ReLU()(values) if step < depth else values
        if f"{name}.downsample.0.weight" in self.weights:
            inputs = self._convolve(inputs, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return layers.ReLU()(layers.Add()([values, inputs]))

    def _convolve(self, values: Tensor, name: str, norm: str, stride: int) -> Tensor:
        """A convolution with its frozen batch normalisation folded in."""
        gain, shift, mean, variance = (
            self.weights[f"{norm}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")
        )
        scale = gain / np.sqrt(variance + NORM_EPSILON)
        kernel = self.weights[f"{name}.weight"].transpose(2, 3, 1, 0) * scale
        side, _, _, filters = kernel.shape
        if stride > 1 and side > 1:  # PyTorch pads both edges alike, which Keras' "same" then does not
            values = layers.ZeroPadding2D(side // 2)(values)
        padding = "valid" if stride > 1 else "same"
        layer = layers.Conv2D(filters, side, stride, padding, kernel_initializer="zeros", trainable=False)
        values = layer(values)
        layer.set_weights([kernel, shift - mean * scale])
        return values


def load_backbone(name: str) -> Backbone:
    """`name` is one of `PINNED`, or a folder with a timm ResNet's weights and configuration."""
    folder = _download(*PINNED[name]) if name in PINNED else Path(name).expanduser()
    try:
        config, weights = json.loads((folder / CONFIG_FILE).read_bytes()), load_file(folder / WEIGHTS_FILE)
        architecture, inputs = config["architecture"], config["pretrained_cfg"]
        if architecture not in ARCHITECTURES or "layer4.0.conv1.weight" not in weights:
            raise ValueError
        mean, spread = np.array(inputs["mean"]), np.array(inputs["std"])
    except (OSError, ValueError, KeyError, TypeError, SafetensorError):
        raise InputError(
            f"--backbone needs {' or '.join(PINNED)}, or a folder with the intact {WEIGHTS_FILE} and {CONFIG_FILE} "
            f"of a timm model ({', '.join(ARCHITECTURES)}). {folder} is not one."
        ) from None
    origin = "@".join(PINNED[name]) if name in PINNED else f"sha256:{checksum(folder / WEIGHTS_FILE)}"
    return Backbone(architecture.replace("resnet", "ResNet-"), origin, weights, mean, spread)


def _download(repository: str, revision: str) -> Path:
    if not isinstance(try_to_load_from_cache(repository, WEIGHTS_FILE, revision=revision), str):
        say(f"Downloading {repository} from Hugging Face, once. None of your data is sent.")
    try:
        files = [hf_hub_download(repository, file, revision=revision) for file in (CONFIG_FILE, WEIGHTS_FILE)]
    except Exception as error:  # the hub's client and its HTTP library each have their own
        raise DownloadError(
            f"{repository} could not be downloaded ({type(error).__name__}). On a machine that is online, run "
            f"`hf download {repository} {CONFIG_FILE} {WEIGHTS_FILE} --revision {revision} --local-dir FOLDER`, "
            "copy the folder here, and give --backbone FOLDER."
        ) from error
    return Path(files[0]).parent
