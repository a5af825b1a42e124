"""A text model's card, and the examples that ship beside it for safe retraining."""

import csv
import io
import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from hypersinh.inference.model import Model
from hypersinh.inference.texts import read_passages
from hypersinh.preparers import preparer_for
from hypersinh.store.folders import Version
from hypersinh.text.encoder import Encoder
from hypersinh.text.passages import Passages

from ...console import markdown_table, show_markdown
from ...publishing.drafts import Draft, assemble
from ...scoring import plots
from ..sources import credits
from .documents import SOURCES, WRITTEN, Document
from .fine_tuning import STUDENT, TEACHER
from .heads import Head
from .measures import Measures, Reader
from .swaps import swap_table

NOTES = Path(__file__).parent / "notes"
REPLAY_ROWS = 2_500
CHECK_ROWS = 1_200


def describe(
    head: Head, twin: Head, encoder: Encoder, documents: list[Document], data: Path, sample: np.ndarray
) -> Draft:
    """`twin` is the same head with ReLU."""
    measures, read = Measures(documents, data), _reader(head, encoder)
    peers = json.loads((NOTES / "peers.json").read_bytes()).get(head.name, {})
    columns = {
        "This model": measures.all_of(head.name, read),
        "With ReLU": measures.all_of(head.name, _reader(twin, encoder)),
    }
    columns |= peers
    figures = [[name, *(column.get(name, "") for column in columns.values())] for name in columns["This model"]]
    scores, expected, answers = measures.per_label(head.name, read)
    written = [document for document in documents if document.source == WRITTEN]
    train, validation = ([d for d in written if d.side == side] for side in ("train", "validation"))

    draft = assemble(
        head.network,
        sample,
        history=head.history,
        **head.manifest.model_dump(exclude={"scores"}),
        scores={name: scores.summary[name] for name in sorted(scores.summary, key=lambda name: name != "macro_f1")},
        sections={
            "Measures": markdown_table(["Measure", *columns], figures)
            + "\n\nNone of these rows trained the model or set a threshold. docs/text.md gives the methods.",
            "Per-label scores": (
                "On GoEmotions' test split." if head.name == "emotion" else "On our model-written check set."
            )
            + f"\n\n{scores.tables()}",
            "Names, gender and orientation": (
                "Model-written sentences that differ in one word or two. A move is the largest change in any score. "
                f"The topic `identity` ought to move, and is left out.\n\n{swap_table(read)}"
            ),
            "Data": (
                f"The encoder is {STUDENT} (Apache-2.0), fine-tuned on the sets below and on {len(train):,} "
                f"model-written, model-labelled examples. A teacher, {TEACHER} (MIT), fine-tuned on the same data, "
                f"labelled whatever a set leaves unlabelled.\n\n{credits(SOURCES)}"
            ),
            "Limits": (NOTES / f"{head.name}.md").read_text(encoding="utf-8").strip(),
        },
        files={
            "confusion.png": plots.confusion(head.manifest.task, head.manifest.labels, expected, answers),
            "replay.csv": _table(train, head.name, REPLAY_ROWS),
            "check.csv": _table(validation, head.name, CHECK_ROWS),
        },
    )
    show_markdown(draft.sections["Measures"])
    return draft


def _reader(head: Head, encoder: Encoder) -> Reader:
    """Reads as the analyser does."""
    model = Model(
        Version(head.name, "user", 0, Path()),
        head.manifest,
        lambda x: np.asarray(head.network(x)),
        preparer_for(head.manifest.preparation, lambda _: encoder),
    )
    return lambda texts: [r.predictions[head.name] for r in read_passages(_passages(tuple(texts)), {head.name: model})]


@cache
def _passages(texts: tuple[str, ...]) -> Passages:
    """Shared, so that a head and its twin need one encoder pass."""
    return Passages(texts)


def _table(documents: Sequence[Document], head: str, rows: int) -> bytes:
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(["text", "label"])
    for row in np.random.default_rng(0).permutation(len(documents))[:rows]:
        writer.writerow([documents[row].text, "|".join(documents[row].given(head))])
    return stream.getvalue().encode()
