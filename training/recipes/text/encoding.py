"""The recipe's first half: from the starting models to a tuned, quantised encoder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hypersinh.arrays import Floats
from hypersinh.engines import OnnxNetwork
from hypersinh.store.folders import Store
from hypersinh.store.manifest import ENCODER_FILES, ONNX_FILE
from hypersinh.text.encoder import Encoder

from ...console import say
from . import fine_tuning
from .documents import Corpus, Example
from .export import export_encoder
from .heads import fit_head
from .labels import COLUMN, LABELS, WIDTH
from .public_texts import CORPUS
from .targets import Targets, targets_for
from .transformer import Weights, read_weights
from .vectors import CachedEncoder

NAMES_FILE = CORPUS / "first_names.txt"
VALIDATION_SENTENCES = 3_000


class Start:
    """The models that the recipe continues from. They anchor the encoder, and soften the older examples' labels."""

    def __init__(self, models: Path, examples: Sequence[Example], folder: Path, threads: int) -> None:
        self._store = Store(folder / "no models", shipped=models)
        original = self._store.encoder_folder(self._store.shipped_encoder() or "")
        self.weights = read_weights(original)
        self.encoder = quantised(self.weights, Encoder(original), examples, folder / "start", threads)

    def scores(self, examples: Sequence[Example]) -> Floats:
        """With NaN for the labels that these models lack."""
        vectors = self.encoder.vectors([example.text for example in examples])
        scores = np.full((len(examples), WIDTH), np.nan, np.float32)
        for head in self._store.names():
            version = self._store.find(head)
            columns = [COLUMN[head, label] for label in version.manifest().labels]
            scores[:, columns] = OnnxNetwork(version.folder / ONNX_FILE)(vectors)
        return scores


def tuned_encoder(start: Start, corpus: Corpus, targets: Targets, folder: Path, threads: int) -> CachedEncoder:
    """`targets` are those of the corpus's training examples."""
    train, tuned = corpus.side("train").examples, folder / "tuned"
    if (tuned / ENCODER_FILES[-1]).exists():
        return CachedEncoder(tuned, threads)
    held_out = _sample(corpus.side("validation").examples, VALIDATION_SENTENCES)
    vectors: Floats = start.encoder.vectors([example.text for example in train])
    heads = {head: fit_head(head, vectors, targets) for head in LABELS}
    say("Tuning the encoder.")
    weights = fine_tuning.fine_tune(
        start.weights,
        heads,
        fine_tuning.Sentences([start.encoder.tokens(example.text) for example in train], targets),
        vectors,
        fine_tuning.Sentences([start.encoder.tokens(example.text) for example in held_out], targets_for(held_out)),
        folder / "tuning.npz",
    )
    return quantised(weights, start.encoder, train, tuned, threads)


def quantised(
    weights: Weights, tokenizer: Encoder, examples: Sequence[Example], folder: Path, threads: int
) -> CachedEncoder:
    if not (folder / ENCODER_FILES[-1]).exists():
        sample = [tokenizer.tokens(example.text) for example in _sample(examples, VALIDATION_SENTENCES)]
        export_encoder(weights, NAMES_FILE.read_text(encoding="utf-8").split(), sample, folder)
    return CachedEncoder(folder, threads)


def _sample(examples: Sequence[Example], most: int) -> list[Example]:
    return [examples[row] for row in np.random.default_rng(0).permutation(len(examples))[:most]]
