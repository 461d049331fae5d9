"""Starts a server on loopback and drives it with a browser, for tests, benchmarks and pictures."""

import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

import psutil
from playwright.sync_api import Browser, ConsoleMessage, Locator, Page, sync_playwright

from scripts.browser import find_chromium

ROOT = Path(__file__).parents[1]
STREAMLIT = (sys.executable, "-m", "streamlit", "run")
HEADLESS = ("--server.headless", "true", "--server.port")
DASHBOARD = (*STREAMLIT, *HEADLESS)
START_TIMEOUT_SECONDS = 60
IS_SETTLED = """expected => {
  const query = new URLSearchParams(location.search);
  return document.querySelector('[data-test-script-state="notRunning"]') &&
    document.querySelector('h1, h2') &&
    !document.querySelector('[aria-busy="true"], [data-testid="stSkeleton"]') &&
    !document.querySelector('[class*="fv_charts"]:not(:has(.fv-charts))') &&
    !document.querySelector('[class*="fv_progress"] [role="progressbar"]') &&
    Object.entries(expected).every(
      ([name, value]) => (value === true ? query.has(name) : query.get(name) === value));
}"""
SETTLE_MILLISECONDS = 150  # Streamlit starts a run a moment after the event that causes it
# On a deep link, Streamlit first looks for its server below the page's own path.
EXPECTED_404 = re.compile(r"/\w+/_stcore/(health|host-config)$")
NAVIGATE = """link => {
  history.pushState(null, "", link);
  dispatchEvent(new PopStateEvent("popstate"));
}"""


@dataclass(frozen=True)
class Server:
    port: int
    process: subprocess.Popen[bytes]

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def start_server(
    command: Sequence[str] = DASHBOARD, port: int | None = None, **options: Any
) -> Iterator[Server]:
    """`command` must end with the option that takes the port."""
    port = port or find_free_port()
    options = {"cwd": ROOT, "stdout": subprocess.DEVNULL, **options}
    with subprocess.Popen([*command, str(port)], **options) as process:
        try:
            _wait_for_port(port, process)
            yield Server(port, process)
        finally:
            # Its workers too, and all at once: a graceful shutdown waits for open connections.
            with suppress(psutil.NoSuchProcess):
                for each in (*psutil.Process(process.pid).children(recursive=True), process):
                    each.kill()


@contextmanager
def launch_chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


@contextmanager
def launch_firefox() -> Iterator[Browser]:
    """The system's own, through WebDriver BiDi. Firefox 157 and older need Playwright 1.62."""
    path = shutil.which("firefox") or shutil.which("firefox-esr")
    with sync_playwright() as playwright:
        yield playwright.firefox.launch(channel="moz-firefox", executable_path=path)


class Tab:
    """One visitor. It records every console error and every URL that it requests."""

    def __init__(
        self, browser: Browser, url: str, size: Sequence[int] = (1366, 768), **options: Any
    ) -> None:
        self.url = url
        self.page: Page = browser.new_page(
            viewport={"width": size[0], "height": size[1]}, **options
        )
        self.page.set_default_timeout(60_000)
        self.errors: list[str] = []
        self.requests: list[str] = []
        self.page.on("console", self._record_console_error)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))

    def open(self, link: str) -> Self:
        self.page.goto(self.url + link)
        return self.wait_until_settled()

    def navigate(self, link: str) -> Self:
        """As Back does, in the same session: much sooner than `open`, since nothing is reloaded."""
        self.page.evaluate(NAVIGATE, link)
        if "?" not in link and self.wait_until_settled().query:
            self.page.evaluate(NAVIGATE, link)  # the first one restored the page's last settings
        return self.wait_until_settled()

    def wait_until_settled(self, **expected: str | bool | None) -> Self:
        """Wait for the final picture of this query. True is any value; None is the default."""
        while True:
            self.page.wait_for_function(IS_SETTLED, arg=expected)
            self.page.wait_for_timeout(SETTLE_MILLISECONDS)
            if self.page.evaluate(f"expected => Boolean(({IS_SETTLED})(expected))", expected):
                return self

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.page.url).query))

    def get_cards(self) -> dict[str, str]:
        labels, values = (
            self.page.get_by_test_id(name).all_inner_texts()
            for name in ("stMetricLabel", "stMetricValue")
        )
        return dict(zip(labels, values, strict=True))

    def get_control(self, key: str) -> Locator:
        return self.page.locator(f".st-key-{key}")

    def get_conclusion(self) -> str:
        return self.get_control("fv_conclusion").inner_text()

    def click_button(self, label: str) -> None:
        buttons = self.page.locator("button:visible, summary:visible")
        buttons.filter(has=self.page.get_by_text(label, exact=True)).first.click()

    def drag(self, start: Sequence[float], end: Sequence[float], release: bool = True) -> None:
        self.page.mouse.move(start[0], start[1])
        self.page.mouse.down()
        self.page.mouse.move(end[0], end[1], steps=8)
        if release:
            self.page.mouse.up()

    def type_value(self, key: str, value: object) -> None:
        box = self.get_control(key).locator("input[type=number]")
        box.select_text()
        box.press_sequentially(str(value))
        box.press("Enter")

    def select_option(self, key: str, label: str) -> None:
        self.get_control(key).get_by_role("combobox").click()
        self.page.get_by_role("option", name=label, exact=True).click()

    def switch_page(self, title: str) -> Self:
        """By the navigation bar."""
        self.page.locator("header").get_by_role("link", name=title, exact=True).click()
        self.page.wait_for_function("title => document.title.startsWith(title)", arg=title)
        return self.wait_until_settled()

    def upload_file(self, name: str, data: bytes) -> None:
        self.page.set_input_files(
            "input[type=file]", {"name": name, "mimeType": "text/csv", "buffer": data}
        )

    def get_slider_position(self, key: str, fraction: float) -> tuple[float, float]:
        """The screen position at `fraction` of a slider's track."""
        return self.page.locator(f".st-key-{key} input[type=range]").evaluate(
            "(e, f) => (b => [b.x + 8 + f * (b.width - 16), b.y + b.height / 2])"
            "(e.getBoundingClientRect())",
            fraction,
        )

    def get_chart_position(self, x: float, y: float, chart_index: int = 0) -> tuple[float, float]:
        """The screen position of a point in a chart's own units."""
        plot = self.page.locator(".js-plotly-plot").nth(chart_index)
        return plot.evaluate(
            """(plot, [x, y]) => {
              const { xaxis, yaxis } = plot._fullLayout, box = plot.getBoundingClientRect();
              return [box.x + xaxis._offset + xaxis.l2p(x), box.y + yaxis._offset + yaxis.l2p(y)];
            }""",
            [x, y],
        )

    def _record_console_error(self, message: ConsoleMessage) -> None:
        if message.type == "error" and not EXPECTED_404.search(message.location["url"]):
            self.errors.append(message.text)


def _wait_for_port(port: int, process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.02)
    raise RuntimeError("The server did not start.")
