"""Saved reports and notes, as a browser shows and prints them."""

import datetime
import io
import re

import pytest
from PIL import Image
from playwright.sync_api import expect
from pypdfium2 import PdfDocument

from hypersinh.readers.documents import Document
from hypersinh.report import render, render_note, render_photo, render_text
from hypersinh.report.note import write_note
from hypersinh.report.sheet import PAGE_HEIGHT, height
from hypersinh.results import FaceResult, ImageResult
from tests.support.sessions import BOSS, INSOMNIA, OVERDOSE, QUESTION, RENT, RESPONSE, STEP, typed
from tests.support.tiny_models import ROOT

PHONE, DESKTOP = 375, 1280
MISSED = """points => points.filter((point) => {
  point.scrollIntoView({ block: "center", inline: "center" });
  const { x, y, width, height } = point.getBoundingClientRect();
  return [-7, 0, 7].some((by) => document.elementFromPoint(x + width / 2 + by, y + height / 2).closest("a") !== point);
}).length"""


@pytest.fixture
def show(browser, tmp_path):
    context = browser.new_context()

    def open_report(html, width=DESKTOP, fragment=""):
        (file := tmp_path / "report.html").write_text(html, "utf-8")
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(file.as_uri() + fragment)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield open_report
    context.close()


@pytest.fixture(scope="module")
def hour(known):
    """260 turns of the client's, in bursts, with two flags and more topics and steps than a page has room for."""
    turns, rambling = [], "and it is tuesday today and the day was tuesday " * 3
    for at in range(260):
        line = OVERDOSE if at in (40, 200) else [RENT, BOSS, INSOMNIA, STEP][at % 4]
        said = f"{line[:-1]} {rambling if at % 2 else ''}{at}. The day was {'good' if at > 130 else 'awful'}."
        start = 140 * (at // 10) + 2 * (at % 10)
        turns.append({"speaker": "Ruth", "text": f"{RESPONSE} {QUESTION}", "start": start})
        turns.append({"speaker": "Maya", "text": said, "start": start + 1})
    return known.transcript(turns, "Maya")


def pages(page, paper="Letter"):
    return len(re.findall(rb"/Type /Page\b", page.pdf(format=paper)))


def test_an_hour_prints_on_one_page_unless_all_is_asked_for(show, hour):
    assert len(hour.summary.flagged) == 2
    assert [pages(show(render_note(hour)), paper) for paper in ("A4", "Letter")] == [1, 1]
    page = show(render(hour))
    expect(page.get_by_role("heading", name="Session note")).to_be_hidden()
    assert pages(page) == 1
    for whole in (page, show(render(hour), fragment="#full")):
        page.get_by_label("Print all of this").check()
        whole.emulate_media(media="print")
        expect(whole.get_by_role("heading", name="The whole transcript")).to_be_visible()
        expect(whole.get_by_role("heading", name="Session note")).to_be_hidden()
        page.emulate_media(media="screen")


def test_a_note_that_its_flags_nearly_fill_is_still_one_page(show, known):
    said = [("Maya", f"{OVERDOSE} {'It is tuesday today. ' * 5}"), ("Ruth", f"{RESPONSE} " * 7), ("Maya", RENT)]
    result = known.transcript(
        [{"speaker": name, "text": text} for name, text in [*said, ("Ruth", RESPONSE)] * 10], "Maya"
    )
    assert height(write_note(result)) > PAGE_HEIGHT
    assert pages(show(render_note(result)), "A4") == 1


@pytest.mark.parametrize("width", [PHONE, DESKTOP])
def test_no_point_lies_under_a_neighbour(show, known, hour, width):
    days = [datetime.date(2025, 1, 1) + datetime.timedelta(at // 3 + 200 * (at > 60)) for at in range(120)]
    diary = known.journal([{"date": day, "text": RENT} for day in days])
    for result, count in ((diary, 120), (hour, 260)):
        page = show(render(result), width)
        expect(page.locator(".plot .point")).to_have_count(count)
        assert page.locator(".point").evaluate_all(MISSED) == 0
    page.locator(".stretch").nth(3).click()
    assert 0.4 < page.locator(".scroller").evaluate("box => box.scrollLeft / box.scrollWidth") < 0.7
    page.locator(".plot .point").nth(150).click()
    expect(page.locator(".passage:target")).to_have_attribute("id", "p-301")


def test_a_link_in_a_case_opens_its_session(show, known):
    page = show(render(known.case([("2026-03-07.txt", typed(BOSS)), ("2026-03-14.txt", typed(RENT, OVERDOSE))])), PHONE)
    expect(page.locator("#f1-p-3")).to_be_hidden()
    page.get_by_role("link", name=OVERDOSE).click()
    expect(page.locator("#f1-p-3")).to_be_in_viewport()


def test_each_sessions_tone_stands_under_its_name(show, known):
    files = [("2026-03-07.txt", typed(BOSS)), ("2026-03-14.txt", typed(RENT)), ("WWWWWWWWWWWW.txt", typed(INSOMNIA))]
    page = show(render(known.case(files)), 700)
    names, dots = (
        [box["x"] + box["width"] / 2 for part in page.locator(parts).all() for box in [part.bounding_box()]]
        for parts in ("#by-session thead th", "#by-session .dot")
    )
    assert dots == pytest.approx(names, abs=1)


def test_a_printed_inbox_has_the_whole_of_a_flagged_message(show, known):
    table = f"From,Message\nAnn,{OVERDOSE} {BOSS}\n".encode()
    page = show(render(known.inbox(Document("a.csv", table, known.settings))))
    expect(page.get_by_text(BOSS)).to_be_hidden()
    assert BOSS in PdfDocument(page.pdf())[0].get_textpage().get_text_range()


def test_a_long_email_has_a_few_readings_above_its_words_on_a_phone(show, analyser):
    text = (ROOT / "service/static/examples/journal.csv").read_text("utf-8")
    result = analyser.text(text, ["topic"])
    result.predictions["topic"].labels = labels = ["sleep", "work", "money", "family", "grief"]
    result.predictions["topic"].evidence = {label: [at, at + 9] for at, label in enumerate(labels)}
    for sentence in result.sentences:
        sentence.predictions["topic"].labels, sentence.predictions["topic"].uncertain = ["work", "grief"], False
    page = show(render_text(text, result), PHONE)
    expect(page.locator(".readings .chip:visible")).to_have_text(["work", "grief", "sleep unsure"])
    assert page.locator(".readings").bounding_box()["y"] < page.locator(".words").bounding_box()["y"]
    page.get_by_label("work: sentence 2 of 2").click()
    expect(page.locator(".sentence:target")).to_have_attribute("id", "s-0-10")


def test_faces_are_numbered_from_the_left_each_with_its_thumbnail(show, analyser):
    photo = Image.new("RGB", (600, 200), "red")
    photo.paste("blue", (300, 0, 600, 200))
    photo.save(file := io.BytesIO(), "PNG")
    predictions = analyser.image(file.getvalue(), "colour").predictions
    faces = [FaceResult(box=box, predictions=predictions) for box in ((400, 40, 120, 120), (60, 60, 50, 50))]
    page = show(render_photo(file.getvalue(), ImageResult(faces=faces), 60))
    picture, first = page.locator(".photo img").bounding_box(), page.locator(".face rect").first.bounding_box()
    assert first["x"] - picture["x"] == pytest.approx(60, abs=4)
    thumbnails = [
        Image.open(io.BytesIO(image.screenshot())).convert("RGB") for image in page.locator(".faces img").all()
    ]
    assert [max(range(3), key=thumbnail.getpixel((30, 30)).__getitem__) for thumbnail in thumbnails] == [0, 2]
    assert page.locator(".face text").first.bounding_box()["height"] < 24
