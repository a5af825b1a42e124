"""The product's networks. Each ends in a dense layer of logits."""

from typing import Any

import keras
import numpy as np
from keras import layers

from hypersinh.activation import HyperSinh, SoftBound, Tensor
from hypersinh.arrays import Floats

from ..options import Activation, Hyperparameters

MAX_FILTER_GROWTH = 8
DEEP_VARIANCE = 8.0  # times the usual


def activation_layer(name: Activation) -> Any:
    if name == "hyper-sinh":
        return HyperSinh()
    return layers.LeakyReLU(negative_slope=0.01) if name == "leaky-relu" else layers.Activation(name)


def activate(values: Tensor, name: Activation) -> Tensor:
    """The hidden activation, with the bound that keeps hyper-sinh from exploding."""
    return activation_layer(name)(SoftBound()(values) if name == "hyper-sinh" else values)


def suits_xla(network: Any) -> bool:
    """On a CPU, TensorFlow's own convolutions are two to three times as fast as XLA's."""
    if keras.backend.backend() != "tensorflow":
        return bool(keras.backend.backend() == "jax")  # PyTorch's compiler takes longer than it saves
    import tensorflow

    convolves = any(isinstance(layer, layers.Conv2D) for layer in network.layers)
    return not convolves or bool(tensorflow.config.list_physical_devices("GPU"))


def dense_layers(values: Tensor, outputs: int, choices: Hyperparameters) -> Tensor:
    # hyper-sinh's slope starts at a third, so the usual weights would let a signal fade through a deep stack.
    fades = choices.activation == "hyper-sinh" and choices.layers > 2
    for index in range(choices.layers):
        weights = keras.initializers.VarianceScaling(DEEP_VARIANCE) if fades and index else "glorot_uniform"
        values = layers.Dense(choices.units, kernel_initializer=weights)(values)
        values = layers.Dropout(choices.dropout)(activate(values, choices.activation))
    return layers.Dense(outputs)(values)


def vector_network(width: int, outputs: int, choices: Hyperparameters) -> Any:
    """An FC-NN over an encoder's vectors."""
    vectors = keras.Input((width,), name="vectors")
    return keras.Model(vectors, dense_layers(layers.Dropout(choices.dropout / 2)(vectors), outputs, choices))


def word_network(importance: Floats, width: int, outputs: int, choices: Hyperparameters) -> Any:
    """An FC-NN over a weighted bag of word ids.

    Its first layer sums the rows that a text names, which equals a dense layer over the whole bag at a
    hundredth of the cost. `importance` weighs each id, and is 0 for the padding.
    """
    ids = keras.Input((None,), dtype="int32", name="word_ids")
    weights = layers.Embedding(len(importance), 1, weights=[importance[:, None]], trainable=False)(ids)
    rows = layers.Embedding(
        len(importance), width, embeddings_initializer=keras.initializers.RandomNormal(stddev=0.01)
    )(ids)
    bag = layers.Dot(axes=1)([layers.UnitNormalization(axis=1)(layers.Dropout(choices.dropout)(weights)), rows])
    return keras.Model(ids, dense_layers(layers.Reshape((width,))(bag), outputs, choices))


def image_network(shape: tuple[int, int, int], outputs: int, choices: Hyperparameters) -> Any:
    """A CNN over pixels from 0 to 255. Every second convolution halves the picture and doubles the filters."""
    pixels = keras.Input(shape, name="pixels")
    values = layers.Rescaling(1 / 127.5, offset=-1)(pixels)
    # Small inputs keep hyper-sinh near zero, where it acts as a rectifier and the network learns faster.
    scale = keras.initializers.Constant(0.25 if choices.activation == "hyper-sinh" else 1)
    for index in range(choices.layers):
        filters = choices.units * min(2 ** ((index + 1) // 2), MAX_FILTER_GROWTH)
        values = layers.Conv2D(filters, 3, padding="same", use_bias=False)(values)
        if index % 2 == 0 and min(values.shape[1:3]) >= 4:
            values = layers.MaxPooling2D()(values)  # pooling first leaves a quarter of the values to activate
        values = activate(layers.BatchNormalization(momentum=0.9, gamma_initializer=scale)(values), choices.activation)
    if (excess := min(values.shape[1:3]) // 4) > 1:
        values = layers.AveragePooling2D(excess)(values)
    return keras.Model(pixels, layers.Dense(outputs)(layers.Dropout(choices.dropout)(layers.Flatten()(values))))


def map_network(
    shape: tuple[int, ...],
    centre: Floats,
    variance: float,
    outputs: int,
    choices: Hyperparameters,
    place_weight: float,
) -> Any:
    """A convolutional head on a backbone's feature maps, whose channels have this centre and mean variance.

    The last layer also reads the maps' own means, so that a few rows are enough to match a linear model.
    `place_weight` scales what it reads of each cell, which tells where things are.
    """
    maps = keras.Input(shape, name="maps")
    standardise = layers.BatchNormalization(center=False, scale=False, epsilon=1e-6, trainable=False)
    values = standard = standardise(maps)
    standardise.set_weights([centre, np.full_like(centre, variance)])
    for _ in range(choices.layers):
        values = activate(layers.Conv2D(choices.units, 1)(values), choices.activation)
    learnt = layers.Rescaling(place_weight)(layers.Flatten()(values))
    both = layers.Concatenate()([layers.GlobalAveragePooling2D()(standard), learnt])
    return keras.Model(maps, layers.Dense(outputs, kernel_initializer="zeros")(layers.Dropout(choices.dropout)(both)))
