"""How much too high a test score is when the same test rows chose the model.

Each repeat fits the same trees, and cuts its held-out rows into test sets. Each test set in turn
chooses a tree, and the other test sets measure that tree's true score.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import count, product
from typing import Any, NamedTuple

import numpy as np
from numpy.random import RandomState
from sklearn.base import clone

from core.data.resampling import create_fold_splitter, create_folds, create_resplit
from core.data.split import Split, split_dataset
from core.errors import InputError
from core.uncertainty import SCORE_TOLERANCE
from dashboard.common.experiments.bias_variance import generate_fresh_dataset, get_fresh_seeds
from dashboard.common.experiments.budget import (
    MIN_MEMBERS,
    WORK_BUDGET,
    check_resplit_memory,
    estimate_member_cost,
)
from dashboard.common.experiments.cross_validation import (
    FoldScorer,
    compute_means,
    find_best_index,
    predict_output,
)
from dashboard.common.experiments.learners import LEARNERS
from dashboard.common.experiments.metrics import get_leading_metric
from dashboard.lessons.validation.sweeps import RANDOM_STATE
from dashboard.runtime.jobs import GeneratorJob
from dashboard.runtime.scheduler import compute_cached, run_jobs

TREE_SETTINGS = tuple(product(range(1, 13), (20, 5, 1)))  # (max_depth, min_samples_leaf)
MIN_REPEATS, DEFAULT_REPEATS, MAX_REPEATS = 2, 10, 30
FRESH_TEST_SETS = 20
N_DRAWS = 20  # of the trees that are tried, in each repeat


class Repeat(NamedTuple):
    scores: np.ndarray  # row n − 1 is the result of `compare_choices` for n trees
    test_set_size: float
    fold_splitter: type

    @property
    def nbytes(self) -> int:
        return self.scores.nbytes


@dataclass(frozen=True, eq=False)
class Optimism:
    split: Split
    n_folds: int
    n_tried: int
    repeats: list[Repeat]

    @property
    def scores(self) -> np.ndarray:
        """Shape (repeats that have scores, tree counts, 3), as `compare_choices` orders them."""
        stacked = np.array([repeat.scores for repeat in self.repeats])
        return stacked[~np.isnan(stacked).any(axis=(1, 2))]

    @property
    def selected_scores(self) -> np.ndarray:
        """Shape (3, repeats), for `n_tried` trees."""
        return self.scores[:, self.n_tried - 1].T

    @property
    def test_set_size(self) -> int:
        return round(sum(repeat.test_set_size for repeat in self.repeats) / len(self.repeats))


def has_fresh_rows(split: Split) -> bool:
    return split.dataset.origin == "generated"


def list_tree_settings(split: Split, n_folds: int) -> list[tuple[int, int]]:
    """All of TREE_SETTINGS, or as many as the work budget allows on a large table."""
    tree_count = max(MIN_MEMBERS, _count_affordable_trees(split, n_folds) // MIN_REPEATS)
    indices = np.linspace(0, len(TREE_SETTINGS) - 1, min(tree_count, len(TREE_SETTINGS)))
    return [TREE_SETTINGS[round(index)] for index in indices]


def get_max_repeats(split: Split, n_folds: int) -> int:
    repeat_count = _count_affordable_trees(split, n_folds) // len(TREE_SETTINGS)
    return min(MAX_REPEATS, max(MIN_REPEATS, repeat_count))


def build_tree(split: Split) -> Any:
    return LEARNERS["tree"].build(split, RANDOM_STATE)


def create_trees(tree: Any, settings: list[tuple[int, int]]) -> list[Any]:
    return [clone(tree).set_params(max_depth=d, min_samples_leaf=leaf) for d, leaf in settings]


def split_test_rows(rows: np.ndarray, n_sets: int, codes: np.ndarray | None = None) -> list:
    """Cut `rows` into equal parts: in the order of `codes`, their dates or groups, if given."""
    return np.array_split(rows if codes is None else rows[codes.argsort(kind="stable")], n_sets)


def compare_choices(test_scores: np.ndarray, cv_means: np.ndarray, n_tried: int) -> np.ndarray:
    """Choose among `n_tried` random trees. `test_scores` has shape (trees, test sets).

    Returns three means: the score of the best tree on the test set that chose it, that tree's
    score on the other test sets, and the score of the tree that cross-validation chose.
    """
    test_scores = test_scores[:, ~np.isnan(test_scores).any(axis=0)]
    n_trees, n_sets = test_scores.shape
    if n_sets < 2 or np.isnan(cv_means).any():
        return np.full(3, np.nan)
    other_scores = (test_scores.sum(axis=1, keepdims=True) - test_scores) / (n_sets - 1)
    random_state, results = RandomState(0), []
    for _ in range(N_DRAWS):
        tried = np.sort(random_state.permutation(n_trees)[:n_tried])
        shown = test_scores[tried].max(axis=0)
        winners = tried[np.argmax(test_scores[tried] >= shown - SCORE_TOLERANCE, axis=0)]
        cv_winner = tried[find_best_index(cv_means[tried])]
        results.append([shown, other_scores[winners, range(n_sets)], test_scores[cv_winner]])
    return np.mean(results, axis=(0, 2))


def create_optimism_job(split: Split, n_folds: int) -> GeneratorJob[Repeat]:
    def iterate_repeats() -> Iterator[Repeat | None]:
        for index in count():
            yield (yield from _run_repeat(split, n_folds, index))

    check_resplit_memory(split)
    job = GeneratorJob(iterate_repeats())
    job.nbytes = 2 * split.X.nbytes  # a suspended repeat retains its split and one fold
    return job


def measure_optimism(split: Split, n_folds: int, n_tried: int, n_repeats: int) -> Optimism:
    job = compute_cached(create_optimism_job, split, n_folds)
    for min_done in (1, n_repeats):  # the first repeats may be undefined, and a later one not
        done = run_jobs(split, [job], n_repeats, min_done)
        result = Optimism(split, n_folds, n_tried, job.results[:done])
        if len(result.scores):
            return result
    raise InputError(
        f"{get_leading_metric(split).label} is undefined on these small sets of rows, in which "
        "the target does not vary. Raise the test share, or use more rows."
    )


def _count_affordable_trees(split: Split, n_folds: int) -> int:
    """Each tree is fitted in every fold, and once on all training rows."""
    return WORK_BUDGET // (estimate_member_cost(split) * (n_folds + 1))


def _create_repeat_split(split: Split, index: int) -> tuple[Split, int]:
    """Returns the repeat's split, and the number of test sets in its test rows."""
    if not has_fresh_rows(split):
        return create_resplit(split, index, index + 1), 2
    n_held_out, seed = FRESH_TEST_SETS * split.n_test, get_fresh_seeds(split, index + 1)[index]
    fresh = generate_fresh_dataset(split.dataset, split.n_train + n_held_out, seed)
    return split_dataset(fresh, n_held_out, 0), FRESH_TEST_SETS


