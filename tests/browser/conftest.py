import os

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driver import Tab
from tests.serving import launch_chromium, served

NO_CHROMIUM = "Browser tests need Chromium: put one on the PATH, or run `.venv/bin/playwright install chromium`."

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        if (chromium := launch_chromium(playwright)) is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(NO_CHROMIUM)
        yield chromium
        chromium.close()


@pytest.fixture(scope="package")
def server_log(tmp_path_factory):
    return tmp_path_factory.mktemp("server") / "log"


@pytest.fixture(scope="package")
def server(browser, server_log):
    with server_log.open("w") as log, served(log=log) as running:
        yield running


@pytest.fixture
def open_tab(browser, server):
    """Opens a fresh browser profile. Every test also checks that no script failed and no request left the app."""
    tabs = []

    def open_tab(path="", base=server.url, **options):
        tabs.append(Tab(browser, base, path, **options))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.page.context.close()
    for tab in tabs:
        assert tab.faults == []
