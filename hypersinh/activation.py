"""The hyper-sinh activation (Parisi et al., arXiv:2011.07661), for any Keras model on any backend.

Importing this module registers everything that `keras.saving.load_model` needs to open our models.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import keras
from keras import ops

Tensor = Any

SERIES_LIMIT = 0.05
FUSED_FROM_VALUES = 1_000  # in one example; a smaller layer gains less than compiling costs


def hyper_sinh(x: Tensor) -> Tensor:
    """sinh(x) / 3 for x > 0, and x**3 / 4 otherwise.

    hyper_sinh(-2.0)  # -2.0
    hyper_sinh(1.0)   # 0.3917
    """
    x = ops.convert_to_tensor(x)
    if not keras.backend.is_float_dtype(x.dtype):
        x = ops.cast(x, keras.config.floatx())
    # exp sees only its own side: an unused branch that overflows would still make the gradient NaN.
    positive = ops.relu(x)
    growth = ops.exp(positive)
    # One exp is far cheaper than sinh, but cancels near zero. There a single cubic serves both sides:
    # x**3 / 4 on the left, and on the right x / 3 + x**3 / 18, which is sinh's series to float32's last digit.
    cubic = positive / 3 + ops.square(x) * (x / 4 - positive * (1 / 4 - 1 / 18))
    return ops.where(x > SERIES_LIMIT, (growth - 1 / growth) / 6, cubic)


class HyperSinh(keras.layers.Layer):
    """`hyper_sinh` as a layer."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        # Only in training, so that an exported graph holds plain operations.
        if training and keras.backend.backend() == "tensorflow" and _is_large(inputs):
            return _fused_hyper_sinh()(inputs)
        return hyper_sinh(inputs)

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return input_shape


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


def _is_large(inputs: Tensor) -> bool:
    """A size that varies counts as small, since each new one would be compiled afresh."""
    return math.prod(size or 0 for size in inputs.shape[1:]) >= FUSED_FROM_VALUES


@functools.cache
def _fused_hyper_sinh() -> Callable[[Tensor], Tensor]:
    """`hyper_sinh` and its gradient, each compiled on its own.

    On a CPU, Keras leaves TensorFlow uncompiled, which suits convolutions but makes each small operation
    of the formula a pass over memory.
    """
    import tensorflow

    def gradient(x: Tensor, upstream: Tensor) -> Tensor:
        with tensorflow.GradientTape() as tape:
            tape.watch(x)
            values = hyper_sinh(x)
        return tape.gradient(values, x, upstream)

    forward, backward = (
        tensorflow.function(function, jit_compile=True, reduce_retracing=True) for function in (hyper_sinh, gradient)
    )
    fused: Callable[[Tensor], Tensor] = tensorflow.custom_gradient(
        lambda x: (forward(x), lambda upstream: backward(x, upstream))
    )
    return fused


for serializable in (hyper_sinh, HyperSinh, SoftBound):
    keras.saving.register_keras_serializable("hypersinh")(serializable)
