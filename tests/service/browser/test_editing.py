"""The note, and a counsellor's changes to it."""

import csv
import io
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from hypersinh.training.data.examples import read_texts
from tests.support.page import correct, downloaded, drop, expect_changes, press, read_text, saved
from tests.support.sessions import BOSS, INSOMNIA, OVERDOSE, RENT, typed, words_in

PLAIN = "It is tuesday today."


@pytest.fixture
def page(known_page):
    return known_page


def saved_words(page, choice, folder):
    file = saved(page, choice, folder)
    return file.name, words_in(SimpleNamespace(name=file.name, data=file.read_bytes()))


def test_her_edits_are_in_all_that_she_saves_and_prints(page, tmp_path):
    drop(page, {"2026-03-14.txt": typed(RENT, OVERDOSE, BOSS, PLAIN)})
    correct(page, BOSS, "Topic", ["sleep"])
    page.get_by_role("button", name=PLAIN).click()
    page.get_by_label("Quote it in the note").check()
    press(page, "Keep")
    expect_changes(page, 2)
    press(page, "See the note")
    sheet = page.locator(".sheet")
    press(page, "Dismiss this flag")
    expect_changes(page, 3)
    sheet.locator(".line", has_text=RENT).get_by_role("button", name="Drop").click()
    expect_changes(page, 4)
    press(page, "Your lines")
    page.get_by_role("textbox", name="Your own lines").fill("Review <b>soon</b>.")
    press(page, "Keep")
    expect(sheet.get_by_text("Review <b>soon</b>.")).to_be_visible()
    press(page, "Set the date")
    page.get_by_label("2026-03-14.txt").fill("2026-03-15")
    press(page, "Keep")
    expect(sheet).to_contain_text("15 Mar 2026")

    for choice, suffix in (("The note, for Word", "docx"), ("The note, as a web page", "html")):
        name, words = saved_words(page, choice, tmp_path)
        assert name == f"session-note-2026-03-15.{suffix}"
        assert [part for part in ("Review <b>soon</b>.", "Sleep", PLAIN) if part not in words] == []
        assert [part for part in (OVERDOSE, RENT, "Work") if part in words] == []
    name, words = saved_words(page, "The full report", tmp_path)
    assert (name, "1 flag dismissed" in words, "Review <b>" in words) == ("session-report-2026-03-15.html", True, True)

    sheet.get_by_role("link", name=PLAIN).click()
    expect(page.get_by_role("button", name=PLAIN)).to_be_focused()
    page.emulate_media(media="print")
    expect(sheet).to_be_visible()
    expect(page.locator(".passages")).to_be_hidden()
    expect(page.locator("button:visible")).to_have_count(0)
    page.emulate_media(media="screen")
    press(page, "Your changes (4)")
    expect(page.locator("#change-list")).to_contain_text(OVERDOSE)
    press(page, "Undo all")
    expect(page.locator(".card.first")).to_contain_text(OVERDOSE)


def test_she_adds_a_step_that_the_model_missed(page):
    drop(page, {"a.txt": typed(RENT, PLAIN)})
    expect(page.locator("#steps")).to_contain_text("None was found")
    page.get_by_role("button", name=PLAIN).click()
    page.get_by_label("Add it to the steps").check()
    press(page, "Keep")
    expect(page.locator("#steps")).to_contain_text(PLAIN)


def test_a_texts_flag_is_dismissed(page):
    read_text(page, f"{RENT} {OVERDOSE}")
    press(page, "Dismiss this flag")
    expect(page.get_by_text("The counsellor dismissed a flag: self-harm.")).to_be_visible()
    expect(page.locator(".first")).to_have_count(0)


def test_her_lines_outlast_a_failed_request(page):
    drop(page, {"a.txt": typed(RENT)})
    press(page, "Your lines")
    page.get_by_role("textbox", name="Your own lines").fill("Ring on Monday.")
    page.route("**/v1/report*", lambda route: route.abort())
    press(page, "Keep")
    expect(page.locator("#problem")).to_contain_text("did not answer")
    press(page, "Your lines")
    expect(page.get_by_role("textbox", name="Your own lines")).to_have_value("Ring on Monday.")


def test_corrections_download_as_training_tables(page, tmp_path):
    first = '=Well, the "rent" is awful…'
    read_text(page, f"{first}\n{INSOMNIA}")
    correct(page, first, "Topic", ["sleep", "work"])
    correct(page, INSOMNIA, "Topic", [])
    correct(page, first, "Sentiment", ["positive"])
    expect(page.locator(".sentence.positive[data-corrected]")).to_have_text(first)
    press(page, "Your changes (3)")
    topics = downloaded(page, "topic (2)", tmp_path)
    rows = list(csv.reader(io.StringIO(topics.read_text("utf-8-sig"))))
    assert rows == [["text", "label"], [f"'{first}", "sleep|work"], [INSOMNIA, ""]]
    assert read_texts(topics).labels == ["sleep|work", ""]
    assert read_texts(downloaded(page, "sentiment (1)", tmp_path)).labels == ["positive"]


def test_the_dialog_is_short_on_a_phone_and_by_keyboard(visit, server):
    page = visit(server)
    page.set_viewport_size({"width": 375, "height": 667})
    read_text(page, RENT)
    sentence, keep = page.get_by_role("button", name=RENT), page.get_by_role("button", name="Keep")
    sentence.press("Enter")
    assert page.get_by_role("dialog").bounding_box()["height"] < 450
    page.keyboard.press("Escape")
    expect(sentence).to_be_focused()
    sentence.press("Enter")
    page.locator("#label-sets summary", has_text="Topic").press("Enter")
    expect(keep).to_be_in_viewport()
    for key in ("Tab", "ArrowRight", "Space", "Tab"):
        page.keyboard.press(key)
    expect(keep).to_be_focused()
    page.keyboard.press("Enter")
    corrected = page.get_by_role("button", name="corrected · topic:")
    expect(corrected).to_be_focused()
    expect(corrected).to_be_in_viewport()
