import io
import json
import zipfile

import docx
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hypersinh.errors import HypersinhError, InputError, TooLargeError, UnsupportedFormatError
from hypersinh.readers.documents import Document
from hypersinh.readers.files import read_file
from hypersinh.settings import Settings
from tests.support.documents import pdf, saved, zipped

ASKED, SAID = "How was the week?", "Hard. The thing is: I can't sleep & I worry."
TIMED = [("Ruth Okafor", ASKED, 4), ("Maya", SAID, 65)]
SETTINGS = Settings()


def read(name, content, settings=SETTINGS):
    document = Document(name, content.encode() if isinstance(content, str) else content, settings)
    return [(turn.speaker, " ".join(turn.text.split()), turn.start) for turn in read_file(document).items]


def word(*paragraphs):
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    return saved(document)


def with_parts(data, parts):
    with (
        zipfile.ZipFile(io.BytesIO(data)) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name, content in ({name: old.read(name) for name in old.namelist()} | parts).items():
            new.writestr(name, content)
    return file.getvalue()


FORMS = {
    "zoom.vtt": f"WEBVTT\n\n1\n00:00:04.000 --> 00:00:06.000\nRuth Okafor: {ASKED}\n\n"
    "2\n00:01:05.000 --> 00:01:07.000\nMaya: Hard.\n\n"
    "3\n00:01:07.000 --> 00:01:09.000\nThe thing is: I can't\n\n"
    "4\n00:01:09.000 --> 00:01:11.000\nMaya: sleep & I worry.\n",
    "teams.vtt": f"WEBVTT\n\nNOTE made by Teams\n\na1-0\n0:0:4.0 --> 0:0:6.0\n<v Ruth Okafor>{ASKED}</v>\n\n"
    "a2-0\n00:01:05.000 --> 00:01:09.000\n<v Maya>Hard. The thing is: I can&#39;t\nsleep &amp; I worry.</v>\n",
    "captions.SRT": f"1\n00:00:04,000 --> 00:00:06,000\nRuth Okafor: <i>{ASKED}</i>\n\n"
    f"2\n00:01:05,000 --> 00:01:09,000\n- Maya: {SAID}\n",
    "before.txt": f"Session 4\nDate: 3 March 2026\n\n[00:00:04] Ruth Okafor: {ASKED}\n[01:05] Maya: {SAID}",
    "after.txt": "Ruth Okafor (00:04): How was\nthe week?\n\n"
    "Maya [1:05]:\nHard.\nThe thing is: I can't sleep & I worry.",
    "above.txt": f"00:04\nRuth Okafor: {ASKED}\n\n01:05\nMaya: {SAID}",
    "zoom.txt": f"[Ruth Okafor] 00:00:04\n{ASKED}\n\n[Maya] 00:01:05\n{SAID}\n",
    "bold.md": f"# Notes\n\n**Ruth Okafor:** [00:04] {ASKED}\n\n**Maya**: (01:05) {SAID}",
    "table.csv": f"Notes\n\nStart Time;Speaker;Text\n00:00:04;Ruth Okafor;{ASKED}\n;;\n30;Maya;\n65,0;Maya;{SAID}\n",
    "list.json": json.dumps([{"speaker": s, "text": t, "start": at} for s, t, at in TIMED]),
    "body.json": json.dumps({"turns": [{"speaker": s, "text": t, "start": at} for s, t, at in TIMED], "frames": [{}]}),
}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("saved_as", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["unix", "windows"])
def test_every_form_gives_the_same_turns(name, saved_as):
    assert read(name, saved_as(FORMS[name])) == TIMED
    assert read_file(Document(name, saved_as(FORMS[name]).encode(), SETTINGS)).kind == "transcript"


def test_word_file_from_teams():
    heading = ["Weekly session-20260303_100200-Meeting Recording", "March 3, 2026, 10:02AM", "52m 3s"]
    assert read("a.docx", word(*heading, f"\nRuth Okafor   0:04\n{ASKED}", f"\nMaya   1:05\n{SAID}")) == TIMED


def test_word_table():
    document = docx.Document()
    rows = [("Time", "Speaker", "Text"), ("0:04", "Ruth Okafor", ASKED), ("1:05", "Maya:", SAID)]
    for row, values in zip(document.add_table(3, 3).rows, rows, strict=True):
        for cell, value in zip(row.cells, values, strict=True):
            cell.text = value
    assert read("a.docx", saved(document)) == TIMED


def test_workbook():
    book = openpyxl.Workbook()
    for row in [("Speaker", "Text", "Time"), *TIMED]:
        book.active.append(row)
    assert read("a.xlsx", saved(book)) == TIMED


def test_times_of_day_count_from_the_first():
    table = "time,name,message\n2026-03-03 23:59:30,A,One\n2026-03-04 00:01:00,B,Two"
    assert [start for *_, start in read("chat.csv", table)] == [0, 90]


def test_two_voices_in_one_caption_stay_apart():
    captions = "WEBVTT\n\n00:04.000 --> 00:06.000\n<v Ruth>And now?</v> <v Maya>Is 3 < 5? Yes > no.</v>"
    assert read("a.vtt", captions) == [("Ruth", "And now?", 4), ("Maya", "Is 3 < 5? Yes > no.", 4)]


def test_captions_without_names_are_joined_into_sentences():
    cues = ["How was", "the week?", "Hard."]
    captions = "\n".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n + 1},000\n{text}\n" for n, text in enumerate(cues, 1))
    assert read("a.srt", captions) == [("Unnamed speaker", ASKED, 1), ("Unnamed speaker", "Hard.", 3)]


