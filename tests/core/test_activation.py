"""hyper-sinh is exact, trains what comes before it, and survives compiling, saving and export."""

import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from hypersinh.activation import FUSED_FROM_VALUES, SERIES_LIMIT, HyperSinh, SoftBound, hyper_sinh
from hypersinh.engines import OnnxNetwork
from hypersinh.training.publishing.saving import export_onnx

NEAR_ZERO = np.geomspace(1e-9, 1, 2_000)
POINTS = np.concatenate([np.linspace(-100, 80, 18_001), NEAR_ZERO, -NEAR_ZERO, [0, SERIES_LIMIT]]).astype(np.float32)


def reference(x):
    """Values and slopes in float64, straight from the paper."""
    x = np.asarray(x, np.float64)
    return np.where(x > 0, np.sinh(x) / 3, x**3 / 4), np.where(x > 0, np.cosh(x) / 3, 3 * x**2 / 4)


def value_and_slope(x, function=hyper_sinh):
    x = tf.convert_to_tensor(x)
    with tf.GradientTape() as tape:
        tape.watch(x)
        values = function(x)
    return values, tape.gradient(values, x)


def assert_exact(found, x):
    for ours, exact in zip(found, reference(x), strict=False):
        np.testing.assert_allclose(np.asarray(ours), exact, rtol=5e-6, atol=1e-37)


@pytest.mark.parametrize(
    ("x", "value", "slope"), [(-100, -250_000, 7500), (-2, -2, 3), (0, 0, 0), (1, 0.39173, 0.51436)]
)
def test_worked_numbers(x, value, slope):
    assert [float(found) for found in value_and_slope(float(x))] == approx([value, slope], rel=1e-5, abs=0)


@pytest.mark.parametrize("compiled", [False, True])
def test_values_and_slopes_match_float64(compiled):
    assert_exact(tf.function(value_and_slope, jit_compile=compiled)(POINTS), POINTS)


def test_a_large_layer_in_training_is_exact_too():
    assert len(POINTS) > FUSED_FROM_VALUES
    assert_exact(value_and_slope(POINTS[None], lambda x: HyperSinh()(x, training=True)), POINTS[None])


@given(st.floats(-100, 80, width=32).filter(lambda x: abs(x) > 1e-30))
def test_any_number_matches_float64(x):
    assert_exact(value_and_slope(x), x)


def test_it_never_decreases_so_pooling_may_come_first():
    assert (np.diff(hyper_sinh(np.unique(POINTS.round(4)))) >= 0).all()


@pytest.mark.parametrize("x", [-2, [-2], np.array([-2]), np.array([-2.0])])
def test_it_takes_plain_numbers(x):
    assert np.asarray(hyper_sinh(x)) == -2


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64"])
def test_it_keeps_the_precision(dtype):
    values = HyperSinh(dtype=dtype)(np.array([[-2.0, 1.0]]))
    assert values.dtype == dtype
    assert np.asarray(values, float)[0] == approx([-2, 0.39173], rel=0.01)


def test_the_bound_is_the_identity_near_zero_and_holds_far_out():
    assert np.asarray(SoftBound(2.0)(np.array([-1e6, 0.01, 1e6]))) == approx([-2, 0.01, 2], rel=1e-4)


def every_form(width=4):
    inputs = keras.Input((3,))
    values = keras.layers.Dense(4, activation=hyper_sinh)(inputs)
    values = keras.layers.Activation(hyper_sinh)(keras.layers.Dense(4)(values))
    values = HyperSinh()(SoftBound(1.5)(keras.layers.Dense(width)(values)))
    return keras.Model(inputs, keras.layers.Dense(1)(values))


@pytest.mark.parametrize(("compiled", "width"), [(False, 4), (False, FUSED_FROM_VALUES), (True, FUSED_FROM_VALUES)])
def test_the_layers_before_it_train(compiled, width):
    keras.utils.set_random_seed(0)
    inputs = np.random.default_rng(0).normal(size=(64, 3))
    model = every_form(width)
    before = model.get_weights()
    model.compile(keras.optimizers.Adam(0.01), "mse", jit_compile=compiled)
    losses = [model.train_on_batch(inputs, inputs[:, :1]) for _ in range(100)]
    assert losses[-1] < losses[0] / 2
    assert all(np.abs(old - new).max() > 0.01 for old, new in zip(before, model.get_weights(), strict=True))


def test_a_saved_model_loads_in_a_new_process(tmp_path):
    model, inputs = every_form(), [[3.0, -2.0, 5.0]]
    model.save(tmp_path / "model.keras")
    script = (
        "import keras, numpy, hypersinh.activation\n"
        f"print(float(keras.saving.load_model('model.keras')(numpy.array({inputs}))[0, 0]))"
    )
    printed = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert float(printed.stdout) == approx(float(model(np.array(inputs))[0, 0]), rel=1e-5)


def test_onnx_is_exact(tmp_path):
    inputs = keras.Input(POINTS.shape)
    export_onnx(keras.Model(inputs, HyperSinh()(inputs)), tmp_path / "model.onnx")
    assert_exact(OnnxNetwork(tmp_path / "model.onnx")(POINTS[None]), POINTS)
