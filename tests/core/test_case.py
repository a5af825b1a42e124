import datetime
import json

import pytest

from hypersinh import Analyser
from hypersinh.errors import InputError, TooLargeError, UnsupportedFormatError
from hypersinh.report import render, save
from hypersinh.report.case_note import write_case_note
from hypersinh.report.sheet import PAGE_HEIGHT, height
from tests.support.sessions import ASIDE, BOSS, INSOMNIA, OVERDOSE, RENT, STEP, Parsed, typed, words_in

DIARY = f"date,text\n2026-03-08,{OVERDOSE}\n2026-03-10,{RENT}\n".encode()
FILES = [
    ("2026-03-14.txt", typed(RENT, INSOMNIA, "The day was good.", STEP)),
    ("diary.csv", DIARY),
    ("Maya 7 March 2026.txt", typed(RENT, BOSS, "The day was awful.", OVERDOSE)),
]


def dates(case):
    return [session.date and session.date.isoformat() for session in case.sessions]


def test_sessions_are_put_in_order_and_compared(known):
    seen = []
    case = known.case(FILES, progress=lambda *counts: seen.append(counts))
    assert seen == [(0, 3), (1, 3), (2, 3), (3, 3)]
    assert dates(case) == ["2026-03-07", "2026-03-10", "2026-03-14"]
    assert [session.file for session in case.sessions] == [2, 1, 0]
    assert {topic.label: (topic.sessions, topic.trend) for topic in case.topics} == {
        "money": ([0, 1, 2], "persistent"),
        "self-harm": ([0, 1], None),
        "work": ([0], "gone"),
        "sleep": ([2], "new"),
    }
    assert [(flag.session, flag.date.day) for flag in case.flagged] == [(0, 7), (1, 8)]
    assert [step.words[0].text for step in case.sessions[case.latest].steps] == [STEP]
    assert case.sessions[0].tone < case.sessions[2].tone
    assert case.categories["reason"][0].label == "arrears"
    assert case.notes == []


def test_every_link_in_the_report_leads_into_a_session(known):
    page = Parsed(render(known.case(FILES)))
    assert len(page.ids) == len(set(page.ids))
    assert {"#f0-p-7", "#f1-p-0", "#f2-s-7-0"} <= set(page.links) <= {f"#{name}" for name in page.ids}
    assert page.text.count("The whole transcript") == 2


@pytest.mark.parametrize("format", ["note", "docx"])
def test_the_note_has_every_flag_with_its_date(known, format):
    saved = save(known.case(FILES), format, {"lines": ["My own line."]})
    text = words_in(saved)
    assert saved.name.startswith("case-note-2026-03-14.")
    assert text.count(OVERDOSE) == 2
    assert all(
        words in text
        for words in (
            "8 Mar 2026",
            "money (3 of 3)",
            "Not raised last time: work (last on 7 Mar)",
            STEP,
            "My own line.",
        )
    )


def test_a_journal_that_runs_past_the_last_session_makes_no_old_topic_new(known):
    diary = f"date,text\n2026-01-05,{BOSS}\n2026-03-16,{INSOMNIA}\n".encode()
    case = known.case([("2026-03-07.txt", typed(RENT)), ("2026-03-14.txt", typed(RENT, STEP)), ("diary.csv", diary)])
    found = {topic.label: (topic.trend, topic.last_date.isoformat()[5:]) for topic in case.topics}
    assert found == {"money": ("persistent", "03-14"), "work": ("gone", "01-05"), "sleep": ("new", "03-16")}


def test_a_flag_in_text_that_was_set_aside_has_its_date_and_is_counted(known):
    files = [("2026-03-21.csv", ASIDE), ("2026-03-14.txt", typed(BOSS))]
    case = known.case(files)
    assert "set aside has a flag" in case.notes[0]
    for format in ("html", "note", "docx"):
        text = words_in(save(case, format)).partition("Read these first")[2]
        assert text.index("21 Mar 2026") < text.index(OVERDOSE)
    page = Parsed(render(case))
    assert "1 flag" in page.text
    assert set(page.links) <= {f"#{name}" for name in page.ids}
    edits = {"dismissed_aside": [case.sessions[1].set_aside[0].position]}
    assert OVERDOSE not in words_in(save(known.case(files, options=[{"edits": edits}, {}]), "docx"))


