import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypersinh.timeline.shifts import change_points


@given(before=st.integers(5, 60), after=st.integers(5, 60), side=st.sampled_from([-0.8, 0.8]))
def test_a_clean_change_is_found_exactly(before, after, side):
    assert change_points(np.array([side] * before + [-side] * after)) == [before]


@pytest.mark.parametrize(
    ("tones", "points"),
    [
        ([], []),
        ([-1] * 30, []),
        ([-1, 1] * 15, []),
        ([-1] * 14 + [1] * 3 + [-1] * 13, []),
        ([1] * 28 + [-1] * 2, []),
        ([0.7] * 50 + [0.9] * 50, []),
        ([-1] * 20 + [1] * 12 + [-1] * 8, [20, 32]),
        ([1] * 10 + [-1] * 10 + [1] * 10, [10, 20]),
    ],
    ids=["empty", "steady", "alternating", "a blip", "too recent", "too slight", "two", "there and back"],
)
def test_only_a_lasting_change_counts(tones, points):
    assert change_points(np.array(tones, float)) == points


def test_noise_seldom_gives_a_shift():
    series = np.random.default_rng(1).choice([-0.9, 0, 0.9], (400, 30))
    assert np.mean([bool(change_points(tones)) for tones in series]) <= 0.05


def test_a_journal_is_sorted_and_its_shift_described(tiny):
    texts = ["awful"] * 7 + ["good"] * 8
    result = tiny.journal([{"date": f"2026-03-{day:02}", "text": text} for day, text in enumerate(texts, 1)][::-1])
    assert [(entry.index, entry.date.day) for entry in result.entries] == [(day, day + 1) for day in range(15)]
    (shift,) = result.shifts
    assert (shift.index, shift.direction, shift.before, shift.after) == (7, "positive", [5, 6], [7, 8])
    assert shift.tone_before < -0.5 < 0.5 < shift.tone_after


def test_goodbyes_are_no_shift_in_a_long_session(tiny):
    texts = ["awful", "tuesday"] * 50 + ["lovely"] * 5
    assert tiny.transcript([{"speaker": "Client", "text": text} for text in texts]).shifts == []
    assert [shift.index for shift in tiny.journal([{"date": "2026-03-04", "text": text} for text in texts]).shifts] == [
        100
    ]


def test_a_shift_skips_fillers_and_the_counsellor(tiny):
    turns = []
    for text in ["good"] * 6 + ["awful"] * 6:
        turns += [("Counsellor", "lovely"), ("Client", "Mm-hmm."), ("Client", text)]
    result = tiny.transcript([{"speaker": speaker, "text": text} for speaker, text in turns])
    assert [(shift.index, shift.direction) for shift in result.shifts] == [(20, "negative")]
