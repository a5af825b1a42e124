"""What hyper-sinh costs beside ReLU, and beside the paper's `np.vectorize` form."""

import math
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Annotated, Any

import keras
import numpy as np
import tensorflow
import typer

from hypersinh.activation import Tensor, hyper_sinh
from hypersinh.training.console import markdown_table
from hypersinh.training.options import Activation
from hypersinh.training.paper.experiments import EXPERIMENTS
from hypersinh.training.recipes.paper_networks import cifar10

VALUES = 2_800_000
WARM_UP = 3
VECTORIZED_ROUNDS = 3

Job = Callable[[], object]


def main(
    rounds: Annotated[int, typer.Option(min=1, help="How often each job takes its turn.")] = 200,
    cpu_time: Annotated[bool, typer.Option(help="Count CPU time, which a busy machine disturbs less.")] = False,
) -> None:
    """Print median times. The two sides of each row take turns."""
    race = partial(_race, clock=time.process_time if cpu_time else time.perf_counter)
    values, upstream = np.random.default_rng(0).standard_normal((2, VALUES), np.float32)
    ours, relu = race([_both_ways(function, values, upstream) for function in (hyper_sinh, keras.ops.relu)], rounds)
    (vectorized,) = race([partial(_vectorized, values, upstream)], VECTORIZED_ROUNDS, warm_up=0)
    rows = [[f"Forward and backward, {VALUES:,} values, XLA", ours, relu, ours / relu]]
    for compiled in (True, False):
        step, relu_step = race([_training_step(name, compiled) for name in ("hyper-sinh", "relu")], rounds)
        rows.append([f"CIFAR-10 training step, {'XLA' if compiled else 'no XLA'}", step, relu_step, step / relu_step])
    print(markdown_table(["Job", "hyper-sinh, ms", "ReLU, ms", "Ratio"], rows))
    print(
        f"\nThe np.vectorize form of the first job takes {vectorized:,.0f} ms: {vectorized / ours:,.0f} times as long."
    )


def _race(jobs: list[Job], rounds: int, clock: Callable[[], float], warm_up: int = WARM_UP) -> list[float]:
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(warm_up + rounds):
        for job, taken in zip(jobs, times, strict=True):
            started = clock()
            job()
            taken.append(1_000 * (clock() - started))
    return [median(taken[warm_up:]) for taken in times]


def _both_ways(function: Callable[[Tensor], Tensor], values: Any, upstream: Any) -> Job:
    def run(x: Tensor, upstream: Tensor) -> tuple[Tensor, Tensor]:
        with tensorflow.GradientTape() as tape:
            tape.watch(x)
            y = function(x)
        return y, tape.gradient(y, x, upstream)

    return partial(tensorflow.function(run, jit_compile=True), *map(tensorflow.constant, (values, upstream)))


def _vectorized(values: Any, upstream: Any) -> tuple[Any, Any]:
    """One Python call for each value and each slope. `math` is quicker at this than NumPy, which flatters it."""
    value = np.vectorize(lambda x: math.sinh(x) / 3 if x > 0 else x**3 / 4, otypes=[np.float32])
    slope = np.vectorize(lambda x: math.cosh(x) / 3 if x > 0 else 3 * x**2 / 4, otypes=[np.float32])
    return value(values), upstream * slope(values)


def _training_step(activation: Activation, compiled: bool) -> Job:
    network, random, rows = cifar10(activation), np.random.default_rng(0), EXPERIMENTS["cifar10"].batch_size
    network.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    network.optimizer.build(network.trainable_variables)
    batch = random.uniform(0, 255, (rows, 32, 32, 3)).astype(np.float32), random.integers(0, 10, rows)
    # The step that `fit` runs, without its data feeding, which would hide part of the difference.
    return partial(
        tensorflow.function(network.train_step, jit_compile=compiled), tuple(map(tensorflow.constant, batch))
    )


if __name__ == "__main__":
    typer.run(main)
