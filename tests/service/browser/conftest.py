import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.processes import Server

PATIENCE = 120_000  # milliseconds; it only ends a hang
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None:
        pytest.skip("The page's tests need Chromium on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """`visit(server)` opens the page. Every test also checks that it stays private, and breaks no rule."""
    context, faults = browser.new_context(), []
    context.set_default_timeout(PATIENCE)

    def open_page(server):
        page, own = context.new_page(), (server.url, "data:", "blob:")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        page.goto(server.url)
        return page

    yield open_page
    assert faults == []
    assert context.storage_state(indexed_db=True) == {"cookies": [], "origins": []}
    context.close()


@pytest.fixture
def page(visit, server):
    return visit(server)


@pytest.fixture(scope="session")
def known_server(practice, tmp_path_factory):
    only = ",".join(practice["only"])
    started = Server(tmp_path_factory.mktemp("server") / "log", "--only", only, models_dir=practice["models_dir"])
    yield started
    started.stop()


@pytest.fixture
def known_page(visit, known_server):
    """The page of a service whose every reading is known."""
    return visit(known_server)
