import datetime
import io
import json

import docx
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypersinh.errors import InputError
from hypersinh.readers.documents import Document
from hypersinh.readers.files import read_file
from hypersinh.readers.parsed import ReadOptions
from hypersinh.settings import Settings
from hypersinh.timeline.intake import take_entries

SETTINGS = Settings()
ENTRIES = [("2026-03-04", "Slept badly."), ("2026-03-14", "A good day.")]


def read(name, content, order=None):
    document = Document(name, content.encode() if isinstance(content, str) else content, SETTINGS)
    entries, _ = take_entries(document, ReadOptions(date_order=order), SETTINGS)
    assert read_file(document, ReadOptions(date_order=order)).kind == "journal"
    return [(str(when.date()), text) for when, text in entries]


def table(*dates):
    return "date;text\n" + "\n".join(f"{date};secret {number}" for number, date in enumerate(dates))


SPELLINGS = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %B %Y", "%A, %B %d, %Y", "%d-%b-%y"]


@pytest.mark.parametrize("spelling", [*SPELLINGS, "%Y-%m-%dT21:30:00", "%a %d/%m/%Y 9:30 pm"])
@pytest.mark.parametrize(
    "layout", ["{}\n{}\n\n", "## {}\n\n{}\n", "**{}**\n{}\n", "{}: {}\n", "Date: {}\n{}\n", "{} - {}\n"]
)
def test_dated_headings(spelling, layout):
    dated = [layout.format(datetime.date.fromisoformat(date).strftime(spelling), text) for date, text in ENTRIES]
    assert read("a.txt", "My journal\n\n" + "".join(dated)) == ENTRIES


@given(st.lists(st.dates(datetime.date(2000, 1, 1), datetime.date(2040, 1, 1)), max_size=5), st.sampled_from(SPELLINGS))
def test_any_dates_come_back_in_order(dates, spelling):
    dates = [*dates, datetime.date(2026, 3, 14)]
    found = read("a.csv", table(*(date.strftime(spelling) for date in dates)))
    assert [date for date, _ in found] == sorted(map(str, dates))


def test_workbook_word_and_json():
    book, document = openpyxl.Workbook(), docx.Document()
    book.active.append(["Date", "Entry"])
    for date, text in ENTRIES:
        book.active.append([datetime.date.fromisoformat(date), text])
        document.add_heading(date)
        document.add_paragraph(text)
    for name, made in (("a.xlsx", book), ("a.docx", document)):
        made.save(file := io.BytesIO())
        assert read(name, file.getvalue()) == ENTRIES
    assert read("a.json", json.dumps({"entries": [{"date": date, "text": text} for date, text in ENTRIES]})) == ENTRIES


def test_a_column_that_numbers_the_entries_is_passed_over():
    assert read("a.csv", "Entry,Date,Notes\n1,2026-03-04,Slept badly.") == ENTRIES[:1]


def test_ambiguous_dates_need_the_setting():
    journal = table("03/04/2026", "05/04/2026")
    with pytest.raises(InputError, match=r"Line 2 has an ambiguous date.*date_order") as caught:
        read("a.csv", journal)
    assert caught.value.field == "date_order"
    assert [date for date, _ in read("a.csv", journal, "day-first")] == ["2026-04-03", "2026-04-05"]
    assert [date for date, _ in read("a.csv", journal, "month-first")] == ["2026-03-04", "2026-05-04"]


def test_the_setting_does_not_turn_dates_that_are_plain():
    assert read("a.csv", table("2026/03/04"), "day-first")[0][0] == "2026-03-04"
    assert read("a.csv", table("03/04/2026", "03/14/2026"), "day-first")[0][0] == "2026-03-04"


def test_a_missing_year_follows_the_entry_before():
    found = read("a.txt", "Tues 30th December 2025\nOne.\nFriday the 2nd of January\nTwo.")
    assert found == [("2025-12-30", "One."), ("2026-01-02", "Two.")]


