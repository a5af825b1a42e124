import io
import json

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypersinh import Analyser
from hypersinh.errors import InputError
from hypersinh.report import render, render_text, save
from hypersinh.report.note import write_note
from hypersinh.report.sheet import PAGE_HEIGHT, clipped, height
from hypersinh.results import TextFlag
from hypersinh.timeline.corrections import edited_texts
from hypersinh.timeline.editing import apply_edits
from hypersinh.timeline.edits import Edits
from hypersinh.timeline.excerpts import Words
from hypersinh.timeline.flags import exchange_flags
from hypersinh.timeline.talk import agreed_steps
from tests.support.sessions import (
    ASIDE,
    BOSS,
    INSOMNIA,
    OVERDOSE,
    QUESTION,
    RENT,
    RENT_AGAIN,
    RESPONSE,
    STEP,
    TURNS,
    Parsed,
    typed,
    words_in,
)

NOTES = pytest.mark.parametrize("format", ["note", "docx"])


@pytest.fixture
def result(known):
    return known.transcript(TURNS, "Maya")


def topic(index, *labels, sentence=0):
    return {"index": index, "sentence": sentence, "model": "topic", "labels": list(labels)}


def in_order(text, *parts):
    places = [text.index(part) for part in parts]
    return places == sorted(places)


@NOTES
def test_the_note_has_its_parts_in_order_and_no_panel(result, format):
    saved = save(result, format, {"date": "2026-03-14"})
    assert saved.name == f"session-note-2026-03-14.{'docx' if format == 'docx' else 'html'}"
    text = words_in(saved)
    flag = "Read these first", "Self-harm", QUESTION, OVERDOSE, RESPONSE
    assert in_order(text, "14 Mar 2026", *flag, "Main topics", RENT, BOSS, "What changed", "Agreed steps", STEP)
    assert "Open questions" not in text


def test_the_counsellors_sentences_are_counted_in_the_report(result):
    found = {behaviour.label: (behaviour.sentences, behaviour.examples[0].index) for behaviour in result.counsellor}
    assert found == {"open-question": (1, 2), "closed-question": (1, 0), "reflection": (1, 4), "advice": (1, 6)}
    assert "Open questions" in render(result)


def test_talk_and_own_models_read_files_but_not_texts(known, practice, result):
    assert set(result.turns[0].predictions) == {"sentiment", "topic", "talk", "reason"}
    assert set(known.text(STEP).predictions) == {"sentiment", "topic"}
    assert [step.text for step in known.journal([{"date": "2026-03-14", "text": STEP}]).summary.steps] == [STEP]
    assert result.summary.categories["reason"][0].label == "arrears"
    assert in_order(Parsed(render(result)).text, "Main topics", "Reason", "Agreed steps")
    assert in_order(words_in(save(result, "docx")), "Main topics", "Reason", "arrears")
    assert set(Analyser(**practice, text_models=["topic"]).transcript(TURNS).turns[0].predictions) == {"topic", "talk"}


def test_an_own_model_does_not_make_another_language_count_as_read(analyser):
    result = analyser.transcript(
        [{"speaker": "Client", "text": "No puedo dormir y estoy muy triste desde hace semanas."}]
    )
    assert "mood" in result.turns[0].predictions
    assert "Not read" in words_in(save(result, "docx"))


def test_a_plan_within_a_flagged_exchange_is_no_agreed_step(known):
    said = [("Maya", OVERDOSE), ("Ruth", QUESTION), ("Maya", STEP)]
    result = known.transcript([{"speaker": name, "text": text} for name, text in said], "Maya")
    assert result.summary.steps == []
    assert [step.text for step in apply_edits(result, {"dismissed": [0]}).summary.steps] == [STEP]


@NOTES
def test_it_says_when_nothing_looked(known, format):
    result = known.transcript(TURNS, "Maya", models=["sentiment"])
    text = words_in(save(result, format))
    assert "No topic model looked" in text
    assert "Nothing looked for steps" in text
    assert "Nothing was flagged" not in text
    assert "No topic model looked" in render_text(RENT, known.text(RENT, ["sentiment"]))


def test_possible_flags_stand_apart_and_outlast_a_correction(result):
    result.turns[7].flags = [TextFlag(label="abuse", certainty="possible", sentences=[0])]
    result.summary.flagged = exchange_flags(result.turns, ["Maya"])
    text = words_in(save(result, "note", {"corrections": [topic(7, "work")]}))
    assert in_order(text, "Read these first", OVERDOSE, "May be worth a look", "Possibly abuse", "No response follows")


@pytest.mark.parametrize("format", ["html", "docx"])
def test_a_possible_flag_within_a_plain_ones_exchange_is_named(result, format):
    result.turns[3].flags.append(TextFlag(label="abuse", certainty="possible", sentences=[0]))
    assert in_order(words_in(save(result, format)), "Read these first", "possibly abuse", OVERDOSE)


