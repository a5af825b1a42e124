"""Files of every layout are generated, in every container: each word must land where it belongs."""

import datetime as dt
import json
import re
from collections import Counter
from types import SimpleNamespace

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from hypersinh.errors import HypersinhError
from hypersinh.readers.documents import Document
from hypersinh.readers.files import read_file
from hypersinh.readers.layouts import LAYOUTS
from hypersinh.readers.parsed import ReadOptions
from hypersinh.settings import Settings
from tests.support.documents import DOCUMENTS, TABLES, TEXT_FILES

SETTINGS = Settings()
quickly = settings(max_examples=5, derandomize=True, deadline=None, database=None, phases=[Phase.generate])

NAMES = [
    ("Ruth Okafor", "Maya"),
    ("Counsellor", "Client"),
    ("Speaker 1", "Speaker 2"),
    ("Dr. Sam Reed, LCSW (she/her)", "Zoë van der Berg"),
    ("SPEAKER_00", "SPEAKER_01"),
]
SENTENCES = [
    "I could not sleep {}.",
    "How was the week {}?",
    "The thing is: I can't stop {}.",
    "I woke at 3:30 and it cost £40, {}.",
    'She said "go", so I went {}.',
    "12 May 2019 was the day he died {}.",
    "Yes {}.",
    "no idea why {}",
]


def clock(seconds):
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def passages(random):
    """Turns or entries. Each holds a word that no other does."""
    names, start, made = random.choice(NAMES), 2, []
    day = dt.datetime(2026, random.randint(1, 11), 13, 21, 15)
    for n in range(random.randint(4, 9)):
        text = " ".join(random.choice(SENTENCES).format(f"mark{chr(97 + n)}{c}") for c in "ab"[: random.randint(1, 2)])
        at = dt.datetime(2026, 3, 14, 11, 57) + dt.timedelta(minutes=n)
        short = f"{start // 60}:{start % 60:02}"
        made.append(SimpleNamespace(n=n + 1, who=names[n % 2], text=text, s=start, at=at, day=day, short=short))
        made[-1].__dict__.update(long=clock(start), end=clock(start + 4), e=start + 4, ms=1000 * start, minute=60 * n)
        start, day = start + random.randint(7, 50), day + dt.timedelta(days=random.randint(1, 4))
    return made


