"""The text recipe at a tiny size. Model-written examples stand in for the public sets."""

import csv
import gzip
import hashlib
import shutil
from pathlib import Path

import numpy as np
import pytest

from hypersinh import Analyser
from hypersinh.engines import OnnxNetwork
from hypersinh.errors import InputError
from hypersinh.store.folders import Store, checksum
from hypersinh.store.manifest import Provenance
from hypersinh.training.recipes.text import cards, recipe
from hypersinh.training.recipes.text.documents import read_corpus
from hypersinh.training.recipes.text.labels import COLUMN, LABELS, targets_of
from hypersinh.training.recipes.text.public_texts import CORPUS, read_rows, text_id
from hypersinh.training.recipes.text.transformer import EMPTY, pack

SIDES = ("train", "train", "train", "validation", "check")


def save(file, header, rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    with (gzip.open if file.suffix == ".gz" else open)(file, "wt", encoding="utf-8", newline="") as stream:
        csv.writer(stream, delimiter="\t" if file.suffix == ".tsv" else ",").writerows([header.split(), *rows])


@pytest.fixture
def data(tmp_path):
    """A data folder, with a corpus in it whose labels point into its posts."""
    labels, examples = tmp_path / "corpus", read_rows(CORPUS / "train" / "disclosures.tsv")[::24]
    posts, texts, spans = [], [], []
    for number, (first, second) in enumerate(zip(examples[::2], examples[1::2], strict=False)):
        post, edge = f"{first['text']}\n\n{second['text']}", len(first["text"])
        posts.append([post])
        whole = [first[head] for head in ("sentiment", "emotion", "topic")]
        texts.append(["rmhd", text_id(post), 0, len(post), SIDES[number % 5], "random", "all", *whole])
        for row, start, end in ((first, 0, edge), (second, edge + 2, len(post))):
            spans.append(["rmhd", text_id(post), start, end, *(row[head] for head in LABELS)])
    save(labels / "real/texts.tsv", "source id start end side chosen sentences sentiment emotion topic", texts)
    save(labels / "real/sentences.tsv", "source id start end sentiment emotion topic talk", spans)
    (labels / "dialogues").mkdir()
    dialogues = (CORPUS / "dialogues/disclosures.tsv").read_text(encoding="utf-8").partition("\n41\t")[0]
    (labels / "dialogues/disclosures.tsv").write_text(dialogues + "\n", encoding="utf-8")

    save(tmp_path / "text/rmhd.csv.gz", "text", posts)
    for name in ("cssrs500", "counselchat", "ami", "sad", "lemotif", "xed"):
        save(tmp_path / f"text/{name}.csv.gz", "text", [])
    comments = [[row["text"], row["emotion"]] for row in read_rows(CORPUS / "train" / "memories.tsv")[:90]]
    for part, name in enumerate(("train", "dev", "test")):
        save(tmp_path / f"text/goemotions/{name}.csv.gz", "text labels", comments[part::3])
    shutil.copytree(Path(__file__).parent / "format_1/_encoders", tmp_path / "text/start/_encoders")
    return tmp_path


@pytest.mark.filterwarnings("ignore:y_pred contains classes", "ignore:A single label")
def test_it_builds_four_models_that_the_analyser_serves(data, models_dir):
    store, work = Store(models_dir), data / "work"
    work.mkdir()
    for version in recipe.build(data, data / "corpus", work, store, threads=1):
        store.use(version)
        assert "With ReLU" in (version.folder / "card.md").read_text(encoding="utf-8")

    text = "It rained all day. We stayed in."
    result, by_keras = (Analyser(engine=engine).text(text, list(LABELS)) for engine in ("onnx", "keras"))
    for name, labels in LABELS.items():
        assert (result.predictions[name].source, list(result.predictions[name].scores)) == ("user", labels)
        assert result.predictions[name].scores == pytest.approx(by_keras.predictions[name].scores, abs=1e-4)
    manifest = store.live("topic").manifest()
    assert manifest.stages == ["context", "pooling"]
    posts = manifest.provenance.data["Reddit Mental Health Dataset"]
    assert (posts.sha256, posts.rows > 100) == (checksum(data / "text/rmhd.csv.gz"), True)
    encoder = OnnxNetwork(store.encoder_folder(manifest.preparation.encoder) / "encoder.onnx")
    assert Provenance.model_validate_json(encoder.metadata["provenance"]) == manifest.provenance


def test_no_held_out_post_is_learnt(data):
    corpus = read_corpus(data, data / "corpus")
    held_out = {s.text for d in corpus.documents if d.source == "rmhd" and d.side != "train" for s in d.sentences}
    assert held_out and not held_out & {example.text for example in corpus.side("train").examples}


def test_labels_follow_their_words_and_a_text_that_differs_is_left_out(data, capsys):
    whole, file = read_corpus(data, data / "corpus"), data / "text/rmhd.csv.gz"
    first, *others = (row["text"] for row in read_rows(file))
    save(file, "text", [[text] for text in reversed([first.swapcase(), *others])])  # as long, so every span would fit
    corpus = read_corpus(data, data / "corpus")
    assert corpus.documents == [document for document in whole.documents if document.text != first]
    assert not any(example.text in first.swapcase() for example in corpus.examples if example.source == "rmhd")
    assert "fail their checksums: 1 of Reddit Mental Health Dataset" in capsys.readouterr().out
    assert "1 of Reddit Mental Health Dataset. They were neither learnt nor scored." in cards._data(corpus)


def test_too_many_texts_that_differ_are_refused_and_a_damaged_set_is_named(data):
    posts = [row["text"] for row in read_rows(data / "text/rmhd.csv.gz")]
    save(data / "text/rmhd.csv.gz", "text", [[post if row % 8 else f" {post}"] for row, post in enumerate(posts)])
    with pytest.raises(InputError, match=r"They carry 1\d% of the labels; the limit is 10%"):
        read_corpus(data, data / "corpus")
    save(data / "text/xed.csv.gz", "words", [["Hello."]])
    with pytest.raises(InputError, match=r"xed\.csv\.gz is damaged, or is not gzipped CSV with a text column"):
        read_corpus(data, data / "corpus")


def test_marks_become_targets_and_an_unasked_model_has_none():
    row = targets_of({"topic": ["work", "abuse?", "self-harm^"], "sentiment": ["mixed"]}, in_context=0.2)
    given = [row[COLUMN["topic", label]] for label in ("work", "abuse", "self-harm", "sleep")]
    assert given == pytest.approx([1, 0.45, 0.2, 0])
    assert np.isnan(row[[COLUMN["sentiment", "neutral"], COLUMN["emotion", "joy"]]]).all()


def test_packing_places_every_text_once_and_whole():
    tokens = [[number] * length for number, length in enumerate(np.random.default_rng(0).integers(2, 60, 200))]
    found = {}
    for packed, members in pack(tokens, range(len(tokens)), rows=5):
        for row, slot in zip(*np.nonzero(members != EMPTY), strict=True):
            assert members[row, slot] not in found
            found[members[row, slot]] = packed[row, packed[row, :, 2] == slot, 0].tolist()
    assert found == dict(enumerate(tokens))


def test_the_corpus_holds_only_known_labels_and_no_real_words():
    for file in CORPUS.glob("*/*.tsv"):
        rows = read_rows(file)
        assert ("text" in rows[0]) == (file.parent.name != "real")
        for head in LABELS.keys() & rows[0].keys():
            given = {label.rstrip("?^") for row in rows for label in row[head].split("|")}
            assert given <= {*LABELS[head], "-", "mixed"}, file.name


def test_the_check_set_is_never_edited():
    content = b"".join(file.read_bytes() for file in sorted((CORPUS / "check").glob("*.tsv")))
    assert hashlib.sha256(content).hexdigest()[:16] == "32417496a87f812f"
