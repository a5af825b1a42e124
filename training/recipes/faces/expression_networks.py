"""The expression network, its teachers, and how they learn."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
from keras import layers, ops

from hypersinh.activation import Tensor

from ...fitting.networks import activate
from ...options import Activation
from .trainer import Trainer

SHAPE = (48, 48, 1)
BATCH_SIZE = 256
DROPOUT = 0.2
BLENDED_SHARE = 0.5
TEACHERS_SHARE = 0.8  # of a student's loss; the votes are the rest
TEMPERATURE = 2


class Stage(NamedTuple):
    filters: int
    blocks: int


STUDENT = (Stage(64, 1), Stage(96, 2), Stage(160, 1))
TEACHER = (Stage(64, 2), Stage(128, 2), Stage(256, 2))


def expression_network(stages: Sequence[Stage], outputs: int, activation: Activation) -> Any:
    """A residual CNN that ends in logits. Each stage halves the picture."""

    def convolve(values: Tensor, filters: int) -> Tensor:
        return layers.Conv2D(filters, 3, padding="same", use_bias=False)(values)

    def norm_and_activate(values: Tensor) -> Tensor:
        return activate(layers.BatchNormalization(momentum=0.95)(values), activation)

    pixels = keras.Input(SHAPE, name="pixels")
    # Standardising each face makes a dim photo the same as a bright one.
    values = layers.LayerNormalization(axis=(1, 2, 3), epsilon=1, center=False, scale=False)(pixels)
    for filters, blocks in stages:
        values = norm_and_activate(layers.MaxPooling2D()(convolve(values, filters)))
        for _ in range(blocks):
            inner = norm_and_activate(convolve(values, filters))
            values = layers.Add()([values, norm_and_activate(convolve(inner, filters))])
    summary = layers.Dropout(DROPOUT)(layers.GlobalAveragePooling2D()(values))
    return keras.Model(pixels, layers.Dense(outputs, dtype="float32")(summary))


class ExpressionTrainer(Trainer):
    """Trains its networks side by side on the very same degraded faces, from the votes and from any teachers."""

    def __init__(self, networks: Sequence[Any], teachers: Sequence[Any] = (), seed: int = 0) -> None:
        super().__init__(networks, BATCH_SIZE, seed)
        self.teachers = list(teachers)
        for teacher in teachers:
            teacher.trainable = False

    def call(self, inputs: tuple[Tensor, Tensor]) -> Tensor:
        """Each face's loss, as a mean over the networks."""
        faces, shares = self._blend(self.augmentation(inputs[0]), inputs[1])
        teacher_scores = [ops.softmax(teacher(faces, training=False) / TEMPERATURE) for teacher in self.teachers]
        losses = []
        for network in self.networks:
            logits = network(faces, training=True)
            loss = -ops.sum(shares * ops.log_softmax(logits), axis=1)
            if teacher_scores:
                gap = keras.losses.kl_divergence(
                    sum(teacher_scores) / len(teacher_scores), ops.softmax(logits / TEMPERATURE)
                )
                loss = (1 - TEACHERS_SHARE) * loss + TEACHERS_SHARE * TEMPERATURE**2 * gap
            losses.append(loss)
        return sum(losses) / len(losses)

    def _blend(self, faces: Tensor, shares: Tensor) -> tuple[Tensor, Tensor]:
        """Mixup (Zhang et al. 2018): some faces show a second one faintly, and take that share of its votes."""
        draw = self.augmentation.uniform(faces)[:, 0]
        other = 0.5 * ops.relu(1 - draw / BLENDED_SHARE) ** 2
        return (
            faces + other[..., None, None] * (ops.roll(faces, 1, axis=0) - faces),
            shares + other * (ops.roll(shares, 1, axis=0) - shares),
        )
