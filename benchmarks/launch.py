"""From starting the server to the first chart. Run `python -m benchmarks.launch`."""

import subprocess
import sys
import time
from collections import defaultdict
from statistics import median

from benchmarks.versions import CURRENT
from scripts.browser_driver import Tab, find_free_port, launch_chromium, start_server

LAUNCH_COUNT = 5
LIBRARIES = "import streamlit, numpy, pandas, sklearn.model_selection, sklearn.datasets"


def measure_imports() -> float:
    start_time = time.perf_counter()
    subprocess.run([sys.executable, "-c", f"{LIBRARIES}; import os; os._exit(0)"], check=True)
    return time.perf_counter() - start_time


def measure_launch(tab: Tab, port: int) -> float:
    start_time = time.perf_counter()
    with start_server(port=port) as server:
        tab.page.goto(server.url)
        tab.page.wait_for_function("s => document.querySelector(s)", arg=CURRENT.final_charts)
        seconds = time.perf_counter() - start_time
        tab.page.goto("about:blank")
    return seconds


def main() -> None:
    seconds: dict[str, list[float]] = defaultdict(list)
    with launch_chromium() as browser:
        warm_tab, port = Tab(browser, ""), find_free_port()
        for _ in range(LAUNCH_COUNT):
            seconds["imports"].append(measure_imports())
            seconds["empty browser cache"].append(measure_launch(Tab(browser, ""), port))
            seconds["warm browser cache"].append(measure_launch(warm_tab, port))
    imports = median(seconds.pop("imports"))
    for kind, each in seconds.items():
        print(
            f"Launch to first chart, {kind}: {median(each):.2f} s, "
            f"{median(each) - imports:.2f} s beyond the imports"
        )


if __name__ == "__main__":
    main()
