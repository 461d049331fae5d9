"""The longest waits, against the baseline commit. Run `python -m benchmarks.waits`."""

from collections.abc import Callable, Iterator

from playwright.sync_api import Browser

from benchmarks.page import open_link
from benchmarks.tables import make_file
from benchmarks.versions import BASELINE_COMMIT, CURRENT, Version, unpack_baseline
from scripts.browser_driver import Tab, launch_chromium, start_server

REPEAT_COUNT = 2  # each on a new server, since results are cached; the fastest counts
ROW_COUNT = 20_000
# The clock starts at the page's own event: Playwright takes up to 0.2 s to send one.
RECORD_INPUT = """selector => {
  window.inputTime = undefined;
  window.previousText = document.querySelector(selector)?.textContent;
  for (const name of ["pointerdown", "input", "change"]) {
    addEventListener(name, (event) => (window.inputTime ??= event.timeStamp), true);
  }
}"""
HAS_NEW_CHARTS = """selector => {
  const text = document.querySelector(selector)?.textContent;
  return text && text !== previousText;
}"""
# Playwright's own click polls ever less often for its element, which would add to the time.
CLICK_FOREST_LINK = """() => {
  const link = document.querySelector("a[href*='forest?'][href*='data=upload']");
  link?.click();
  return Boolean(link);
}"""
HAS_ALL_TREES = """selector => {
  const size = document.querySelector(".st-key-n_estimators input[type=number]")?.value;
  return document.querySelector(selector)?.textContent.includes(`, ${size} members`);
}"""


def measure_waits(browser: Browser, version: Version) -> Iterator[tuple[str, float]]:
    """Seconds from each input to its result."""
    with start_server(cwd=version.directory) as server:
        tab, table = Tab(browser, server.url), make_file(ROW_COUNT)
        page = tab.page

        def wait_until(condition: str, selector: str = "") -> float:
            page.wait_for_function(condition, arg=selector, polling=20)
            return page.evaluate("(performance.now() - inputTime) / 1000")

        def measure_input(send_input: Callable[[], object]) -> float:
            page.evaluate(RECORD_INPUT, version.charts)
            send_input()
            return wait_until(HAS_NEW_CHARTS, version.final_charts)

        open_link(tab, version, "/bagging")
        yield "Bag size", measure_input(page.get_by_text("Bag size").click)
        yield "Compare", measure_input(page.get_by_role("link", name="Compare").first.click)
        data_menu = tab.get_control("data").get_by_role("combobox")
        if version == CURRENT:
            data_menu.click()
            seconds = measure_input(page.get_by_role("option", name="digits").click)
        else:
            seconds = measure_input(lambda: data_menu.select_option("digits"))
        yield "Compare on digits", seconds

        page.goto(f"{server.url}/data")
        page.wait_for_selector("input[type=file]", state="attached")
        page.evaluate(RECORD_INPUT, version.charts)
        tab.upload_file("table.csv", table)
        wait_until(CLICK_FOREST_LINK)
        yield (
            f"{ROW_COUNT:,} rows, to the forest's scores",
            wait_until(HAS_ALL_TREES, version.charts),
        )
        yield (
            f"{ROW_COUNT:,} rows, to the final page",
            wait_until(HAS_NEW_CHARTS, version.final_charts),
        )
        page.close()


def main() -> None:
    with unpack_baseline() as baseline, launch_chromium() as browser:
        runs = [dict(measure_waits(browser, each)) for each in (CURRENT, baseline) * REPEAT_COUNT]
    for name in runs[0]:
        current, previous = (min(run[name] for run in runs[start::2]) for start in (0, 1))
        print(
            f"{name}: {current:.2f} s; {BASELINE_COMMIT} {previous:.2f} s "
            f"({current / previous:.2f}× as long)"
        )


if __name__ == "__main__":
    main()
