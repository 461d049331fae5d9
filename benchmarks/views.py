"""Every view's opening, and a return to it, which needs no fit. Run `python -m benchmarks.views`"""

from collections.abc import Iterator
from importlib import import_module
from statistics import median

from benchmarks.frame_timing import measure_latency, record_frames
from benchmarks.versions import CURRENT
from dashboard.pages import PAGES, list_lessons
from scripts.browser_driver import Tab, launch_chromium, start_server


def list_views(lesson: str) -> list[str]:
    """Every value of the lesson's query parameter `view`, without aliases."""
    views = import_module(PAGES[lesson][1]).VIEWS
    return [name for key, view in views.items() for name in getattr(view, "variants", [key])]


def measure_views(tab: Tab, lesson: str) -> Iterator[tuple[str, float, float]]:
    """Milliseconds to the final picture. The default view has been fitted by the page load."""
    record_frames(tab.open(f"/{lesson}"), CURRENT.charts)
    first, *others = tab.get_control("view").locator("button").all()
    buttons = [*others, first]
    rounds = [
        [measure_latency(tab, button.click, "pointerup").final for button in buttons]
        for _ in range(2)
    ]
    yield from zip((f"{lesson}, {each.inner_text()}" for each in buttons), *rounds, strict=True)


def main() -> None:
    cached_times = []
    with launch_chromium() as browser, start_server() as server:
        tab = Tab(browser, server.url)
        for lesson in list_lessons():
            for name, first_time, cached_time in measure_views(tab, lesson):
                print(f"{name}: opens in {first_time:.0f} ms; with no fit, {cached_time:.0f} ms")
                cached_times.append(cached_time)
    print(f"With no fit: median {median(cached_times):.0f} ms, slowest {max(cached_times):.0f} ms")


if __name__ == "__main__":
    main()
