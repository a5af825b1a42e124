"""The page neither loses work nor misleads."""

import pytest
from playwright.sync_api import expect

from tests.support.page import choose, correct, downloaded, drop, expect_changes, press, read_text
from tests.support.sessions import BOSS, INSOMNIA, OVERDOSE, RENT, typed


@pytest.fixture
def page(known_page):
    return known_page


def test_an_open_report_stays_or_she_is_asked(page):
    drop(page, {"a.txt": typed(RENT)})
    words = page.locator(".passages")
    expect(words).to_contain_text(RENT)
    for name, content, kind in (("a.mp3", bytes(100), "audio/mpeg"), ("a.pdf", b"%PDF-1.4 torn", "application/pdf")):
        choose(page, "Choose a file", name, content, kind)
        expect(page.locator("#problem")).to_contain_text("The report below is the earlier one.")
        expect(words).to_contain_text(RENT)
    question = page.get_by_role("dialog", name="Replace what is open")
    press(page, "Try an example")
    question.get_by_role("button", name="Cancel").click()
    expect(words).to_contain_text(RENT)
    drop(page, {"b.txt": typed(BOSS)})
    press(page, "Replace it")
    expect(words).to_contain_text(BOSS)


def test_typed_text_is_not_replaced_unasked(page):
    press(page, "Text", "tab")
    page.get_by_label("The text to read").fill(RENT)
    press(page, "Try an example")
    page.get_by_role("dialog").get_by_role("button", name="Cancel").click()
    expect(page.get_by_label("The text to read")).to_have_value(RENT)


def test_a_read_goes_on_while_she_is_on_another_tab(page):
    held = []
    page.route("**/v1/report*", lambda route: held.append(route))
    with page.expect_request("**/v1/report*"):
        drop(page, {"a.txt": typed(RENT)})
    press(page, "Text", "tab")
    held[0].continue_()
    expect(page.locator("#progress")).to_be_hidden()
    expect(page.get_by_label("The text to read")).to_be_visible()
    press(page, "Transcript", "tab")
    expect(page.locator(".passages")).to_contain_text(RENT)


def test_back_returns_to_her_place_and_leaving_warns(page):
    drop(page, {"a.txt": typed(*[RENT] * 40, OVERDOSE)})
    link = page.locator(".flag a").nth(1)
    link.click()
    expect(link).not_to_be_in_viewport()
    page.go_back()
    expect(link).to_be_focused()
    expect(link).to_be_in_viewport()
    with page.expect_event("dialog") as warning:
        page.evaluate("setTimeout(() => location.reload())")
    assert warning.value.type == "beforeunload"
    warning.value.dismiss()
    expect(link).to_be_visible()


def test_one_clients_corrections_never_reach_another(page, tmp_path):
    drop(page, {"a.txt": typed(RENT, BOSS)})
    correct(page, RENT, "Topic", ["sleep"])
    press(page, "Clear")
    press(page, "Clear it")
    expect(page.locator(".report")).to_have_count(0)
    assert RENT not in page.content()
    drop(page, {"b.txt": typed(RENT, INSOMNIA)})
    correct(page, INSOMNIA, "Topic", ["money"])
    expect(page.locator("[data-corrected]")).to_have_text([INSOMNIA])
    press(page, "Your changes (1)")
    assert downloaded(page, "topic (1)", tmp_path).read_text("utf-8-sig") == f'text,label\n"{INSOMNIA}","money"\n'
    expect(page.locator("#change-list li")).to_contain_text([INSOMNIA])
    press(page, "Undo")
    expect_changes(page, 0)
    expect(page.locator("[data-corrected]")).to_have_count(0)


def test_a_report_under_edited_text_is_out_of_date(page):
    read_text(page, RENT)
    expect(page.locator(".report")).to_be_visible()
    notice = page.get_by_text("This report is out of date")
    expect(notice).to_be_hidden()
    page.get_by_label("The text to read").fill(BOSS)
    expect(notice).to_be_visible()
    press(page, "Read it")
    expect(page.locator(".words")).to_have_text(BOSS)
    expect(notice).to_be_hidden()


def test_a_text_that_nothing_screened_says_so(visit, serve):
    read_text(page := visit(serve("--only", "sentiment,emotion")), RENT)
    expect(page.locator(".unscreened")).to_contain_text("No topic model looked for words about self-harm")


def test_a_label_steps_through_its_sentences(page):
    read_text(page, f"{RENT} {BOSS} {RENT}")
    label = page.locator(".readings").get_by_role("link", name="money", exact=True)
    for control, sentence in ((label, "s-0-0"), (label, "s-0-2"), (page.get_by_text("2 of 2 · Next"), "s-0-0")):
        control.click()
        expect(page.locator(f"#{sentence}")).to_be_focused()
        expect(page.locator(".visited")).to_have_id(sentence)


def test_a_long_timeline_zooms_and_leads_to_the_passage_on_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 700})
    drop(page, {"a.txt": typed(*[RENT, BOSS] * 100)})
    page.locator(".stretch").nth(3).click()
    assert page.locator(".scroller").evaluate("box => box.scrollLeft / box.scrollWidth") > 0.3
    last = page.locator(".plot .point").last
    last.evaluate("point => point.focus({ preventScroll: true })")  # as Firefox does
    assert 0 < last.bounding_box()["x"] < 375
    page.locator(".plot .point").nth(120).click()
    expect(page.locator("#p-241")).to_be_focused()
