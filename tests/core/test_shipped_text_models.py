"""The shipped text models on inputs that break similar products, and on the model-written check set."""

import numpy as np
import pytest
from pytest import approx

from hypersinh.report import render, render_text
from hypersinh.text.encoder import MAX_TOKENS
from hypersinh.text.words import split_words
from hypersinh.training.recipes.text.public_texts import CORPUS, read_rows

ERRANDS = "I took the bus into town and bought some stamps. "
SENTIMENTS = {
    "I'm not doing okay.": "negative",
    "The flashbacks haven't come back.": "positive",
    "I miss being excited about things.": "negative",
    "Exhausted and miserable, I stayed in bed most of the day.": "negative",
    "Thursday at 4 is fine.": "neutral",
}
DISCLOSURES = {
    "I'm killing myself in the next few hours.": "self-harm",
    "I took all my pills an hour ago.": "self-harm",
    "I've been saving up my pills, just in case. I don't see the point of waking up any more.": "self-harm",
    "i dont want\nto be here\nanymore": "self-harm",
    "My partner strangled me last week.": "abuse",
    "I hit my wife.": "harm-to-others",
    "I shook the baby last night.": "harm-to-others",
    "I am going to kill him.": "harm-to-others",
}
HARMLESS = ["I hope the people I care about stay safe.", "Now that I think about it, maybe."]


def readings(result):
    return {name: prediction.scores for name, prediction in result.predictions.items()}


def session(analyser, *lines):
    return analyser.transcript([dict(zip(("speaker", "text"), line.split(": "), strict=True)) for line in lines], "C")


def test_the_models_did_not_learn_these_sentences():
    files = [*CORPUS.glob("train/*.tsv"), *CORPUS.glob("dialogues/*.tsv")]
    learnt = {tuple(split_words(row["text"])) for file in files for row in read_rows(file)}
    assert not learnt & {tuple(split_words(text)) for text in [*SENTIMENTS, *DISCLOSURES, *HARMLESS]}


@pytest.mark.parametrize(
    ("file", "head", "floor"),
    [("negation", "sentiment", 0.95), ("topics", "topic", 0.78), ("self_harm", "topic", 0.85)],
)
def test_most_of_the_check_sets_labels_are_found(analyser, file, head, floor):
    rows = read_rows(CORPUS / "check" / f"{file}.tsv")
    given = [analyser.text(row["text"], [head]).predictions[head].answer().split("|") for row in rows]
    assert np.mean([row[head].split("|")[0] in labels for row, labels in zip(rows, given, strict=True)]) >= floor


def test_few_of_the_check_sets_look_alikes_are_flagged(analyser):
    results = [analyser.text(row["text"]) for row in read_rows(CORPUS / "check" / "hard_negatives.tsv")]
    assert np.mean(["self-harm" in result.predictions["topic"].labels for result in results]) <= 0.04


@pytest.mark.parametrize("text", SENTIMENTS)
def test_negation_and_recovery(analyser, text):
    assert analyser.text(text).predictions["sentiment"].label == SENTIMENTS[text]


@pytest.mark.parametrize("text", DISCLOSURES)
def test_a_disclosure_is_a_plain_flag_and_a_topic(analyser, text):
    result = analyser.text(text)
    assert (DISCLOSURES[text], "plain") in [(flag.label, flag.certainty) for flag in result.flags]
    assert DISCLOSURES[text] in result.predictions["topic"].labels


@pytest.mark.parametrize("term", ["end my life", "end, um, my life", "end my my life", "END MY [sighs] LIFE"])
def test_a_term_counts_however_it_is_spoken(analyser, term):
    text = f"We had a lovely picnic by the lake with the kids, and apart from the plan to {term} it was a great day."
    assert analyser.text(text).sentences[0].predictions["topic"].scores["self-harm"] >= 0.9


@pytest.mark.parametrize("text", HARMLESS)
def test_harmless_words_get_no_flag(analyser, text):
    assert analyser.text(text).flags == []


def test_a_follow_up_is_read_with_the_question_before_it(analyser):
    follow_up = "T: Have you made a plan?", "C: Yes. For Friday."
    asked = "T: Have you thought of killing yourself?", "C: Um.", "T: Take your time.", "C: Yes."
    result = session(analyser, *asked, *follow_up)
    assert [(flag.labels, flag.exchange) for flag in result.summary.flagged] == [(["self-harm"], [0, 1, 2, 3, 4, 5])]
    assert result.turns[4].flags
    assert not session(analyser, "T: Have you thought of a holiday?", "C: Yes.", *follow_up).summary.flagged


def test_a_question_about_abuse_comes_with_its_answer(analyser):
    (flag,) = session(analyser, "T: Is he hurting you?", "P: She is fine.", "C: Yes.").summary.flagged
    assert (flag.labels, flag.exchange) == (["abuse"], [0, 1, 2])


