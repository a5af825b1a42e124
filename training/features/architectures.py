"""ResNet and ConvNeXt as frozen Keras layers, from weights under timm's names.

Each gives its last feature maps, averaged down to at most `grid` cells a side.
"""

from collections.abc import Iterator
from itertools import count, takewhile
from typing import Any

import numpy as np
from keras import layers

from hypersinh.activation import Tensor
from hypersinh.arrays import Array

Weights = dict[str, Array]


def resnet(values: Tensor, weights: Weights, grid: int) -> Tensor:
    def convolve(values: Tensor, name: str, norm: str, stride: int) -> Tensor:
        """With its batch normalisation folded in."""
        scale = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
        kernel = weights[f"{name}.weight"].transpose(2, 3, 1, 0) * scale
        side, _, _, filters = kernel.shape
        if stride > 1 and side > 1:  # PyTorch pads both edges alike, which Keras' "same" then does not
            values = layers.ZeroPadding2D(side // 2)(values)
        layer = layers.Conv2D(filters, side, stride, "valid" if stride > 1 else "same", kernel_initializer="zeros")
        return _frozen(layer, values, kernel, weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale)

    def block(inputs: Tensor, name: str, stride: int) -> Tensor:
        depth, values = 3 if f"{name}.conv3.weight" in weights else 2, inputs
        for step in range(1, depth + 1):
            values = convolve(values, f"{name}.conv{step}", f"{name}.bn{step}", stride if step == depth - 1 else 1)
            values = layers.ReLU()(values) if step < depth else values
        if f"{name}.downsample.0.weight" in weights:
            inputs = convolve(inputs, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return layers.ReLU()(layers.Add()([values, inputs]))

    values = layers.ReLU()(convolve(values, "conv1", "bn1", stride=2))
    values = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(values))
    for stage in range(1, 5):
        for index, name in enumerate(_blocks(weights, f"layer{stage}", "conv1.weight")):
            values = block(values, name, stride=2 if stage > 1 and not index else 1)
    return _pooled(values, grid)


def convnext(values: Tensor, weights: Weights, grid: int) -> Tensor:
    """Keras' own ConvNeXt has grouped convolutions, which are slow on a CPU and cannot be written as ONNX."""

    def norm(values: Tensor, name: str) -> Tensor:
        layer = layers.LayerNormalization(epsilon=1e-6)
        return _frozen(layer, values, weights[f"{name}.weight"], weights[f"{name}.bias"])

    def shrink(values: Tensor, name: str) -> Tensor:
        kernel = weights[f"{name}.weight"].transpose(2, 3, 1, 0)
        layer = layers.Conv2D(kernel.shape[-1], len(kernel), len(kernel), kernel_initializer="zeros")
        return _frozen(layer, values, kernel, weights[f"{name}.bias"])

    def dense(values: Tensor, name: str, activation: str | None = None, scale: Array | float = 1) -> Tensor:
        kernel, bias = weights[f"{name}.weight"].T * scale, weights[f"{name}.bias"] * scale
        layer = layers.Conv2D(len(bias), 1, activation=activation, kernel_initializer="zeros")
        return _frozen(layer, values, kernel[None, None], bias)

    def block(inputs: Tensor, name: str) -> Tensor:
        kernel = weights[f"{name}.conv_dw.weight"].transpose(2, 3, 0, 1)
        layer = layers.DepthwiseConv2D(len(kernel), padding="same", depthwise_initializer="zeros")
        values = norm(_frozen(layer, inputs, kernel, weights[f"{name}.conv_dw.bias"]), f"{name}.norm")
        values = dense(dense(values, f"{name}.mlp.fc1", "gelu"), f"{name}.mlp.fc2", scale=weights[f"{name}.gamma"])
        return layers.Add()([values, inputs])

    values = norm(shrink(values, "stem.0"), "stem.1")
    for stage in range(4):
        if stage:
            values = shrink(norm(values, f"stages.{stage}.downsample.0"), f"stages.{stage}.downsample.1")
        for name in _blocks(weights, f"stages.{stage}.blocks", "gamma"):
            values = block(values, name)
    return norm(_pooled(values, grid), "head.norm")


def _pooled(maps: Tensor, grid: int) -> Tensor:
    stride = max(1, maps.shape[1] // grid)
    return layers.AveragePooling2D(max(1, maps.shape[1] - (grid - 1) * stride), stride)(maps)


def _blocks(weights: Weights, stage: str, part: str) -> Iterator[str]:
    """The names of a stage's blocks, each of which has this part. The first must be there."""
    yield f"{stage}.0"
    yield from takewhile(lambda name: f"{name}.{part}" in weights, (f"{stage}.{index}" for index in count(1)))


def _frozen(layer: Any, inputs: Tensor, *weights: Array) -> Tensor:
    outputs = layer(inputs)
    layer.set_weights(weights)
    layer.trainable = False
    return outputs
