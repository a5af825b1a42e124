"""Picks the few of a text's labels that matter, since a long text has many."""

from typing import NamedTuple

from hypersinh.inference.flags import READ_FIRST
from hypersinh.report.wording import shown_labels
from hypersinh.results import TextResult
from hypersinh.text.pooling import MIXED, SIDES
from hypersinh.timeline.summary import CONVERSATIONAL

MAIN_LABELS = 3


class Label(NamedTuple):
    name: str
    sentences: list[int]
    unsure: bool
    is_main: bool


def ranked_labels(result: TextResult, model: str) -> list[Label]:
    """Flags, then sure labels, in the model's own order. A label is unsure if every sentence behind it is."""
    prediction, labels = result.predictions[model], []
    for name in shown_labels(prediction):
        sides = SIDES if name == MIXED else [name]
        numbers = sorted({number for side in sides for number in (prediction.evidence or {}).get(side, ())})
        if prediction.labels is None or not numbers:
            unsure = prediction.uncertain
        else:
            reads = [result.sentences[number].predictions[model] for number in numbers]
            unsure = all(read.uncertain or name not in (read.labels or ()) for read in reads)
        labels.append(Label(name, numbers, unsure, is_main=name in READ_FIRST))
    labels.sort(key=lambda label: (not label.is_main, label.name in CONVERSATIONAL, label.unsure))
    return [label._replace(is_main=label.is_main or rank < MAIN_LABELS) for rank, label in enumerate(labels)]
