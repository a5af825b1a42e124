import csv
import io
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypersinh.errors import InputError
from hypersinh.inbox.analysis import edit_inbox
from hypersinh.inbox.results import LabelTotal, Month, Totals
from hypersinh.inbox.suppression import count_rows, suppressed_rows
from hypersinh.readers.documents import Document
from hypersinh.report import render, save
from hypersinh.results import TextFlag
from tests.support.sessions import BOSS, OVERDOSE, RENT, Parsed

ROWS = [
    ("2026-03-02", "Ann", f"It is tuesday today. {RENT}"),
    ("2026-03-03", "Bo", BOSS),
    ("2026-04-01", "ann ", RENT),
    ("2026-04-02", "Cy", f"The day was good. {OVERDOSE}"),
    ("", "", RENT),
]


def as_csv(rows):
    csv.writer(table := io.StringIO()).writerows([("Date", "From", "Message"), *rows])
    return table.getvalue().encode()


def read(analyser, rows, **how):
    return analyser.inbox(Document("inbox.csv", as_csv(rows), analyser.settings), **how)


def test_flags_come_first_each_with_its_sentence(known):
    messages = read(known, ROWS).messages
    found = [(message.row, message.sender, message.group, message.sentence) for message in messages]
    assert found[:3] == [(5, "Cy", "plain", 1), (2, "Ann", "other", 1), (3, "Bo", "other", 0)]
    assert found[-1] == (6, None, "other", 0)
    assert messages[0].predictions["topic"] == known.text(ROWS[3][2]).predictions["topic"]


def test_the_groups_are_plain_possible_unread_and_the_rest(analyser):
    texts = ["Thursday is fine.", "No puedo dormir y estoy muy triste desde hace semanas.", "See you at four."]
    inbox = read(analyser, [("", f"Person {at}", text) for at, text in enumerate([*texts, "I want to kill myself."])])
    inbox.messages[-1].flags = [TextFlag(label="abuse", certainty="possible", sentences=[0])]
    found = [(message.index, message.group) for message in edit_inbox(inbox, {"lines": ["Seen."]}).messages]
    assert found == [(3, "plain"), (2, "possible"), (1, "unread"), (0, "other")]
    assert inbox.totals.months == []


@pytest.mark.parametrize(
    ("header", "cells", "senders"),
    [
        ("date,name", ["2026-03-04,ann", "2026-03-05,bo"], ["ann", "bo"]),
        ("id,Phone", ["1,07700 900123", "2,07700 900124"], ["07700 900123", "07700 900124"]),
        ("First name,Last name", ["Ann,Abel", "Ann,Brandt"], ["Ann Abel", "Ann Brandt"]),
    ],
)
def test_senders_are_told_apart_however_they_are_named(known, header, cells, senders):
    table = f"{header},message\n{cells[0]},{RENT}\n{cells[1]},{BOSS}\n".encode()
    inbox = known.inbox(Document("a.csv", table, known.settings))
    assert [message.sender for message in inbox.messages] == senders


def test_totals_count_people_and_own_categories(known):
    totals = read(known, ROWS).totals
    assert (totals.people, totals.messages) == (4, 5)
    assert totals.topics[0] == LabelTotal(label="money", people=2, messages=3)
    assert [(month.month, month.people) for month in totals.months] == [("2026-03", 2), ("2026-04", 2), (None, 1)]
    assert LabelTotal(label="arrears", people=2, messages=3) in totals.categories["reason"]


def test_edits_move_a_message_and_change_the_totals(known):
    correction = {"index": 1, "sentence": 0, "model": "topic", "labels": ["self-harm"]}
    inbox = edit_inbox(read(known, ROWS), {"dismissed": [3], "corrections": [correction]})
    assert [message.index for message in inbox.messages] == [1, 0, 2, 3, 4]
    assert {total.label: total.people for total in inbox.totals.topics} == {"money": 2, "self-harm": 1}
    assert "flag dismissed" in render(inbox)


def test_the_report_keeps_words_as_text_and_says_when_nothing_looked(known):
    page = Parsed(render(read(known, [*ROWS, ("", "<img src=x>", "<script>x</script>")])))
    assert page.tags.isdisjoint({"script", "img"})
    assert set(page.links) <= {f"#{name}" for name in page.ids}
    assert page.text.index(OVERDOSE) < page.text.index("The rest") < page.text.index("reason: arrears")
    assert "No topic model looked" in render(read(known, ROWS, models=["sentiment"]))


