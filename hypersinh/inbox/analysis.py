"""Puts an inbox's messages in reading order, and counts the people behind each label."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, get_args

from hypersinh.errors import InputError
from hypersinh.inbox.results import Group, InboxResult, LabelTotal, Message, Month, Totals
from hypersinh.inference.flags import TOPIC
from hypersinh.readers.names import UNNAMED, name_key
from hypersinh.readers.parsed import Parsed
from hypersinh.results import TextResult
from hypersinh.timeline.corrections import edited_texts
from hypersinh.timeline.editing import dismiss_aside
from hypersinh.timeline.edits import Edits, GivenEdits, take_edits
from hypersinh.timeline.readings import fullness, labels_of, own_models, score_of, tone_of


def analyse_inbox(parsed: Parsed, results: Sequence[TextResult]) -> InboxResult:
    messages = [
        Message(
            **vars(read) | _placing(item.text, read),
            index=index,
            row=item.row + (parsed.columns is None),
            sender=None if item.speaker == UNNAMED else item.speaker,
            date=item.date and item.date.date(),
            text=item.text,
        )
        for index, (item, read) in enumerate(zip(parsed.items, results, strict=True))
    ]
    return InboxResult(messages=_in_order(messages), totals=_totals(messages), notes=list(_notes(messages)))


def edit_inbox(result: InboxResult, given: GivenEdits) -> InboxResult:
    """A dismissed or corrected message moves to its new place, and the totals follow."""
    if (edits := take_edits(given)) == Edits():
        return result
    if result.edits:
        raise InputError("This result has been edited. Apply all the edits at once, to the analyser's own.", "edits")
    messages = edited_texts(sorted(result.messages, key=lambda message: message.index), edits)
    messages = [message.model_copy(update=_placing(message.text, message)) for message in messages]
    set_aside, notes = dismiss_aside(result.set_aside, result.notes, edits.dismissed_aside)
    changes = {"messages": _in_order(messages), "totals": _totals(messages), "set_aside": set_aside, "notes": notes}
    return result.model_copy(update=changes | {"edits": edits})


def _in_order(messages: Sequence[Message]) -> list[Message]:
    def rank(message: Message) -> tuple[int, float]:
        read = message.sentences[message.sentence]
        return get_args(Group).index(message.group), -score_of(
            read, TOPIC, message.flags[0].label
        ) if message.flags else 0

    return sorted(messages, key=rank)


def _placing(text: str, read: TextResult) -> dict[str, Any]:
    sentences = read.sentences
    if read.flags:
        flag = read.flags[0]
        surest = max(flag.sentences, key=lambda number: score_of(sentences[number], TOPIC, flag.label))
        return {"group": flag.certainty, "sentence": surest}
    if unread := [number for number, sentence in enumerate(sentences) if sentence.unread]:
        return {"group": "unread", "sentence": unread[0]}
    topics = labels_of(read, TOPIC)

    def worth(number: int) -> tuple[bool, float]:
        sentence = sentences[number]
        clarity = score_of(sentence, TOPIC, topics[0]) if topics else 1 + abs(tone_of(sentence))
        return not (sentence.quoted or sentence.courtesy), clarity * (1 + fullness(text[sentence.start : sentence.end]))

    return {"group": "other", "sentence": max(range(len(sentences)), key=worth)}


def _totals(messages: Sequence[Message]) -> Totals:
    by_month: dict[str, list[Message]] = defaultdict(list)
    for message in messages if any(message.date for message in messages) else ():
        by_month[message.date.isoformat()[:7] if message.date else ""].append(message)
    months = sorted(by_month, key=lambda month: (not month, month))
    return Totals(**_counts(messages), months=[Month(month=m or None, **_counts(by_month[m])) for m in months])


def _counts(messages: Sequence[Message]) -> dict[str, Any]:
    return {
        "people": _people(messages),
        "messages": len(messages),
        "topics": _by_label(messages, TOPIC),
        "categories": {model: _by_label(messages, model) for model in own_models(messages[0])},
    }


def _by_label(messages: Sequence[Message], model: str) -> list[LabelTotal]:
    found: dict[str, list[Message]] = defaultdict(list)
    for message in messages:
        for label in labels_of(message, model):
            found[label].append(message)
    totals = [LabelTotal(label=label, people=_people(own), messages=len(own)) for label, own in found.items()]
    return sorted(totals, key=lambda total: (-total.people, total.label))


def _people(messages: Sequence[Message]) -> int:
    return len({name_key(message.sender) if message.sender else message.index for message in messages})


def _notes(messages: Sequence[Message]) -> Iterator[str]:
    if messages[0].unavailable:
        yield f"These models are broken, and read nothing: {', '.join(messages[0].unavailable)}."
    if messages[0].flags is None:
        yield "No topic model looked for words about self-harm, abuse or harm to others, so none is put first."
    if unnamed := sum(not message.sender for message in messages):
        yield f"Messages that name no sender each count as a person: {unnamed:,} of {len(messages):,}."
