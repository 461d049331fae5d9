"""Time and peak memory from a file to a split, on the largest tables that are allowed.

Run `python -m benchmarks.reading`, or add the names of some tables. It needs Linux.
"""

import multiprocessing
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from core.data.reading import MAX_COLUMNS, MAX_ROWS, MEGABYTE
from core.data.split import split_dataset
from core.data.upload import TableSettings, Upload, prepare_dataset, read_upload, suggest_settings

RNG = np.random.default_rng(0)


def make_mixed_table(n_rows: int) -> pd.DataFrame:
    """Ten measurements, an id, a date and 30 classes: about 100 bytes a row."""
    frame = pd.DataFrame(RNG.normal(size=(n_rows, 10)).round(4)).add_prefix("x")
    return frame.assign(
        id=[f"case {row}" for row in range(n_rows)],
        day=pd.Timestamp("2015-01-01") + pd.to_timedelta(RNG.integers(0, 3000, n_rows), unit="D"),
        label=RNG.choice([f"c{number}" for number in range(30)], n_rows),
    )


def make_text_table() -> pd.DataFrame:
    labels = [f"word {number}" for number in range(5000)]
    frame = pd.DataFrame(RNG.choice(labels, (100_000, 10))).add_prefix("x")
    return frame.assign(label=RNG.integers(0, 2, len(frame)))


def make_digit_table() -> pd.DataFrame:
    """The most cells that fit in `MAX_BYTES`. Missing cells force every step to copy columns."""
    cells = RNG.choice([*"0123456789" * 10, ""], (52_000, MAX_COLUMNS))
    return pd.DataFrame(cells).add_prefix("x")


CSV_FACTORIES: dict[str, Callable[[], str]] = {
    "small": lambda: make_mixed_table(50_000).to_csv(index=False),
    "long": lambda: make_mixed_table(MAX_ROWS).to_csv(index=False),
    "commas": lambda: make_mixed_table(MAX_ROWS).to_csv(
        index=False, sep=";", decimal=",", date_format="%d.%m.%Y"
    ),
    "words": lambda: make_text_table().to_csv(index=False),
    "wide": lambda: make_digit_table().to_csv(index=False),
}


def print_measurements(name: str, data: bytes) -> None:
    timestamps, settings = [time.process_time()], TableSettings()
    parsed = read_upload(Upload("table.csv", data), settings)
    timestamps.append(time.process_time())
    suggestion = suggest_settings(parsed)
    timestamps.append(time.process_time())
    dataset = prepare_dataset(parsed, suggestion, settings)
    timestamps.append(time.process_time())
    split_dataset(dataset, 0.25, 42)
    timestamps.append(time.process_time())
    peak_bytes = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024
    steps = zip(("read", "suggest", "prepare", "split"), np.diff(timestamps), strict=True)
    print(
        "{:<7}{:>8,} × {:<4}".format(name, *parsed.table.frame.shape),
        f"{len(data) / MEGABYTE:4.1f} MB:",
        *(f"{step} {seconds:.2f} s," for step, seconds in steps),
        f"peak {peak_bytes / MEGABYTE:.0f} MB",
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or CSV_FACTORIES:
        # A new process per table, so that peak memory is measured independently.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(print_measurements, (name, CSV_FACTORIES[name]().encode()))
            pool.close()
            pool.join()
