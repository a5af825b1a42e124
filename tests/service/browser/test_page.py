import docx
from playwright.sync_api import expect

from tests.support.page import EXAMPLES, choose, drop, press, read_text, saved
from tests.support.tiny_models import picture


def test_each_tab_has_an_example(page):
    for tab, part in {
        "Transcript": ".point",
        "Journal": ".point",
        "Text": ".sentence.negative",
        "Photo": ".face",
    }.items():
        press(page, tab, "tab")
        press(page, "Try an example")
        expect(page.get_by_role("heading", name=f"{tab} report")).to_be_focused()
        expect(page.locator(f".report {part}").first).to_be_visible()
        expect(page.get_by_text("This example is fictional")).to_be_visible()
    expect(page.locator(".face")).to_have_count(2)
    expect(page.locator(".report .faces img")).to_have_count(2)
    press(page, "Inbox", "tab")
    press(page, "Try an example")
    expect(page.locator(".message")).to_have_count(8)


def test_pasted_text_is_highlighted_and_stays_text(page):
    read_text(
        page, "😞 I feel hopeless and miserable. <img src=x onerror=alert(1)>\nI am so happy with how my day went."
    )
    expect(page.locator(".words .negative").first).to_have_text("😞 I feel hopeless and miserable.")
    expect(page.locator(".words .positive").last).to_have_text("I am so happy with how my day went.")
    expect(page.locator(".words")).to_contain_text("<img src=x onerror=alert(1)>")
    styles = page.locator(".key .sentence").evaluate_all("all => all.map(s => getComputedStyle(s).textDecorationStyle)")
    assert styles == ["dotted", "solid"]
    press(page, "Clear")
    expect(page.get_by_label("The text to read")).to_have_value("")
    assert "hopeless" not in page.content()


def test_a_photo_without_a_face_says_so(page):
    press(page, "Photo", "tab")
    choose(page, "Choose a file", "wall.png", picture("grey", (200, 200)))
    expect(page.get_by_text("No face was found")).to_be_visible()


def test_the_keyboard_leads_from_a_point_to_its_words_and_back(page):
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", name="Journal report")).to_be_focused()
    page.locator(".plot .point").first.focus()
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".passage:focus")).to_contain_text("Awake at three again")
    expect(page.locator(".passage:focus")).to_be_in_viewport()
    page.keyboard.press("Escape")
    expect(page.locator(".plot .point").nth(2)).to_be_focused()
    assert "#" not in page.url


def test_the_guess_can_be_changed_and_the_saved_file_is_the_commands(page, cli, tiny_models_dir, tmp_path):
    drop(page, {"session.vtt": (EXAMPLES / "session.vtt").read_text()})
    expect(page.locator(".facts")).to_contain_text("client: Maya Lindqvist (a guess)")
    page.get_by_label("Maya Lindqvist", exact=True).uncheck()
    page.get_by_label("Ruth Okafor", exact=True).check()
    expect(page.locator(".facts")).to_contain_text("client: Ruth Okafor")
    cli(
        "report",
        EXAMPLES / "session.vtt",
        "--client",
        "Ruth Okafor",
        "--out",
        tmp_path / "command.html",
        models_dir=tiny_models_dir,
    )
    file = saved(page, "The full report", tmp_path)
    assert file.read_bytes() == (tmp_path / "command.html").read_bytes()

    page.emulate_media(media="print")
    expect(page.locator("button:visible")).to_have_count(0)
    expect(page.get_by_role("heading", name="Read these first")).to_be_visible()

    alone = page.context.new_page()
    alone.goto(file.as_uri())
    expect(alone.locator(".card").first).to_have_css("border-radius", "14px")
    alone.locator(".plot .point").last.click()
    expect(alone.locator(".passage:target")).to_be_in_viewport()


def test_it_fits_a_tablet_and_a_phone(page):
    press(page, "Try an example")
    expect(page.locator(".report")).to_be_visible()
    for width in (1024, 768, 375):
        page.set_viewport_size({"width": width, "height": 1000})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_ambiguous_dates_are_asked_about(page):
    press(page, "Journal", "tab")
    choose(page, "Choose a file", "diary.csv", b"date,text\n03/04/2026,Tired.\n05/04/2026,Rested.")
    press(page, "3 April")
    expect(page.locator(".facts")).to_have_text("2 entries · 3 Apr 2026 to 5 Apr 2026")


