"""The five networks of the hyper-sinh paper, with no added normalisation. Each ends in logits."""

from typing import Any

import keras
from keras import layers

from ..fitting.networks import activation_layer
from ..options import Activation

BAG_WORDS = 10_000


def cifar10(activation: Activation) -> Any:
    return _stack(
        *_pixels(32, 32, 3),
        *_convolution(32, activation, pool=True),
        *_convolution(64, activation, pool=True),
        *_convolution(64, activation, pool=False),
        layers.Flatten(),
        layers.Dense(64, activation="relu"),
        layers.Dense(10),
    )


def fashion_mnist(activation: Activation) -> Any:
    return _stack(
        *_pixels(28, 28, 1),
        layers.Flatten(),
        layers.Dense(128),
        activation_layer(activation),
        layers.Dense(10),
    )


def mnist(activation: Activation) -> Any:
    return _stack(
        *_pixels(28, 28, 1),
        *_convolution(32, activation, pool=True),
        *_convolution(64, activation, pool=True),
        layers.Flatten(),
        layers.Dropout(0.5),
        layers.Dense(10),
    )


IMAGES = {"cifar10": cifar10, "fashion-mnist": fashion_mnist, "mnist": mnist}


def word_bag(activation: Activation, classes: int) -> Any:
    """For Reuters and IMDB."""
    return _stack(
        keras.Input((BAG_WORDS,)),
        layers.Dense(512),
        activation_layer(activation),
        layers.Dropout(0.5),
        layers.Dense(classes),
    )


def _stack(inputs: Any, *stack: Any) -> Any:
    values = inputs
    for layer in stack:
        values = layer(values)
    return keras.Model(inputs, values)


def _pixels(*shape: int) -> list[Any]:
    return [keras.Input(shape, name="pixels"), layers.Rescaling(1 / 255)]


def _convolution(filters: int, activation: Activation, *, pool: bool) -> list[Any]:
    # No activation here ever decreases, so pooling first is the paper's function on a quarter of the values.
    return [
        layers.Conv2D(filters, 3),
        *([layers.MaxPooling2D()] if pool else []),
        activation_layer(activation),
    ]