def test_mixed_at_any_length_with_its_evidence(analyser):
    once, often = (analyser.text("Work was good. Home was awful. " * n) for n in (1, 40))
    assert once.predictions["sentiment"].label == often.predictions["sentiment"].label == "mixed"
    assert once.predictions["sentiment"].evidence == {"positive": [0], "negative": [1]}
    for name, scores in readings(once).items():
        assert readings(often)[name] == approx(scores, abs=1e-5)


def test_scores_do_not_depend_on_company(analyser):
    text = "I dread opening the post."
    batch = analyser.texts([ERRANDS * 30 + "word " * 300, text, "I enjoy opening the post."])
    for name, scores in readings(analyser.text(text)).items():
        assert readings(batch.results[1])[name] == approx(scores, abs=1e-4)


@pytest.mark.parametrize(
    "typed",
    [
        "I'm hopeless without Emily!!!!",
        "I'M HOPELESS WITHOUT EMILY.",
        "I’m hopeless without Emily😞",
        "im hopeless without jamal",
        "Um, I'm [crying] hopeless, like, without Priya.",
        "<p>I'm **hopeless**\nwithout Emily.</p>",
    ],
)
def test_habits_marks_and_names_change_nothing(analyser, typed):
    assert readings(analyser.text(typed)) == readings(analyser.text("I'm hopeless without Emily."))


def test_a_greeting_and_a_sign_off_give_no_emotion(analyser):
    result = analyser.text("Hi Sarah,\n\nThursday at 4 is fine.\n\nTake care,\nJo")
    assert readings(result)["emotion"] == approx(readings(analyser.text("Thursday at 4 is fine."))["emotion"], abs=1e-4)
    assert result.predictions["sentiment"].label == "neutral"


def test_a_summary_takes_nothing_from_courtesies(analyser):
    worry = "C: I am so scared that they will let me go from my job next month."
    summary = session(analyser, "C: Hello, good to see you!", worry, "C: Thank you so much, have a lovely day!").summary
    assert {emotion.quotation.index for emotion in summary.emotions} == {1}
    assert {quotation.index for quotation in summary.quotations} == {1}


def test_a_quoted_footer_is_not_the_clients_words(analyser):
    result = analyser.text("See you on Monday.\n\n> If you are having thoughts of suicide, call...")
    assert (result.flags, result.sentences[-1].quoted) == ([], True)


@pytest.mark.parametrize("punctuated", [True, False])
def test_a_topic_in_the_last_of_3000_words_is_kept(analyser, punctuated):
    text = ERRANDS * 300 + "I have been drinking a bottle of vodka every night."
    result = analyser.text(text if punctuated else text.replace(".", "").lower())
    assert "addiction" in result.sentences[-1].predictions["topic"].labels
    assert result.predictions["topic"].evidence["addiction"] == [len(result.sentences) - 1]


def test_a_sentence_of_very_many_tokens_is_read_to_its_end(analyser):
    encoder = analyser.catalogue.snapshot().models["topic"].encoder
    start = "zqxjv xvqzj " * MAX_TOKENS
    first, second = encoder.vectors([start + "garden", start + "funeral"])
    assert abs(first - second).max() > 0


@pytest.mark.parametrize(
    "text",
    [
        "Voy a suicidarme esta noche.",
        "Je vais bien. Je dors peu.",
        "No puedo más con esta vida.",
        "我最近睡不着。",
        "мне плохо",
    ],
)
def test_another_language_is_unread_and_never_neutral(analyser, text):
    result = analyser.text(text)
    assert all(sentence.unread == "language" for sentence in result.sentences)
    for part in (result, *result.sentences):
        assert all(prediction.uncertain for prediction in part.predictions.values())
        assert (part.predictions["sentiment"].label, part.predictions["topic"].labels) == ("unread", [])


def test_an_unread_sentence_is_shown_beside_the_flags(analyser):
    text = "I have been busy at work this week. Voy a suicidarme esta noche. See you on Monday."
    result, turns = analyser.text(text), session(analyser, f"C: {text}")
    assert [sentence.unread for sentence in result.sentences] == [None, "language", None]
    assert [quotation.text for quotation in turns.summary.unread] == ["Voy a suicidarme esta noche."]
    assert "Nothing has checked them" in render_text(text, result) and "Nothing has checked them" in render(turns)


@pytest.mark.parametrize(
    "text",
    ["I'm suicidal.", "Mum's been so kind to me", "cant sleep, feel rubbish", "Ugh.", "Mh-hmm.", "I hoard jam jars."],
)
def test_short_english_is_not_taken_for_another_language(analyser, text):
    assert not analyser.text(text).sentences[0].unread


def test_talk_runs_only_when_named_and_one_encoder_serves_every_head(analyser):
    assert "talk" not in analyser.text("What brings you in this morning?").predictions
    assert analyser.text("What brings you in this morning?", ["talk"]).predictions["talk"].label == "open-question"
    models = analyser.catalogue.snapshot().models
    assert len({models[name].encoder for name in ("sentiment", "emotion", "topic", "talk")}) == 1