@pytest.mark.parametrize(
    ("written", "years"),
    [
        (["3 January 2026", "10 September"], [2026, 2026]),
        (["14 March 2026", "4 March"], [2026, 2026]),
        (["20 June", "28 December", "2 January 2026"], [2025, 2025, 2026]),
        (["9 February 2026", "2 February", "20 January", "3 January", "1 June"], [2025] + [2026] * 4),
    ],
)
def test_missing_years_across_gaps_and_in_either_order(written, years):
    assert [int(date[:4]) for date, _ in read("a.csv", table(*written))] == years


def test_newest_first_is_turned_round_within_a_day_too():
    found = read("a.csv", table("2026-03-05", "2026-03-04", "2026-03-04"))
    assert [text for _, text in found] == ["secret 2", "secret 1", "secret 0"]


def test_lines_that_only_look_like_headings_or_speakers_stay_in_their_entry():
    words = "Sleep: 5 hours\nMood: low\n3 March was worse.\n1/2 a bottle\nMay 2 people come?"
    assert read("a.txt", f"4 March 2026\n{words}\n14 March 2026\n{words}") == [(date, words) for date, _ in ENTRIES]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", table("March 2026"), "No entry has a date"),
        ("a.csv", table("31/02/2026"), "No entry has a date"),
        ("a.txt", "only secret words", "has no dates"),
        ("a.csv", "date,text\n2026-03-04,", "No column of this table holds"),
        ("a.csv", "date,name,text\n2026-03-04,Jo,secret\n2026-03-05,Sam,secret", "several speakers"),
    ],
)
def test_errors_name_the_place_and_not_the_words(name, content, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read(name, content)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "content", "days", "doubt"),
    [
        ("a.csv", table("14/03/2026", "03/15/2026"), [14, 15], "Line 3 has its day and month the other way round"),
        ("a.csv", table("2026-03-04", "secret"), [4], "Line 3 has no date that can be read"),
        ("a.csv", table("2026-03-04", ""), [4, 4], "Line 3 has no date, so it was given the date above"),
        ("a.csv", "date,text\n2026-03-04,secret, and more", [4], "Line 2 has more cells than the header"),
        ("a.csv", "date,text,notes\n2026-03-04,secret,secret", [4], "Line 1 names several columns of words"),
        ("a.txt", "4 March\nsecret", [4], "Line 1 has a date with no year"),
        ("a.txt", "I had a secret.\n4 March 2026\nsecret", [4], "Line 1 has writing above the first date"),
        ("a.txt", "?? March\nsecret\n4 March 2026\nsecret", [4], "Line 1 looks like a date but cannot be read"),
        ("a.txt", "4 March 2026\nsecret\n31 April\nsecret", [4], "Line 3 looks like a date but cannot be read"),
        ("a.txt", "Monday 4 March 2026\nsecret", [4], "Line 1 was read as 4 March 2026, which is a Wednesday"),
        ("a.txt", "4 March 2026\nsecret\nFriday\nsecret", [4, 6], "Line 3 names only a weekday"),
        ("a.csv", table("2026-03-04", "2062-03-05"), [4, 5], "Line 3 is dated 5 March 2062, 13,150 days"),
        ("a.csv", table(*(f"2026-03-0{d}" for d in "4637")), [4, 6, 3, 7], "Line 4 is dated 3 March 2026, out of"),
    ],
)
def test_what_is_sure_is_read_and_the_rest_is_said(name, content, days, doubt):
    parsed = read_file(Document(name, content.encode(), SETTINGS))
    assert [item.date.day for item in parsed.items] == days
    assert [str(found)[: len(doubt)] for found in parsed.doubts] == [doubt]
    assert sum(each.text.count("secret") for each in parsed.items + parsed.set_aside) == content.count("secret")


def test_dates_stored_as_numbers():
    assert [date for date, _ in read("a.csv", table(46085, 1773518400, 1773604800000))] == [
        "2026-03-04",
        "2026-03-14",
        "2026-03-15",
    ]


def test_weekdays_settle_the_order():
    assert read("a.csv", table("Fri 03/04/2026"))[0][0] == "2026-04-03"