def test_many_possible_flags_leave_the_note_on_one_page(known):
    said = f"{RENT[:-1]} and it is tuesday today."
    case = known.case([(f"2026-03-{day:02}.txt", typed(OVERDOSE, BOSS)) for day in range(1, 13)])
    for flag in case.flagged:
        flag.certainty, flag.excerpts[1].words[0].text = "possible", said
    assert height(write_case_note(case, [])) <= PAGE_HEIGHT
    assert words_in(save(case, "docx")).count(said) == 12


def test_each_file_takes_its_own_date_and_edits(known):
    case = known.case(FILES, options=[{"date": "2026-01-01"}, {"edits": {"dismissed": [0]}}, {}])
    assert dates(case) == ["2026-01-01", "2026-03-07", "2026-03-10"]
    assert [flag.session for flag in case.flagged] == [1]
    assert case.latest == 1
    with pytest.raises(InputError, match=r"options\.1\.edits\.dismissed"):
        known.case(FILES, options=[{}, {"edits": {"dismissed": [9]}}, {}])
    with pytest.raises(InputError, match="only be lines"):
        render(case, {"dismissed": [0]})


def test_one_name_settles_the_order_of_day_and_month_in_the_others(known):
    files = [("03-04-2026.txt", typed(RENT)), ("14-03-2026.txt", typed(BOSS))]
    assert dates(case := known.case(files)) == ["2026-03-14", "2026-04-03"]
    assert case.sessions[1].result.date == datetime.date(2026, 4, 3)
    assert dates(known.case(files[:1])) == [None]
    assert known.case(files[:1], date_order="month-first").sessions[0].date == datetime.date(2026, 3, 4)


def test_a_file_without_a_date_is_never_taken_for_the_latest(known):
    undated = [("session 10.txt", typed(BOSS)), ("session 2.txt", typed(INSOMNIA))]
    assert [session.name for session in known.case(undated).sessions] == ["session 2.txt", "session 10.txt"]
    case = known.case([*undated, FILES[0]])
    assert (case.latest, dates(case)) == (0, ["2026-03-14", None, None])
    assert "have no date" in case.notes[0]


def test_a_bad_file_is_listed_and_a_copy_counts_once(known):
    case = known.case([FILES[0], ("talk.mp3", b"ID3"), ("2026-03-14 (1).txt", FILES[0][1])])
    assert (len(case.sessions), [(failed.file, failed.error.status) for failed in case.failed]) == (1, [(1, 415)])
    assert "counts once" in case.notes[0]
    assert all("talk.mp3" in words_in(save(case, format)) for format in ("html", "docx"))
    with pytest.raises(UnsupportedFormatError, match="File 1") as raised:
        known.case([("secret.mp3", b"ID3")])
    assert "secret" not in str(raised.value)


def test_the_client_may_be_spelt_in_several_ways_but_two_clients_are_pointed_out(known):
    def named(name):
        return f"{name} 2026-03-14.txt", typed(RENT, BOSS).replace(b"Client", name.encode())

    case = known.case([named("Maya"), named("Maya Lind")], client=["maya", "Maya Lind"])
    assert ([session.result.client_guessed for session in case.sessions], case.notes) == ([False, False], [])
    assert "a guess" not in words_in(save(case, "docx"))
    assert "client: Maya (a guess)" in words_in(save(known.case([named("Maya")]), "docx"))
    assert "not the same in every file" in known.case([named("Maya"), named("Tom")]).notes[0]
    with pytest.raises(InputError, match="no speaker in any"):
        known.case([named("Maya")], client="Tom")


def test_the_limits_hold_for_all_the_files_together(practice):
    with pytest.raises(TooLargeError, match="files has"):
        Analyser(**practice, max_request_characters=250).case(FILES)
    with pytest.raises(InputError, match="list"):
        Analyser(**practice).case("a.txt")


def test_the_command_takes_several_files(cli, practice, tmp_path):
    for name, data in FILES:
        (tmp_path / name).write_bytes(data)
    options = "--out", tmp_path / "case.html", "--json", "--date", "2026-03-14.txt=2026-03-21"
    run = cli(
        "report", *(tmp_path / name for name, _ in FILES), *options, models_dir=practice["models_dir"], only="topic"
    )
    assert [session["date"] for session in json.loads(run.stdout)["sessions"]] == [
        "2026-03-07",
        "2026-03-10",
        "2026-03-21",
    ]
    assert "2 sessions and 1 journal, 7 Mar 2026 to 21 Mar 2026" in run.stderr
    assert "Session by session" in (tmp_path / "case.html").read_text()
