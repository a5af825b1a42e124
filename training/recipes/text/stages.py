"""Fits the two networks that follow a head: one reads flags in context, and one reads a text as a whole."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import layers

from hypersinh.activation import Tensor
from hypersinh.arrays import Floats, Integers
from hypersinh.inference import stages
from hypersinh.text.encoder import Encoder

from ...fitting.loop import seed_everything
from ...fitting.networks import activate
from ...options import Activation, Hyperparameters
from .documents import DIALOGUE, Document, Example
from .heads import fit_rows
from .labels import COLUMNS, FLAG_COLUMNS, FLAGS, LABELS, targets_of
from .public_texts import GOEMOTIONS
from .targets import Targets

CONTEXT_CHOICES = Hyperparameters(
    units=48, dropout=0.3, weight_decay=0.05, learning_rate=0.003, batch_size=128, epochs=12
)
POOLING_CHOICES = Hyperparameters(
    units=128, dropout=0.4, weight_decay=0.1, learning_rate=0.003, batch_size=128, epochs=14
)
SHARED_UNITS = 32
DIALOGUE_FREQUENCY = 3  # the real texts are all monologues
LESSER_LABEL = 0.85  # the target of a text's labels after its main one, so that the main one comes first
LONG_SHARE = 0.35
MOST_PADDING = 250  # sentences


class ReadDocuments(NamedTuple):
    """Documents with every sentence's vector, and a head's scores for it alone."""

    documents: Sequence[Document]
    sentences: list[Example]
    rows: list[Integers]
    """Each document's sentences."""
    vectors: Floats
    scores: Floats


def read_documents(documents: Sequence[Document], encoder: Encoder, head: Any) -> ReadDocuments:
    sentences = [sentence for document in documents for sentence in document.sentences]
    edges = accumulate((len(document.sentences) for document in documents), initial=0)
    vectors = encoder.vectors([sentence.text for sentence in sentences])
    scores = head.predict(vectors, batch_size=4096, verbose=0)
    return ReadDocuments(documents, sentences, [np.arange(*span) for span in pairwise(edges)], vectors, scores)


def fit_context(read: ReadDocuments, activation: Activation) -> tuple[Any, Floats]:
    """The network, and the inputs that it learnt from."""
    alone = read.scores[:, [LABELS["topic"].index(flag) for flag in FLAGS]]
    positions = np.concatenate([rows - rows[0] for rows in read.rows])
    earlier = stages.earlier_scores(alone, [sentence.text for sentence in read.sentences], positions)
    rows = np.flatnonzero(earlier[:, :-1].max(axis=(1, 2)) >= stages.CONTEXT_FROM)
    inputs = stages.context_inputs(alone[rows], earlier[rows], read.vectors[rows])
    values = np.nan_to_num([targets_of(read.sentences[row].labels)[FLAG_COLUMNS] for row in rows])
    frequency = np.array([DIALOGUE_FREQUENCY if read.sentences[row].source == DIALOGUE else 1 for row in rows])

    choices, width, flags = CONTEXT_CHOICES._replace(activation=activation), read.vectors.shape[1], len(FLAGS)
    seed_everything(choices.seed)
    given = keras.Input(inputs.shape[1:])
    own = layers.Reshape((flags, 1))(given[:, width : width + flags])
    before = layers.Reshape((flags, -1))(given[:, width + flags : -stages.CONTEXT_SENTENCES])
    # What makes a sentence a follow-up is the same for each flag, so they share every weight.
    meaning = layers.Concatenate()([_hidden(given[:, :width], choices), given[:, -stages.CONTEXT_SENTENCES :]])
    by_flag = layers.Concatenate()([own, before, layers.RepeatVector(flags)(meaning)])
    network = keras.Model(given, _by_label(by_flag, choices))
    fit_rows(network, "topic", inputs, Targets(values, np.ones_like(values), frequency), choices)
    return _with_scores(network), inputs


