"""The scores by which a new version may replace the live one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypersinh.training.data.targets import Targets
from hypersinh.training.publishing.comparison import compare, guarded_labels
from tests.support.tiny_models import MANIFESTS

TRUTH = np.repeat([0, 1], [920, 80])


def answers(false_alarms, found):
    return np.eye(2)[np.repeat([1, 0, 1, 0], [false_alarms, 920 - false_alarms, found, 80 - found])]


def faults(old, new, guarded=()):
    targets = Targets("binary", ["routine", "urgent"], np.eye(2)[TRUTH])
    return [comparison.fault() for comparison in compare("rows", targets, old, new, guarded) if not comparison.holds]


def test_higher_accuracy_does_not_excuse_losing_a_rare_label():
    useful, deaf = answers(70, 43), answers(0, 1)  # accuracy 0.893 and 0.921
    assert faults(useful, deaf) == ["lowers macro F1 on the rows", "lowers urgent recall on the rows"]
    assert faults(deaf, useful) == []


def test_a_higher_macro_f1_does_not_excuse_a_clear_fall_in_recall():
    assert faults(answers(100, 70), answers(0, 50)) == ["lowers urgent recall on the rows"]


def test_chance_is_allowed_for_unless_the_label_is_read_first():
    assert faults(answers(30, 60), answers(10, 59)) == []
    assert faults(answers(30, 60), answers(10, 59), ["urgent"]) == ["lowers urgent recall on the rows"]


@given(st.integers(0, 919), st.integers(0, 80), st.integers(0, 920), st.integers(0, 80))
def test_a_version_that_only_mends_mistakes_always_passes(alarms, found, fewer, more):
    assert faults(answers(alarms, found), answers(min(alarms, fewer), max(found, more, 1)), ["urgent"]) == []


@pytest.mark.parametrize(("flags", "extra"), [({}, []), ({"relapse": 0.2}, ["relapse"])])
def test_every_label_that_is_read_first_is_guarded(flags, extra):
    labels = ["work", "Self harm", "abuse", "harm_to_others", "relapse"]
    manifest = MANIFESTS["worry"].model_copy(update={"labels": labels, "flags": flags})
    assert guarded_labels(manifest) == [*labels[1:4], *extra]


def test_a_fall_in_macro_f1_passes_only_within_chance_and_five_points():
    swapped = answers(30, 60)
    swapped[[0, 1, 900, 901, 902]] = swapped[[0, 1, 900, 901, 902], ::-1]  # mends two false alarms, and raises three
    assert faults(answers(30, 60), swapped) == []
    assert faults(answers(30, 60), answers(40, 60)) == ["lowers macro F1 on the rows"]


def test_on_few_rows_a_label_may_not_be_lost_altogether():
    targets = Targets("multiclass", list("abcdefghijklmnopqrstuvwxy"), np.eye(25).repeat(3, axis=0))
    old, new = (np.eye(25)[[*first, *np.arange(1, 25).repeat(3)]] for first in ([0, 0, 1], [1, 1, 1]))
    assert [c.measure for c in compare("rows", targets, old, new, ()) if not c.holds][-1] == "a recall"


def test_a_version_that_gives_one_label_to_every_row_never_replaces_one_that_does_not():
    assert faults(answers(3, 0), answers(0, 0)) == ["lowers number of labels given on the rows"]
