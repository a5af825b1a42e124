"""Exchanges, with a tiny topic model in which "rent" is self-harm and "insomnia" is abuse."""

import pytest

from hypersinh import Analyser
from hypersinh.report import render, render_text

LABELS = ["self-harm", "abuse"]


@pytest.fixture
def flagging(publish):
    """Its `abuse` can only ever be possible."""
    publish(
        "worry", "topic", labels=LABELS, thresholds={"self-harm": 0.5, "abuse": 1}, flags=dict.fromkeys(LABELS, 0.5)
    )
    return Analyser(only=["topic"])


def transcript(analyser, *lines, client="C"):
    turns = [dict(zip(("speaker", "text"), line.split(": "), strict=True)) for line in lines]
    return analyser.transcript(turns, list(client))


@pytest.mark.parametrize(
    ("lines", "exchanges"),
    [
        (["T: good", "C: good", "T: rent?", "C: Yes."], [[2, 3]]),
        (["T: rent?", "C: Um.", "T: tuesday", "C: [pause]", "C: Mm-hmm.", "T: good", "C: good"], [[0, 1, 2, 3, 4, 5]]),
        (["T: rent?", "P: good", "T: tuesday", "C: Yes."], [[0, 1, 2, 3]]),
        (["T: good?", "C: rent", "T: tuesday?", "C: No.", "T: good"], [[0, 1, 2, 3]]),
        (["T: rent?", "C: Yes.", "T: debt?", "C: Yes.", "T: good"], [[0, 1, 2, 3, 4]]),
        (["C: rent", "T: good", "C: good", "T: good", "C: rent"], [[0, 1], [4]]),
        (["C: good", "T: rent?"], [[1]]),
    ],
)
def test_an_exchange_runs_through_the_clients_answer(flagging, lines, exchanges):
    assert [flag.exchange for flag in transcript(flagging, *lines).summary.flagged] == exchanges


def test_of_two_clients_either_may_have_been_asked(flagging):
    result = transcript(flagging, "T: rent?", "P: good", "T: tuesday", "C: Yes.", client="CP")
    assert result.summary.flagged[0].exchange == [0, 1, 2, 3]


def test_a_possible_flag_is_shown_apart_and_is_no_topic(flagging):
    result = transcript(flagging, "C: insomnia", "T: good", "C: good", "T: good", "C: rent")
    assert [(flag.labels, flag.certainty) for flag in result.summary.flagged] == [
        (["abuse"], "possible"),
        (["self-harm"], "plain"),
    ]
    assert [topic.label for topic in result.summary.topics] == ["self-harm"]
    page = render(result)
    assert page.index("Read these first") < page.index("May be worth a look") < page.index("possibly abuse")


def test_only_the_clients_possible_flag_opens_an_exchange(flagging):
    assert not transcript(flagging, "T: insomnia", "C: good").summary.flagged


def test_an_exchange_stands_at_its_plain_flag(flagging):
    (flag,) = transcript(flagging, "C: insomnia", "T: tuesday?", "C: rent").summary.flagged
    assert (flag.index, flag.labels, flag.certainty, flag.exchange) == (2, ["self-harm"], "plain", [0, 1, 2])


def test_a_quoted_line_is_shown_and_is_no_flag(flagging):
    text = "tuesday was good.\n> the rent"
    result = flagging.text(text)
    assert (result.flags, result.predictions["topic"].labels, result.sentences[1].quoted) == ([], [], True)
    assert "quoted from an earlier message" in render_text(text, result)
    assert "Lines quoted" in flagging.journal([{"date": "2026-03-01", "text": text}]).summary.notes[0]
