"""`core` against scikit-learn. Run `python -m benchmarks.estimators`."""

import multiprocessing
import resource
import time
import timeit
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from sklearn import datasets, ensemble, metrics
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import core
from core.data.catalog import DataSettings, load_dataset
from core.data.split import split_dataset
from dashboard.common.experiments.estimator_configs import BaggingConfig
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.common.experiments.prediction_grid import (
    TREE_RESOLUTION,
    GridPredictionJob,
    create_prediction_grid,
)

METRICS = ("mean_squared_error", "root_mean_squared_error", "mean_absolute_error", "r2_score")
LIBRARIES = {"core": core, "scikit-learn": ensemble}
# Each entry has the data loader, the number of trees and the number of timed runs.
FORESTS = {
    "breast cancer": (partial(datasets.load_breast_cancer, return_X_y=True), 100, 5),
    "diabetes": (partial(datasets.load_diabetes, return_X_y=True), 100, 5),
    "digits": (partial(datasets.load_digits, return_X_y=True), 100, 3),
    "20,000 rows": (partial(datasets.make_classification, 20_000, random_state=1), 16, 2),
    "200,000 rows": (partial(datasets.make_classification, 200_000, 10, random_state=1), 6, 1),
}
MIN_ROWS_FOR_THREADS = 20_000
CLASS_METRICS = ("balanced_accuracy_score", "precision_score", "recall_score")
SCORE_METRICS = ("roc_auc_score", "roc_curve")
CLASSIFIERS = [("tree", DecisionTreeClassifier(max_depth=3)), ("linear", LogisticRegression())]
REGRESSORS = [("tree", DecisionTreeRegressor(max_depth=3)), ("linear", Ridge())]
# Each entry has the class name, the number of classes (0 for regression) and the parameters.
ENSEMBLES: list[tuple[str, int, dict[str, Any]]] = [
    ("ExtraTreesClassifier", 2, {"n_estimators": 20, "random_state": 0}),
    ("ExtraTreesRegressor", 0, {"n_estimators": 20, "random_state": 0}),
    ("GradientBoostingClassifier", 2, {"n_estimators": 20, "random_state": 0}),
    ("GradientBoostingClassifier", 4, {"n_estimators": 10, "random_state": 0}),
    ("StackingClassifier", 2, {"estimators": CLASSIFIERS}),
    ("StackingRegressor", 0, {"estimators": REGRESSORS}),
]


def fit_and_score(model: Any, X: np.ndarray, y: np.ndarray, repeats: int) -> float:
    """Seconds for the fit, the OOB score and the test score. `core` also gives both full curves."""
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=42)
    seconds = []
    for _ in range(repeats):
        start_time = time.perf_counter()
        model.fit(X_train, y_train)
        getattr(model, "staged_score", model.score)(X_test, y_test)
        seconds.append(time.perf_counter() - start_time)
    return min(seconds)


def run_forest(library: str, name: str) -> tuple[float, float]:
    """Seconds at the faster `n_jobs`, and the peak memory of the process in which it ran alone."""
    warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
    load, n_trees, repeats = FORESTS[name]
    X, y = load()
    class_name = "RandomForestRegressor" if y.dtype == float else "RandomForestClassifier"
    forest = partial(
        getattr(LIBRARIES[library], class_name), n_trees, oob_score=True, random_state=0
    )
    choices = (1, -1) if len(y) < MIN_ROWS_FOR_THREADS else (-1,)
    seconds = min(fit_and_score(forest(n_jobs=n_jobs), X, y, repeats) for n_jobs in choices)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def report_metrics() -> None:
    for n_rows, call_count in ((100, 500), (10_000_000, 1)):
        y, predicted = np.random.default_rng(0).normal(size=(2, n_rows))
        ratios = []
        for name in (*METRICS, "accuracy_score"):
            pair = (y, predicted) if name in METRICS else ((y > 0) * 1, (predicted > 0) * 1)
            core_seconds, sklearn_seconds = (
                min(
                    timeit.repeat(
                        partial(getattr(module, name), *pair), number=call_count, repeat=3
                    )
                )
                for module in (core, metrics)
            )
            ratios.append(f"{name} {sklearn_seconds / core_seconds:.1f}×")
        print(f"Metrics on {n_rows:,} rows, times as fast: {', '.join(ratios)}")