@NOTES
def test_a_dismissed_flag_leaves_the_note_and_the_topics(result, format):
    text = words_in(save(result, format, {"dismissed": [3]}))
    assert OVERDOSE not in text
    assert "self-harm" not in text.lower()
    assert "1 flag dismissed" in render(result, {"dismissed": [3]})
    assert [theme.label for theme in apply_edits(result, {"dismissed": [3]}).summary.topics] == ["money", "work"]
    assert [flag.index for flag in result.summary.flagged] == [3]


@NOTES
def test_quotations_are_dropped_and_added_and_her_lines_kept(result, format):
    places = [{"index": 1, "sentence": 0}, {"index": 5, "sentence": 0}, {"index": 7, "sentence": 0}]
    added = [{"index": 1, "sentence": 1}, {"index": 6, "sentence": 0}]
    text = words_in(save(result, format, {"dropped": places, "added": added, "lines": ["<b>Mine</b>\x0b& yours"]}))
    assert not any(words in text for words in (RENT, BOSS, STEP))
    assert in_order(
        text, "Money", RENT_AGAIN, "Work", "In their words", "Ruth: “Work was should.”", "<b>Mine</b>", "& yours"
    )


def test_corrections_change_topics_flags_steps_and_counts(result):
    talk = {"index": 6, "sentence": 0, "model": "talk", "labels": ["plan"]}
    edited = apply_edits(result, {"corrections": [topic(3, "sleep"), topic(5, "self-harm"), talk]})
    assert [(flag.index, flag.certainty) for flag in edited.summary.flagged] == [(5, "plain")]
    assert {theme.label for theme in edited.summary.topics} == {"money", "sleep", "self-harm"}
    assert edited.turns[3].predictions["topic"].labels == ["sleep"]
    assert edited.counsellor[-1].sentences == 0
    assert render(edited).count(" data-corrected") == 3
    steps = apply_edits(result, {"corrections": [talk]}).summary.steps
    assert [step.index for step in steps] == [6, 7]


def test_a_flag_that_she_raises_is_not_hidden_by_an_earlier_dismissal(result):
    edited = apply_edits(result, {"dismissed": [3], "corrections": [topic(4, "self-harm")]})
    assert [flag.index for flag in edited.summary.flagged] == [4]


def test_a_texts_report_takes_corrections(known):
    edits = {"corrections": [topic(0, "sleep")]}
    assert "Read these first" in render_text(OVERDOSE, known.text(OVERDOSE))
    assert "Read these first" not in render_text(OVERDOSE, known.text(OVERDOSE), edits)


def test_one_of_a_texts_flags_is_dismissed_and_the_other_stays(known):
    result = known.text(f"{OVERDOSE} {RENT}")
    result.flags.append(TextFlag(label="abuse", certainty="possible", sentences=[1]))
    for label, kept in (("abuse", "self-harm"), ("self-harm", "abuse")):
        (edited,) = edited_texts([result], Edits(dismissed_labels=[label]))
        assert [flag.label for flag in edited.flags] == [kept]
        assert label not in edited.predictions["topic"].labels


def test_a_fluent_sentence_is_quoted_before_a_rambling_one(known):
    rambling = "Um, you know, I mean, uh, I-I think about, like, you know, rent, um, a lot, you know, today."
    fluent = "I think about rent a lot when it is tuesday."
    result = known.transcript([{"speaker": "Client", "text": text} for text in (rambling, fluent)])
    edited = apply_edits(result, {"corrections": [topic(0, "money"), topic(1, "money")]})
    assert edited.summary.topics[0].quotation.text == fluent


def test_steps_come_from_a_sessions_close_and_an_assent_brings_its_advice(known):
    said = [("Ruth", QUESTION), ("Maya", RENT)] * 15
    said[1], said[15], said[25] = (("Maya", f"{STEP[:-1]} {word}.") for word in ("early", "midway", "late"))
    said[28:] = [("Ruth", "Work was should."), ("Maya", "It is will today.")]
    turns = known.transcript([{"speaker": name, "text": text} for name, text in said], "Maya").turns

    def found(unsure):
        for at in (1, 15, 25, 29):
            talk = turns[at].sentences[0].predictions["talk"]
            talk.label, talk.uncertain = "plan", unsure
        return [(step.index, step.unsure, step.advice and step.advice.index) for step in agreed_steps(turns, [])]

    assert found(unsure=False) == [(15, False, None), (25, False, None), (29, False, 28)]
    assert found(unsure=True) == [(25, True, None), (29, True, 28)]


