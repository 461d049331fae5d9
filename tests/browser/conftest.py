import os

import pytest
from offline_server import start_offline_server

from scripts.browser_driver import DASHBOARD, Tab, launch_chromium, launch_firefox

ENGINES = {"chromium": launch_chromium, "firefox": launch_firefox}


@pytest.fixture(scope="session")
def browser():
    with ENGINES[os.environ.get("BROWSER_ENGINE", "chromium")]() as running:
        yield running


@pytest.fixture(scope="session")
def server():
    with start_offline_server(DASHBOARD) as running:
        yield running


@pytest.fixture
def requires_chromium(browser):
    if browser.browser_type.name != "chromium":
        pytest.skip("Playwright can swipe, and catch a download, only in Chromium.")


def assert_no_errors_or_foreign_requests(tab):
    errors, tab.errors[:] = list(tab.errors), []
    assert errors == []
    own_prefixes = (f"{tab.url}/", f"blob:{tab.url}/", "data:")
    assert [url for url in tab.requests if not url.startswith(own_prefixes)] == []


@pytest.fixture
def create_tab(browser, server):
    tabs = []

    def create(**options):
        tabs.append(Tab(browser, server.url, **options))
        return tabs[-1]

    yield create
    for tab in tabs:
        tab.page.close()
        assert_no_errors_or_foreign_requests(tab)


@pytest.fixture
def tab(create_tab):
    return create_tab()


@pytest.fixture(scope="session")
def _shared_tab(browser, server):
    return Tab(browser, server.url).open("/bagging?view=draw")


@pytest.fixture
def navigate(_shared_tab):
    """Shows a link in a tab that tests share, since loading takes longer than most of them."""
    yield _shared_tab.navigate
    page = _shared_tab.page
    page.keyboard.press("Escape")
    page.mouse.click(1, 1)  # or the next test's first click could be a double click
    page.set_viewport_size({"width": 1366, "height": 768})
    assert_no_errors_or_foreign_requests(_shared_tab)