def fit_pooling(head: str, read: ReadDocuments, activation: Activation) -> tuple[Any, Floats]:
    """The network, and the inputs that it learnt from."""
    texts = list(_texts(head, read))
    texts += _long_texts(texts, read)
    inputs = np.array([stages.pooling_inputs(read.scores[text.rows], read.vectors[text.rows]) for text in texts])
    values = np.array([text.targets for text in texts])

    choices, labels = POOLING_CHOICES._replace(activation=activation), values.shape[1]
    seed_everything(choices.seed)
    given, first = keras.Input(inputs.shape[1:]), read.vectors.shape[1] + 1
    by_label = layers.Reshape((labels, stages.POOLED_FEATURES))(given[:, first:])
    length = layers.RepeatVector(labels)(given[:, first - 1 : first])
    # One small network serves every label, so that rare ones learn from common ones. A second adjusts each label.
    shared = _by_label(layers.Concatenate()([by_label, length]), choices)
    adjustment = layers.Dense(labels, kernel_initializer="zeros")(_hidden(given, choices))
    network = keras.Model(given, layers.Add()([shared, adjustment]))
    frequency = np.array([DIALOGUE_FREQUENCY if text.source == DIALOGUE else 1 for text in texts])
    fit_rows(network, head, inputs, Targets(values, np.ones_like(values), frequency), choices)
    return _with_scores(network), inputs


class _Text(NamedTuple):
    rows: Integers
    targets: Floats
    source: str


def _texts(head: str, read: ReadDocuments) -> Iterator[_Text]:
    for document, rows in zip(read.documents, read.rows, strict=True):
        own = np.array([row for row in rows if _is_clients(read.sentences[row])], int)
        targets = targets_of(document.labels)[COLUMNS[head]]
        if document.source != GOEMOTIONS and document.labels[head]:  # its raters gave no order
            main = targets_of({head: document.labels[head][:1]})[COLUMNS[head]]
            targets = np.maximum(main, LESSER_LABEL * targets)
        if len(own) > 1:
            yield _Text(own, targets, document.source)


def _is_clients(sentence: Example) -> bool:
    """A session's summary leaves out the counsellor's words, and courtesies."""
    return sentence.source != DIALOGUE or (sentence.part == "client" and sentence.labels["talk"] != ["courtesy"])


def _long_texts(texts: Sequence[_Text], read: ReadDocuments) -> list[_Text]:
    """Texts as long as a session: several with one main label, among sentences that are about nothing much."""
    random, real = np.random.default_rng(0), [text for text in texts if text.source != GOEMOTIONS]
    idle = [row for row, sentence in enumerate(read.sentences) if sentence.labels.get("topic") == []]
    padding = np.array([row for row in idle if read.sentences[row].source in (DIALOGUE, "ami")] or idle)
    alike: dict[int, list[_Text]] = defaultdict(list)
    for text in real:
        alike[int(text.targets.argmax())].append(text)
    made = []
    for index in random.choice(len(real), int(LONG_SHARE * len(real))):
        others = alike[int(real[index].targets.argmax())]
        parts = [real[index], *(others[other] for other in random.choice(len(others), random.choice([0, 0, 1, 3])))]
        rows = np.concatenate([part.rows for part in parts])
        added = random.choice(padding, int(np.exp(random.uniform(np.log(5), np.log(MOST_PADDING)))))
        places = np.sort(random.integers(0, len(rows) + 1, len(added)))
        made.append(_Text(np.insert(rows, places, added), np.max([part.targets for part in parts], axis=0), "long"))
    return made


def _hidden(values: Tensor, choices: Hyperparameters) -> Tensor:
    dense = layers.Dense(choices.units)(layers.Dropout(choices.dropout)(values))
    return layers.Dropout(choices.dropout)(activate(dense, choices.activation))


def _by_label(features: Tensor, choices: Hyperparameters) -> Tensor:
    """A logit for each row of features."""
    hidden = activate(layers.Dense(SHARED_UNITS)(features), choices.activation)
    return layers.Flatten()(layers.Dense(1)(layers.Concatenate()([hidden, features])))


def _with_scores(network: Any) -> Any:
    return keras.Model(network.inputs[0], layers.Activation("sigmoid", name="scores")(network.outputs[0]))
