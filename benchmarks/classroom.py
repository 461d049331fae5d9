"""A load test of one server on loopback. Run `python -m benchmarks.classroom --help`."""

import argparse
import io
import random
import re
import resource
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import psutil
from sklearn.datasets import make_moons
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from benchmarks.clients import BaselineClient, Client, SessionClient
from benchmarks.tables import make_file
from benchmarks.versions import BASELINE_COMMIT, CURRENT, unpack_baseline
from core.data.reading import MEGABYTE
from scripts.browser_driver import DASHBOARD, start_server

UPLOAD_ROW_COUNTS = (200_000, 20_000, 3_000, 900, 600, 300)  # of the first sessions
PAUSE_SECONDS = (2, 6)
REFIT_PROBABILITY = 1 / 3
WITH_FILE_LIMIT = ("sh", "-c", 'ulimit -Sn 256 && exec "$@"', "sh", *DASHBOARD)  # as on macOS


@dataclass
class SimulatedSession:
    index: int
    table: bytes = b""
    durations: list[tuple[str, float]] = field(default_factory=list)  # kind and seconds
    last_result: tuple[dict[str, int], float] | None = None  # settings and test accuracy

    def run_session(self, client: Client, end_time: float) -> None:
        with client:
            start_time = time.perf_counter()
            client.load("bagging")
            self.durations.append(("First load, all at once", time.perf_counter() - start_time))
            if self.table:
                if error := client.upload(self.table):
                    raise RuntimeError(error)
                client.open("bagging?data=upload")
            member_count = client.read_slider("n_estimators")[0]
            row_count = client.read_slider("max_samples")[1]
            rng = random.Random(self.index)
            while time.monotonic() + (pause := rng.uniform(*PAUSE_SECONDS)) < end_time:
                time.sleep(pause)
                if rng.random() < REFIT_PROBABILITY:
                    # Refit the whole ensemble, so that fewer members afterwards need no fit.
                    self._move_slider(client, "n_estimators", member_count)
                    self._move_slider(client, "max_samples", rng.randint(row_count // 5, row_count))
                else:
                    self._move_slider(client, "n_estimators", rng.randint(1, member_count))

    def _move_slider(self, client: Client, key: str, value: int) -> None:
        if client.read_slider(key)[0] == value:
            return
        start_time = time.perf_counter()
        picture_time = client.move_slider(key, value)
        kind = "A move with no fit" if key == "n_estimators" else "A refit"
        data = "an upload" if self.table else "built-in data"
        for stage, end_time in ("picture", picture_time), ("conclusion", time.perf_counter()):
            self.durations.append((f"{kind}, on {data}, to the {stage}", end_time - start_time))
        settings = {name: client.read_slider(name)[0] for name in ("n_estimators", "max_samples")}
        if (error := client.read_error()) or settings[key] != value:
            raise RuntimeError(f"After {key}={value}, the page shows {settings}. {error}")
        owners = set(map(int, re.findall(rb"visitor(\d+)", client.serialize_page())))
        if owners != ({self.index} if self.table else set()):
            raise RuntimeError(f"Visitor {self.index} sees the labels of visitors {owners}.")
        self.last_result = settings, client.read_first_card()


def matches_scikit_learn(table: bytes, settings: dict[str, int], accuracy: float) -> bool:
    X, y = make_moons(500, noise=0.3, random_state=42)
    if table:
        rows = pd.read_csv(io.BytesIO(table))
        X, y = rows.iloc[:, :-1].to_numpy(), rows["label"].to_numpy()
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=42)
    if table:
        X_train, X_test = map(StandardScaler().fit(X_train).transform, (X_train, X_test))
    model = BaggingClassifier(**settings, random_state=42).fit(X_train, y_train)
    expected = model.score(X_test, y_test)
    if not (is_equal := abs(expected - accuracy) <= 1e-9):
        print(f"With {settings} on {len(y)} rows, the page shows {accuracy}, not {expected}.")
    return is_equal


def report_results(sessions: list[SimulatedSession], megabytes: list[float]) -> bool:
    """Returns whether there are results, and all match scikit-learn's."""
    durations = [each for session in sessions for each in session.durations]
    for kind, each in pd.DataFrame(durations, columns=["kind", "s"]).groupby("kind")["s"]:
        median, p95 = each.quantile([0.5, 0.95])
        print(f"{kind}: {len(each)} times, median {median:.2f} s, 95th percentile {p95:.2f} s")
    if len(megabytes) >= 5:
        print("Peak MB in each fifth:", [round(max(part)) for part in np.array_split(megabytes, 5)])
    matches = [matches_scikit_learn(s.table, *s.last_result) for s in sessions if s.last_result]
    print(f"Last results that differ from scikit-learn's: {matches.count(False)} of {len(matches)}")
    return bool(matches) and all(matches)


def main(session_count: int, seconds: float, url: str | None, baseline: bool) -> None:
    sessions, megabytes = [SimulatedSession(index) for index in range(session_count)], []
    for session, row_count in zip(sessions, UPLOAD_ROW_COUNTS, strict=False):
        labels = f"visitor{session.index}a", f"visitor{session.index}b"
        session.table = make_file(row_count, labels)
    _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(4096, hard_limit), hard_limit))  # the clients'
    create_client = BaselineClient if baseline else SessionClient
    with ExitStack() as stack:
        version = stack.enter_context(unpack_baseline()) if baseline else CURRENT
        process = None
        if not url:
            server = stack.enter_context(start_server(WITH_FILE_LIMIT, cwd=version.directory))
            url, process = server.url, psutil.Process(server.process.pid)
        stack.enter_context(create_client(url)).load("")  # the teacher's own first page
        executor = stack.enter_context(ThreadPoolExecutor(session_count))
        end_time = time.monotonic() + seconds
        futures = [executor.submit(s.run_session, create_client(url), end_time) for s in sessions]
        while wait(futures, 0.2).not_done:
            if process:
                megabytes.append(process.memory_info().rss / MEGABYTE)
    errors = [repr(future.exception()) for future in futures if future.exception()]
    title = f"{session_count} visitors for {seconds:.0f} s on {version.name}."
    print(title, f"Errors: {len(errors)}", *errors)
    is_correct = report_results(sessions, megabytes)
    raise SystemExit(bool(errors) or not is_correct)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="A load test of one server on loopback.")
    parser.add_argument("session_count", type=int, nargs="?", default=30)
    parser.add_argument("seconds", type=float, nargs="?", default=120)
    parser.add_argument("url", nargs="?", help="of a running server; by default one is started")
    parser.add_argument("--baseline", action="store_true", help=f"test commit {BASELINE_COMMIT}")
    main(**vars(parser.parse_args()))
