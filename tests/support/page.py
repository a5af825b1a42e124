"""What a user does on the web page."""

from playwright.sync_api import expect

from tests.support.tiny_models import ROOT

EXAMPLES = ROOT / "service/static/examples"
_DROP = """(files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def drop(page, files):
    page.evaluate(_DROP, {name: text.decode() if isinstance(text, bytes) else text for name, text in files.items()})


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def choose(page, button, name, content, kind="application/octet-stream"):
    with page.expect_file_chooser() as chooser:
        press(page, button)
    chooser.value.set_files({"name": name, "mimeType": kind, "buffer": content})


def read_text(page, text):
    press(page, "Text", "tab")
    page.get_by_label("The text to read").fill(text)
    press(page, "Read it")


def downloaded(page, button, folder):
    with page.expect_download() as download:
        press(page, button)
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def saved(page, choice, folder):
    press(page, "Save")
    return downloaded(page, choice, folder)


def expect_changes(page, count):
    expect(page.locator("#changes")).to_have_text(f"Your changes ({count})")


def correct(page, sentence, model, labels):
    page.get_by_role("button", name=sentence).press("Enter")
    page.locator("#label-sets summary", has_text=model).click()
    group = page.get_by_role("group", name=model, exact=True)
    for box in group.locator("[type=checkbox]:checked").element_handles():
        box.uncheck()
    for label in labels:
        group.get_by_label(label, exact=True).check()
    press(page, "Keep")
    expect(page.get_by_role("button", name=f"{model.lower()}: {', '.join(labels) or 'none'}").last).to_be_focused()
