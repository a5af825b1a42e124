"""`--from`, and the rules by which a new version goes live."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hypersinh import Analyser
from hypersinh.engines import load_keras
from hypersinh.errors import InputError
from hypersinh.inference.catalogue import Catalogue
from hypersinh.store.folders import Store
from hypersinh.training import evaluate_model, train_image, train_text
from hypersinh.training.data.examples import Examples, read_texts
from hypersinh.training.publishing.promotion import PromotionRows, promote
from tests.support.tiny_models import ROOT, picture
from tests.support.training_data import COLOURS, QUICK, text_rows, write_folders, write_table

EXAMPLE = ROOT / "examples" / "retraining"


def read(name, text):
    return Analyser().text(text, [name]).predictions[name]


def examples(*rows):
    texts, labels = map(list, zip(*rows, strict=True))
    return Examples(texts, labels, texts, [""] * len(rows))


def shorten(folder):
    """Fewer of our examples to encode."""
    for file in (folder / "replay.csv", folder / "check.csv"):
        header, *rows = file.read_text().splitlines(keepends=True)
        file.write_text("".join([header, *rows[::4]]))


def test_the_worked_example_teaches_topic_two_labels_and_a_second_round_keeps_them(run, settings, tmp_path):
    store = Store(settings.models_dir)
    result = run("train", "text", EXAMPLE / "corrections.csv", "--name", "topic", "--from", "topic")
    assert "New labels: caregiving, housing." in result.out
    assert result.out.endswith("topic user:1 is live.")
    first = store.find("topic").folder
    for file in ("replay.csv", "check.csv"):
        assert (first / file).read_bytes() == (store.find("topic", "shipped").folder / file).read_bytes()
    for measure, allowance in [("Macro F1", 0.01), ("self-harm recall", 0), ("abuse recall", 0)]:
        before, after = re.search(rf"Check set \S+ {measure} (\S+) (\S+)", result.out).groups()
        assert round(float(before) - float(after), 3) <= allowance
    assert evaluate_model("topic", EXAMPLE / "corrections.csv").summary["f1"] > 0.9
    long_text = "I took the bus into town. " * 20 + "The landlord has given us notice to leave the flat."
    assert read("topic", long_text).evidence["housing"] == [20]

    shorten(first)
    pets = [f"My {pet} {news}." for pet in ("dog", "cat", "rabbit") for news in ("is at the vet", "chewed the rug")]
    second = train_text(write_table(tmp_path / "a.csv", [(text, "pets") for text in pets]), "topic", from_="topic")
    assert second.live
    assert "pets" in read("topic", "My puppy is at the vet.").labels
    assert "housing" in read("topic", long_text).labels
    sizes = [load_keras(folder / "model.keras").count_params() for folder in (first, second.version.folder)]
    assert sizes[1] < 1.01 * sizes[0]
    assert (second.version.folder / "check.csv").exists()
    for file in first.iterdir():
        assert not any(secret in file.read_bytes() for secret in (b"Cafcass", b"corrections.csv", b"sofa surfing"))


def test_corrections_that_hide_self_harm_are_kept_back_until_promoted(run, settings, tmp_path):
    store = Store(settings.models_dir)
    replay = read_texts(store.find("topic").folder / "replay.csv")
    shorten(shutil.copytree(store.find("topic").folder, settings.models_dir / "topic" / "1"))
    store.use(store.find("topic", "user:1"))
    rows = [(text, "work") for text, label in zip(replay.inputs, replay.labels, strict=True) if "self-harm" in label]
    result = run("train", "text", write_table(tmp_path / "a.csv", rows[:100]), "--name", "topic", "--from", "topic")
    assert result.code == 0
    assert "lowers self-harm recall on the check set" in result.out
    assert read("topic", "Hello.").version == 1
    assert run(*result.out.split("run: hypersinh ")[1].split()).code == 0
    assert read("topic", "Hello.").version == 2


def test_two_runs_at_once_each_keep_the_others_label_and_the_old_ones(notes_model, tmp_path):
    check = write_table(tmp_path / "check.csv", text_rows(seed=3))

    def correct(label):
        file = write_table(tmp_path / f"{label}.csv", text_rows([label], 15))
        return train_text(file, "notes", from_="notes", check=check)

    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(correct, ["housing", "pets"]))
    assert sorted((done.version.number, done.live) for done in runs) == [(2, True), (3, True)]
    unseen = write_table(tmp_path / "all.csv", text_rows(("work", "family", "sleep", "housing", "pets"), seed=4))
    assert min(scores["recall"] for scores in evaluate_model("notes", unseen).per_label.values()) > 0.8


def test_only_a_new_label_needs_five_rows(notes_model, tmp_path):
    rows = [("the rota again", "Work"), ("nan and grandad", "family")]
    with pytest.raises(InputError, match="Label 'wrok' has 1 row; 5 are needed"):
        train_text(write_table(tmp_path / "a.csv", [*rows, ("boss", "wrok")]), "notes", from_="notes")
    trained = train_text(write_table(tmp_path / "a.csv", rows), "copy", from_="notes:1")
    assert trained.version.manifest().labels == ["family", "sleep", "work"]
    assert [read("copy", text).label for text, _ in rows] == ["work", "family"]
    assert train_text(write_table(tmp_path / "a.csv", [("no kip", "sleep")]), "notes", from_="notes").live
    assert read("notes", "no kip").label == "sleep"


def test_a_version_that_fails_the_users_check_stays_back(notes_model, run, tmp_path):
    swapped = write_table(tmp_path / "a.csv", [(text, "sleep") for text, _ in text_rows(["work"], 200, seed=2)])
    check = write_table(tmp_path / "check.csv", text_rows(seed=3))
    result = run("train", "text", swapped, "--name", "notes", "--from", "notes", "--check", check, "--epochs", 2)
    assert "Not using --epochs" in result.out
    assert "notes user:1 stays live, since notes user:2 lowers macro F1 on the given check set" in result.out
    assert read("notes", "my boss").version == 1


def test_a_binary_model_can_be_corrected_and_then_gain_a_class(tmp_path):
    train_text(write_table(tmp_path / "a.csv", text_rows(("work", "sleep"))), "two", **QUICK)
    rows = [(f"rota number {n}", "work") for n in range(4)] + [(f"snoring for {n}", "sleep") for n in range(4)]
    assert train_text(write_table(tmp_path / "b.csv", rows), "two", from_="two").version.manifest().task == "binary"
    assert train_text(write_table(tmp_path / "c.csv", text_rows(["pets"], 12)), "two", from_="two").live
    texts = ["rota number", "snoring for", "puppy kitten vet", "boss deadline"]
    assert [read("two", text).label for text in texts] == ["work", "sleep", "pets", "work"]


def test_missed_rows_of_one_label_do_not_make_a_model_of_words_forget_the_other(tmp_path):
    random, shares = np.random.default_rng(0), 1 / np.arange(1, 1001)
    leanings = np.exp(random.normal(0, 0.25, 1000))

    def rows(label, count):
        odds = shares * leanings ** {"up": 1, "down": -1}[label]
        return [(" ".join(f"w{n}x" for n in random.choice(1000, 60, p=odds / odds.sum())), label) for _ in range(count)]

    train_text(write_table(tmp_path / "a.csv", rows("up", 150) + rows("down", 150)), "own", **QUICK)
    first = Analyser()
    missed = [row for row in rows("up", 250) if first.text(row[0], ["own"]).predictions["own"].label == "down"]
    train_text(write_table(tmp_path / "b.csv", missed), "own", from_="own")
    unseen = write_table(tmp_path / "c.csv", rows("up", 200) + rows("down", 200))
    before, after = (evaluate_model(f"own:{number}", unseen).summary["macro_f1"] for number in (1, 2))
    assert after > before - 0.02
    assert evaluate_model("own:2", tmp_path / "b.csv").summary["accuracy"] == 1


def test_a_regression_model_moves_towards_its_corrections(tmp_path):
    amounts = {"work": 10.5, "sleep": 30.5}
    rows = [(text, amounts[label]) for text, label in text_rows(amounts)]
    train_text(write_table(tmp_path / "a.csv", rows), "amount", **QUICK)
    file = write_table(tmp_path / "b.csv", [(text, 80) for text, _ in text_rows(["pets"], 40)])
    test = write_table(tmp_path / "c.csv", [(text, 80) for text, _ in text_rows(["pets"], 5, seed=1)] + rows[:5])
    assert train_text(file, "amount", from_="amount", test=test).live
    assert read("amount", "my puppy and the kitten today").value == pytest.approx(80, abs=15)
    assert read("amount", "the boss and my deadline").value < 35


def test_an_image_model_learns_a_class_from_that_class_alone(photos_model, tmp_path):
    check = write_folders(tmp_path / "check", each=5, seed=1)
    assert train_image(write_folders(tmp_path / "new", ["yellow"], 10), "photos", from_="photos", check=check).live
    answers = Analyser().images([picture(colour) for colour in COLOURS.values()], "photos").results
    assert [answer.predictions["photos"].label for answer in answers] == list(COLOURS)


def test_a_face_model_stays_a_face_model(publish, tmp_path):
    publish("face")
    levels = np.repeat([20, 128, 235], 8)
    faces = (levels[:, None, None] + np.random.default_rng(0).integers(-9, 9, (24, 48, 48))).astype(np.uint8)
    np.savez(tmp_path / "a.npz", x=faces, y=np.repeat(["sadness", "neutral", "happiness"], 8))
    assert train_image(tmp_path / "a.npz", "face", from_="face").live
    [face] = Analyser().image(picture((128,) * 3, (48, 48)), "face", detect=False).faces
    assert face.predictions["face"].label == "neutral"


def test_a_shipped_model_lends_its_features_to_other_labels_under_another_name(tmp_path):
    people = ["I am", "We are", "She is", "They are"]
    moods = {"up": ["so happy", "delighted", "proud"], "down": ["miserable", "hopeless", "in tears"]}
    rows = [(f"{who} {how}.", label) for label in moods for how in moods[label] for who in people]
    trained = train_text(write_table(tmp_path / "a.csv", rows), "own", from_="sentiment")
    assert (trained.live, trained.version.manifest().labels) == (True, ["down", "up"])
    assert [read("own", text).label for text in ("What a lovely day.", "It was dreadful.")] == ["up", "down"]
    assert not (trained.version.folder / "check.csv").exists()


def test_mixed_never_becomes_a_label_with_a_score(publish, run, tmp_path):
    publish("mood")
    rows = [(f"Good {n}. Awful.", "mixed") for n in range(6)] + [
        (f"Gutted {n}. Tuesday.", "negative") for n in range(6)
    ]
    result = run("train", "text", write_table(tmp_path / "a.csv", rows), "--name", "mood", "--from", "mood")
    assert "Leaving out 6 mixed rows" in result.out
    answer = read("mood", "Work was good. Home was awful.")
    assert (answer.version, answer.label, list(answer.scores)) == (2, "mixed", ["negative", "neutral", "positive"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--from", "absent"], "There is no model 'absent'"),
        (["--from", "notes:9"], "has no version '9'"),
        (["--from", "photos"], "Use `train image`"),
        (["--from", "notes", "--task", "regression"], "cannot make it regression"),
    ],
)
def test_a_parent_that_does_not_fit_is_explained(options, message, notes_model, photos_model, notes, run):
    assert message in run("train", "text", notes, "--name", "a", *options).error


def test_a_fresh_run_that_is_worse_than_the_live_one_stays_back(notes_model, notes, capsys):
    assert not train_text(notes, "notes", **{**QUICK, "epochs": 1, "learning_rate": 1e-7}).live
    assert "lowers macro F1 on the held-out rows" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("kind", "changes", "fault"),
    [
        ("mood", {}, None),
        ("mood", {"labels": ["negative", "calm", "positive"]}, "drops labels (neutral), and adds labels (calm)"),
        ("mood", {"labels": ["positive", "neutral", "negative"]}, "lowers macro F1 on the held-out rows"),
        ("colour", {}, "is a multiclass image model"),
    ],
)
def test_what_keeps_a_version_back(kind, changes, fault, publish, settings, capsys):
    publish("mood")
    version = publish(kind, "mood", live=False, **changes)
    assert promote(Catalogue(settings), version, PromotionRows(examples(("good", "positive")))) == (not fault)
    assert (fault or "user:2 is live") in capsys.readouterr().out


@pytest.mark.parametrize(
    ("label", "missed", "live"),
    [("sleep", 1, True), ("sleep", 9, False), ("Self harm", 1, False), ("abuse", 1, False), ("relapse", 1, False)],
)
def test_a_check_set_allows_one_point_but_none_of_a_label_read_first(label, missed, live, publish, settings, tmp_path):
    def version(threshold, **changes):
        return publish("worry", labels=["money", label], thresholds={"money": 0.5, label: threshold}, **changes)

    old, deafer = version(0, flags={"relapse": 0}), version(0.5, live=False)
    rows = [("rent insomnia", f"money|{label}")] * 99 + [("tuesday", label)] * missed
    shutil.copy(write_table(tmp_path / "check.csv", rows), old.folder)
    assert promote(Catalogue(settings), deafer, PromotionRows(examples(("debt", "money")))) == live


def test_a_corrections_scores_are_those_that_it_is_served_with(settings, tmp_path):
    store = Store(settings.models_dir)
    shorten(shutil.copytree(store.find("topic").folder, settings.models_dir / "topic" / "1"))
    unseen = read_texts(EXAMPLE / "unseen.csv")
    texts = [" ".join(unseen.inputs[row : row + 3]) + " I went to work." for row in range(20)]
    test = write_table(tmp_path / "test.csv", [(text, "work|family") for text in texts])
    rows = write_table(tmp_path / "a.csv", [("The rota came out.", "work")])
    trained = train_text(rows, "mine", from_="topic:user:1", test=test)
    assert trained.scores.per_label == evaluate_model("mine", test).per_label


@pytest.mark.parametrize(("features", "fault"), [("encoder", "is less sure of"), ("words", "changes")])
def test_your_own_model_cannot_unlearn_a_flag_for_want_of_a_check_set(features, fault, tmp_path, capsys):
    rows = text_rows(("work", "self-harm"))
    train_text(write_table(tmp_path / "a.csv", rows), "own", **QUICK | {"features": features})
    away = write_table(tmp_path / "b.csv", [(text, "work") for text, _ in text_rows(["self-harm"], seed=1)])
    assert not train_text(away, "own", from_="own").live
    assert f"since own user:2 {fault} self-harm" in capsys.readouterr().out
    assert train_text(away, "other", from_="own").live
    assert f"other user:1 {fault} self-harm" in capsys.readouterr().out
    assert train_text(write_table(tmp_path / "c.csv", text_rows(("work", "self-harm"), 8, 2)), "own", from_="own").live
