"""FER2013's faces with the FER+ votes."""

from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from hypersinh.arrays import Array, Floats, Integers, Pixels
from hypersinh.errors import InputError

from ...data.splits import TEST, TRAIN, VALIDATION, Split
from ..sources import FERPLUS, REMEDY

LABELS = ["neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt"]
ARRAYS = ("x", "votes", "usage", "dup_of_train")


@dataclass(frozen=True)
class VotedFaces:
    pixels: Pixels
    """(count, 48, 48, 1)"""
    votes: Array
    """A column for each label, then "unknown" and "not a face"."""
    usage: Array
    copies_training: Array

    @property
    def split(self) -> Split:
        """A copy of a training face is neither validated nor tested on."""
        fresh = (np.flatnonzero((self.usage == side) & ~self.copies_training) for side in (VALIDATION, TEST))
        return Split(np.flatnonzero(self.usage == TRAIN), *fresh)

    @property
    def top_votes(self) -> Floats:
        """A 1 in each face's most voted label."""
        tops: Floats = np.eye(len(LABELS), dtype=np.float32)[self.votes[:, : len(LABELS)].argmax(axis=1)]
        return tops

    @property
    def majority_test_rows(self) -> Integers:
        """The FER+ paper's test faces: with single votes dropped, one expression has over half. Copies stay in."""
        votes = np.where(self.votes > 1, self.votes, 0).astype(int)
        return np.flatnonzero((self.usage == TEST) & (2 * votes[:, : len(LABELS)].max(axis=1) > votes.sum(axis=1)))

    def shares(self, rows: Integers) -> Floats:
        """What a network is taught: vote shares, sharpened a little, since a lone vote is often a slip."""
        weights = self.votes[rows, : len(LABELS)].astype(np.float32) ** 1.5
        shares: Floats = weights / weights.sum(axis=1, keepdims=True)
        return shares


def read_ferplus(data: Path) -> VotedFaces:
    file = FERPLUS.locate(data)
    try:
        with file.open("rb") as stream, np.lib.npyio.NpzFile(stream) as arrays:
            pixels, votes, usage, copies = (arrays[name] for name in ARRAYS)
    except (KeyError, ValueError, BadZipFile):
        raise InputError(f"{file} needs the arrays {', '.join(ARRAYS)}. {REMEDY}") from None
    return VotedFaces(pixels[..., None], votes, usage, copies.astype(bool))