def test_words_above_the_first_name_are_kept():
    assert read("a.txt", "I nearly didn't come.\nRuth: Why?")[0] == ("Unnamed speaker", "I nearly didn't come.", None)


@pytest.mark.parametrize(
    "name", ["Maya (she/her)", "Maya 🌻", "Zoe\u0308", "+44 7700 900123", "client", "Maya | Home", "李"]
)
def test_names_as_zoom_shows_them(name):
    assert read("a.txt", f"Ruth: Tell me\nthis: why?\n{name}: Work.") == [
        ("Ruth", "Tell me this: why?", None),
        (name, "Work.", None),
    ]


def test_a_list_of_who_was_there_is_no_turn():
    typed = "Client: Maya Lindqvist\nCounsellor: Ruth Okafor\n\n" + "Ruth: How many?\nMaya:3 or 4.\n" * 2
    assert read("a.txt", typed) == [("Ruth", "How many?", None), ("Maya", "3 or 4.", None)] * 2


def test_a_sentence_that_ends_in_a_time_is_no_speaker():
    typed = "Ruth: When?\nMaya: Late.\nWoke 3:30\nAround 4:15\nRuth: I see."
    assert read("a.txt", typed)[1] == ("Maya", "Late. Woke 3:30 Around 4:15", None)


@pytest.mark.parametrize(
    ("name", "content", "kind", "cause"),
    [
        ("secret.mp3", "secret", UnsupportedFormatError, "This is a recording. Transcribe it first"),
        ("secret", b"\0\0\0 ftypM4A secret", UnsupportedFormatError, "This is a recording"),
        ("a.txt", b"\x89PNG secret", UnsupportedFormatError, "This is a picture"),
        ("a.doc", b"\xd0\xcf\x11\xe0 secret", UnsupportedFormatError, "save it as a Word Document"),
        ("a.pdf", pdf([]), UnsupportedFormatError, "This PDF is a scan"),
        ("a.zip", zipped({"secret.txt": "a", "b.txt": "b"}), UnsupportedFormatError, "Unzip it"),
        ("a.bin", b"\1\2\3secret", UnsupportedFormatError, "holds no text"),
        ("a.txt", " \n", InputError, "empty"),
        ("a.pdf", "%PDF-1.4 secret", InputError, "damaged"),
        ("a.docx", "secret", InputError, "damaged"),
        ("a.csv", "secret,b\n1,2\n3,4", InputError, "No column of this table holds anyone's words"),
        ("a.json", "[" + "[]," * 500_001, TooLargeError, "lists and objects"),
        ("a.csv", "speaker,text" + "\n" * 1_100_000, TooLargeError, "lines"),
        ("a.json", '{"turns": [secret', InputError, "not valid JSON"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_errors_name_the_cause_and_not_the_words(name, content, kind, cause):
    with pytest.raises(kind, match=cause) as caught:
        read(name, content)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("name", ["a.docx", "a.xlsx"])
def test_a_small_file_that_unpacks_to_a_large_one_is_refused(name):
    packed = with_parts(word("Maya: Hello."), {"padding.xml": "<a>" + " " * 3_000_000 + "</a>"})
    assert len(packed) < 100_000
    with pytest.raises(TooLargeError, match="once unpacked"):
        read(name, packed, Settings(max_unpacked_bytes=2_000_000))


def test_one_long_string_in_many_cells_is_refused():
    parts = {
        "xl/sharedStrings.xml": f"<sst><si><t>{'x' * 100_000}</t></si></sst>",
        "xl/worksheets/sheet1.xml": "<worksheet><row>" + '<c t="s"><v>0</v></c>' * 1000 + "</row></worksheet>",
    }
    with pytest.raises(TooLargeError, match="100,000,000 characters once unpacked"):
        read("a.xlsx", with_parts(saved(openpyxl.Workbook()), parts))


def test_entities_are_refused():
    with pytest.raises(InputError, match="damaged"):
        read("a.docx", with_parts(word("Maya: Hi."), {"extra.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}))


def test_pictures_in_a_word_file_do_not_count():
    packed = with_parts(word("Maya: Hello."), {"word/media/big.png": bytes(3_000_000)})
    assert read("a.docx", packed, Settings(max_unpacked_bytes=2_000_000)) == [("Maya", "Hello.", None)]


@settings(derandomize=True, deadline=None)
@given(name=st.sampled_from(list(FORMS)), at=st.integers(0, 300), cut=st.integers(0, 20), noise=st.text(max_size=8))
def test_a_damaged_file_is_read_or_explained(name, at, cut, noise):
    try:
        turns = read(name, FORMS[name][:at] + noise + FORMS[name][at + cut :])
    except HypersinhError as error:
        assert "worry" not in str(error)
    else:
        assert all(text for _, text, _ in turns)
