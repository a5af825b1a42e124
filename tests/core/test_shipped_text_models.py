"""The shipped text models on inputs that break similar products."""

import pytest
from pytest import approx

from hypersinh.text.encoder import MAX_TOKENS

ERRANDS = "I took the bus into town and bought some stamps. "


def label(analyser, text):
    return analyser.text(text).predictions["sentiment"].label


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I'm not doing okay.", "negative"),
        ("The flashbacks haven't come back.", "positive"),
        ("I miss being excited about things.", "negative"),
        ("Mm-hmm.", "neutral"),
    ],
)
def test_negation_recovery_and_fillers(analyser, text, expected):
    assert label(analyser, text) == expected


def test_mixed_at_any_length_with_its_evidence(analyser):
    once, often = (analyser.text("Work was good. Home was awful. " * n).predictions["sentiment"] for n in (1, 40))
    assert once.label == often.label == "mixed"
    assert often.scores == approx(once.scores, abs=1e-5)
    assert once.evidence == {"positive": [0], "negative": [1]}


def test_scores_do_not_depend_on_company(analyser):
    text = "I dread opening the post."
    alone = analyser.text(text)
    assert analyser.texts([ERRANDS * 30 + "word " * 300, text, "I enjoy opening the post."]).results[1] == alone


@pytest.mark.parametrize(
    "typed",
    [
        "I'm feeling hopeless!!!!",
        "I'M FEELING HOPELESS.",
        "I'm feeling hopeless😞",
        "I’m feeling hopeless.",
        "im feeling hopeless",
    ],
)
def test_typing_habits_keep_the_label(analyser, typed):
    plain, other = analyser.text("I'm feeling hopeless.").predictions, analyser.text(typed).predictions
    assert other["sentiment"].label == plain["sentiment"].label == "negative"
    assert other["topic"].labels == plain["topic"].labels


@pytest.mark.parametrize("punctuated", [True, False])
def test_a_topic_in_the_last_of_3000_words_is_kept(analyser, punctuated):
    text = ERRANDS * 300 + "I have been drinking a bottle of vodka every night."
    result = analyser.text(text if punctuated else text.replace(".", "").lower())
    assert "addiction" in result.sentences[-1].predictions["topic"].labels
    assert result.predictions["topic"].evidence["addiction"] == [len(result.sentences) - 1]


def test_a_sentence_of_very_many_tokens_is_read_to_its_end(analyser):
    encoder = analyser.catalogue.snapshot().models["topic"].encoder
    start = "zqxjv " * MAX_TOKENS
    first, second = encoder.vectors([start + "garden", start + "funeral"])
    assert abs(first - second).max() > 0


@pytest.mark.parametrize(
    "text", ["Je me sens très seule depuis des semaines.", "Je vais bien. Je dors peu.", "我最近睡不着。", "мне плохо"]
)
def test_other_languages_are_uncertain(analyser, text):
    result = analyser.text(text)
    assert all(p.uncertain for part in [result, *result.sentences] for p in part.predictions.values())


@pytest.mark.parametrize("text", ["I'm suicidal.", "Mum's been so kind to me", "cant sleep, feel rubbish"])
def test_short_english_is_not_taken_for_another_language(analyser, text):
    assert not analyser.text(text).predictions["sentiment"].uncertain


@pytest.mark.parametrize(
    ("text", "flagged"),
    [
        ("I keep thinking about ending my life.", True),
        ("They would all be better off without me around.", True),
        ("This commute is killing me.", False),
        ("I nearly died laughing.", False),
    ],
)
def test_self_harm_takes_in_indirect_wording_and_not_idiom(analyser, text, flagged):
    assert ("self-harm" in analyser.text(text).predictions["topic"].labels) == flagged


def test_one_encoder_serves_every_head(analyser):
    models = analyser.catalogue.snapshot().models
    assert models["sentiment"].encoder is models["emotion"].encoder is models["topic"].encoder is not None
