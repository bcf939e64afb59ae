import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    with sync_playwright() as playwright:
        # Without one on the PATH, Playwright uses its own, or says how to install it.
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def tabs(browser):
    """Opens tabs. An error in a script, or a request that leaves this machine, fails the test."""
    context, faults = browser.new_context(viewport={"width": 1360, "height": 820}), []
    context.set_default_timeout(20_000)
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda r: r.url.startswith(("file:", "data:", "http://127.0.0.1:")) or faults.append(r.url))

    def open_tab(address):
        tab = context.new_page()
        tab.goto(address)
        return tab

    yield open_tab
    context.close()
    assert not faults
