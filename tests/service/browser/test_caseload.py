"""One client across sessions, and the inbox."""

import pytest
from playwright.sync_api import expect

from tests.support.page import correct, drop, expect_changes, press, saved
from tests.support.sessions import ASIDE, BOSS, OVERDOSE, RENT, STEP, typed

FILES = {"2026-03-14.txt": typed(RENT, OVERDOSE), "first.txt": typed(BOSS, RENT)}


@pytest.fixture
def page(known_page):
    return known_page


def test_several_files_are_one_case_with_progress_and_dates(page, tmp_path):
    held = []
    page.route(
        "**/v1/case",
        lambda route: held.append(route) if b"first.txt" in route.request.post_data_buffer else route.continue_(),
    )
    drop(page, FILES | {"copy 2026-03-14.txt": FILES["2026-03-14.txt"], "sums.csv": "a,b\n1,2"})
    expect(page.locator("#progress-words")).to_have_text("Reading the files: 2 of 4 done…")
    held[0].continue_()
    page.unroute("**/v1/case")
    sent, dates = [], page.locator(".session summary b")
    expect(dates).to_have_text(["14 Mar 2026", "No date"])
    expect(page.locator("#failed")).to_contain_text("sums.csv")
    expect(page.get_by_text("so it counts once").first).to_be_visible()
    page.on("request", lambda request: request.url.endswith("v1/case") and sent.append(request))
    press(page, "Set the dates")
    page.get_by_label("2026-03-14.txt").fill("2026-03-15")
    page.get_by_label("first.txt").fill("2026-03-07")
    press(page, "Keep")
    expect(dates).to_have_text(["7 Mar 2026", "15 Mar 2026"])
    assert len(sent) == 3
    press(page, "Dismiss this flag")
    expect_changes(page, 1)
    expect(dates).to_have_count(2)
    assert saved(page, "The note, for Word", tmp_path).name == "case-note-2026-03-15.docx"
    whole = saved(page, "The full report, with every transcript", tmp_path).read_text("utf-8")
    assert (whole.count("The whole transcript"), "sums.csv" in whole, "counts once" in whole) == (2, True, True)
    assert "1 flag dismissed" in whole


def test_a_cases_note_takes_edits_and_leads_to_its_sources(page):
    drop(page, {"03-04-2026.txt": typed(OVERDOSE, RENT, STEP), "14-03-2026.csv": ASIDE})
    press(page, "See the note")
    sheet = page.locator(".sheet")
    for count in (1, 2):
        sheet.get_by_role("button", name="Dismiss this flag").first.click()
        expect_changes(page, count)
    expect(sheet).not_to_contain_text(OVERDOSE)
    sheet.get_by_role("link", name=STEP).click()
    expect(page.get_by_role("button", name=STEP)).to_be_focused()
    expect(page.locator(".facts")).to_contain_text("3 Apr 2026")
    page.go_back()
    expect(sheet.get_by_role("link", name=STEP)).to_be_focused()
    press(page, "Drop")
    expect(sheet).not_to_contain_text(STEP)


def test_a_session_opens_from_its_case_and_its_edits_come_back(page):
    drop(page, FILES)
    link = page.get_by_role("link", name=OVERDOSE)
    link.click()
    expect(page.locator("#p-3")).to_be_focused()
    page.go_back()
    expect(link).to_be_focused()
    press(page, "Dismiss this flag")
    expect(link).to_have_count(0)
    page.locator(".session summary", has_text="first.txt").click()
    press(page, "Open this session")
    correct(page, BOSS, "Topic", ["sleep"])
    press(page, "← All sessions")
    expect(page.locator("#by-session")).to_contain_text("Sleep")
    expect_changes(page, 2)


def test_a_later_session_can_join_the_open_one(page):
    first, second = ({name: text} for name, text in FILES.items())
    drop(page, first)
    press(page, "Dismiss this flag")
    expect_changes(page, 1)
    drop(page, second)
    press(page, "Same client: see them together")
    expect(page.locator(".session")).to_have_count(2)
    expect_changes(page, 1)


def test_many_peoples_messages_open_as_an_inbox(page, tmp_path):
    rows = [f"{name},{RENT}" for name in ("Ann", "Bo", "Cy", "Di", "Ed", "Flo")]
    drop(page, {"a.csv": "\n".join(["From,Message", *rows, f"Gus,{OVERDOSE}"])})
    expect(page.get_by_role("tab", name="Inbox")).to_have_attribute("aria-selected", "true")
    expect(page.locator(".message").first).to_contain_text("Gus")
    totals = saved(page, "The totals, with small counts hidden", tmp_path).read_text("utf-8-sig")
    assert (totals.startswith("category,label,people"), "self-harm" in totals, "Gus" in totals) == (True, False, False)
    press(page, "Dismiss this flag")
    expect(page.locator(".message").last).to_contain_text("flag dismissed")
    press(page, "Change")
    page.get_by_label("It is").select_option("transcript")
    press(page, "Read it this way")
    press(page, "Read it again")
    expect(page.get_by_role("heading", name="Transcript report")).to_be_visible()
