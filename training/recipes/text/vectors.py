"""Encodes each sentence once, and keeps the vectors on disk so that a resumed run does not encode them again."""

from collections.abc import Sequence
from pathlib import Path
from uuid import uuid4

import numpy as np

from hypersinh.arrays import Floats
from hypersinh.text.encoder import Encoder

from ...console import track

SENTENCES_PER_FILE = 4096


class CachedEncoder(Encoder):
    def __init__(self, folder: Path, threads: int = 1) -> None:
        super().__init__(folder, threads)
        self.folder, self._cache = folder, folder / "vectors"
        self._cache.mkdir(exist_ok=True)
        self._known: dict[str, Floats] = {}
        for file in self._cache.glob("*.npz"):
            with np.load(file) as saved:
                self._known.update(zip(str(saved["keys"]).split(","), saved["vectors"], strict=True))

    def token_vectors(self, sentences: Sequence[list[int]]) -> Floats:
        keys = [" ".join(map(str, tokens)) for tokens in sentences]
        new = sorted(
            {key: tokens for key, tokens in zip(keys, sentences, strict=True) if key not in self._known}.items(),
            key=lambda entry: len(entry[1]),
        )
        starts = range(0, len(new), SENTENCES_PER_FILE)
        for start in track(starts, "Encoding") if len(starts) > 1 else starts:
            names, tokens = zip(*new[start : start + SENTENCES_PER_FILE], strict=True)
            vectors, partial = super().token_vectors(tokens), self._cache / f"{uuid4().hex}.partial"
            with partial.open("wb") as stream:
                np.savez(stream, keys=",".join(names), vectors=vectors)
            partial.replace(partial.with_suffix(".npz"))
            self._known.update(zip(names, vectors, strict=True))
        return np.array([self._known[key] for key in keys])
