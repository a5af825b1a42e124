"""What the `talk` model's readings add up to: the steps that were agreed, and how the counsellor spoke."""

from collections.abc import Collection, Sequence

from hypersinh.inference.texts import TALK
from hypersinh.timeline.inputs import UNNAMED
from hypersinh.timeline.readings import fullness, is_own, labels_of, score_of
from hypersinh.timeline.results import Behaviour, Flag, Passage, Quotation, TurnResult
from hypersinh.timeline.summary import Sentence, sentences_of

PLAN = "plan"
BEHAVIOURS = ("open-question", "closed-question", "reflection", "advice")
MOST_STEPS = 6
SHORTEST_STEP = 5  # words; "I'll try that." does not say what
EXAMPLES = 2


def agreed_steps(passages: Sequence[Passage], flagged: Sequence[Flag]) -> list[Quotation] | None:
    """The clearest, in order, or None if nothing looked. A plan within a flagged exchange may be a plan to do harm."""
    if TALK not in passages[0].predictions:
        return None
    exchanged = {index for flag in flagged for index in flag.exchange if isinstance(passages[index], TurnResult)}
    hers: list[Sentence] = []
    found: dict[str, Sentence] = {}
    for passage in passages:
        may_be_harm = passage.flags or passage.index in exchanged
        for sentence in _with_label(passage, PLAN):
            text, read = sentence.quotation.text, sentence.read
            is_clear = len(text.split()) >= SHORTEST_STEP and "?" not in text and not read.predictions[TALK].uncertain
            if TALK in read.corrected:
                hers.append(sentence)
            elif is_clear and not may_be_harm:
                found[text.casefold()] = sentence

    def worth(sentence: Sentence) -> float:
        """Steps are settled towards the end."""
        return _clarity(sentence, PLAN) * (1 + sentence.quotation.index / len(passages))

    best = sorted(found.values(), key=worth, reverse=True)[:MOST_STEPS]
    return sorted((sentence.quotation for sentence in best + hers), key=lambda step: (step.index, step.sentence))


def counsellor_talk(turns: Sequence[TurnResult], clients: Collection[str]) -> list[Behaviour] | None:
    """None if no one is known to be the counsellor, or nothing looked."""
    spoken = [turn for turn in turns if turn.speaker not in clients and turn.speaker != UNNAMED]
    if not (clients and spoken and set(BEHAVIOURS) <= _labels_known(spoken[0])):
        return None
    return [_behaviour(label, [found for turn in spoken for found in _with_label(turn, label)]) for label in BEHAVIOURS]


def _behaviour(label: str, sentences: Sequence[Sentence]) -> Behaviour:
    distinct = {sentence.quotation.text: sentence for sentence in sentences}.values()
    best = sorted(distinct, key=lambda sentence: _clarity(sentence, label), reverse=True)[:EXAMPLES]
    examples = sorted((sentence.quotation for sentence in best), key=lambda example: example.index)
    return Behaviour(label=label, sentences=len(sentences), examples=examples)


def _labels_known(passage: Passage) -> set[str]:
    return set(passage.predictions[TALK].scores or ()) if TALK in passage.predictions else set()


def _with_label(passage: Passage, label: str) -> list[Sentence]:
    if not any(label in labels_of(read, TALK) for read in passage.sentences):
        return []
    return [s for s in sentences_of(passage) if label in labels_of(s.read, TALK) and is_own(passage.text, s.read)]


def _clarity(sentence: Sentence, label: str) -> float:
    """A sure reading of a whole sentence that does not ramble."""
    text = sentence.quotation.text
    return score_of(sentence.read, TALK, label) * fullness(text.rstrip("?")) * min(1, 160 / len(text))
