"""The paper's five data sets, from `keras.datasets` or from a folder."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import keras
import numpy as np
from keras.src.datasets.npz_utils import load_npz
from sklearn.feature_extraction.text import CountVectorizer

from hypersinh.arrays import Array, Integers
from hypersinh.errors import HypersinhError, InputError

from ..data.examples import read_texts
from ..data.targets import label_key
from ..recipes.paper_networks import BAG_WORDS
from ..recipes.sources import CIFAR10, FASHION_MNIST, MNIST, Source

REUTERS = Source("Reuters", "paper/reuters.npz", "Reuters-21578", "Research only", "keras.datasets.reuters")
IMDB = Source(
    "IMDB", "paper/imdb_train.csv.gz", "Maas et al. 2011", "No formal licence", "ai.stanford.edu/~amaas/data/sentiment"
)
FILES = {
    "cifar10": [CIFAR10],
    "fashion-mnist": [FASHION_MNIST],
    "mnist": [MNIST],
    "reuters": [REUTERS, REUTERS._replace(path="paper/reuters_word_index.json")],
    "imdb": [IMDB, IMDB._replace(path="paper/imdb_test.csv.gz")],
}
# The split that keras.datasets.reuters makes.
REUTERS_SEED = 113
REUTERS_TRAIN_SHARE = 0.8
LEAST_ROWS_A_CLASS = 10


class LabelledInputs(NamedTuple):
    inputs: Array
    """Pixels from 0 to 255, or texts."""
    classes: Integers

    def shuffled(self, most: int | None = None) -> "LabelledInputs":
        """In a fixed random order. With `most`, about that many, among which every class keeps a few."""
        order = np.random.default_rng(0).permutation(len(self.classes))
        keep = np.arange(len(order)) < (most or len(order))
        for label in np.unique(self.classes):
            keep[np.flatnonzero(self.classes[order] == label)[:LEAST_ROWS_A_CLASS]] = True
        return LabelledInputs(self.inputs[order[keep]], self.classes[order[keep]])


@dataclass(frozen=True)
class PaperData:
    train: LabelledInputs
    test: LabelledInputs

    @property
    def is_text(self) -> bool:
        return self.train.inputs.ndim == 1

    @property
    def class_count(self) -> int:
        return int(max(self.train.classes.max(), self.test.classes.max())) + 1

    @cached_property
    def network_inputs(self) -> tuple[Array, Array]:
        """For training and for testing. A text becomes a binary bag of the training rows' commonest words."""
        if not self.is_text:
            return self.train.inputs, self.test.inputs
        counter = CountVectorizer(max_features=BAG_WORDS, token_pattern=r"[\w']+", binary=True, dtype=np.uint8)
        train, test = counter.fit_transform(self.train.inputs), counter.transform(self.test.inputs)
        for bags in (train, test):
            bags.resize(bags.shape[0], BAG_WORDS)
        return train.toarray(), test.toarray()


def locate(name: str, folder: Path) -> list[Path]:
    return [source.locate(folder) for source in FILES[name]]


def load(name: str, folder: Path | None, most_rows: int | None = None) -> PaperData:
    train, test = _read(name, locate(name, folder)) if folder else _download(name)
    return PaperData(train.shuffled(most_rows), test.shuffled(most_rows))


def _download(name: str) -> Iterable[LabelledInputs]:
    dataset = getattr(keras.datasets, name.replace("-", "_"))
    try:
        if name not in ("reuters", "imdb"):
            return [_images(*part) for part in dataset.load_data()]
        parts, index = dataset.load_data(start_char=None, oov_char=None, index_from=0), dataset.get_word_index()
    except Exception as error:  # Keras reports a failed download as a bare Exception
        raise InputError(
            f"keras.datasets could not get {FILES[name][0].title} ({error}). Offline, give --data; see docs/paper.md."
        ) from error
    return [_texts(sequences, classes, index) for sequences, classes in parts]


def _read(name: str, files: Sequence[Path]) -> Iterable[LabelledInputs]:
    try:
        if name == "imdb":
            return _read_reviews(files)
        arrays = load_npz(files[0])  # Reuters' rows are pickled, and this reader unpickles nothing but arrays
        if name == "reuters":
            rows = _texts(arrays["x"], arrays["y"], json.loads(files[1].read_bytes()))
            order = np.random.RandomState(REUTERS_SEED).permutation(len(rows.classes))
            parts = np.split(order, [int(len(order) * REUTERS_TRAIN_SHARE)])
            return [LabelledInputs(rows.inputs[part], rows.classes[part]) for part in parts]
        shape = (32, 32, 3) if name == "cifar10" else (28, 28, 1)
        return [
            _images(arrays[f"x_{side}"].reshape(len(arrays[f"y_{side}"]), *shape), arrays[f"y_{side}"])
            for side in ("train", "test")
        ]
    except HypersinhError:
        raise
    except Exception as error:  # zip, pickle, JSON and NumPy each have errors of their own
        raise InputError(
            f"{' or '.join(map(str, files))} is damaged, or is not {FILES[name][0].title} "
            f"({type(error).__name__}: {error}). docs/paper.md says what each file holds."
        ) from error


def _read_reviews(files: Sequence[Path]) -> Iterable[LabelledInputs]:
    train, test = map(read_texts, files)
    classes = np.unique([label_key(label) for label in train.labels + test.labels], return_inverse=True)[1]
    return [
        LabelledInputs(np.array(train.inputs, object), classes[: len(train)]),
        LabelledInputs(np.array(test.inputs, object), classes[len(train) :]),
    ]


def _images(pixels: Array, classes: Array) -> LabelledInputs:
    if pixels.dtype != np.uint8:
        raise ValueError(f"its pixels are {pixels.dtype}, not uint8")
    return LabelledInputs(pixels.reshape(*pixels.shape[:3], -1), classes.ravel().astype(np.int32))


def _texts(sequences: Array, classes: Array, index: dict[str, int]) -> LabelledInputs:
    words = {number: word for word, number in index.items()}
    texts = [" ".join(words[number] for number in sequence) for sequence in sequences]
    return LabelledInputs(np.array(texts, object), classes.astype(np.int32))
