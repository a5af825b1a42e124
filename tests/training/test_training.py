"""Whole runs, from a file to an answer."""

import io
import json
import zipfile

import keras
import numpy as np
import onnx
import pytest
from PIL import Image
from sklearn import metrics

from hypersinh import Analyser
from hypersinh.engines import OnnxNetwork, load_keras
from hypersinh.inference.catalogue import Catalogue
from hypersinh.store.manifest import WordFeatures
from hypersinh.training import evaluate_model, train_image, train_text
from hypersinh.training.features.datasets import text_dataset
from hypersinh.training.options import TextOptions
from hypersinh.training.publishing.drafts import HeldOut, assemble
from tests.support.tiny_models import picture
from tests.support.training_data import COLOURS, QUICK, QUICK_IMAGES, coloured, flags, text_rows, write_table


def read(name, text):
    return Analyser().text(text, [name]).predictions[name]


def test_a_multiclass_model_goes_live_with_its_scores_card_and_pictures(notes_model):
    assert (notes_model.live, notes_model.scores.summary["accuracy"]) == (True, 1)
    assert read("notes", "My boss moved the deadline.").label == "work"
    card = (notes_model.version.folder / "card.md").read_text()
    for expected in ("Weighted F1", "TF-IDF with logistic regression", "| sleep |", "| activation | hyper-sinh |"):
        assert expected in card
    for name in ("confusion.png", "learning.png"):
        assert Image.open(notes_model.version.folder / name).width > 300


def test_an_image_model_reads_a_larger_photo(photos_model):
    assert photos_model.scores.summary["accuracy"] == 1
    assert "Pixels with logistic regression" in (photos_model.version.folder / "card.md").read_text()
    answer = Analyser().image(picture(COLOURS["green"], (90, 60), "JPEG"), "photos")
    assert answer.predictions["photos"].label == "green"


def test_a_binary_run_from_the_command_line_takes_every_option(run, tmp_path, settings):
    header = ("note", "concern")
    files = [write_table(tmp_path / f"{n}.csv", text_rows(("work", "sleep"), 20, n), header) for n in range(3)]
    options = {**QUICK, "activation": "elu", "layers": 2, "weight_decay": 0.002, "patience": 0, "seed": 7}
    options["loss"] = "binary_focal_crossentropy"
    result = run(
        *("train", "text", files[0], "--name", "two", "--validation", files[1], "--test", files[2], *flags(options)),
        *("--text-column", "note", "--label-column", "concern"),
    )
    assert result.code == 0, result.error
    assert "Task: binary, with 2 labels (sleep, work), inferred from the labels." in result.out
    assert "Rows: 40 to train, 40 to validate, 40 to test." in result.out
    version = Catalogue(settings).store.live("two")
    assert version.manifest().training.items() >= {k: v for k, v in options.items() if k != "features"}.items()
    network = load_keras(version.folder / "model.keras")
    assert [layer.units for layer in network.layers if isinstance(layer, keras.layers.Dense)][-3:] == [16, 16, 1]
    answer = read("two", "insomnia and a nightmare")
    assert (answer.label, sum(answer.scores.values())) == ("sleep", pytest.approx(1))
    assert not list((settings.cache_dir / "runs").iterdir())


def test_a_multilabel_model_gives_several_labels_or_none(tmp_path):
    file = write_table(tmp_path / "a.csv", text_rows(("work", "sleep", "work|sleep", "")))
    trained = train_text(file, "many", features="words")
    assert trained.version.manifest().thresholds.keys() == {"work", "sleep"}
    assert sorted(read("many", "the boss deadline was insomnia awake").labels) == ["sleep", "work"]
    assert read("many", "really think about today").labels == []


def test_regression_answers_in_each_targets_own_unit(tmp_path):
    amounts = {"work": (1_000, 0.1), "family": (2_000, 0.5), "sleep": (3_000, 0.2)}
    rows = [(text, *amounts[label]) for text, label in text_rows()]
    file = write_table(tmp_path / "a.csv", rows, ("text", "cost", "mood"))
    trained = train_text(file, "amounts", label_column="cost,mood", loss="huber", **{**QUICK, "epochs": 12})
    assert trained.scores.summary["r2"] > 0.8
    assert read("amounts", "my mother and my aunt today").values == pytest.approx(
        {"cost": 2_000, "mood": 0.5}, rel=0.25
    )
    swapped = evaluate_model("amounts", file, label_column="Mood, cost")
    assert swapped.summary == evaluate_model("amounts", file).summary
    assert swapped.summary["r2"] > 0.8


def test_one_number_is_learnt_from_arrays(tmp_path):
    levels = np.linspace(40, 200, 80)
    np.savez(tmp_path / "a.npz", x=(coloured("red", 80)[..., 1] - 30.0).clip(0) + levels[:, None, None], y=levels / 10)
    train_image(tmp_path / "a.npz", "level", **{**QUICK_IMAGES, "epochs": 15, "dropout": 0})
    dark, bright = (Analyser().image(picture((grey,) * 3), "level").predictions["level"].value for grey in (70, 170))
    assert 3 < dark < 10 < 13 < bright < 21


def test_english_text_is_read_by_the_encoder_and_other_text_by_its_words(tmp_path, settings):
    feelings = ["tired of", "worried about", "thinking about", "angry about", "dreading", "talking about"]
    subjects = {"work": ["my boss", "the office", "my job"], "family": ["my mother", "my brother", "my aunt"]}
    rows = [(f"I am {how} {what} again.", label) for label in subjects for what in subjects[label] for how in feelings]
    trained = train_text(write_table(tmp_path / "a.csv", rows), "meaning", epochs=15, batch_size=8)
    assert trained.version.manifest().preparation.kind == "encoder"
    assert read("meaning", "Grandma and Dad came to visit.").label == "family"

    french = [(f"Je pense encore beaucoup à cette histoire depuis {n} jours.", "ab"[n % 2]) for n in range(20)]
    found = text_dataset(write_table(tmp_path / "b.csv", french), TextOptions(), Catalogue(settings))
    assert found.features.preparer.preparation.kind == "words"


