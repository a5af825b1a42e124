import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pytest import approx

from hypersinh.inference.stages import CLEAR, TRACE, bounded, discounted, flags_in_context
from hypersinh.store.manifest import Manifest, WordFeatures
from hypersinh.text.passages import Passages

MANIFEST = Manifest(
    input="text",
    task="multilabel",
    labels=["work", "abuse"],
    preparation=WordFeatures(buckets=2),
    pooled_labels=2,
    thresholds={"work": 0.4, "abuse": 0.5},
    flags={"abuse": 0.3},
)
scores = arrays(np.float32, 2, elements=st.floats(0, 1, width=32))


@given(scores, scores)
def test_pooling_keeps_what_is_clear_and_invents_nothing(learnt, highest):
    work, abuse = bounded(learnt, highest, MANIFEST).round(6)
    assert (abuse >= 0.5) == (highest[1] >= 0.5)
    assert work >= 0.4 or highest[0] < CLEAR
    assert work < 0.4 or highest[0] >= TRACE


@pytest.mark.parametrize(("sentences", "expected"), [(10, [0.95, 0.8, 0.6, 0.4]), (40, [0.95, 0.5, 0.3, 1 / 7])])
def test_a_long_conversation_lowers_a_doubtful_flag_by_one_level_at_most(sentences, expected):
    alone = np.resize(np.array([0.95, 0.8, 0.6, 0.4], np.float32), (sentences, 1))
    assert discounted(alone, MANIFEST)[:4, 0] == approx(expected, abs=1e-3)


def in_context(learnt, alone, *texts, speakers=None):
    def network(inputs):
        return np.full((len(inputs), 1), learnt)

    alone = np.array(alone, np.float32)[:, None]
    return flags_in_context(network, alone, np.zeros((len(alone), 2)), Passages(texts, speakers))[:, 0]


def test_context_adds_no_more_than_the_earlier_sentence_bears_out():
    assert in_context(1, [0.4, 0.5, 0], "One. Two. Three.") == approx([0.4, 0.7, 0.5])


def test_context_never_lowers_a_flag():
    assert in_context(0, [0.9, 0.8], "One. Two.") == approx([0.9, 0.8])


def test_context_crosses_turns_and_not_the_texts_of_a_batch():
    assert in_context(1, [0.9, 0], "One?", "Two.") == approx([0.9, 0])
    assert in_context(1, [0.9, 0], "One?", "Two.", speakers="AB") == approx([0.9, 0.9])


def test_messages_sent_a_few_words_at_a_time_are_read_together():
    assert Passages(["i dont want", "to go", "anymore"], "AAA").sentences[-1].text == "i dont want to go anymore"
    assert Passages(["i dont want", "to go"], "AB").sentences[-1].text == "to go"
