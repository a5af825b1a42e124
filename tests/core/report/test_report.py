import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypersinh import Analyser
from hypersinh.report import render, render_text
from tests.support.sessions import Parsed
from tests.support.tiny_models import ROOT

EXAMPLES = ROOT / "service/static/examples"
MARKUP = "=1+1 <script>alert('x')</script> \"><img src=x> {{ 7*7 }}"


@pytest.mark.parametrize("only", [[], ["topic"], ["sentiment"]])
@pytest.mark.parametrize("name", ["session.vtt", "journal.csv"])
def test_a_report_is_self_contained_and_every_link_leads_to_words(name, only):
    analyser = Analyser(only=only)
    page = Parsed(render((analyser.transcript if name == "session.vtt" else analyser.journal)(EXAMPLES / name)))
    assert page.tags.isdisjoint({"script", "link", "img", "iframe"})
    assert len(page.ids) == len(set(page.ids))
    assert page.links
    assert set(page.links) <= {f"#{name}" for name in page.ids}
    assert not re.search("improv|progress|deceit|lying about", page.text, re.IGNORECASE)


def test_passages_to_read_first_come_first(analyser):
    text = Parsed(render(analyser.transcript(EXAMPLES / "session.vtt"))).text
    places = [text.index(words) for words in ("Read these first", "ending your life?", "Once or twice.", "Timeline")]
    assert places == sorted(places)


def test_a_reply_that_is_flagged_too_is_shown_once(analyser):
    said = {"Counsellor": "Have you thought about suicide?", "Client": "I want to kill myself."}
    text = Parsed(render(analyser.transcript([{"speaker": name, "text": said[name]} for name in said]))).text
    assert text[: text.index("Timeline")].count(said["Client"]) == 1


def test_words_and_names_stay_text(analyser):
    page = Parsed(render(analyser.transcript([{"speaker": MARKUP, "text": MARKUP}], MARKUP)))
    assert page.tags.isdisjoint({"script", "img"})
    assert page.text.count(MARKUP) >= 4


@given(st.text(st.characters(exclude_categories=["Cc", "Cs"]), min_size=1).filter(str.strip))
def test_the_whole_text_is_shown_as_written(analyser, text):
    assert text in Parsed(render_text(text, analyser.text(text, ["mood", "worry"]))).text


def test_the_command_writes_the_services_report(cli, client, tiny_models_dir, tmp_path):
    out, journal = tmp_path / "report.html", EXAMPLES / "journal.csv"
    run = cli("report", journal, "--out", out, "--json", models_dir=tiny_models_dir)
    assert len(json.loads(run.stdout)["entries"]) == 25
    assert "25 entries, 2 Feb 2026 to 18 Mar 2026" in run.stderr
    with journal.open("rb") as file:
        assert out.read_bytes() == client.post("/v1/journal?format=html", data={"file": file}).data
    assert out.stat().st_mode & 0o077 == 0


def test_the_command_explains_and_loses_nothing(cli, tmp_path):
    (journal := tmp_path / "journal.csv").write_text(content := "date,text\n03/04/2026,Tired.")
    assert "names the input" in cli("report", journal, "--out", journal).stderr
    assert journal.read_text() == content
    run = cli("report", journal, "--out", tmp_path / "report.html")
    assert (run.returncode, (tmp_path / "report.html").exists()) == (1, False)
    assert "--date-order" in run.stderr
    assert "2026-04-03" in cli("report", journal, "--json", "--date-order", "day-first").stdout
