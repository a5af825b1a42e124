import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypersinh.text.normalise import normalise, simplify
from hypersinh.text.sentences import LONGEST_SENTENCE, split_sentences

prose = st.text("ab Z.!?\n\"“'(),…1é😀好。\r\t\u00a0\u2028`«*>[]")


def spans(text):
    return [text[sentence.start : sentence.end] for sentence in split_sentences(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dr. Rao raised it to 2.5 mg. It helps.", ["Dr. Rao raised it to 2.5 mg.", "It helps."]),
        ("slept badly. skipped lunch! ok now", ["slept badly.", "skipped lunch!", "ok now"]),
        ('"It rained. We left."', ['"It rained.', 'We left."']),
        ("Bad night\r\nGood morning", ["Bad night", "Good morning"]),
        ("Hi Jo,\nIt helped.\nTake care,\nAl", ["Hi Jo,", "It helped.", "Take care,", "Al"]),
        ("- slept badly\n- rang mum", ["- slept badly", "- rang mum"]),
        ("**Bad day.** Then tea.", ["**Bad day.**", "Then tea."]),
        ("<p>Bad day</p><p>Good night</p>", ["Bad day", "Good night"]),
        ("😀 First one. Second one.", ["😀 First one.", "Second one."]),
        ("One.\n\n---\n\nTwo.", ["One.", "Two."]),
        ("It scared me. I left. No. I ran.", ["It scared me.", "I left.", "No.", "I ran."]),
        ("...", ["..."]),
    ],
)
def test_sentences_as_people_type_them(text, expected):
    assert spans(text) == expected


def read(text):
    return [sentence.text for sentence in split_sentences(text)]


@pytest.mark.parametrize(
    "text",
    [
        "i cant\nface it\ntoday",
        "I dont want\nTo go back\nAnymore",
        "i told her\n\nit was over",
        "My editor breaks each line once it passes some fifty characters, so\nMum reads it in pieces.",
        "Some nights\nI lie awake.",
    ],
)
def test_a_broken_line_is_read_as_one(text):
    assert read(text) == [" ".join(text.split())]


@pytest.mark.parametrize("space", ["\u00a0", "\u2009", "\u2028"])
def test_an_unusual_space_is_a_space(space):
    assert read(f"So did I{space}. We left.") == read("So did I . We left.")


@pytest.mark.parametrize(
    "mark",
    ["[crying]", "(long pause)", "[inaudible 00:01:27]", "{vocalsound}", "*sighs*", "<b>", "</i>", "**", "&nbsp;"],
)
def test_a_mark_changes_nothing_and_offsets_hold(mark):
    text = f"It is {mark} all too much. We left."
    assert read(text) == ["It is all too much.", "We left."]
    assert spans(text) == [f"It is {mark} all too much.", "We left."]


@pytest.mark.parametrize(
    "text", ["Then (he hit me) I left.", "[I keep crying at night]", "It could k*ll me.", "a < b > c"]
)
def test_words_in_brackets_are_still_read(text):
    assert read(text) == [text]


def test_a_quoted_message_is_marked_unless_it_is_all_there_is():
    quotation = "On Monday, Jo wrote:\n> How was it? Do\n> tell me."
    assert [s.quoted for s in split_sentences(f"Fine.\n{quotation}\nBye.")] == [False, True, True, False]
    assert not any(sentence.quoted for sentence in split_sentences(quotation))


@pytest.mark.parametrize("mark", ["`", "«", "「", "(", '"', "'"])
def test_the_splitter_is_given_no_quotation_marks(mark, monkeypatch):
    """It takes time in the square of their number."""
    seen = []
    monkeypatch.setattr("sentencex.get_sentence_boundaries", lambda _, text: seen.append(text) or [])
    split_sentences(f"a {mark * 50}はい。{mark} b")
    assert seen and mark not in "".join(seen)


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


@pytest.mark.parametrize(
    "said",
    [
        "Um, I-I dont, like, trust Priya!",
        "I don't [sighs] trust Mark, you know.",
        "I, I don't trust JOSÉ...",
        "> i don't trust sam",
    ],
)
def test_habits_of_speech_and_first_names_are_removed(said):
    assert simplify(said, {"priya", "jose", "Mark"}) == "i don't trust sam"


@pytest.mark.parametrize("said", ["I Will Mark It", "mark my words", "um", "he went to the er", "uh-huh"])
def test_words_that_look_like_names_or_fillers_stay(said):
    assert simplify(said, {"Will", "Mark"}) == said.lower()