def measure_cpu_seconds(function: Callable[[], Any], repeats: int, call_count: int = 1) -> float:
    seconds = timeit.repeat(function, timer=time.process_time, number=call_count, repeat=repeats)
    return min(seconds) / call_count


def report_classification_metrics() -> None:
    for n_rows, call_count in ((100, 20), (1_000_000, 1)):
        signal, noise = np.random.default_rng(0).normal(size=(2, n_rows))
        y, scores = (signal > 0) * 1, signal + noise
        ratios = []
        for name in (*CLASS_METRICS, *SCORE_METRICS):
            predicted = scores if name in SCORE_METRICS else (scores > 0) * 1
            core_seconds, sklearn_seconds = (
                measure_cpu_seconds(partial(getattr(module, name), y, predicted), 2, call_count)
                for module in (core, metrics)
            )
            ratios.append(f"{name} {sklearn_seconds / core_seconds:.1f}×")
        print(f"Class metrics on {n_rows:,} rows, times as fast: {', '.join(ratios)}")


def report_ensembles() -> None:
    """Processor time of `fit`, and of `predict` on the same rows."""
    for n_rows, repeats in ((400, 5), (20_000, 1)):
        X, values = datasets.make_friedman1(n_rows, 6, noise=1, random_state=0)
        for name, n_classes, parameters in ENSEMBLES:
            y = values.argsort().argsort() * n_classes // n_rows if n_classes else values
            models = [getattr(module, name)(**parameters) for module in LIBRARIES.values()]
            fit = [measure_cpu_seconds(partial(model.fit, X, y), repeats) for model in models]
            predict = [measure_cpu_seconds(partial(model.predict, X), 3) for model in models]
            print(
                f"{name}, {n_rows:,} rows, {n_classes} classes, times as fast: "
                f"fit {fit[1] / fit[0]:.2f}×, predict {predict[1] / predict[0]:.2f}×"
            )


def report_bagging() -> None:
    X, y = datasets.make_moons(500, noise=0.3, random_state=42)
    settings = {"n_estimators": 500, "max_samples": 100, "oob_score": True, "random_state": 42}
    core_seconds, sklearn_seconds = (
        min(fit_and_score(m.BaggingClassifier(**settings, n_jobs=n), X, y, 3) for n in (1, -1))
        for m in LIBRARIES.values()
    )
    print(
        f"500 trees × 100 rows: {core_seconds:.3f} s against {sklearn_seconds:.3f} s, "
        f"{sklearn_seconds / core_seconds:.1f}× as fast"
    )


def report_refit() -> None:
    """The opening bagging page's work: 500 trees, three curves and the surface."""
    split = split_dataset(load_dataset(DataSettings()), 0.25, 42)
    grid = create_prediction_grid(split, "x₁", "x₂", TREE_RESOLUTION)

    def run_refit() -> None:
        job = GridPredictionJob(
            IncrementalEnsemble(split, BaggingConfig(max_samples=100)), grid
        ).finish(500)
        job.ensemble.get_stage(500)
        job.get_mean_votes(500)

    seconds = measure_cpu_seconds(run_refit, repeats=7)
    print(f"The bagging page's refit: {1000 * seconds:.0f} ms of processor time")


def report_forests() -> None:
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as executor:
        for name in FORESTS:
            (seconds, memory), (sklearn_seconds, sklearn_memory) = (
                executor.submit(run_forest, library, name).result() for library in LIBRARIES
            )
            print(
                f"Forest on {name}: {seconds:.2f} s, {sklearn_seconds / seconds:.2f}× as fast, "
                f"with {memory / sklearn_memory:.2f}× the peak memory"
            )


if __name__ == "__main__":
    report_forests()  # first, since a child's peak memory starts from its parent's
    report_metrics()
    report_classification_metrics()
    report_ensembles()
    report_bagging()
    report_refit()