# Each is what stands above, a turn, what stands below, and the attribute that is its start.
TRANSCRIPTS = {
    "typed": ("Session 4\nDate: 14 March 2026\nVenue: room two\n", "{who}: {text}", "END OF SESSION", None),
    "typed with gaps": ("", "{who}:\n{text}\n", "", None),
    "numbered": ("", "{n}. {who}: {text}", "", None),
    "dashes": ("", "{who} - {text}", "", None),
    "bold": ("# Notes\n", "**{who}:** [{short}] {text}\n", "", "s"),
    "time first": ("", "[{long}] {who}: {text}", "", "s"),
    "f4": ("", "{who}: {text} #{end}-5#", "", None),
    "meet": (
        "Weekly (2026-03-14 14:00 GMT) - Transcript\nAttendees\nRuth, Maya\nTranscript\nThis editable transcript was "
        "computer generated and might contain errors.",
        "{long}\n{who}: {text}",
        "Meeting ended after 00:31:02",
        "s",
    ),
    "otter": (
        "Note 14 Mar\nSat, Mar 14, 2026 2:00PM • 48:06\nSUMMARY KEYWORDS\nsleep, work\nSPEAKERS\nRuth, Maya\n",
        "{who}  {short}\n{text}\n",
        "Transcribed by https://otter.ai",
        "s",
    ),
    "teams": (
        "Weekly-20260314_140000-Meeting Recording\n14 March 2026, 02:00pm\n48m 6s\nRuth started transcription",
        "\n{who}   {short}\n{text}",
        "Ruth stopped transcription",
        "s",
    ),
    "old teams": ("", "{long}.000 --> {end}.120\n{who}\n{text}", "", "s"),
    "teams chat": ("", "[{at:%I:%M %p}] {who}\n\n{text}\n", "", "minute"),
    "teams chat, dated": ("", "[{at:%d/%m/%Y %H:%M}] {who}\n{text}\n", "", "minute"),
    "slack": ("", "{who}  {at:%I:%M %p}\n{text}", "", "minute"),
    "rev": ("", "{who} ({long}):\n{text}\n", "", "s"),
    "rev, older": ("", "{who}: {long} {text}\n", "", "s"),
    "rev ai": ("", "{who}    {long}    {text}", "", "s"),
    "word transcribe": ("Audio file\nsession.m4a\nTranscript", "{long} {who}\n{text}", "", "s"),
    "word transcribe, names only": ("Audio file\nsession.m4a\nTranscript", "{who}\n{text}", "", None),
    "fathom": ("", "{short} - {who}\n  {text}\n", "", "s"),
    "premiere": ("", "{long}:00 - {end}:12\n{who}\n{text}\n", "", "s"),
    "macwhisper": ("", "{who}\n{short}\n{text}\n", "", "s"),
    "atrain": ("Transcription for room\n", "{who}\n[{long}] - {text}\n", "", "s"),
    "noscribe": ("a\nTranscribed with noScribe vers. 0.6\nAudio file: a.wav\n", "{who}: [{long}] {text}\n", "", "s"),
    "whisperx": ("", "[{who}]: {text}", "", None),
    "24-hour chat": ("", "[{at:%H:%M}] {who}: {text}", "", "minute"),
    "zoom captions": ("", "[{who}] {at:%H:%M:%S}\n{text}\n", "", "minute"),
    "zoom chat": ("", "{at:%H:%M:%S}\t From  {who} : {text}", "", "minute"),
    "zoom chat, newer": ("", "{at:%Y-%m-%d %H:%M:%S} From {who} to Everyone:\n\t{text}\n", "", "minute"),
    "whatsapp": ("3/14/26, 7:10 AM - Ruth created this group", "{at:%m/%d/%y, %I:%M %p} - {who}: {text}", "", "minute"),
    "whatsapp, german": ("", "{at:%d.%m.%y, %H:%M} - {who}: {text}", "", "minute"),
    "whatsapp, finnish time": ("", "{at:%d/%m/%Y %H.%M} - {who}: {text}", "", "minute"),
    "whatsapp, iphone": ("", "[{at:%d/%m/%Y, %H:%M:%S}] {who}: {text}", "", "minute"),
    "whatsapp, copied": ("", "[{at:%I:%M %p, %m/%d/%Y}] {who}: {text}", "", "minute"),
    "whatsapp, canada": ("", "{at:%Y-%m-%d, %I:%M} {half} - {who}: {text}", "", "minute"),
    "telegram, copied": ("", "{who}, [{at:%d %b %Y at %H:%M:%S}]:\n{text}\n", "", "minute"),
    "discord": ("", "{who} — {at:%d/%m/%Y %H:%M}\n{text}", "", "minute"),
}
CAPTIONS = {
    "zoom": ("WEBVTT\n", "{n}\n{long}.000 --> {end}.000\n{who}: {text}\n", "", "s"),
    "teams": (
        "WEBVTT\n\nNOTE made here\n",
        "a1b2c3d4-1/{n}-0\n{long}.000 --> {end}.000\n<v {who}>{text}</v>\n",
        "",
        "s",
    ),
    "webex": ("WEBVTT\n", '{n} "{who}" (1234)\n{long}.000 --> {end}.000\n{text}\n', "", "s"),
    "srt": ("", "{n}\n{long},000 --> {end},000\n[{who}]: {text}\n", "", "s"),
    "srt, no gaps": ("", "{n}\n{long},000 --> {end},000\n{who}:\n{text}", "", "s"),
}
DIARIES = {
    "long dates": ("My diary\n", "{day:%A %d %B %Y}\n{text}\n"),
    "american": ("", "{day:%B %d, %Y}\n\n{text}\n"),
    "numbers": ("", "{day:%d/%m/%y}\n{text}"),
    "same line": ("", "{day:%d.%m.%Y} - {text}"),
    "no years": ("Diary 2026", "{day:%a %d %b}\n{text}"),
    "markdown": ("# Journal\n", "## [[{day:%Y-%m-%d}]]\n{text}\n\n---"),
    "jrnl": ("", "[{day:%Y-%m-%d %I:%M:%S %p}] {text}\n"),
    "jrnl, older": ("", "{day:%Y-%m-%d %H:%M} {text}\n"),
    "day one": ("", "\tDate:\t{day:%d %B %Y at %H:%M:%S} GMT\n\tWeather:\t8°C Cloudy\n\n{text}\n"),
    "thought record": ("Thought record", "Date: {day:%d/%m/%Y}\nSituation: at work\nThought: {text}\nEmotion: low"),
    "own prompts": ("", "{day:%d %B %Y}\nBest bit: tea\nWorst bit: {text}\nMum: no call"),
    "sleep diary": ("", "Day {n} - {day:%d %B %Y}\nLights out 23:00\nUp 6:30\n{text}"),
    "titled": ("", "Entry {n} ({day:%d %B %Y})\n{text}"),
}
TRANSCRIPT_TABLES = {
    "plain": (["Speaker", "Text"], ["{who}", "{text}"], None),
    "timed": (["#", "Start", "End", "Name", "Utterance"], ["{n}", "{long}", "{end}", "{who}", "{text}"], "s"),
    "milliseconds": (["start", "end", "speaker", "text"], ["{ms}", "{e}000", "{who}", "{text}"], "s"),
    "messages": (["Date", "Time", "From", "Message"], ["{at:%d/%m/%Y}", "{at:%H:%M}", "{who}", "{text}"], "minute"),
}
JOURNAL_TABLES = {
    "plain": (["Date", "Mood", "Entry"], ["{day:%d/%m/%Y}", "{n}", "{text}"]),
    "form": (["Timestamp", "Name", "How was today?"], ["{day:%m/%d/%Y %H:%M:%S}", "Maya", "{text}"]),
    "daylio": (
        ["full_date", "date", "weekday", "time", "mood", "activities", "note"],
        ["{day:%Y-%m-%d}", "{day:%d %B}", "{day:%A}", "9:15 pm", "meh", "walk", "{text}"],
    ),
    "thought record": (["When", "Situation", "Hot thought", "Belief"], ["{day:%d %b %Y}", "At work", "{text}", "80%"]),
}
RECORDS = {
    "whisperx": lambda ps: {"segments": [{"start": p.s, "text": p.text, "speaker": p.who, "words": []} for p in ps]},
    "teams": lambda ps: {"entries": [{"speakerDisplayName": p.who, "text": p.text, "startOffset": p.long} for p in ps]},
    "amazon": lambda ps: {
        "results": {
            "transcripts": [{"transcript": " ".join(p.text for p in ps)}],
            "speaker_labels": {"segments": [{"start_time": str(p.s), "speaker_label": p.who} for p in ps * 2]},
            "audio_segments": [{"transcript": p.text, "start_time": f"{p.s}.0", "speaker_label": p.who} for p in ps],
        }
    },
    "rev ai": lambda ps: {
        "monologues": [{"speaker": p.who, "elements": [{"type": "text", "value": p.text, "ts": p.s}]} for p in ps]
    },
    "word by word": lambda ps: {
        "words": [{"text": word, "start": p.s + 0.0, "speaker_id": p.who} for p in ps for word in p.text.split()]
    },
    "chunks": lambda ps: {"speakers": [{"speaker": p.who, "timestamp": [p.s, p.e], "text": p.text} for p in ps]},
}
CHAT_RECORDS = {
    "telegram": lambda ps: {
        "messages": [{"type": "message", "date": p.at.isoformat(), "from": p.who, "text": [p.text]} for p in ps]
    },
    "messenger": lambda ps: {
        "participants": [{"name": p.who} for p in ps[:2]],
        "messages": [
            {"sender_name": p.who, "timestamp_ms": 1773489420000 + 1000 * p.minute, "content": p.text} for p in ps[::-1]
        ],
    },
    "discord": lambda ps: {
        "messages": [{"timestamp": p.at.isoformat(), "content": p.text, "author": {"name": p.who}} for p in ps]
    },
}
JOURNAL_RECORDS = {
    "day one": lambda ps: {
        "entries": [
            {"creationDate": f"{p.day + dt.timedelta(hours=8):%Y-%m-%dT%H:%M}Z", "timeZone": "America/Denver"}
            | {"text": p.text.replace(".", "\\."), "location": {"placeName": "Home"}}
            for p in ps
        ]
    },
    "jrnl": lambda ps: {"entries": [{"title": p.text, "body": "", "date": f"{p.day:%F}", "time": "21:15"} for p in ps]},
}


