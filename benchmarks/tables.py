"""From a file to a forest, at 20,000 and 200,000 rows. Run `python -m benchmarks.tables`."""

import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

from core.data.split import split_dataset
from core.data.upload import TableSettings, Upload, prepare_dataset, read_upload, suggest_settings
from dashboard.common.experiments.estimator_configs import ForestConfig, get_default_max_features
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble

N_TREES = 6


def make_file(n_rows: int, labels: tuple[str, str] = ("no", "yes")) -> bytes:
    X, y = make_classification(n_rows, 8, n_informative=5, random_state=n_rows)
    table = pd.DataFrame(X.round(5)).add_prefix("x").assign(label=np.array(labels)[y])
    return table.to_csv(index=False).encode()


def measure_costs(n_rows: int) -> dict[str, float]:
    durations = {}

    def run_timed[Result](name: str, function: Callable[[], Result]) -> Result:
        start_time = time.perf_counter()
        result = function()
        durations[f"{name} (s)"] = time.perf_counter() - start_time
        return result

    upload = Upload("table.csv", make_file(n_rows))
    parsed = run_timed("read", lambda: read_upload(upload, TableSettings()))
    suggestion = run_timed("suggest", lambda: suggest_settings(parsed, parsed.suggested_target))
    dataset = run_timed("prepare", lambda: prepare_dataset(parsed, suggestion, TableSettings()))
    split = run_timed("split", lambda: split_dataset(dataset, 0.25, 42))
    config = ForestConfig(max_features=get_default_max_features(split))
    ensemble = run_timed(
        f"{N_TREES} trees", lambda: IncrementalEnsemble(split, config).finish(N_TREES)
    )
    retained_bytes = parsed.nbytes + dataset.nbytes + split.nbytes + ensemble.nbytes
    return durations | {"total (s)": sum(durations.values()), "retained (MB)": retained_bytes / 1e6}


if __name__ == "__main__":
    measure_costs(1000)  # warm-up
    small, large = measure_costs(20_000), measure_costs(200_000)
    for step, cost in small.items():
        print(f"{step}: {cost:.2f} and {large[step]:.2f}, {large[step] / cost:.1f}×")
