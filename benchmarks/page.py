"""Moves and drags, against the baseline commit and the plain page.

Run `python -m benchmarks.page [PATH...]`. With paths such as /bagging, only those are dragged.
"""

import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import partial
from statistics import median
from urllib.parse import urlsplit

from benchmarks.frame_timing import (
    Latency,
    clear_frames,
    count_final_pictures,
    measure_latency,
    record_frames,
)
from benchmarks.versions import BASELINE_COMMIT, CURRENT, Version, unpack_baseline
from scripts.browser_driver import HEADLESS, ROOT, STREAMLIT, Tab, launch_chromium, start_server

type Mover = Callable[[str, float], Latency]  # moves the control `key` to a fraction of its track

PLAIN_PAGE = (
    *(*STREAMLIT, str(ROOT / "benchmarks" / "plain_page.py")),
    *("--server.address", "127.0.0.1", "--browser.gatherUsageStats", "false", *HEADLESS),
)
# Fractions of each slider's track. No value comes twice, so that no refit is cached.
N_ESTIMATORS_FRACTIONS = (0.62, 0.9, 0.7, 0.97, 0.78, 0.55, 0.85, 0.66, 0.93)
MAX_SAMPLES_FRACTIONS = (0.36, 0.2, 0.42, 0.3, 0.16, 0.39, 0.23)
DRAG_STEP_COUNT = 150
DRAGS = (  # a link, and a slider's key or None for a point of the chart
    ("/bagging", "n_estimators"),
    ("/bagging", "max_samples"),
    ("/majority", "p"),
    ("/majority", "n_voters"),
    ("/?view=my_line", "slope"),
    ("/tree", "noise"),
    ("/", None),
)


def open_link(tab: Tab, version: Version, link: str) -> None:
    tab.page.goto(tab.url + link)
    tab.page.locator(f"{version.final_charts} .js-plotly-plot").first.wait_for()
    record_frames(tab, version.charts)


def move_control(tab: Tab, version: Version, key: str, fraction: float) -> Latency:
    if key == "bootstrap":
        option = tab.get_control(key).locator(version.unselected_option)
        latency = measure_latency(tab, option.click, "pointerup")
    else:
        click = partial(tab.page.mouse.click, *tab.get_slider_position(key, fraction))
        latency = measure_latency(tab, click, "pointerdown")
    if version == CURRENT:  # its deferred jobs would slow the page that is measured next
        tab.wait_until_settled()
    return latency


def move_plain_control(tab: Tab, key: str, fraction: float) -> Latency:
    control = tab.get_control(key)

    def drag_thumb() -> None:
        control.get_by_test_id("stSliderThumbValue").locator("..").hover()
        tab.page.mouse.down()
        x, y = control.evaluate(
            "(e, f) => (b => [b.x + f * b.width, b.y + 40])(e.getBoundingClientRect())", fraction
        )
        tab.page.mouse.move(x, y, steps=2)
        tab.page.mouse.up()

    send_input = control.locator("label").click if key == "bootstrap" else drag_thumb
    return measure_latency(tab, send_input, "pointerup")


def report_moves(movers: Sequence[Mover]) -> None:
    """`movers` are this tree, the baseline and the plain page. They alternate, as speed drifts."""
    latencies: dict[str, list[list[Latency]]] = defaultdict(list)

    def move_all(key: str, fraction: float = 0) -> list[Latency]:
        return [move(key, fraction) for move in movers]

    for fraction in N_ESTIMATORS_FRACTIONS:
        latencies["n_estimators"].append(move_all("n_estimators", fraction))
    move_all("n_estimators", 1)
    for fraction in MAX_SAMPLES_FRACTIONS:
        latencies["max_samples"].append(move_all("max_samples", fraction))
        latencies["bootstrap"].append(move_all("bootstrap"))
        move_all("bootstrap")
    for key, rounds in latencies.items():
        current, baseline, plain = (
            Latency(*map(median, zip(*column, strict=True))) for column in zip(*rounds, strict=True)
        )
        print(
            f"Move {key}: {current.final:.0f} ms (first picture {current.first:.0f} ms); "
            f"{BASELINE_COMMIT} {baseline.final:.0f} ms "
            f"({current.final / baseline.final:.2f}× as long); "
            f"plain page {plain.final:.0f} ms ({plain.final / current.final:.1f}× sooner)",
            flush=True,
        )


def measure_picture_rate(tab: Tab, version: Version, link: str, key: str | None) -> float:
    """Final pictures a second, while the mouse moves once a frame as a real one does."""
    open_link(tab, version, link)
    clear_frames(tab)
    if key:
        start, end = (tab.get_slider_position(key, fraction) for fraction in (0.98, 0.02))
    else:
        start, end = tab.get_chart_position(8.78, 21.9), tab.get_chart_position(4, 45)
    tab.page.mouse.move(*start)
    tab.page.mouse.down()
    start_time = time.perf_counter()
    tab.page.mouse.move(*end, steps=DRAG_STEP_COUNT)
    rate = count_final_pictures(tab) / (time.perf_counter() - start_time)
    tab.page.mouse.up()
    tab.page.locator(version.final_charts).wait_for()
    return rate


def report_drags(tabs: dict[Version, Tab], paths: Collection[str]) -> None:
    for link, key in DRAGS:
        if paths and urlsplit(link).path not in paths:
            continue
        current, baseline = (measure_picture_rate(tab, v, link, key) for v, tab in tabs.items())
        kept = f" ({current / baseline:.0%} kept)" if baseline else ""
        print(
            f"Drag {key or 'a point'} on {link}: {current:.1f} final pictures a second; "
            f"{BASELINE_COMMIT} {baseline:.1f}{kept}",
            flush=True,
        )


def main(paths: Collection[str]) -> None:
    with (
        launch_chromium() as browser,
        unpack_baseline() as baseline,
        start_server() as server,
        start_server(cwd=baseline.directory) as baseline_server,
        tempfile.TemporaryDirectory() as directory,  # there, Streamlit finds none of our config
        start_server(PLAIN_PAGE, cwd=directory) as plain_server,
    ):
        tabs = {CURRENT: Tab(browser, server.url), baseline: Tab(browser, baseline_server.url)}
        for version, tab in tabs.items():
            open_link(tab, version, "/bagging")
        plain_tab = Tab(browser, plain_server.url)
        plain_tab.page.goto(plain_tab.url)
        plain_tab.page.locator(".gtitle").nth(1).wait_for()
        record_frames(plain_tab, None)
        movers = [partial(move_control, tab, version) for version, tab in tabs.items()]
        report_moves([*movers, partial(move_plain_control, plain_tab)])
        plain_tab.page.close()
        report_drags(tabs, paths)


if __name__ == "__main__":
    main(sys.argv[1:])