def read(name, data):
    return read_file(Document(name, data, SETTINGS))


def filled(template, passage):
    return template.format(**vars(passage), half="p.m." if passage.at.hour > 11 else "a.m.")


def lines_of(above, each, below, made):
    return "\n".join(filter(None, [above, *(filled(each, passage) for passage in made), below])).split("\n")


def assert_turns(parsed, made, start):
    assert parsed.kind == "transcript"
    expected = [(p.who, p.text, getattr(p, start) if start else None) for p in made]
    assert [(item.speaker, item.text, item.start) for item in parsed.items] == expected


def assert_entries(parsed, made):
    assert parsed.kind == "journal"
    assert [item.date.date() for item in parsed.items] == [p.day.date() for p in made]
    assert all(p.text in item.text for p, item in zip(made, parsed.items, strict=True))


def words_kept(parsed):
    kept = [f"{item.speaker} {item.text}" for item in parsed.items] + [aside.text for aside in parsed.set_aside]
    return Counter(re.findall(r"\w+", " ".join(kept)))


@pytest.mark.parametrize("layout", TRANSCRIPTS)
@quickly
@given(st.randoms(use_true_random=True))
def test_transcripts_in_lines(layout, random):
    above, each, below, start = TRANSCRIPTS[layout]
    made = passages(random)
    name, save = random.choice(list((TEXT_FILES if "    " in each or "\t" in each else DOCUMENTS).items()))
    parsed = read(name, save(lines_of(above, each, below, made)))
    assert_turns(parsed, made, start)
    assert set(re.findall(r"\w+", f"{above} {below}")) <= set(words_kept(parsed))


