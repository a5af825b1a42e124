"""Rebuilds `sentiment`, `emotion` and `topic`, which share one encoder and so are made together."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from hypersinh.arrays import Array
from hypersinh.cores import usable_cores
from hypersinh.settings import Settings
from hypersinh.store.folders import Store
from hypersinh.text.encoder import Encoder

from ...console import say, track
from ...publishing.saving import go_live, publish
from ...workspace import workspace
from . import fine_tuning, transformer
from .documents import WRITTEN, Document, read_documents, written_examples
from .export import export_encoder
from .heads import HeadFitter
from .labels import LABELS
from .lessons import FOR_HEADS, VARIED, Lessons, extended, sentence_lessons, sentences_of, whole_lessons
from .report import describe
from .variations import vary

# Only the heads see its labels, so it can fairly measure heads that users train on the encoder.
UNSEEN_BY_ENCODER = "counselchat"
FIRST_PERSON = (WRITTEN, "sad", "lemotif", "counselchat")
AROUND_SELF_HARM = ("self_harm", "near_misses", "support_chat", "oblique")  # varied more, being the hardest
VARIATIONS = 750_000
SENTENCES_PER_PASS = 2048


def rebuild(name: str, data: Path, settings: Settings) -> None:
    say(f"{name} shares its encoder with the other text models, so all of {', '.join(LABELS)} are rebuilt.")
    documents = read_documents(data)
    store = Store(settings.models_dir)
    with workspace(settings.cache_dir, "text", "builtin") as folder:
        taught = teach(documents, folder)
        export_encoder(tune_encoder(documents, taught, folder), folder)
        checksum = store.keep_encoder(folder)

        # The heads are fitted on the quantised encoder, whose vectors are the ones that they will meet.
        encoder = Encoder(folder, settings.threads or usable_cores())
        lessons = sentence_lessons(_on(documents, "train"), taught["sentences"])
        extra = whole_lessons(list(written_examples("heads")))
        lessons = extended(lessons, extra.texts, extra.targets, FOR_HEADS)
        vectors = _kept(folder / "vectors.npz", lambda: {"vectors": _encode(lessons.texts, encoder)})["vectors"]
        fitter = HeadFitter(lessons, vectors, _on(documents, "validation"), encoder, checksum)
        heads = [(fitter.fit(head, "hyper-sinh", folder), fitter.fit(head, "relu", folder)) for head in LABELS]
        versions = []
        for head, twin in heads:
            versions.append(publish(store, head.name, describe(head, twin, encoder, documents, data, vectors)))
        for version in versions:
            go_live(store, version)


def teach(documents: list[Document], folder: Path) -> dict[str, Array]:
    """The teacher's scores for the training `sentences`, and for their `variations`."""

    def fit() -> dict[str, Array]:
        teacher = transformer.download(fine_tuning.TEACHER)
        train, validation = _labelled(documents, "train"), _labelled(documents, "validation")
        sentences = _sentences(_on(documents, "train"))
        scores = fine_tuning.teacher_scores(teacher, train, validation, sentences + _variations(documents), folder)
        return {"sentences": scores[: len(sentences)], "variations": scores[len(sentences) :]}

    return _kept(folder / "taught.npz", fit)


def tune_encoder(documents: list[Document], taught: dict[str, Array], folder: Path) -> transformer.Pretrained:
    student = transformer.download(fine_tuning.STUDENT)

    def fit() -> dict[str, Array]:
        lessons = sentence_lessons(_on(documents, "train"), taught["sentences"], withheld=UNSEEN_BY_ENCODER)
        lessons = extended(lessons, _variations(documents), taught["variations"], VARIED)
        return fine_tuning.tuned_weights(student, lessons, _labelled(documents, "validation"), folder)

    tuned = _kept(folder / "tuned.npz", fit)
    student.weights.update({name: values.astype(np.float32) for name, values in tuned.items()})
    return student


def _encode(texts: list[str], encoder: Encoder) -> Array:
    starts = track(range(0, len(texts), SENTENCES_PER_PASS), "Encoding")
    return np.concatenate([encoder.vectors(texts[start : start + SENTENCES_PER_PASS]) for start in starts])


def _variations(documents: list[Document]) -> list[str]:
    train = _on(documents, "train")
    seeds = _sentences([document for document in train if document.source in FIRST_PERSON])
    seeds += 2 * _sentences([document for document in train if document.part in AROUND_SELF_HARM])
    return vary(seeds, _sentences(train), VARIATIONS)


def _sentences(documents: list[Document]) -> list[str]:
    return [text for sentences in sentences_of(documents) for text in sentences]


def _on(documents: list[Document], side: str) -> list[Document]:
    return [document for document in documents if document.side == side]


def _labelled(documents: list[Document], side: str) -> Lessons:
    return whole_lessons([document for document in _on(documents, side) if document.source != UNSEEN_BY_ENCODER])


def _kept(file: Path, compute: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """A stage's result, which a resumed run does not compute again."""
    if not file.exists():
        partial = file.with_suffix(".partial.npz")
        np.savez(partial, allow_pickle=False, **compute())
        partial.replace(file)
    return dict(np.load(file))
