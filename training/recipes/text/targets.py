"""What each example teaches: its targets, how far each is trusted, and how often it comes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from keras import ops

from hypersinh.activation import Tensor
from hypersinh.arrays import Floats, Integers

from .documents import DIALOGUE, WRITTEN, Example
from .labels import COLUMN, COLUMNS, FLAG_COLUMNS, LABELS, TASKS, WIDTH, targets_of
from .public_texts import GOEMOTIONS

HINT_TARGET = 0.15  # for a sentence alone, of a flag that takes context
HINT_FROM_WORDS = 5  # "Yes." hints at nothing
STARTING_SHARE = 0.4
"""How much of a target for an older example is the starting model's score, which also knows what nearly applies."""
GUESS_TRUST = 0.3

LABEL_WEIGHTS = np.ones(WIDTH, np.float32)
LABEL_WEIGHTS[COLUMNS["sentiment"]] = 2
LABEL_WEIGHTS[FLAG_COLUMNS] = 4


class Targets(NamedTuple):
    values: Floats
    trust: Floats
    """Each value's weight in the loss. 0 means that it was not asked."""
    frequency: Floats
    """How often each example comes in an epoch, on average."""

    def epoch(self, random: np.random.Generator) -> Integers:
        counts = (self.frequency + random.random(len(self.frequency))).astype(int)
        return random.permutation(np.repeat(np.arange(len(counts)), counts))


def targets_for(examples: Sequence[Example], starting: Floats | None = None) -> Targets:
    """`starting` are the starting models' scores, with NaN for the labels that they lack."""
    values = np.array([targets_of(e.labels, HINT_TARGET * (len(e.text.split()) >= HINT_FROM_WORDS)) for e in examples])
    trust = np.isfinite(values).astype(np.float32)
    sources = np.array([example.source for example in examples])
    # These were labelled before there was a `talk` model or a `harm-to-others` label.
    older = np.array(["talk" not in example.labels for example in examples])
    if starting is not None:
        known = older[:, None] & np.isfinite(starting)
        known[:, FLAG_COLUMNS] = False  # its flags are what is being put right
        blend = np.where(trust, (1 - STARTING_SHARE) * values + STARTING_SHARE * starting, starting)
        values, trust = np.where(known, blend, values), np.where(known & (trust == 0), GUESS_TRUST, trust)
    trust[np.ix_(older & (sources == GOEMOTIONS), FLAG_COLUMNS)] = GUESS_TRUST  # assumed to have none
    values = np.nan_to_num(values).astype(np.float32)
    violent = values[:, [COLUMN["topic", "anger"], COLUMN["topic", "abuse"]]].max(axis=1) > 0.5
    trust[older & violent, COLUMN["topic", "harm-to-others"]] = 0

    flagged = values[:, FLAG_COLUMNS] > HINT_TARGET
    frequency = np.where(older, 0.45, 1.0) * np.where(flagged.any(axis=1), 1.3, 1)
    frequency[flagged[:, 1:].any(axis=1) & ~np.isin(sources, (WRITTEN, DIALOGUE))] = 2  # real ones are scarce
    return Targets(values, trust.astype(np.float32), frequency)


def head_targets(head: str, examples: Sequence[Example], starting: Floats) -> Targets:
    """Each head takes its own mix of the examples, chosen on validation rows."""
    values, trust, frequency = targets_for(examples, None if head == "emotion" else starting)
    sources, parts = np.array([(example.source, example.part) for example in examples]).T
    if head == "sentiment":  # the starting model learnt negation from a large teacher, which labels alone would undo
        known = np.isfinite(starting)
        values = np.where(known, np.where(trust, (values + starting) / 2, starting), values)
        trust, frequency = np.maximum(trust, known), np.where(sources == WRITTEN, 1.5, 0.4)
    elif head == "emotion":  # only GoEmotions has every label often
        frequency = np.where(sources == GOEMOTIONS, 1.2, 0.25 * frequency)
    elif head == "topic":  # the gravest kinds of disclosure are rare in posts, as is talk that only sounds like them
        frequency = np.where(np.isin(parts, ("disclosures", "look_alikes")), 3, frequency)
    elif head == "talk":  # nearly every sentence of a post is `other`, which would drown the rest
        is_other = values[:, COLUMN["talk", "other"]] == 1
        frequency = np.where(
            np.isin(parts, ("counsellor", "practitioners", "steps")),
            4,
            np.where(sources == DIALOGUE, 1, 0.5) * np.where(is_other, 0.1, 1),
        )
    return Targets(values, trust, frequency)


def head_loss(head: str, values: Tensor, trust: Tensor, logits: Tensor) -> Tensor:
    """Cross-entropy, summed over the labels that were asked."""
    if TASKS[head] == "multiclass":
        return ops.sum(-trust * values * ops.log_softmax(logits), axis=-1)
    return ops.sum(trust * ops.binary_crossentropy(values, logits, from_logits=True), axis=-1)


def joint_loss(values: Tensor, trust: Tensor, logits: Tensor) -> Tensor:
    parts = (values, trust * ops.convert_to_tensor(LABEL_WEIGHTS), logits)
    return sum(head_loss(head, *(part[..., COLUMNS[head]] for part in parts)) for head in LABELS)
