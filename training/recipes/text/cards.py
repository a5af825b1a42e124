"""A text model's card, and the examples that ship beside it for safe retraining."""

import csv
import io
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...console import markdown_table, show_markdown
from ...publishing.drafts import TEST_SECTION, Draft, HeldOut, assemble
from ...publishing.promotion import CHECK_FILE
from ...publishing.saving import network_files
from ...retraining.parent import REPLAY_FILE
from ..sources import credits
from .documents import DIALOGUE, WRITTEN, Corpus, Example
from .labels import IN_CONTEXT, POSSIBLE
from .measures import Measures, expected_of, scores_of
from .models import Fitted
from .public_texts import SOURCES, describe_left_out
from .swaps import swap_table

NOTES = Path(__file__).parent / "notes"
REPLAY_ROWS = 2_500
CHECK_ROWS = 1_200
SCORED_ON = {
    "sentiment": "On the real texts that were set aside, less the mixed ones. Their labels are model-labelled.",
    "emotion": "On GoEmotions' test split.",
    "topic": "On the real texts that were set aside. They are model-labelled, and an oblique flag counts as none.",
    "talk": "On the sentences of the validation dialogues, which are model-written and model-labelled.",
}


def describe(fitted: Fitted, with_relu: Fitted, corpus: Corpus, data: Path) -> Draft:
    name, manifest = fitted.model.version.name, fitted.model.manifest
    measures = Measures(corpus.side("check"), data)
    without_terms = {"Without the terms": fitted.changed(terms={})} if manifest.terms else {}
    variants = {"This model": fitted, **without_terms, "With ReLU": with_relu}
    columns = {title: measures.all_of(name, variant.read) for title, variant in variants.items()}
    columns |= json.loads((NOTES / "peers.json").read_bytes()).get(name, {})
    figures = [[title, *(column.get(title, "") for column in columns.values())] for title in columns["This model"]]
    rows = measures.labelled(name) or [e for e in corpus.side("validation").examples if e.source == DIALOGUE]
    written = {side: _shareable(corpus.side(side).examples, name) for side in ("train", "validation")}

    files = {REPLAY_FILE: _table(written["train"], name, REPLAY_ROWS)}
    files[CHECK_FILE] = _table(written["validation"], name, CHECK_ROWS)
    for stage in manifest.stages:
        files |= network_files(fitted.networks[stage], fitted.samples[stage][:64], stage)
    draft = assemble(
        fitted.networks["model"],
        fitted.samples["model"],
        test=HeldOut(scores_of(fitted.read([row.text for row in rows])), expected_of(rows, name) == 1),
        sections={
            "Measures": markdown_table(["Measure", *columns], figures)
            + "\n\nNone of these rows trained the model or set a threshold. The real texts' labels are model-labelled. "
            "docs/text.md gives the methods.",
            TEST_SECTION: SCORED_ON[name],
            "Names, gender and orientation": (
                "Model-written sentences that differ in one word or two. A move is the largest change in any score. "
                f"The topic `identity` ought to move, and is left out.\n\n{swap_table(fitted.read)}"
            ),
            "Data": _data(corpus),
            "Limits": (NOTES / f"{name}.md").read_text(encoding="utf-8").strip(),
        },
        files=files,
        **manifest.model_dump(exclude={"scores"}),
    )
    show_markdown(draft.sections["Measures"])
    return draft


def _data(corpus: Corpus) -> str:
    own, train = (WRITTEN, DIALOGUE), corpus.side("train")
    lacking = f" {describe_left_out(corpus.left_out)} They were neither learnt nor scored." if corpus.left_out else ""
    written = sum(example.source in own for example in train.examples)
    real = sum(example.source not in own and "talk" in example.labels for example in train.examples)
    texts = sum(document.source not in own for document in train.documents)
    return (
        "The encoder is sentence-transformers/all-MiniLM-L6-v2 (Apache-2.0), as release 0.1.0 tuned it with a "
        "FacebookAI/roberta-base (MIT) teacher, and tuned further. The models learnt from "
        f"{real:,} real sentences and {texts:,} real texts of the sets below, all model-labelled, from GoEmotions' "
        f"own labels, and from {written:,} model-written, model-labelled examples.{lacking}\n\n"
        + credits(SOURCES.values())
    )


def _shareable(examples: Sequence[Example], head: str) -> list[Example]:
    """Our own examples whose labels are plain without context. No real post may ship."""
    return [
        example
        for example in examples
        if example.source in (WRITTEN, DIALOGUE)
        and head in example.labels
        and not any(label.endswith((POSSIBLE, IN_CONTEXT)) for label in example.labels[head])
    ]


def _table(examples: Sequence[Example], head: str, rows: int) -> bytes:
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(["text", "label"])
    for row in np.random.default_rng(0).permutation(len(examples))[:rows]:
        writer.writerow([examples[row].text, "|".join(examples[row].labels[head])])
    return stream.getvalue().encode()
