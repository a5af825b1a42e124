"""What the `talk` model's readings add up to: the steps that were agreed, and how the counsellor spoke."""

import re
from collections.abc import Collection, Sequence

from hypersinh.inference.texts import TALK
from hypersinh.timeline.inputs import UNNAMED
from hypersinh.timeline.readings import fluency, fullness, is_own, labels_of, score_of
from hypersinh.timeline.results import Behaviour, Flag, Passage, Quotation, Step, TurnResult
from hypersinh.timeline.summary import Sentence, sentences_of

PLAN, ADVICE = "plan", "advice"
BEHAVIOURS = ("open-question", "closed-question", "reflection", ADVICE)
MOST_STEPS = 6
SHORTEST_STEP, LONGEST_ASSENT = 5, 8  # words
ADVICE_WITHIN = 3  # turns before an assent
SHORTEST_SESSION = 20  # turns; anything shorter has no opening or close to speak of
EXAMPLES = 2

_POINTS_BACK = re.compile(r"\b(?:it|that|this|these|those)\b", re.IGNORECASE)


def agreed_steps(passages: Sequence[Passage], flagged: Sequence[Flag]) -> list[Step] | None:
    """The clearest, in order, or None if nothing looked. A plan within a flagged exchange may be a plan to do harm.

    In a session's first third, "I'll" tells of a habit or sets the agenda. Steps are settled in its last third, so an
    unsure reading counts only there.
    """
    if TALK not in passages[0].predictions:
        return None
    is_session = isinstance(passages[0], TurnResult)
    exchanged = {index for flag in flagged for index in flag.exchange if is_session}
    hers: list[Step] = []
    found: dict[str, tuple[float, Step]] = {}
    for passage in passages:
        progress = passage.index / len(passages)
        third = int(3 * progress) if is_session and len(passages) >= SHORTEST_SESSION else 1
        may_be_harm = passage.flags or passage.index in exchanged
        for sentence in _with_label(passage, PLAN):
            text, unsure = sentence.quotation.text, sentence.read.predictions[TALK].uncertain
            step = Step(**vars(sentence.quotation), advice=_advice_taken_up(sentence.quotation, passages))
            says_what = "?" not in text and (step.advice or len(text.split()) >= SHORTEST_STEP)
            if TALK in sentence.read.corrected:
                hers.append(step.model_copy(update={"added": True}))
            elif says_what and not may_be_harm and third >= 1 + unsure:
                worth = score_of(sentence.read, TALK, PLAN) * (1 + progress)
                found[text.casefold()] = worth, step.model_copy(update={"unsure": unsure})
    best = sorted(found.values(), key=lambda pair: pair[0], reverse=True)[:MOST_STEPS]
    return sorted([step for _, step in best] + hers, key=lambda step: step.key)


def _advice_taken_up(plan: Quotation, passages: Sequence[Passage]) -> Quotation | None:
    """The clearest piece of the other person's latest advice, if the plan only points back to it."""
    own = passages[plan.index]
    if isinstance(own, TurnResult) and len(plan.text.split()) <= LONGEST_ASSENT and _POINTS_BACK.search(plan.text):
        for turn in reversed(passages[max(0, plan.index - ADVICE_WITHIN) : plan.index]):
            is_other = isinstance(turn, TurnResult) and turn.speaker != own.speaker
            if is_other and (advice := _with_label(turn, ADVICE)):
                return max(advice, key=lambda sentence: _clarity(sentence, ADVICE)).quotation
    return None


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
    return score_of(sentence.read, TALK, label) * fullness(text.rstrip("?")) * fluency(text)
