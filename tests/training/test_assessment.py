"""Scores that cannot fool their reader, and `--recall`."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from hypersinh import Analyser
from hypersinh.errors import InputError
from hypersinh.inference.catalogue import Catalogue
from hypersinh.settings import Settings
from hypersinh.training import train_image, train_text
from hypersinh.training.data.examples import read_texts
from hypersinh.training.data.splits import split_rows
from hypersinh.training.data.targets import Targets
from hypersinh.training.fitting.calibration import uncertain_below
from hypersinh.training.fitting.recall import recall_thresholds, wanted_recalls
from hypersinh.training.publishing.drafts import assemble
from hypersinh.training.publishing.promotion import PromotionRows, promote
from hypersinh.training.scoring.assessment import assess
from hypersinh.training.scoring.intervals import label_measures, number_measures
from hypersinh.training.scoring.scores import decide, score
from tests.support.tiny_models import MANIFESTS
from tests.support.training_data import QUICK, text_rows, write_folders, write_table

BINARY = MANIFESTS["mood"].model_copy(update={"task": "binary", "labels": ["routine", "urgent"]})


def rows(count, signal, seed=0):
    """Targets, a fifth of them urgent, and scores."""
    random = np.random.default_rng(seed)
    urgent = np.arange(count) % 5 == 0
    scores = 1 / (1 + np.exp(2 - signal * urgent - random.standard_normal(count)))
    return np.eye(2)[urgent.astype(int)], np.column_stack([1 - scores, scores])


@given(st.integers(0, 999))
@settings(max_examples=10)
def test_resampled_scores_are_scikit_learns(seed):
    random = np.random.default_rng(seed)
    expected, answers, weights = *random.random((2, 30, 3)), random.integers(0, 3, 30)
    for task, measures in [("multilabel", label_measures), ("regression", number_measures)]:
        wanted = score(task, list("abc"), expected.repeat(weights, 0), answers.repeat(weights, 0)).summary
        assert {name: measures(expected, answers)(weights)[name] for name in wanted} == pytest.approx(wanted)


def test_a_resampled_auc_is_scikit_learns_even_with_ties():
    (expected, scores), weights = rows(60, 1), np.arange(60) % 3
    wanted = roc_auc_score(expected[:, 1], ranking := scores[:, 1].round(1), sample_weight=weights)
    assert label_measures(expected, scores, ranking)(weights)["auc"] == pytest.approx(wanted)


def test_ten_right_answers_are_not_certainty():
    expected, _ = rows(10, 0)
    found = assess(BINARY, expected, expected)
    assert found.intervals["accuracy"] == pytest.approx((0.722, 1), abs=0.001)
    assert (found.summary["auc"], found.majority["auc"], found.majority["accuracy"]) == (1, 0.5, 0.8)


def test_no_skill_and_a_label_never_given_are_said():
    assert assess(BINARY, *rows(300, 3)).warnings == []
    guessing, timid = (assess(BINARY, rows(300, s)[0], rows(300, s)[1] * [1, 1e-3]).warnings[0] for s in (0, 3))
    assert "no skill" in guessing and "AUC" not in guessing
    assert "no skill" in timid and "AUC" in timid
    assert "no skill" in assess(BINARY, *rows(300, 0)).tables()
    assert "never gives: urgent" in assess(BINARY, rows(50, 0)[0], np.tile([0.9, 0.1], (50, 1))).tables()


def test_a_few_right_answers_are_not_called_no_skill():
    expected = np.eye(2)[[0, 0, 0, 0, 1, 1, 1, 1]]
    assert "skill" not in assess(BINARY, expected[2:6], expected[2:6]).tables()
    assert "too few to tell" in assess(BINARY, expected, expected[[0, 0, 0, 4, 4, 4, 4, 0]]).warnings[0]


def test_three_rows_of_a_rare_label_do_not_make_an_auc_certain():
    expected = np.eye(2)[[0] * 97 + [1] * 3]
    intervals = assess(BINARY, expected, expected).intervals
    assert max(intervals["auc"][0], intervals["macro_f1"][0]) < 0.8 < 0.95 < intervals["accuracy"][0]


def test_rows_of_one_client_count_as_less_evidence():
    expected, scores = (part.repeat(20, axis=0) for part in rows(20, 2))
    alone, grouped = (assess(BINARY, expected, scores, g) for g in ([], [str(n // 20) for n in range(400)]))
    assert np.ptp(grouped.intervals["accuracy"]) > 3 * np.ptp(alone.intervals["accuracy"])
    assert np.ptp(grouped.recall_intervals["urgent"]) > 3 * np.ptp(alone.recall_intervals["urgent"])


@pytest.mark.parametrize("seed", range(12))
def test_clients_of_unequal_size_leave_enough_rows_to_test(seed):
    groups = np.repeat(np.arange(10), [13, 500, 450, 9, 120, 90, 80, 18, 110, 110]).astype(str).tolist()
    targets = Targets("binary", BINARY.labels, rows(1_500, 0)[0])
    split = split_rows(targets, range(1_500), groups, np.zeros(1_500, int), seed)
    assert min(map(len, split)) > 110
    assert len({(side, groups[row]) for side, part in enumerate(split) for row in part}) == 10


@pytest.mark.parametrize("sizes", [[700, 480, 294, 13, 13], [288, 481, 549, 182]])
def test_large_clients_who_each_bring_their_own_label_leave_every_side_enough(sizes):
    groups, places = np.repeat(np.arange(len(sizes)), sizes), np.arange(1_500)
    targets = Targets(
        "multiclass", list("abcd"), np.eye(4)[np.where(places % 2, groups, np.maximum(groups, 2) + places % 4 // 2) % 4]
    )
    split = split_rows(targets, range(1_500), groups.astype(str).tolist(), np.zeros(1_500, int))
    assert min(map(len, split)) > 110
    assert sum(len(set(groups[side])) for side in split) == len(sizes)


def test_the_uncertain_level_can_be_reached():
    fields = BINARY.model_dump() | {"uncertain_below": 0.4}
    assert assemble(None, np.zeros(1), **fields).manifest.uncertain_below == 0.6
    assert uncertain_below(np.tile([0.0, 1.0], (99, 1)), np.tile([1.0, 0.0], (99, 1))) == 1


@pytest.mark.parametrize("held_out", [20, 400])
def test_a_recall_that_is_asked_for_is_reached_on_new_rows_four_times_in_five(held_out):
    expected, scores = rows(2_000, 2, seed=99)

    def recall(seed):
        thresholds = recall_thresholds({"urgent": 0.9}, BINARY, *rows(held_out, 2, seed)[::-1])
        return decide(scores, BINARY.model_copy(update={"thresholds": thresholds}))[expected[:, 1] == 1, 1].mean()

    assert 0.7 < np.mean([recall(seed) >= 0.9 for seed in range(50)]) < 0.95


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        (["urgent"], "as in urgent=0.9"),
        (["urgent=90"], "between 0 and 1"),
        (["urgnet=0.9"], "not among the labels: routine, urgent"),
        (["urgent=0.9", "Routine=0.9"], "Leave one out"),
    ],
)
def test_a_recall_that_cannot_be_had_is_explained(asked, message):
    with pytest.raises(InputError, match=message):
        wanted_recalls(asked, "binary", BINARY.labels)


def test_the_service_and_evaluate_follow_the_recall(run, tmp_path):
    vague = [(text, "sleep" if n % 4 == 0 else "work") for n, (text, _) in enumerate(text_rows(["pets"], 120))]
    file = write_table(tmp_path / "a.csv", text_rows(("work", "sleep")) + vague)
    plain = train_text(file, "a", **QUICK)
    asked = train_text(file, "a", recall={"Sleep": 0.9}, **QUICK)
    assert asked.live and asked.scores.summary["macro_f1"] < plain.scores.summary["macro_f1"] - 0.05
    assert "% of the other rows." in asked.scores.warnings[-1]
    assert not promote(Catalogue(Settings()), plain.version, PromotionRows(read_texts(file)))
    served = [r.predictions["a"] for r in Analyser().texts([text for text, _ in vague], ["a"]).results]
    outscored = [answer for answer in served if answer.label == "sleep" and answer.scores["sleep"] < 0.5]
    assert outscored and all(answer.uncertain for answer in outscored)
    scores = json.loads(run("evaluate", "a", file, "--json").out)
    assert scores["labels"]["sleep"]["recall"] >= 0.85
    assert scores["intervals"]["auc"][0] < scores["auc"] < scores["intervals"]["auc"][1]
    assert run("train", "text", file, "--name", "b", "--from", "a", "--recall", "sleep=0.95").code == 0
    assert json.loads(run("evaluate", "b", file, "--json").out)["labels"]["sleep"]["recall"] >= 0.9


def test_a_correction_is_scored_on_its_test_folder_less_the_rows_it_learnt(photos_model, tmp_path, capsys):
    write_folders(tmp_path / "set" / "train", each=6, seed=1)
    test = write_folders(tmp_path / "set" / "test", each=2, seed=2)
    (test / "red" / "copy.png").write_bytes(next((tmp_path / "set" / "train" / "red").iterdir()).read_bytes())
    assert train_image(tmp_path / "set", "photos", from_="photos").scores.rows == 6
    assert "from separate test data" in capsys.readouterr().out
    assert train_image(tmp_path / "set" / "train", "photos", from_="photos").scores.rows == 18
    assert "from 5-fold cross-validation" in capsys.readouterr().out