def test_no_flagged_or_quoted_words_go_unmentioned(known):
    twice, forwarded = f"{OVERDOSE} {RENT} It is overdose today. {BOSS}", f"{RENT}\n\n> {OVERDOSE}"
    table = f'From,Message,Notes\nAnn,{twice},\nBo,"{forwarded}",The day was overdose.\n'.encode()
    text = Parsed(render(known.inbox(Document("a.csv", table, known.settings), text_columns=["Message"]))).text
    assert f"{OVERDOSE} … It is overdose today. …" in text
    assert "2 to read first" in text
    assert text.index("The day was overdose.") < text.index("The rest") < text.index("quotes an earlier message about")


def test_an_inbox_is_told_from_a_conversation(known):
    rows = [("2026-03-02", name, RENT) for name in ("Ann", "Bo", "Cy", "Di", "Ed")]
    assert known.report(Document("a.csv", as_csv(rows), known.settings)).looks_like_inbox
    assert not known.report(Document("a.csv", as_csv(rows[:2] * 9), known.settings)).looks_like_inbox
    with pytest.raises(InputError, match="a row for each message"):
        known.inbox(Document("a.txt", b"Just some words.", known.settings))


def test_the_download_hides_small_counts_and_those_that_give_them_away(known, cli, practice, tmp_path):
    counts = {("01", RENT): 9, ("02", RENT): 6, ("03", RENT): 2, ("01", OVERDOSE): 1, ("03", BOSS): 7}
    rows = [(f"2026-{month}-15", text) for (month, text), count in counts.items() for _ in range(count)]
    (file := tmp_path / "inbox.csv").write_bytes(as_csv((day, f"P{at}", text) for at, (day, text) in enumerate(rows)))
    saved = save(known.inbox(file, ["topic"]), "csv")
    assert saved.name == "inbox-totals-2026-03-15.csv"
    assert list(csv.reader(io.StringIO(saved.data.decode("utf-8-sig"))))[:-1] == [
        ["category", "label", "people", "2026-01", "2026-02", "2026-03"],
        ["", "everyone", "hidden", "hidden", "6", "9"],
        ["topic", "money", "17", "9", "hidden", "hidden"],
        ["topic", "work", "7", "hidden", "hidden", "hidden"],
    ]
    settings = {"models_dir": practice["models_dir"], "only": "topic"}
    assert "--kind inbox" in cli("report", file, "--out", tmp_path / "note.docx", **settings).stderr
    assert not (tmp_path / "note.docx").exists()
    cli("report", file, "--kind", "inbox", "--out", tmp_path / "a.csv", **settings)
    assert (tmp_path / "a.csv").read_bytes() == saved.data


@given(st.lists(st.lists(st.integers(0, 14), min_size=3, max_size=3), min_size=1, max_size=4))
def test_no_hidden_count_follows_from_the_others(by_month):
    """The worst case: each person writes once and has one label, so every row and column adds up."""

    def period(counts):
        topics = [LabelTotal(label=str(at), people=count, messages=count) for at, count in enumerate(counts)]
        return {"people": sum(counts), "messages": sum(counts), "topics": topics, "categories": {}}

    table = np.array(by_month)
    totals = Totals(**period(table.sum(0).tolist()), months=[Month(month=None, **period(row)) for row in by_month])
    shown = {row.label: row.people for row in suppressed_rows(totals, ["topic"])}
    assert all(count is None or count >= 5 for people in shown.values() for count in people)

    cells = np.eye(table.size).reshape(*table.shape, -1)
    sums, published = {}, []
    for row in count_rows(totals):
        months = cells.sum(1) if row.label == "everyone" else cells[:, int(row.label)]
        for column, vector in enumerate([months.sum(0), *months]):
            sums[row.label, column] = vector, row.people[column]
            published += [vector] * bool(shown.get(row.label, Counter())[column])
    rank = np.linalg.matrix_rank(np.array([np.zeros(table.size), *published]))
    for vector, count in sums.values():
        assert count >= 5 or np.linalg.matrix_rank(np.array([vector, *published])) > rank
