"""Files that look like another layout than their own, or that a tool saves in a way of its own."""

import json

import pytest

from hypersinh.readers.documents import Document
from hypersinh.readers.files import read_file
from hypersinh.settings import Settings

SETTINGS = Settings()
SENDER = '<div class="from_name">{}</div>'
TELEGRAM = "".join(
    f'<div class="message default"><div class="body">'
    f'<div class="pull_right date details" title="02.03.2026 19:1{n}:00">'
    f'19:1{n}</div>{name}<div class="text">{text}</div></div></div>'
    for n, (name, text) in enumerate([(SENDER.format("Ruth"), "Hello?"), (SENDER.format("Jo"), "Low."), ("", "Very.")])
)
ROLLING = "WEBVTT\n\n00:00.100 --> 00:03.000\n \nI<c> want</c>\n\n00:03.000 --> 00:03.010\nI want\n \n\n"
HIGHLIGHTS = ["<u>No</u> more.", "No <u>more.</u>"] * 2

# Each is a file's name and text, and its speakers or days of March with their words.
FILES = {
    "a date that was said": (
        "a.txt",
        "Sam  0:02\nWhen?\n\nJo  0:09\n3 March 2026. I went to the doctor.",
        "Sam: When? | Jo: 3 March 2026. I went to the doctor.",
    ),
    "a weekday that was said": (
        "a.txt",
        "14 March 2026\n\nSam  0:02\nWhen?\n\nJo  0:09\nTuesday\nI went alone.\n\nSam  0:12\nOh.",
        "Sam: When? | Jo: Tuesday I went alone. | Sam: Oh.",
    ),
    "a dialogue in a diary": (
        "a.txt",
        "2 March 2026\nWe argued.\nMe: why?\nTom: because\nMe: fine\n3 March 2026\nBetter.",
        "2: We argued. Me: why? Tom: because Me: fine | 3: Better.",
    ),
    "lists in a diary": (
        "a.txt",
        "1 March 2026\nSunday\n2nd: ring Mum\nFriday: dentist\n7/10\nMonday\n9 March 2026\nBetter.",
        "1: 2nd: ring Mum Friday: dentist 7/10 | 9: Better.",
    ),
    "days under a month": ("a.txt", "March 2026\nMon 2nd\nBad.\n3rd\nBetter.", "2: Bad. | 3: Better."),
    "a stamped diary": (
        "a.txt",
        "[2026-03-02 21:00] Mood: low\n[2026-03-03 21:00] Mood: ok",
        "2: Mood: low | 3: Mood: ok",
    ),
    "a daily note": ("2026_03_14.md", "<< [[2026-03-13]] | [[2026-03-15]] >>\n[[Mum]] rang.", "14: Mum rang."),
    "stage directions": (
        "a.txt",
        "Sam: Well?\nJo: Low.\nMy mum: she never listens.\nSam: Go on.\nJo (crying): No.",
        "Sam: Well? | Jo: Low. My mum: she never listens. | Sam: Go on. | Jo: (crying) No.",
    ),
    "a label within a turn": (
        "a.txt",
        "Sam: Well?\nJo: Low.\nVery low.\nAll week.\nContext: work.\nSam: Go on.\nJo: No.",
        "Sam: Well? | Jo: Low. Very low. All week. Context: work. | Sam: Go on. | Jo: No.",
    ),
    "a date in another form than the headings'": (
        "a.txt",
        "13/03/2026 - Low.\nMay 22nd. The hearing.\n14/03/2026 - Ok.\n15/03/2026 - Better.",
        "13: Low. May 22nd. The hearing. | 14: Ok. | 15: Better.",
    ),
    "numbered turns": ("a.txt", "T1: Well?\nC1: Low.\nT2: Oh.", "T: Well? | C: Low. | T: Oh."),
    "overlaps": ("a.txt", "S00: So //S01: No.// go on.\nS01: Low.", "S00: So | S01: No. | S00: go on. | S01: Low."),
    "a contact called Work": (
        "a.txt",
        "14/03/2026, 19:10 - Messages are end-to-end encrypted.\n14/03/2026, 19:11 - Jo renamed the group to: us\n"
        "14/03/2026, 7:12 in the evening - Work: Hi\n14/03/2026, 19:13 - jo ❤️: Low",
        "Work: Hi | jo ❤️: Low",
    ),
    "the Teams pane": (
        "a.txt",
        "Sam\n0 minutes 3 seconds0:03\nSam 0 minutes 3 seconds\nWell?\nJo\n1 minute1:00\nJo 1 minute\nLow.",
        "Sam: Well? | Jo: Low.",
    ),
    "Telegram's page": ("messages.html", TELEGRAM, "Ruth: Hello? | Jo: Low. | Jo: Very."),
    "rolling captions": ("a.vtt", f"{ROLLING}00:03.010 --> 00:05.000\nI want\nout", "Unnamed speaker: I want out"),
    "highlights, said twice": (
        "a.srt",
        "".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n + 1},000\nJo: {text}\n\n" for n, text in enumerate(HIGHLIGHTS)),
        "Jo: No more. No more.",
    ),
    "a quotation across rows": (
        "a.tsv",
        'speaker\ttext\nJo\t"Go\nSam\tWho?\nJo\tnow"',
        'Jo: "Go | Sam: Who? | Jo: now"',
    ),
    "a ragged row": ("a.csv", "speaker,text\nJo,Low.\nI want out now.", "Jo: Low. | Unnamed speaker: I want out now."),
    "notes beside speech": (
        "a.csv",
        "Who,Notes,Said\nJo,tearful,I cannot go on now.\nSam,,Tell me.",
        "Jo: I cannot go on now. | Sam: Tell me.",
    ),
    "a column for each speaker": (
        "a.csv",
        "Counsellor,Client\nHow are you?,I am low.",
        "Counsellor: How are you? | Client: I am low.",
    ),
    "a column for each day": ("a.csv", ",2 March 2026,3 March 2026\nNotes,Bad.,Better.", "2: Bad. | 3: Better."),
    "no header": ("a.csv", "14/03/2026,3,I am low.\n15/03/2026,5,Better today.", "14: I am low. | 15: Better today."),
    "names under an odd heading": (
        "a.csv",
        "Date,Tutee,Concern\n2026-03-14,Jo Park,I am very low.\n2026-03-15,Al Fox,I cannot sleep now.",
        "Jo Park: I am very low. | Al Fox: I cannot sleep now.",
    ),
    "days as keys": ("a.json", json.dumps({"2026-03-14": "Low.", "2026-03-15": "Better."}), "14: Low. | 15: Better."),
}


@pytest.mark.parametrize("case", FILES)
def test_each_word_goes_to_its_speaker_or_its_day(case):
    name, text, expected = FILES[case]
    parsed = read_file(Document(name, text.encode(), SETTINGS))
    owners = [item.speaker if parsed.kind == "transcript" else item.date.day for item in parsed.items]
    found = (f"{owner}: {' '.join(item.text.split())}" for owner, item in zip(owners, parsed.items, strict=True))
    assert " | ".join(found) == expected


def test_a_table_of_many_peoples_messages_keeps_each_ones_sender_date_and_row():
    table = "Inbox\nReceived,From,Subject,Body\n2026-03-14 09:00,jo@example.org,Help,I am low.\n2026-03-15,Sam,,Thanks."
    items = read_file(Document("a.csv", table.encode(), SETTINGS)).items
    assert [(item.speaker, item.date.day, item.text, item.row) for item in items] == [
        ("jo@example.org", 14, "Help\n\nI am low.", 3),
        ("Sam", 15, "Thanks.", 4),
    ]
