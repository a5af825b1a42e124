"""Fine-tunes a large teacher on every set's own labels, then the small encoder on what the teacher makes of them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops
from scipy.special import expit, softmax
from tokenizers import Tokenizer

from hypersinh.activation import Tensor
from hypersinh.arrays import Floats
from hypersinh.text.encoder import MAX_TOKENS
from hypersinh.text.normalise import normalise

from ...console import track
from ...fitting.loop import compile_network, fit_epochs, seed_everything
from ...fitting.networks import vector_network
from ...options import Hyperparameters
from .labels import COLUMN, COLUMNS, LABELS, SELF_HARM, TASKS, WIDTH
from .lessons import Lessons
from .packing import EMPTY, SLOTS, pack
from .transformer import Pretrained, Transformer

TEACHER = "FacebookAI/roberta-base"
STUDENT = "sentence-transformers/all-MiniLM-L6-v2"

# A batch's size is in packed rows, each of about seven sentences.
TEACHER_CHOICES = Hyperparameters(
    layers=1, units=512, dropout=0.1, weight_decay=0.01, learning_rate=4e-5, batch_size=16, epochs=3, patience=0
)
STUDENT_CHOICES = TEACHER_CHOICES._replace(units=256, learning_rate=6e-4, batch_size=32, epochs=3)
ANCHOR_WEIGHT = 4.0
"""The cost of moving a mean vector from the pretrained one. Without it, the encoder forgets what users' heads need."""
READING_ROWS = 64
RARE_LOGIT = -3.0

LABEL_WEIGHTS = np.ones(WIDTH, np.float32)
LABEL_WEIGHTS[COLUMNS["sentiment"]] = 3
LABEL_WEIGHTS[COLUMN["topic", SELF_HARM]] = 5


def teacher_scores(
    pretrained: Pretrained, train: Lessons, validation: Lessons, texts: Sequence[str], folder: Path
) -> Floats:
    """Every label's score for each of `texts`."""
    seed_everything(TEACHER_CHOICES.seed)
    network = _network(pretrained, TEACHER_CHOICES)
    tokens = [_tokens(pretrained, part) for part in (train.texts, validation.texts, texts)]
    _fit(network, train, tokens[0], None, validation, tokens[1], TEACHER_CHOICES, folder / "teacher.npz")
    logits = _read(network, tokens[2], slice(WIDTH))
    scores: Floats = expit(logits)
    scores[:, COLUMNS["sentiment"]] = softmax(logits[:, COLUMNS["sentiment"]], axis=1)
    return scores.astype(np.float16)


def tuned_weights(pretrained: Pretrained, train: Lessons, validation: Lessons, folder: Path) -> dict[str, Floats]:
    """The weights of the student that changed."""
    seed_everything(STUDENT_CHOICES.seed)
    network = _network(pretrained, STUDENT_CHOICES)
    tokens = [_tokens(pretrained, [normalise(text) for text in part.texts]) for part in (train, validation)]
    anchors = _read(network, tokens[0], slice(WIDTH, None))
    _fit(network, train, tokens[0], anchors, validation, tokens[1], STUDENT_CHOICES, folder / "student.npz")
    return {weight.name: weight.numpy().astype(np.float16) for weight in network.layers[1].trainable_weights}


def label_loss(targets: Tensor, weights: Tensor, logits: Tensor) -> Tensor:
    """Cross-entropy for all three heads, summed over the labels that were asked."""
    first = COLUMNS["sentiment"].stop
    one_of = -targets[..., :first] * ops.log_softmax(logits[..., :first])
    any_of = ops.binary_crossentropy(targets[..., first:], logits[..., first:], from_logits=True)
    return ops.sum(weights * ops.concatenate([one_of, any_of], axis=-1), axis=-1)


def _network(pretrained: Pretrained, choices: Hyperparameters) -> Any:
    """Gives each slot's logits, followed by its mean vector at length 1."""
    packed = keras.Input((MAX_TOKENS, 3), dtype="int32")
    vectors = ops.reshape(Transformer(pretrained, SLOTS)(packed), (-1, 2 * pretrained.width))
    heads = {head: vector_network(2 * pretrained.width, len(labels), choices) for head, labels in LABELS.items()}
    logits = [network(vectors) + RARE_LOGIT * (TASKS[head] == "multilabel") for head, network in heads.items()]
    means = vectors[:, : pretrained.width] / pretrained.vector_length
    return keras.Model(
        packed, ops.reshape(ops.concatenate([*logits, means], -1), (-1, SLOTS, WIDTH + pretrained.width))
    )


def _loss(expected: Tensor, outputs: Tensor) -> Tensor:
    loss = label_loss(expected[..., :WIDTH], expected[..., WIDTH : 2 * WIDTH], outputs[..., :WIDTH])
    if expected.shape[-1] > 2 * WIDTH:
        # Half the squared distance is 1 - cosine. An empty slot's vectors are both zero.
        loss += ANCHOR_WEIGHT * ops.sum(ops.square(expected[..., 2 * WIDTH :] - outputs[..., WIDTH:]), axis=-1) / 2
    return loss


def _fit(
    network: Any,
    train: Lessons,
    tokens: list[list[int]],
    anchors: Floats | None,
    validation: Lessons,
    validation_tokens: list[list[int]],
    choices: Hyperparameters,
    checkpoint: Path,
) -> None:
    expected = np.hstack([train.targets, train.trust * LABEL_WEIGHTS, *([] if anchors is None else [anchors])])
    steps = sum(1 for _ in pack(tokens, np.random.default_rng(0).permutation(train.epoch), choices.batch_size))

    def batches(random: np.random.Generator) -> Iterator[Any]:
        order = np.tile(random.permutation(train.epoch), 2)  # packing varies, and each epoch needs `steps` batches
        for _, (packed, members) in zip(range(steps), pack(tokens, order, choices.batch_size), strict=False):
            yield packed, expected[members] * (members != EMPTY)[..., None]

    def validation_loss() -> float:
        logits = _read(network, validation_tokens, slice(WIDTH))
        return float(ops.mean(label_loss(validation.targets, validation.trust * LABEL_WEIGHTS, logits)))

    compile_network(network, _loss, choices, steps)
    network.optimizer.global_clipnorm = 1.0
    fit_epochs(network, batches, steps, validation_loss, choices, checkpoint)


def _tokens(pretrained: Pretrained, texts: Sequence[str]) -> list[list[int]]:
    tokenizer = Tokenizer.from_file(str(pretrained.tokenizer_file)).compile()
    return [tokenizer.encode(text, padding=None, truncation=None).ids for text in texts]


def _read(network: Any, tokens: list[list[int]], columns: slice) -> Floats:
    outputs = np.zeros((len(tokens), len(range(network.output_shape[-1])[columns])), np.float32)
    for packed, members in pack(tokens, track(range(len(tokens)), "Reading"), READING_ROWS):
        outputs[members[members != EMPTY]] = network.predict_on_batch(packed)[members != EMPTY][:, columns]
    return outputs
