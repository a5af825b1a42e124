import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypersinh.text.normalise import normalise
from hypersinh.text.sentences import LONGEST_SENTENCE, split_sentences

prose = st.text("ab Z.!?\n\"“'(),…1é😀好。\r\t")


def spans(text):
    return [text[sentence.start : sentence.end] for sentence in split_sentences(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dr. Rao raised it to 2.5 mg. It helps.", ["Dr. Rao raised it to 2.5 mg.", "It helps."]),
        ("slept badly. skipped lunch! ok now", ["slept badly.", "skipped lunch!", "ok now"]),
        ('"It rained. We left."', ['"It rained.', 'We left."']),
        ("bad night\r\ngood morning", ["bad night", "good morning"]),
        ("😀 First one. Second one.", ["😀 First one.", "Second one."]),
        ("One.\n\n---\n\nTwo.", ["One.", "Two."]),
        ("It scared me. I left. No. I ran.", ["It scared me.", "I left.", "No.", "I ran."]),
        ("...", ["..."]),
    ],
)
def test_sentences_as_people_type_them(text, expected):
    assert spans(text) == expected


def test_a_wrapped_line_is_one_sentence():
    assert len(spans("My editor breaks each line once it passes some fifty characters, and\nthen carries on.")) == 1


def test_unpunctuated_speech_is_windowed_with_no_phrase_cut():
    words = [f"word{index}" for index in range(200)]
    text = " ".join(words)
    assert " ".join(spans(text)) == text
    read = [sentence.text + " " for sentence in split_sentences(text)]
    assert max(len(window.split()) for window in read) <= LONGEST_SENTENCE
    for first in range(len(words) - 5):
        assert any(" ".join(words[first : first + 6]) + " " in window for window in read)


@given(st.one_of(prose, st.text()).filter(str.strip))
def test_every_letter_is_in_exactly_one_sentence(text):
    found = spans(text)
    assert found
    assert [c for c in "".join(found) if c.isalpha()] == [c for c in text if c.isalpha()]


@pytest.mark.parametrize("typed", ["I'M SO TIRED", "I’m so tired.", "i'm  so tired😞", "I'm so ti\u200bred..."])
def test_typing_habits_are_removed(typed):
    assert normalise(typed) == "i'm so tired"


def test_an_emoji_alone_is_read_by_its_name():
    assert normalise("😞") == "disappointed face"
