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
from hypersinh.readers.kinds import guess_kind
from hypersinh.settings import Settings
from hypersinh.timeline.intake import take_entries

SETTINGS = Settings()
ENTRIES = [("2026-03-04", "Slept badly."), ("2026-03-14", "A good day.")]


def read(name, content, order=None):
    document = Document(name, content.encode() if isinstance(content, str) else content, SETTINGS)
    assert guess_kind(document) == "journal"
    return [(str(when.date()), text) for when, text in take_entries(document, order, SETTINGS)]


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
        ("a.csv", table("14/03/2026", "03/15/2026"), "Line 2 puts the day first, and line 3 the month"),
        ("a.csv", table("2026-03-04", "secret"), "Line 3 has no date"),
        ("a.csv", table("2026-03-04", ""), "Line 3 has no date"),
        ("a.csv", table("March 2026"), "Line 2 has no date"),
        ("a.csv", table("31/02/2026"), "Line 2 has no date"),
        ("a.csv", table("2026-13-04"), "Line 2 has no date"),
        ("a.csv", table("46085"), "Line 2 has a number"),
        ("a.txt", "4 March\nsecret", "no year"),
        ("a.txt", "I had a secret.\n4 March 2026\nsecret", "writing above it"),
        ("a.txt", "only secret words", "neither speakers"),
        ("a.csv", "date,text\n2026-03-04,", "no entries"),
    ],
)
def test_errors_name_the_place_and_not_the_words(name, content, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read(name, content)
    assert "secret" not in str(caught.value)
