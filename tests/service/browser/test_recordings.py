import json
from itertools import cycle

import pytest
from playwright.sync_api import expect

from tests.support.page import choose, drop, press
from tests.support.tiny_models import ROOT

# The example photo for 20 seconds, in which the left face smiles and the right one is sad; then its mirror image.
VIDEO = ROOT / "tests/service/browser/two_faces.webm"
# Its first half, with the right camera off.
CAMERA_OFF = VIDEO.with_name("one_face.webm")


def session(*starts):
    said = "I feel utterly miserable and hopeless."
    speakers = cycle(("Client", "Sam"))
    turns = [{"speaker": next(speakers), "text": said, "start": start, "end": start + 8} for start in starts]
    return {"session.json": json.dumps(turns)}


def add_recording(page, video=VIDEO):
    choose(page, "Add the recording", "session.webm", video.read_bytes(), "video/webm")


def test_a_recording_is_sampled_in_the_browser(visit, serve):
    page, video = visit(serve(max_frames=4)), VIDEO.read_bytes()
    said = "I feel utterly miserable and hopeless."
    turns = [{"speaker": "Client", "text": said, "start": start, "end": start + 15} for start in (2, 22)]
    choose(page, "Choose a file", "session.json", json.dumps(turns).encode())

    choose(page, "Add the recording", "broken.mp4", b"not a video", "video/mp4")
    expect(page.locator("#problem")).to_contain_text("cannot play that recording")

    page.evaluate(
        "() => { const send = fetch; window.sent = []; fetch = (to, how) => (sent.push(how.body), send(to, how)) }"
    )
    choose(page, "Add the recording", "session.webm", video, "video/webm")
    press(page, "Face 1")
    expect(page.locator("#moments .theme a")).to_have_attribute("href", "#p-0")
    expect(page.locator("#moments")).to_contain_text("4 frames")
    expect(page.locator("#moments")).to_contain_text("words read as negative, while the expression reads as happiness")
    assert page.evaluate("[...sent.at(-1).keys()]") == ["file", "frames", "client_face", "edits"]
    assert all(body.startswith('{"image":"data:image/jpeg') for body in page.evaluate("sent.slice(0, -1)"))

    choose(page, "Change the recording", "session.webm", video, "video/webm")
    press(page, "Face 2")
    expect(page.locator("#moments .theme a")).to_have_attribute("href", "#p-1")


@pytest.fixture
def compared(page):
    drop(page, session(2, 22))
    add_recording(page)
    face = page.get_by_role("button", name="Face 2").bounding_box()
    still = page.locator("#faces canvas").bounding_box()
    assert (face["x"] + face["width"] / 2 - still["x"]) / still["width"] == pytest.approx(0.75, abs=0.05)
    press(page, "Face 1")
    expect(page.locator("#moments .theme a")).to_have_attribute("href", "#p-0")
    return page


def test_a_moment_plays_from_its_time(compared):
    time = float(compared.locator("[data-time]").get_attribute("data-time"))
    press(compared, "Play from here")
    player = compared.locator("#player")
    expect(player).to_have_js_property("readyState", 4)
    expect(player).to_have_js_property("paused", False)
    player.evaluate("video => new Promise((played) => (video.ontimeupdate = () => video.played.length && played()))")
    assert player.evaluate("video => video.played.start(0)") == pytest.approx(time, abs=0.5)
    press(compared, "Close")
    expect(player).to_have_js_property("paused", True)


def test_another_client_has_the_moments_worked_out_again(compared):
    client, sam = (compared.get_by_role("checkbox", name=name, exact=True) for name in ("Client", "Sam"))
    client.uncheck()
    sam.check()
    compared.locator("#face-dialog").get_by_role("button", name="Cancel").click()
    expect(client).to_be_checked()
    expect(sam).not_to_be_checked()
    expect(compared.locator("#moments .theme a")).to_have_attribute("href", "#p-0")

    sam.check()
    expect(compared.locator("#problem")).to_contain_text("Tick only one client")
    client.uncheck()
    press(compared, "Face 2")
    expect(compared.locator("#moments .theme a")).to_have_attribute("href", "#p-1")


def test_a_lone_face_is_not_taken_for_the_clients(page):
    drop(page, session(2, 11))
    add_recording(page, CAMERA_OFF)
    expect(page.get_by_role("dialog", name="Is this the client?").locator("canvas")).to_be_visible()
    press(page, "The client is not shown")
    expect(page.locator("#problem")).to_contain_text("does not show the client")
    expect(page.locator("#moments")).to_have_count(0)
    add_recording(page, CAMERA_OFF)
    press(page, "Yes, this is the client")
    expect(page.locator("#moments")).to_contain_text("reads as happiness")


def test_a_short_recording_or_two_clients_are_told_before_any_still_is_sent(page):
    drop(page, session(2, 22, 1800))
    expect(page.locator(".report")).to_be_visible()
    stills = []
    page.on("request", lambda request: "v1/image" in request.url and stills.append(request))
    add_recording(page)
    question = page.get_by_role("dialog", name="This recording is too short")
    expect(question).to_contain_text("the client still speaks after 30 minutes")
    question.get_by_role("button", name="Cancel").click()
    page.get_by_role("checkbox", name="Sam").check()
    expect(page.locator("[data-client=true]")).to_have_count(2)
    press(page, "Add the recording")
    expect(page.locator("#problem")).to_contain_text("Tick only one client")
    assert stills == []