@pytest.mark.parametrize("layout", CAPTIONS)
@quickly
@given(st.randoms(use_true_random=True))
def test_captions(layout, random):
    *parts, start = CAPTIONS[layout]
    made, (name, save) = passages(random), random.choice(list(TEXT_FILES.items()))
    assert_turns(read(name, save(lines_of(*parts, made))), made, start)


@pytest.mark.parametrize("layout", DIARIES)
@quickly
@given(st.randoms(use_true_random=True))
def test_diaries(layout, random):
    made, (name, save) = passages(random), random.choice(list(DOCUMENTS.items()))
    assert_entries(read(name, save(lines_of(*DIARIES[layout], "", made))), made)


@pytest.mark.parametrize(
    "layout", [*TRANSCRIPT_TABLES.values(), *JOURNAL_TABLES.values()], ids=lambda t: "-".join(t[0])
)
@quickly
@given(st.randoms(use_true_random=True))
def test_tables(layout, random):
    header, cells, *start = layout
    made, (name, save) = passages(random), random.choice(list(TABLES.items()))
    rows = [["Kept by Maya"]] * random.randint(0, 1) + [header] + [[filled(cell, p) for cell in cells] for p in made]
    parsed = read(name, save(rows))
    assert_turns(parsed, made, *start) if start else assert_entries(parsed, made)
    assert {cell for cell in cells + header if cell.isalpha()} <= set(words_kept(parsed))


@pytest.mark.parametrize(
    ("layouts", "name"), [(kind, name) for kind in (RECORDS, CHAT_RECORDS, JOURNAL_RECORDS) for name in kind]
)
@quickly
@given(st.randoms(use_true_random=True))
def test_records(layouts, name, random):
    made = passages(random)
    parsed = read("a.json", json.dumps(layouts[name](made)).encode())
    if layouts is JOURNAL_RECORDS:
        assert_entries(parsed, made)
    else:
        assert_turns(parsed, made, "s" if layouts is RECORDS else "minute")


STRAY_LINES = [
    "{}",
    "I said {}.",
    "{}: low",
    "Note: {}",
    "?? March\n{}",
    "31 February 2026\n{}",
    "0:42 {}",
    '"{}',
    "a,{},b,c,d,e,f,g,h",
    "Transcribed by {}",
    "\n\n{}\n\n",
    "---\ntitle: {}\n---",
]


@settings(quickly, max_examples=400)
@given(st.randoms(use_true_random=True))
def test_no_word_is_lost_whatever_else_is_in_the_file(random):
    """Lines are dropped and added anywhere. Every layout that then claims the file must account for all of it."""
    made = passages(random)
    if is_table := random.random() < 0.3:
        header, cells, *_ = random.choice([*TRANSCRIPT_TABLES.values(), *JOURNAL_TABLES.values()])
        lines = TABLES["a.csv"]([header, *([filled(cell, p) for cell in cells] for p in made)]).decode().splitlines()
    else:
        above, each, *_ = random.choice([*TRANSCRIPTS.values(), *CAPTIONS.values(), *DIARIES.values()])
        lines = lines_of(above, each, "", made)
    for letter in "xyz":
        lines.insert(random.randint(0, len(lines)), random.choice(STRAY_LINES).format(f"mark{letter}"))
        del lines[random.randrange(len(lines))]
    text = "\n".join(lines)
    document = Document("a.csv" if is_table else "a.txt", text.encode(), SETTINGS)
    try:
        layouts = read_file(document).layouts
    except HypersinhError as error:
        assert "mark" not in str(error)
        return
    for layout in layouts:
        parsed = LAYOUTS[layout].read(document.content, ReadOptions())
        parsed.set_aside += document.content.set_aside
        assert set(re.findall(r"\bmark\w+", text)) <= set(words_kept(parsed)), (layout, text)
