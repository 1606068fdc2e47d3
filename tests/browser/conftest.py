import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

# The headless shell is the same engine without the windows, and needs a fifth less time.
BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, [*BROWSERS, playwright.chromium.executable_path])), None)
        if path is None or not Path(path).exists():
            pytest.skip("Chromium is not installed.")
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def new_page(chromium):
    """Each page is another person's browser. A script error or a blocked resource on any fails the test."""
    contexts, faults = [], []

    def new_page(**options):
        contexts.append(chromium.new_context(**options))
        contexts[-1].on("weberror", lambda error: faults.append(str(error.error)))
        contexts[-1].on(
            "console", lambda line: "Content Security Policy" in line.text and faults.append(line.text)
        )
        return contexts[-1].new_page()

    yield new_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def visit(committed_study, live_server, new_page):
    """Open a page of the study as one of its members."""

    def visit(member, name="next", *arguments, **options):
        page = new_page(base_url=live_server.url, **options)
        session = committed_study.client(member).cookies["consilium_session"]
        page.context.add_cookies([{"name": session.key, "value": session.value, "url": live_server.url}])
        page.goto(committed_study.url(name, *arguments))
        return page

    return visit
