"""The largest tables on every view, under a memory cap. Run `python -m benchmarks.memory --help`.

A server that exceeds the cap is killed, as a container's would be.
"""

import argparse
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np
import pandas as pd
import psutil

from benchmarks.clients import SessionClient
from benchmarks.views import list_views
from core.data.reading import MEGABYTE
from dashboard.pages import list_lessons
from dashboard.runtime.upload_store import CLOSED_TIMEOUT_SECONDS
from dashboard.server import CLEANUP_INTERVAL_SECONDS
from scripts.browser_driver import start_server

SINGLE_CAP_MB, CONCURRENT_CAP_MB = 1536, 3072


def create_many_classes_table(rng: np.random.Generator) -> pd.DataFrame:
    """The labels are noise, which gives the largest trees."""
    table = pd.DataFrame(rng.normal(size=(500_000, 4)).round(5)).add_prefix("x")
    return table.assign(label=[f"class {n}" for n in rng.integers(30, size=len(table))])


def create_much_text_table(rng: np.random.Generator) -> pd.DataFrame:
    table = "word " + pd.DataFrame(rng.integers(40, size=(100_000, 10))).add_prefix("x").astype(str)
    return table.assign(target=rng.normal(size=len(table)).round(4))


def create_wide_table(rng: np.random.Generator) -> pd.DataFrame:
    table = pd.DataFrame(rng.integers(10, size=(52_000, 499))).add_prefix("x")
    return table.assign(label=np.where(table.x0 + table.x1 + table.x2 % 3 > 10, "a", "b"))


def create_max_cells_table(rng: np.random.Generator) -> pd.DataFrame:
    """With a column for each category, it has the most rows and (for a number) cells allowed."""
    numbers = pd.DataFrame(rng.integers(10, size=(500_000, 40))).add_prefix("x")
    words = rng.choice(list("abcdefghijklmnopqrs"), len(numbers))
    label = np.where(numbers.x0 + rng.integers(10, size=len(numbers)) > 9, "a", "b")
    return numbers.assign(word=words, label=label)


def create_barely_compared_table(rng: np.random.Generator) -> pd.DataFrame:
    """Just within both limits of the views that fit many ensembles."""
    table = pd.DataFrame(rng.integers(10, size=(230_000, 86))).add_prefix("x")
    return table.assign(label=[f"class {n}" for n in rng.integers(30, size=len(table))])


TABLES = {
    "many_classes": create_many_classes_table,
    "much_text": create_much_text_table,
    "wide": create_wide_table,
    "most_cells": create_max_cells_table,
    "barely_compared": create_barely_compared_table,
}


class MemoryMonitor:
    def __init__(self, process: psutil.Process, url: str, cap_mb: int) -> None:
        self.process, self.url, self.cap_mb, self.peaks = process, url, cap_mb, [0]

    def read_megabytes(self) -> int:
        return self.process.memory_info().rss // MEGABYTE

    def enforce_cap(self) -> None:
        with suppress(psutil.Error):
            while max(self.peaks) <= self.cap_mb:
                self.peaks[-1] = max(self.peaks[-1], self.read_megabytes())
                time.sleep(0.01)
            print(f"The server exceeded its cap of {self.cap_mb} MB.")
            self.process.kill()

    @contextmanager
    def measure_phase(self, name: str, client: SessionClient | None = None) -> Iterator[None]:
        start_time = time.perf_counter()
        self.peaks.append(self.read_megabytes())
        yield
        seconds, error = time.perf_counter() - start_time, client.read_error() if client else ""
        print(f"  {name}: {self.peaks[-1]} MB, {seconds:.1f} s. {error}", flush=True)


@contextmanager
def start_capped_server(cap_mb: int) -> Iterator[MemoryMonitor]:
    with start_server() as server:
        monitor = MemoryMonitor(psutil.Process(server.process.pid), server.url, cap_mb)
        threading.Thread(target=monitor.enforce_cap, daemon=True).start()
        yield monitor
        print(f"  Peak: {max(monitor.peaks)} MB")


def create_csv(table_name: str) -> bytes:
    return TABLES[table_name](np.random.default_rng(0)).to_csv(index=False).encode()


def measure_single_session(table_name: str, lessons: list[str], cap_mb: int) -> None:
    print(table_name)
    data = create_csv(table_name)
    with start_capped_server(cap_mb) as monitor, SessionClient(monitor.url) as client:
        client.load("data")
        with monitor.measure_phase("upload"):
            if error := client.upload(data):
                raise RuntimeError(error)
        query = f"data=upload&{client.query}"
        for lesson in lessons:
            # The regression lesson takes no classes, so it predicts the first column.
            needs_number = lesson == "regression" and table_name != "much_text"
            target = "&target=1&task=regression" if needs_number else ""
            for view in list_views(lesson):
                with monitor.measure_phase(f"{lesson}, {view}", client):
                    client.open(f"{lesson}?{query}&view={view}{target}")
        client.open(f"forest?{query}")
        for label, download_file in client.list_downloads().items():
            with monitor.measure_phase(f"download {label}"):
                download_file()


def measure_concurrent_visitors(cap_mb: int) -> None:
    """Three visitors for each of the first three tables, all at the same moment."""

    def run_session(data: bytes) -> str:
        with SessionClient(monitor.url) as client:
            client.load("data")
            errors = [client.upload(data)]
            for lesson in () if errors[0] else ("forest", "voting"):
                client.open(f"{lesson}?data=upload")
                errors.append(client.read_error())
            return " ".join(filter(None, errors)) or "Served."

    print("together")
    files = [*map(create_csv, [*TABLES][:3])] * 3
    with start_capped_server(cap_mb) as monitor, ThreadPoolExecutor(len(files)) as executor:
        with monitor.measure_phase(f"{len(files)} visitors"):
            print(*executor.map(run_session, files), sep="\n")
        time.sleep(CLOSED_TIMEOUT_SECONDS + 2 * CLEANUP_INTERVAL_SECONDS)
        print(f"  After all have left: {monitor.read_megabytes()} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="The largest tables, under a memory cap.")
    parser.add_argument("--cases", nargs="+", choices=[*TABLES, "together"])
    parser.add_argument("--pages", nargs="+", choices=list_lessons(), default=list_lessons())
    parser.add_argument("--cap", type=int, help="in MB")
    options = parser.parse_args()
    for case in options.cases or [*TABLES, "together"]:
        if case in TABLES:
            measure_single_session(case, options.pages, options.cap or SINGLE_CAP_MB)
        else:
            measure_concurrent_visitors(options.cap or CONCURRENT_CAP_MB)
