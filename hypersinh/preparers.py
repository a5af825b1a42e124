"""One preparer for each kind of `preparation`: it turns inputs into what a network takes.

Serving, training and retraining all use these, so a model meets its input in one form everywhere.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from hypersinh.arrays import Array, Floats, Integers, Pixels
from hypersinh.store.manifest import EncoderFeatures, PixelFeatures, Preparation, WordFeatures
from hypersinh.text.encoder import Encoder
from hypersinh.text.passages import Passages
from hypersinh.text.words import bucket_ids, ngram_hashes, pad_ids

Unit = Literal["whole", "sentence"]
Rows = Sequence[Array] | Array

VALUES_PER_BATCH = 65_536  # bounds a network's memory, however many rows there are


@dataclass(frozen=True)
class WordPreparer:
    preparation: WordFeatures

    def rows(self, passages: Passages, unit: Unit) -> list[Integers]:
        """The word ids of each text, or of each sentence."""
        texts = passages.texts if unit == "whole" else [sentence.text for sentence in passages.sentences]
        return [self.ids(ngram_hashes(text)) for text in texts]

    def ids(self, hashes: Integers) -> Integers:
        """Training hashes its texts first, since their variety decides the number of buckets."""
        return bucket_ids(hashes, self.preparation.buckets)

    def batch(self, rows: Rows) -> Integers:
        return pad_ids(list(rows))


@dataclass(frozen=True)
class VectorPreparer:
    preparation: EncoderFeatures
    encoder: Encoder

    def rows(self, passages: Passages, unit: Unit) -> Floats:
        """The vector of each text, or of each sentence."""
        return passages.text_vectors(self.encoder) if unit == "whole" else passages.sentence_vectors(self.encoder)

    def batch(self, rows: Rows) -> Floats:
        return np.asarray(rows, np.float32)


@dataclass(frozen=True)
class PixelPreparer:
    preparation: PixelFeatures

    def batch(self, rows: Sequence[Pixels] | Array) -> Floats:
        """`rows` are pictures of the preparation's shape, as `Photo.pixels` and `crop_faces` give them."""
        return np.asarray(rows, np.float32)


TextPreparer = WordPreparer | VectorPreparer
Preparer = TextPreparer | PixelPreparer


def preparer_for(preparation: Preparation, load_encoder: Callable[[str], Encoder]) -> Preparer:
    match preparation:
        case WordFeatures():
            return WordPreparer(preparation)
        case EncoderFeatures():
            return VectorPreparer(preparation, load_encoder(preparation.encoder))
        case PixelFeatures():
            return PixelPreparer(preparation)


def batches(preparer: Preparer, rows: Rows) -> Iterator[Array]:
    """The network's input for all the rows, in order."""
    step = max(1, VALUES_PER_BATCH // max(16, *(row.size for row in rows)))
    return (preparer.batch(rows[first : first + step]) for first in range(0, len(rows), step))
