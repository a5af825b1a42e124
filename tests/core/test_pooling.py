import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pytest import approx

from hypersinh.text.pooling import is_mixed, pool_scores

SENTIMENTS = ["negative", "neutral", "positive"]
NEGATIVE, NEUTRAL, POSITIVE = np.eye(3)


def test_fillers_do_not_drown_a_feeling():
    scores = pool_scores(np.array([NEUTRAL, NEGATIVE, NEUTRAL]), SENTIMENTS, multilabel=False)
    assert scores == approx([1 / 1.3, 0.3 / 1.3, 0])


def test_mixed_needs_a_substantial_share_on_each_side():
    assert is_mixed(np.array([POSITIVE, NEGATIVE, NEGATIVE]), SENTIMENTS)
    assert not is_mixed(np.array([POSITIVE, *[NEGATIVE] * 5]), SENTIMENTS)
    assert not is_mixed(np.array([POSITIVE, NEGATIVE, *[NEUTRAL] * 50]), SENTIMENTS)


def test_a_label_raised_once_is_kept_and_ends_neutrality():
    scores = np.array([[0.01, 0.9]] * 99 + [[0.8, 0.1]])
    assert pool_scores(scores, ["fear", "neutral"], multilabel=True) == approx([0.8, 0.1])


@given(arrays(float, (4, 3), elements=st.floats(0.01, 1)), st.integers(2, 40), st.booleans())
def test_repeating_a_text_keeps_its_scores(scores, times, multilabel):
    scores /= scores.sum(axis=1, keepdims=True)
    repeated = pool_scores(np.tile(scores, (times, 1)), SENTIMENTS, multilabel=multilabel)
    assert repeated == approx(pool_scores(scores, SENTIMENTS, multilabel=multilabel))
