"""The hyper-sinh activation (Parisi et al., arXiv:2011.07661), for any Keras model on any backend.

Importing this module registers everything that `keras.saving.load_model` needs to open our models.
"""

from typing import Any

import keras
from keras import ops

Tensor = Any


def hyper_sinh(x: Tensor) -> Tensor:
    """sinh(x) / 3 for x > 0, and x**3 / 4 otherwise.

    hyper_sinh(-2.0)  # -2.0
    hyper_sinh(1.0)   # 0.3917
    """
    # Each branch sees only its own side: an unused exp that overflows would make the gradient NaN.
    positive = ops.relu(x)
    negative = x - positive
    growth = ops.exp(positive)
    # One exp is far cheaper than sinh, but cancels near zero, where two terms of the series are exact.
    twice_sinh = ops.where(positive < 0.05, positive * (2 + positive * positive / 3), growth - 1 / growth)
    return twice_sinh / 6 + negative * negative * negative / 4


class HyperSinh(keras.layers.Layer):
    """`hyper_sinh` as a layer."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True

    def call(self, inputs: Tensor) -> Tensor:
        return hyper_sinh(inputs)


class SoftBound(keras.layers.Layer):
    """bound * tanh(x / bound): the identity near zero, and never beyond the bound.

    hyper-sinh grows exponentially, so a stack of them explodes unless its input is bounded.
    """

    def __init__(self, bound: float = 2.5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.bound = bound
        self.supports_masking = True

    def call(self, inputs: Tensor) -> Tensor:
        return self.bound * ops.tanh(inputs / self.bound)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "bound": self.bound}


for serializable in (hyper_sinh, HyperSinh, SoftBound):
    keras.saving.register_keras_serializable("hypersinh")(serializable)
keras.saving.get_custom_objects()["hyper_sinh"] = hyper_sinh  # for activation="hyper_sinh"
