"""Jobs that score one model on rows it never saw: fresh rows, repeated splits or the test rows."""

import math
import time
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from core._internal.parallel import create_slices
from core.data.resampling import create_resplit
from core.data.split import Split
from core.errors import InputError
from dashboard.common.experiments.bias_variance import get_fresh_seeds
from dashboard.common.experiments.compared_models import Model, Output, Steps
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.common.experiments.metrics import ACCURACY, Metric
from dashboard.runtime.jobs import STEP_SECONDS, GeneratorJob, Job

FRESH_ROW_COUNT = 10_000
BATCH_COUNT = 20  # a margin comes from the variation between this many batches of rows
MAX_TEST_SETS = 100


class Scores(NamedTuple):
    """A score, and `samples` of it whose variation gives its margin."""

    value: float
    samples: np.ndarray
    test_set_scores: np.ndarray = np.empty(0)  # on small test sets, to show their scatter
    test_set_size: int = 0  # rows in each; 0 for repeated splits, where it may vary
    needs_workaround: bool = False  # scikit-learn's class cannot fit one of the members


def generate_fresh_rows(split: Split) -> tuple[np.ndarray, np.ndarray]:
    """Return X and y as in `split`, from its generator with another seed."""
    dataset = split.dataset
    if dataset.factory is None:
        raise ValueError("Fresh rows require a dataset with a factory.")
    X, y = dataset.factory(n_samples=FRESH_ROW_COUNT, random_state=get_fresh_seeds(split, 1)[0])
    if not split.n_classes:
        return X, y
    labels, inverse = np.unique(y, return_inverse=True)
    names = [dataset.get_class_name(label) for label in labels.tolist()]
    classes = list(dict.fromkeys([*split.classes, *names]))
    return X, np.array([classes.index(name) for name in names])[inverse]


def score_batches(metric: Metric, y: np.ndarray, output: Output, row_count: int) -> np.ndarray:
    """Score up to MAX_TEST_SETS consecutive batches of exactly `row_count` rows."""
    stop = min(MAX_TEST_SETS, len(y) // row_count) * row_count
    if metric == ACCURACY:  # in one call, since a curve scores every batch for every member
        return (output.predictions[:stop] == y[:stop]).reshape(-1, row_count).mean(axis=1)
    return np.array([output.compute_score(metric, y, r) for r in create_slices(stop, row_count)])


def _score_fresh_output(metric: Metric, y: np.ndarray, output: Output) -> Scores:
    samples = score_batches(metric, y, output, FRESH_ROW_COUNT // BATCH_COUNT)
    return Scores(output.compute_score(metric, y), samples)


class FreshCurveJob(Job):
    """One pass over the fresh rows. `results[k - 1]` scores the first k members."""

    def __init__(self, ensemble: IncrementalEnsemble, metric: Metric) -> None:
        super().__init__()
        self.ensemble, self.metric = ensemble, metric
        self.results: list[Scores] = []
        self._totals: Any = 0.0
        self._weight = 0.0

    @cached_property
    def _rows(self) -> tuple[np.ndarray, np.ndarray]:
        X, y = generate_fresh_rows(self.ensemble.split)
        self.nbytes += X.nbytes + 4 * y.nbytes  # with the vote totals
        return self.ensemble.prepare_input(X), y

    def _step(self, goal: int) -> None:
        ensemble, deadline = self.ensemble, time.perf_counter() + STEP_SECONDS
        if self.done >= ensemble.done:
            ensemble.advance(goal)
        stop = min(goal, ensemble.done)  # past the last member, if the method stopped early
        for member in ensemble.members[len(self.results) : stop]:
            self.results.append(self._add_member(member))
            if time.perf_counter() > deadline:
                stop = len(self.results)
                break
        self.done = stop

    def _add_member(self, member: Any) -> Scores:
        (X, y), estimator = self._rows, self.ensemble.estimator
        n_classes = self.ensemble.split.n_classes
        self._totals = self._totals + member.weight * member.predict_votes(X, n_classes)
        self._weight += member.weight
        votes = estimator.combine_votes(self._totals, self._weight)
        if self.metric.needs_probabilities:
            votes = estimator.convert_to_probabilities(votes)
        return _score_fresh_output(self.metric, y, Output.from_votes(votes, n_classes))


def score_fresh_rows(
    split: Split, model: Model, metric: Metric, size: int, *fits: Job
) -> GeneratorJob[Scores]:
    """Score one model on all fresh rows, and unless `size` is 0, on test sets of `size` rows."""

    def iterate_steps() -> Steps[Scores]:
        X, y = generate_fresh_rows(split)
        output = yield from model.predict_rows(split, fits, X)
        scores = _score_fresh_output(metric, y, output)
        if not size:
            return scores
        return Scores(scores.value, scores.samples, score_batches(metric, y, output, size), size)

    return GeneratorJob(_yield_result(iterate_steps()))


def score_test_rows(split: Split, model: Model, metric: Metric, *fits: Job) -> GeneratorJob[Scores]:
    """The samples are jackknife values: a small batch alone may have no AUC or R²."""

    def iterate_steps() -> Steps[Scores]:
        y, output = split.y[split.test], (yield from model.predict_test(split, fits, metric))
        column = split.dataset.split_column
        keys = column.codes[split.row_indices[split.test]] if column else np.arange(len(y))
        batches, samples = assign_batches(keys), []
        for batch in np.unique(batches):
            samples.append(batches.max() * output.compute_score(metric, y, batches != batch))
            yield None
        size = max(1, len(y) // BATCH_COUNT)
        test_set_scores = score_batches(metric, y, output, size)
        return Scores(output.compute_score(metric, y), np.array(samples), test_set_scores, size)

    return GeneratorJob(_yield_result(iterate_steps()))


def assign_batches(keys: np.ndarray) -> np.ndarray:
    """Each row's batch. Rows with the same key, such as a group or a date, share one."""
    ranks = np.unique(keys, return_inverse=True)[1] if np.ptp(keys) else np.arange(len(keys))
    rank_count = int(ranks.max()) + 1
    return ranks * min(BATCH_COUNT, rank_count) // rank_count


def score_resplits(split: Split, model: Model, metric: Metric, count: int) -> GeneratorJob[Scores]:
    """One result for each of `count` splits. Its value is NaN if the model cannot be fitted."""

    def score_resplit(index: int) -> Steps[Scores]:
        try:
            resplit = create_resplit(split, index, count)
            fits = model.create_refits(resplit, metric)
            output = yield from model.predict_test(resplit, fits, metric)
        except InputError:
            return Scores(math.nan, np.empty(0))
        value = output.compute_score(metric, resplit.y[resplit.test])
        return Scores(value, np.empty(0), needs_workaround=model.needs_workaround(fits))

    return GeneratorJob(_yield_result(*map(score_resplit, range(count))))


def _yield_result(*computations: Steps[Scores]) -> Iterator[Scores | None]:
    for steps in computations:
        yield (yield from steps)
