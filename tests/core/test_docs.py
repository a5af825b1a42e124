"""What the docs say about the tree is true."""

import json
import re
import subprocess
import sys

import pytest

from docs.make_example import EXAMPLE
from hypersinh.settings import Settings
from tests.support.replies import nearly
from tests.support.tiny_models import ROOT

README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").glob("*.md"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_reference_is_current():
    made = subprocess.run([sys.executable, ROOT / "docs" / "make_reference.py"], capture_output=True, check=True)
    assert (ROOT / "docs" / "reference.md").read_bytes() == made.stdout, "Run: make docs"


def test_the_readmes_reply_is_real(client):
    example = EXAMPLE.search(README.read_text(encoding="utf-8"))
    reply = client.post("/v1/text", json=json.loads(example["request"])).json
    assert json.loads(example["reply"]) == nearly(reply, 0.01), "Run: make docs"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES if f"(docs/{page.name})" not in README.read_text(encoding="utf-8")] == []


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)
def test_links_lead_somewhere_and_settings_exist(page):
    text = page.read_text(encoding="utf-8")
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    named = {name.lower() for name in re.findall(r"\bHYPERSINH_(\w*[A-Z])\b", text)}
    assert named <= Settings.model_fields.keys()
