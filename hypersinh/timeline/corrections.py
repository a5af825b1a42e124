"""Puts a counsellor's labels in place of a model's, in one text's reading. The reading given is never changed."""

from collections.abc import Collection, Sequence
from typing import TypeVar

import numpy as np

from hypersinh.errors import InputError
from hypersinh.inference.flags import READ_FIRST, TOPIC
from hypersinh.results import Prediction, SentenceResult, TextFlag, TextResult
from hypersinh.text.pooling import MIXED, SIDES, is_mixed, pool_scores
from hypersinh.timeline.edits import Correction, Edits, Place
from hypersinh.timeline.readings import labels_of

Read = TypeVar("Read", bound=TextResult)


def check_places(edits: Edits, texts: Sequence[TextResult]) -> None:
    """Edits that were made for another file, or another reading of it, are refused."""
    lists: dict[str, Sequence[Place]] = {
        "dropped": edits.dropped,
        "added": edits.added,
        "steps": edits.steps,
        "corrections": edits.corrections,
    }
    for name, places in lists.items():
        for at, place in enumerate(places):
            if place.index >= len(texts) or place.sentence >= len(texts[place.index].sentences):
                raise InputError(f"edits.{name}.{at} names a sentence that is not there.", f"edits.{name}.{at}")
    if any(index >= len(texts) for index in edits.dismissed):
        raise InputError("edits.dismissed names a passage that is not there.", "edits.dismissed")
    if edits.dismissed_labels and (len(texts) > 1 or not set(edits.dismissed_labels) <= set(READ_FIRST)):
        rule = f"is for a single text, and takes any of {', '.join(READ_FIRST)}"
        raise InputError(f"edits.dismissed_labels {rule}.", "edits.dismissed_labels")
    for at, correction in enumerate(edits.corrections):
        field, read = f"edits.corrections.{at}", texts[correction.index].predictions.get(correction.model)
        if read is None or not read.scores:
            raise InputError(f"{field}.model names no model that labelled these words.", f"{field}.model")
        if not set(correction.labels) <= read.scores.keys() or (read.labels is None and len(correction.labels) != 1):
            rule = "exactly one" if read.labels is None else "any"
            raise InputError(f"{field}.labels must be {rule} of {', '.join(read.scores)}.", f"{field}.labels")


def edited_texts(texts: Sequence[Read], edits: Edits) -> list[Read]:
    """For texts that stand alone, as a message does. A correction may raise a flag again."""
    check_places(edits, texts)
    dismissed = {0: tuple(edits.dismissed_labels)} | dict.fromkeys(edits.dismissed, READ_FIRST)
    seen = {at for at, labels in dismissed.items() if any(flag.label in labels for flag in texts[at].flags or ())}

    def dismiss(texts: Sequence[Read], places: set[int]) -> list[Read]:
        return [without_flags(text, dismissed[at]) if at in places else text for at, text in enumerate(texts)]

    return dismiss(corrected(dismiss(texts, seen), edits.corrections), dismissed.keys() - seen)


def corrected(texts: Sequence[Read], corrections: Sequence[Correction]) -> list[Read]:
    texts, by_text = list(texts), dict[tuple[int, str], dict[int, list[str]]]()
    for one in corrections:
        by_text.setdefault((one.index, one.model), {})[one.sentence] = list(dict.fromkeys(one.labels))
    for (index, model), labels in by_text.items():
        texts[index] = _relabelled(texts[index], model, labels)
        for number in labels:
            texts[index].sentences[number].corrected = (*texts[index].sentences[number].corrected, model)
    return texts


def without_flags(text: Read, dismissed: Collection[str] = READ_FIRST) -> Read:
    """A dismissed flag is no topic either."""
    kept = [flag for flag in text.flags or () if flag.label not in dismissed]
    if kept == (text.flags or []):
        return text
    labels = {
        number: [label for label in labels_of(read, TOPIC) if label not in dismissed]
        for number, read in enumerate(text.sentences)
        if set(labels_of(read, TOPIC)) & set(dismissed)
    }
    text = _relabelled(text, TOPIC, labels)
    whole = text.predictions[TOPIC]
    whole.labels = whole.labels and [label for label in whole.labels if label not in dismissed]
    return text.model_copy(update={"flags": kept})


def _relabelled(text: Read, model: str, labels: dict[int, list[str]]) -> Read:
    sentences = list(text.sentences)
    for number, given in labels.items():
        read = sentences[number]
        predictions = read.predictions | {model: _certain(read.predictions[model], given)}
        sentences[number] = read.model_copy(update={"predictions": predictions})
    changed = {
        label for number, given in labels.items() for label in {*given} ^ {*labels_of(text.sentences[number], model)}
    }
    whole = _whole(text.predictions[model], sentences, model, changed)
    flags = _flags(text, labels) if model == TOPIC and text.flags is not None else text.flags
    return text.model_copy(
        update={"sentences": sentences, "predictions": text.predictions | {model: whole}, "flags": flags}
    )


def _certain(read: Prediction, labels: list[str]) -> Prediction:
    answer = {"label": next(iter(labels), None)} if read.labels is None else {"labels": labels}
    scores = {label: float(label in labels) for label in read.scores or ()}
    return read.model_copy(update={**answer, "scores": scores, "uncertain": False})


def _whole(whole: Prediction, sentences: Sequence[SentenceResult], model: str, changed: set[str]) -> Prediction:
    """A label that she changed follows the sentences. The model's reading of the others stands."""
    own = {n: read for n, read in enumerate(sentences) if not (read.quoted or read.unread)} or dict(
        enumerate(sentences)
    )
    names, evidence = list(whole.scores or ()), dict(whole.evidence or {})
    rows = np.array([[(read.predictions[model].scores or {})[name] for name in names] for read in own.values()])
    scores = dict(zip(names, pool_scores(rows, names, multilabel=whole.labels is not None).tolist(), strict=True))

    def behind(label: str) -> list[int]:
        return [number for number, read in own.items() if label in labels_of(read, model)]

    if whole.labels is None:
        label = MIXED if is_mixed(rows, names) else max(scores, key=scores.__getitem__)
        evidence = {side: behind(side) for side in (SIDES if label == MIXED else [label])}
        return whole.model_copy(update={"label": label, "scores": scores, "evidence": evidence, "uncertain": False})
    scores = {name: scores[name] if name in changed else score for name, score in (whole.scores or {}).items()}
    evidence |= {label: behind(label) for label in changed}
    kept = [name for name in names if (evidence[name] if name in changed else name in whole.labels)]
    kept.sort(key=scores.__getitem__, reverse=True)
    evidence = {label: evidence[label] for label in kept if label in evidence}
    uncertain = whole.uncertain and not changed & {*kept[:1]}
    return whole.model_copy(update={"labels": kept, "scores": scores, "evidence": evidence, "uncertain": uncertain})


def _flags(text: TextResult, labels: dict[int, list[str]]) -> list[TextFlag]:
    """Taking its label off a sentence takes a plain flag away. A possible flag has no label, and stays."""
    earlier, flags = {flag.label: flag for flag in text.flags or ()}, []
    for label in READ_FIRST:
        flag = earlier.get(label)
        numbers = {number for number, given in labels.items() if label in given}
        if flag and flag.certainty == "plain":
            numbers |= set(flag.sentences) - labels.keys()
        if numbers:
            flags.append(TextFlag(label=label, certainty="plain", sentences=sorted(numbers)))
        elif flag and flag.certainty == "possible":
            flags.append(flag)
    return sorted(flags, key=lambda flag: flag.certainty != "plain")
