import hashlib
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from hypersinh.errors import InputError
from hypersinh.store.folders import SHIPPED
from hypersinh.text.encoder import MAX_TOKENS, Encoder
from hypersinh.training.recipes.text.documents import CORPUS, Document, read_columns, read_documents, written_examples
from hypersinh.training.recipes.text.export import export_encoder
from hypersinh.training.recipes.text.fine_tuning import label_loss
from hypersinh.training.recipes.text.labels import COLUMN, LABELS, WIDTH
from hypersinh.training.recipes.text.lessons import sentence_lessons
from hypersinh.training.recipes.text.packing import EMPTY, SLOTS, pack
from hypersinh.training.recipes.text.transformer import Pretrained, Transformer
from hypersinh.training.recipes.text.variations import vary


@pytest.fixture(scope="module")
def tiny_encoder():
    random, width = np.random.default_rng(0), 128
    shapes = {"words": (30_522, width), "positions": (MAX_TOKENS, width)}
    dense = ["attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"]
    for name in [*dense, "intermediate.dense", "output.dense"]:
        shapes |= {f"encoder.layer.0.{name}.weight": (width, width), f"encoder.layer.0.{name}.bias": (width,)}
    for name in ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"):
        shapes |= {f"{name}.LayerNorm.weight": (width,), f"{name}.LayerNorm.bias": (width,)}
    weights = {name: random.normal(0, 0.1, shape).astype(np.float32) for name, shape in shapes.items()}
    weights |= {name: values + 1 for name, values in weights.items() if name.endswith("LayerNorm.weight")}
    return Pretrained(weights, 1, 4, 1e-12, next(SHIPPED.glob("_encoders/*/tokenizer.json")))


def test_the_onnx_encoder_agrees_with_keras_on_a_packed_row(tiny_encoder, tmp_path):
    export_encoder(tiny_encoder, tmp_path)
    encoder, sentences = Encoder(tmp_path), ["No.", "The bus was late again, so I walked.", "It helped a bit."]
    packed, _ = next(pack([encoder.tokens(sentence) for sentence in sentences], range(3), rows=1))
    expected = np.asarray(Transformer(tiny_encoder, SLOTS)(packed))[0, :3]
    assert encoder.vectors(sentences) == approx(expected, abs=0.05)


@given(st.lists(st.integers(2, 200), min_size=1, max_size=80))
def test_packing_keeps_every_text_once(lengths):
    tokens = [[text + 1] * length for text, length in enumerate(lengths)]
    found = Counter()
    for packed, members in pack(tokens, range(len(tokens)), rows=2):
        for row, slot in np.argwhere(members != EMPTY):
            found.update(packed[row, packed[row, :, 2] == slot, 0].tolist())
    assert found == {text + 1: min(length, MAX_TOKENS) for text, length in enumerate(lengths)}


def test_a_label_that_was_not_asked_costs_nothing():
    document = Document("", "sad", "train").label("topic", ["work"], ["work", "money"])
    assert float(label_loss(document.targets, document.trust, np.zeros(WIDTH, np.float32))) == approx(2 * np.log(2))


def test_a_documents_label_goes_to_its_likeliest_sentence():
    document = Document("It rained. My boss rang.", "sad", "train").label("topic", ["work"], ["work"])
    work, taught = COLUMN["topic", "work"], np.zeros((2, WIDTH))
    taught[:, work] = 0.1, 0.5
    assert sentence_lessons([document], taught).targets[:, work] == approx([0.1, 0.7])
    assert sentence_lessons([document], taught, withheld="sad").targets[:, work] == approx([0.1, 0.5])


def test_variations_are_new_and_repeatable():
    seeds = ["the fear has gone away", "the joy has come back", "my sleep has got worse"]
    made = vary(seeds, seeds, 100)
    assert "the fear has come back" in made
    assert made == vary(seeds, seeds, 100)
    assert not set(made) & set(seeds)


def test_written_examples_use_only_our_labels():
    for file in CORPUS.glob("*/*.tsv"):
        for row in read_columns(file, *LABELS):
            for head, cell in zip(LABELS, row, strict=True):
                assert set(cell.split("|")) <= {*LABELS[head], "-"}, file.name


def test_the_check_set_is_never_edited():
    texts = [(example.text, example.targets.tolist()) for example in written_examples("check")]
    assert hashlib.sha256(repr(texts).encode()).hexdigest()[:16] == "0ceb3898fa76b783"


def test_no_held_out_text_is_trained_on(shared_data):
    documents = read_documents(shared_data)
    train = {document.text.casefold() for document in documents if document.side == "train"}
    assert train.isdisjoint(document.text.casefold() for document in documents if document.side != "train")


def test_a_missing_set_is_named_with_its_source(tmp_path):
    with pytest.raises(InputError, match=r"goemotions is missing.*google-research"):
        read_documents(tmp_path)
