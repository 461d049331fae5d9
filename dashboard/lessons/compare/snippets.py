"""Functions that the compare lesson's script copies. They use plain scikit-learn."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier

from dashboard.common.export.evidence import print_gap, print_wins


class FallbackBoosting(BaseEstimator):
    """If AdaBoost rejects its first tree as no better than chance, predict the majority class."""

    def __init__(self, boosting: Any) -> None:
        self.boosting = boosting

    def fit(self, X: Any, y: np.ndarray) -> Any:
        try:
            return clone(self.boosting).fit(X, y)
        except ValueError:
            return DummyClassifier().fit(X, y)


def fit_method(method: Any, splits: list, index: int) -> Any:
    """A stack is a list with one model for each split, since its folds depend on the split."""
    X_train, _, y_train, _ = splits[index]
    return clone(method[index] if isinstance(method, list) else method).fit(X_train, y_train)


def evaluate_method(method: Any, splits: list, indices: list, scorer: Callable) -> dict[str, Any]:
    """The test score, the fit time and the test predictions on the splits at `indices`."""
    result: dict[str, Any] = {"scores": [], "seconds": [], "actual": [], "predicted": []}
    for index in indices:
        start_time = time.process_time()
        model = fit_method(method, splits, index)
        result["seconds"].append(time.process_time() - start_time)
        _, X_test, _, y_test = splits[index]
        result["scores"].append(scorer(model, X_test, y_test, [slice(None)])[0])
        result["actual"].append(y_test)
        result["predicted"].append(model.predict(X_test))
    return result


def sort_methods(results: dict, names: list[str]) -> list[str]:
    """By descending mean score. A tie keeps the order of `names`."""
    return sorted(names, key=lambda name: -round(np.mean(results[name]["scores"]), 9))


def print_ranking(results: dict, ranking: list[str], compute_margin: Callable) -> None:
    means = [np.mean(results[name]["scores"]) for name in ranking]
    print("Highest mean:", means[0])
    if len(means) > 1:
        print("Its lead over the second:", means[0] - means[1])
    for name, mean in zip(ranking, means, strict=True):
        result = results[name]
        gaps = np.subtract(results[ranking[0]]["scores"], result["scores"])
        print(f"{name}:", mean)
        print(name, "standard deviation:", np.std(result["scores"], ddof=1))
        print(name, "behind the best:", gaps.mean())
        print(name, "margin:", compute_margin(gaps))
        print(name, "fit time (ms):", round(1000 * np.mean(result["seconds"]), 1))


def print_mean_found_rows(results: dict, ranking: list[str], rare_class: object) -> None:
    """Each count is a mean over the splits."""
    counts = {}
    for name in ranking:
        actual, predicted = (np.concatenate(results[name][key]) for key in ("actual", "predicted"))
        split_count = len(results[name]["scores"])
        counts[name] = np.sum((actual == rare_class) & (predicted == rare_class)) / split_count
        print(name, "rare rows found:", counts[name])
    print("Rare rows:", np.sum(actual == rare_class) / split_count)
    print("Rare rows found:", counts[ranking[0]])


def print_gain(pair: dict, compute_margin: Callable) -> None:
    """`pair` has the results of an ensemble and of its base learner, by name."""
    first, second = (np.array(result["scores"]) for result in pair.values())
    print_gap(list(pair), first.mean(), second.mean(), compute_margin(first - second))
    print_wins(list(pair)[1], first - second)