def test_a_topic_only_service_with_a_key_and_a_small_limit(visit, serve):
    server = serve("--only", "topic", api_key="right", max_body_bytes=2**16)
    page = visit(server)
    page.get_by_label("Key", exact=True).fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_text("That key was not accepted.")).to_be_visible()
    page.get_by_label("Key", exact=True).fill("right")
    page.keyboard.press("Enter")
    expect(page.get_by_role("tab")).to_have_text(["Transcript", "Journal", "Text", "Inbox"])

    press(page, "Try an example")
    expect(page.get_by_role("heading", name="Main topics")).to_be_visible()
    expect(page.locator(".lane .point").first).to_be_visible()
    expect(page.get_by_role("button", name="Add the recording")).to_be_hidden()

    choose(page, "Choose a file", "long.txt", b"Client: words\n" * 10_000)
    expect(page.locator("#problem")).to_contain_text("The file is 0.134 MB, and the service takes up to 0.0625 MB.")
    choose(page, "Choose a file", "notes.csv", b"a,b\n1,2")
    expect(page.locator("#problem")).to_contain_text("No column of this table holds anyone's words")
    server.stop()
    choose(page, "Choose a file", "short.txt", b"Client: words")
    expect(page.locator("#problem")).to_contain_text("The service did not answer")


def test_progress_is_shown_and_can_be_cancelled(page):
    page.route("**/v1/text*", lambda route: None)  # never answered
    read_text(page, "Waiting.")
    expect(page.get_by_role("progressbar", name="Reading the text…")).to_be_visible()
    press(page, "Cancel")
    expect(page.locator("#progress")).to_be_hidden()
    expect(page.locator("#problem")).to_be_hidden()


def test_any_file_opens_on_its_own_tab_and_can_be_read_another_way(page):
    rows = [
        "Date,Name,Message,Seen",
        "14/03/2026,Jo,I feel so low today.,no",
        "15/03/2026,Jo P,I slept a bit better.,no",
    ]
    press(page, "Photo", "tab")
    drop(page, {"a.csv": "\n".join([*rows, "16/03/2026,Ruth,How are you now?,yes"])})
    expect(page.get_by_role("tab", name="Transcript")).to_have_attribute("aria-selected", "true")
    press(page, "Change")
    page.get_by_role("combobox", name="Jo P", exact=True).select_option(label="The same person as Jo")
    press(page, "Read it this way")
    expect(page.locator("#how-read")).to_contain_text("Jo (the client, a guess) · Ruth")
    press(page, "Yes, that’s right")
    expect(page.locator("#how-read")).to_contain_text("Jo (the client) · Ruth")
    press(page, "Change")
    page.get_by_label("Speakers are in").select_option("none")
    press(page, "Read it this way")
    expect(page.get_by_role("heading", name="Journal report")).to_be_focused()
    page.get_by_text("of text set aside").click()
    expect(page.locator("#set-aside").get_by_text("Ruth")).to_be_visible()


def test_a_flag_in_text_that_was_set_aside_is_shown(page):
    press(page, "Text", "tab")
    drop(page, {"a.txt": "?? March\nI am going to kill myself tonight.\n14 March 2026\nWent for a walk."})
    expect(page.get_by_role("region", name="Read these first")).to_contain_text("kill myself")
    expect(page.locator(".note").last).to_contain_text("Line 1 looks like a date but cannot be read")


def test_a_flag_in_a_margin_comment_is_not_lost_on_the_text_tab(page, tmp_path):
    document = docx.Document()
    document.add_comment(document.add_paragraph("Went for a walk.").runs, "I am going to kill myself tonight.")
    document.save(file := tmp_path / "a.docx")
    press(page, "Text", "tab")
    page.set_input_files("#panel-transcript input", file)
    expect(page.get_by_role("region", name="Read these first")).to_contain_text("kill myself")


def test_a_recording_is_told_to_be_transcribed(page):
    choose(page, "Choose a file", "session.mp3", bytes(100), "audio/mpeg")
    expect(page.get_by_role("alert").first).to_contain_text("This is a recording. Transcribe it first")


def test_the_pages_own_styles_leave_a_photos_report_as_it_is_saved(page):
    press(page, "Photo", "tab")
    press(page, "Try an example")
    expect(page.locator(".faces .meters span").first).to_have_css("background-color", "rgba(0, 0, 0, 0)")