def _run_repeat(page_split: Split, n_folds: int, index: int) -> Generator[None, None, Repeat]:
    split, n_sets = _create_repeat_split(page_split, index)
    metric = get_leading_metric(page_split)
    trees = create_trees(build_tree(split), list_tree_settings(page_split, n_folds))
    scorer, fold_scores = FoldScorer(split, trees, metric), []
    for fold in create_folds(split, n_folds):
        fold_scores.append((yield from scorer.score_fold(*fold)).scores)
    cv_means = compute_means(np.transpose(fold_scores))

    column = split.dataset.split_column
    codes = column.codes[split.row_indices[split.test]] if column else None
    test_sets = split_test_rows(np.arange(split.n_test), n_sets, codes)
    X, y_test, test_scores = LEARNERS["tree"].prepare_rows(split), split.y[split.test], []
    for tree in trees:
        model = clone(tree).fit(X[split.train], split.y[split.train])
        output = predict_output(split, metric, model, X[split.test])
        test_scores.append([output.compute_score(metric, y_test, rows) for rows in test_sets])
        yield
    scores = [compare_choices(np.array(test_scores), cv_means, n + 1) for n in range(len(trees))]
    splitter = type(create_fold_splitter(split, n_folds))
    return Repeat(np.array(scores), split.n_test / n_sets, splitter)