@pytest.mark.parametrize("model", ["first_notes", "first_photos"])
def test_a_model_folder_holds_no_text_file_name_or_optimiser(model, request):
    folder = request.getfixturevalue(model).version.folder
    for file in folder.iterdir():
        contents = [file.read_bytes()]
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                contents += map(archive.read, archive.namelist())
        for secret in (b"zanzibarish", b"deadline", b"pytest", b"AdamW"):
            assert not any(secret in content for content in contents), (file.name, secret)
    onnx.checker.check_model(folder / "model.onnx")


def test_a_saved_model_and_its_clone_agree_with_the_onnx_copy(first_notes):
    network, ids = load_keras(first_notes.version.folder / "model.keras"), np.arange(64, dtype=np.int32).reshape(2, 32)
    clone = keras.models.clone_model(network)
    clone.set_weights(network.get_weights())
    expected = OnnxNetwork(first_notes.version.folder / "model.onnx")(ids)
    np.testing.assert_allclose([network(ids), clone(ids)], [expected, expected], atol=1e-5)


def test_evaluate_gives_scikit_learns_scores_for_the_services_answers(notes_model, run, tmp_path):
    rows = text_rows(seed=5)
    rows[3], rows[40] = (rows[3][0], "Sleep"), ("=cmd() <script> mother aunt \x1b[2J", "work")
    file = write_table(tmp_path / "new.csv", rows)
    truth = [label.lower() for _, label in rows]
    served = [result.predictions["notes"].label for result in Analyser().texts([t for t, _ in rows], ["notes"]).results]

    scores = json.loads(run("evaluate", "notes", file, "--json", "--mistakes", 5).out)
    expected = metrics.precision_recall_fscore_support(truth, served, average="weighted")[:3]
    assert [scores[name] for name in ("precision", "recall", "f1")] == pytest.approx(expected)
    assert scores["accuracy"] == pytest.approx(88 / 90)
    assert {(m["place"], m["label"], m["answer"]) for m in scores["mistakes"]} == {
        ("new.csv, line 5", "sleep", "work"),
        ("new.csv, line 42", "work", "family"),
    }
    assert scores["mistakes"][0]["confidence"] >= scores["mistakes"][1]["confidence"] > 0.5
    shown = run("evaluate", "notes", file, "--mistakes", 2).out
    assert "=cmd() <script> mother aunt [2J" in shown
    assert "\x1b" not in shown


def test_evaluate_reads_numbered_classes_and_a_packed_test_split(photos_model, tmp_path):
    test = np.concatenate([coloured(colour, 2, seed=1) for colour in ("blue", "green", "red")])
    np.savez(tmp_path / "a.npz", x_train=test, y_train=[0] * 6, x_test=test, y_test=[0, 0, 1, 1, 2, 2])
    assert evaluate_model("photos", tmp_path / "a.npz").summary["accuracy"] == 1


def test_evaluate_names_a_label_that_the_model_lacks(notes_model, run, tmp_path):
    result = run("evaluate", "notes", write_table(tmp_path / "a.csv", [("a dog", "pets")]))
    assert "a.csv, line 2 has the label 'pets', which is not among the model's: family, sleep, work." in result.error


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--dropout", "1"], "dropout"),
        (["--loss", "binary_crossentropy"], "does not suit a multiclass task"),
        (["--test", "absent.csv"], "There is no file or folder absent.csv"),
        (["--label-column", "mood"], "no 'mood' column"),
        (["--name", "../up"], "A model's name is"),
    ],
)
def test_a_bad_option_is_one_line(options, message, run, notes):
    result = run("train", "text", notes, "--name", "a", "--features", "words", *options)
    assert result.code == 1
    assert message in result.error


def test_labels_stay_text_in_a_card():
    fields = {"input": "text", "task": "multilabel", "preparation": WordFeatures(buckets=8)}
    rows = HeldOut(np.eye(2), np.eye(2))
    draft = assemble(None, [], validation=rows, test=rows, labels=["<script>a|b\n</script>", "c"], **fields)
    assert r"| \<script\>a\|b \</script\> |" in draft.card("a")


def test_a_given_threshold_wins_and_the_test_rows_are_scored_by_it():
    fields = {"input": "text", "task": "multilabel", "preparation": WordFeatures(buckets=8), "labels": ["a", "b"]}
    rows = HeldOut(np.array([[0.8, 0.2], [0.2, 0.8]]), np.eye(2))
    draft = assemble(None, [], validation=rows, test=rows, thresholds={"b": 0.9}, **fields)
    assert draft.manifest.thresholds == pytest.approx({"a": 0.5, "b": 0.9}, abs=0.01)
    assert [draft.scores.per_label[label]["recall"] for label in "ab"] == [1, 0]


def test_an_image_trains_as_it_is_served(photos_model, photos):
    file = next(photos.glob("red/*"))
    served = Analyser().image(file.read_bytes(), "photos").predictions["photos"].scores
    pixels = np.asarray(Image.open(io.BytesIO(file.read_bytes())), np.float32)[None]
    trained = np.asarray(load_keras(photos_model.version.folder / "model.keras")(pixels))[0]
    assert list(served.values()) == pytest.approx(trained, abs=1e-4)