@NOTES
def test_the_steps_that_she_adds_are_all_kept(known, format):
    lines = [f"It is tuesday today {number}." for number in range(9)]
    result = known.transcript([{"speaker": "Client", "text": line} for line in lines])
    text = words_in(save(result, format, {"steps": [{"index": at, "sentence": 0} for at in range(9)]}))
    assert in_order(text.partition("Agreed steps")[2], *lines)


def test_a_yes_is_never_cut_from_a_long_answer():
    answer = [Words(text=text) for text in ("Yes.", "Mostly at night " * 9 + "now.", "Is that bad?")]
    assert clipped(answer, 65) == answer


def test_a_flag_in_text_that_was_set_aside_is_in_the_note(known, tmp_path):
    (file := tmp_path / "a.csv").write_bytes(ASIDE)
    result = known.transcript(file)
    assert OVERDOSE in words_in(save(result, "docx"))
    assert in_order(Parsed(render(result)).text, "Read these first", OVERDOSE, "How this was read")
    result.set_aside[-1].flags[0].certainty = "possible"
    assert not any("Read these first" in words_in(save(result, format)) for format in ("html", "docx"))
    position = next(at for at, aside in enumerate(result.set_aside) if aside.flags)
    text = words_in(save(result, "docx", {"dismissed_aside": [position]}))
    assert OVERDOSE not in text
    assert "self-harm" not in text


@pytest.mark.parametrize(
    ("edits", "field"),
    [
        ({"secret": 1}, "edits"),
        ("secret", "edits"),
        ({"date": "secret"}, "edits.date"),
        ({"dismissed": [8]}, "edits.dismissed"),
        ({"dismissed_aside": [0]}, "edits.dismissed_aside"),
        ({"dismissed_labels": ["secret"]}, "edits.dismissed_labels"),
        ({"steps": [{"index": 9, "sentence": 0}]}, "edits.steps.0"),
        ({"added": [{"index": 1, "sentence": 2}]}, "edits.added.0"),
        ({"corrections": [topic(1, "secret")]}, "edits.corrections.0.labels"),
        ({"corrections": [topic(1) | {"model": "secret"}]}, "edits.corrections.0.model"),
        ({"corrections": [topic(1) | {"model": "sentiment"}]}, "edits.corrections.0.labels"),
    ],
)
def test_bad_edits_are_named_and_not_repeated(result, edits, field):
    with pytest.raises(InputError) as raised:
        render(result, edits)
    assert raised.value.field == field
    assert "secret" not in str(raised.value)


@NOTES
def test_no_flag_is_dropped_to_fit_the_page(known, format):
    said = []
    for number in range(30):
        said += [("Maya", f"{OVERDOSE} Mark {number}."), ("Ruth", RESPONSE), ("Maya", INSOMNIA), ("Ruth", RESPONSE)]
    result = known.transcript([{"speaker": name, "text": text} for name, text in said], "Maya")
    assert height(write_note(result)) > PAGE_HEIGHT
    assert words_in(save(result, format)).count(OVERDOSE) == 30


@given(
    st.lists(st.builds(Words, text=st.text("ab ?", min_size=1, max_size=400), flagged=st.booleans())),
    st.integers(1, 300),
)
def test_flagged_sentences_are_never_cut(sentences, limit):
    assert [words for words in clipped(sentences, limit) if words.flagged] == [s for s in sentences if s.flagged]


@given(st.text(min_size=1, max_size=30))
def test_any_words_can_be_saved_for_word(known, line):
    result = known.transcript(TURNS[:2], "Maya")
    assert "Session note" in words_in(save(result, "docx", {"lines": [line]}))


def test_the_command_writes_the_note_and_never_replaces_her_typing(cli, practice, tmp_path):
    settings = {"models_dir": practice["models_dir"], "only": "sentiment,topic,talk"}
    (file := tmp_path / "Maya 2026-03-14.txt").write_bytes(typed(RENT, OVERDOSE))
    (edits := tmp_path / "edits.json").write_text(json.dumps({"lines": ["My own line."]}))
    cli("report", file, "--out", tmp_path, "--edits", edits, **settings)
    document = docx.Document(note := tmp_path / "session-note-2026-03-14.docx")
    assert "My own line." in [paragraph.text.strip() for paragraph in document.paragraphs]
    assert "another client's" in cli("report", file, "--out", tmp_path, **settings).stderr

    assert cli("report", file, "--out", note, "--date", "2026-04-01", **settings).returncode == 0
    document = docx.Document(note)
    assert document.paragraphs[1].text.startswith("1 Apr 2026")
    document.add_paragraph("Typed in Word.")
    document.save(note)
    assert "--force" in cli("report", file, "--out", note, **settings).stderr
    assert docx.Document(io.BytesIO(note.read_bytes())).paragraphs[-1].text == "Typed in Word."
