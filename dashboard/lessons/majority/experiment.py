"""The majority page's numbers: the theory, and the measurements of a real ensemble."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import stats

from core.data.dataset import Dataset
from core.data.generators import estimate_bayes_accuracy
from core.data.split import Split
from core.theory import (
    NEGLIGIBLE_CORRELATION,
    compute_correct_vote_pmf,
    compute_majority_credit,
    majority_accuracy,
)
from core.uncertainty import compute_accuracy_interval, compute_error_correlation
from dashboard.common.experiments.bias_variance import get_fresh_seeds
from dashboard.common.experiments.budget import MAX_MEMBERS
from dashboard.common.experiments.estimator_configs import EstimatorConfig
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.common.experiments.sweeps import get_log_spaced_counts
from dashboard.runtime.jobs import GeneratorJob
from dashboard.runtime.scheduler import compute_cached, run_jobs

MAX_VOTERS = 10_001
MAX_BINS_PER_SIDE = 31
SHARE_EDGES = np.linspace(0, 1, 11)


@dataclass(frozen=True)
class TheoreticalMajority:
    n_voters: int
    p: float
    ties: str
    correlation: float
    accuracy: float
    independent_accuracy: float
    probabilities: np.ndarray  # of 0..n correct votes
    tie_probability: float

    def get_outcome_probability(self, outcome: int) -> float:
        n_correct = np.arange(len(self.probabilities))
        outcomes = classify_outcome(n_correct, len(n_correct) - 1)
        return float(self.probabilities[outcomes == outcome].sum())

    def compute_bins(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each bin's lowest and highest count of correct votes, and its probability.

        Bins start from the middle, so that none holds both wins and losses.
        """
        n_voters = self.n_voters
        n_losing = (n_voters + 1) // 2
        steps = np.arange(0, n_losing, math.ceil(n_losing / MAX_BINS_PER_SIDE))
        lower_bounds = np.unique(np.r_[0, n_losing - steps, n_voters // 2 + 1 + steps])
        return (
            lower_bounds,
            np.r_[lower_bounds[1:] - 1, n_voters],
            np.add.reduceat(self.probabilities, lower_bounds),
        )


@dataclass(frozen=True)
class SimulatedVote:
    probability: float  # each voter's, on this question
    is_correct: np.ndarray

    @property
    def n_correct(self) -> int:
        return int(self.is_correct.sum())

    @property
    def n_incorrect(self) -> int:
        return len(self.is_correct) - self.n_correct


@dataclass(frozen=True)
class MeasuredMajority:
    p: float  # the members' mean accuracy on test rows
    correlation: float  # NaN without two members that sometimes err
    accuracy_curve: np.ndarray  # entry k-1 is for the first k members
    correct_votes: np.ndarray  # on each test row
    n_rows: int

    @property
    def accuracy(self) -> float:
        return float(self.accuracy_curve[-1])

    @property
    def interval(self) -> tuple[float, float]:
        return compute_accuracy_interval(self.accuracy, self.n_rows)

    @property
    def n_hard_rows(self) -> int:
        """The test rows that most members get wrong."""
        return int((classify_outcome(self.correct_votes, len(self.accuracy_curve)) < 0).sum())

    def is_significantly_below(self, accuracy: float) -> bool:
        """Whether `accuracy` is above the confidence interval of the measured accuracy."""
        return self.n_hard_rows > 0 and self.interval[1] < accuracy

    @property
    def modelled_correlation(self) -> float:
        """The beta-binomial has no negative correlation."""
        return 0.0 if math.isnan(self.correlation) else min(1.0, max(0.0, self.correlation))


@dataclass(frozen=True)
class FreshMember:
    test_predictions: np.ndarray
    needs_workaround: bool


@dataclass(frozen=True)
class EnsembleResult:
    ensemble: IncrementalEnsemble
    measured: MeasuredMajority
    theory: TheoreticalMajority  # for the measured accuracy and correlation of the members
    # Only generated data have fresh tables and a known best accuracy.
    fresh: MeasuredMajority | None
    fresh_needs_workaround: bool
    best_accuracy: float | None


def classify_outcome(n_correct: Any, n_voters: int) -> Any:
    """-1 where most voters are wrong, 0 for a tie, and 1 where most are correct."""
    return np.sign(2 * n_correct - n_voters)


def predict_majority(n_voters: int, p: float, ties: str, correlation: float) -> TheoreticalMajority:
    probabilities = compute_correct_vote_pmf(n_voters, p, correlation)
    return TheoreticalMajority(
        n_voters=n_voters,
        p=p,
        ties=ties,
        correlation=correlation,
        accuracy=majority_accuracy(n_voters, p, ties, correlation),
        independent_accuracy=majority_accuracy(n_voters, p, ties),
        probabilities=probabilities,
        tie_probability=0.0 if n_voters % 2 else float(probabilities[n_voters // 2]),
    )


def simulate_vote(
    n_voters: int, p: float, correlation: float, seed: int
) -> tuple[float, np.ndarray]:
    """Return each voter's probability on one question, and which voters are correct.

    Correlated voters share the question's difficulty, as in the beta-binomial distribution.
    """
    random_state = np.random.RandomState(seed)
    quantile = random_state.random_sample()
    probability = float(quantile > 1 - p) if correlation == 1 else p
    if NEGLIGIBLE_CORRELATION <= correlation < 1 and 0 < p < 1:
        concentration = 1 / correlation - 1
        probability = float(stats.beta.ppf(quantile, p * concentration, (1 - p) * concentration))
    return probability, random_state.random_sample(n_voters) < probability


def compute_accuracy_curve(max_voters: int, p: float, correlation: float) -> np.ndarray:
    """Rows (voters, accuracy) for odd numbers of voters, which cannot tie."""
    sizes = sorted({count | 1 for count in get_log_spaced_counts(1, max_voters, 28)})
    return np.array([(n, majority_accuracy(n, p, "lose", correlation)) for n in sizes])


def fit_fresh_members(split: Split, config: EstimatorConfig) -> GeneratorJob[FreshMember]:
    """Members that share no row: each draws its bag from a newly generated table of its own."""

    def iterate_members() -> Iterator[FreshMember]:
        assert split.dataset.factory
        for seed in get_fresh_seeds(split, MAX_MEMBERS):
            X, y = split.dataset.factory(n_samples=split.n_train, random_state=seed)
            fresh_split = replace(
                split, X=np.r_[X, split.X[split.test]], y=np.r_[y, split.y[split.test]]
            )
            ensemble = IncrementalEnsemble(fresh_split, config, False).finish(1)
            yield FreshMember(
                ensemble.get_test_predictions(1)[0], ensemble.get_stage(1).needs_workaround
            )

    return GeneratorJob(iterate_members())


def estimate_best_accuracy(dataset: Dataset) -> float | None:
    """The Bayes accuracy, which is known only for generated data with a noise level."""
    if dataset.factory is None or "noise" not in dataset.factory.kwargs:
        return None
    return estimate_bayes_accuracy(dataset.factory, dataset.factory.kwargs["noise"])


def compute_share_histograms(
    measured: MeasuredMajority, theory: TheoreticalMajority
) -> tuple[np.ndarray, np.ndarray]:
    """The share of test rows between each two SHARE_EDGES: measured, and in theory."""
    size = len(measured.accuracy_curve)
    observed = np.histogram(measured.correct_votes / size, SHARE_EDGES)[0] / measured.n_rows
    return observed, np.histogram(
        np.arange(size + 1) / size, SHARE_EDGES, weights=theory.probabilities
    )[0]


def measure_ensemble(
    split: Split, config: EstimatorConfig, n_estimators: int, ties: str
) -> EnsembleResult:
    """Fit up to `n_estimators` members, and compare their hard vote with the theory."""
    ensemble = compute_cached(IncrementalEnsemble, split, config, False)
    best_accuracy = compute_cached(estimate_best_accuracy, split.dataset)
    fresh_jobs = [] if best_accuracy is None else [compute_cached(fit_fresh_members, split, config)]
    size = run_jobs(split, [ensemble, *fresh_jobs], n_estimators)
    measured = measure_majority(split, ensemble.get_test_predictions(size), ties)
    theory = predict_majority(size, measured.p, ties, measured.modelled_correlation)
    members = [member for job in fresh_jobs for member in job.results[:size]]
    predictions = np.array([member.test_predictions for member in members])
    fresh = measure_majority(split, predictions, ties) if members else None
    needs_workaround = any(member.needs_workaround for member in members)
    return EnsembleResult(ensemble, measured, theory, fresh, needs_workaround, best_accuracy)


def measure_majority(split: Split, test_predictions: np.ndarray, ties: str) -> MeasuredMajority:
    """Hard votes on two classes. `test_predictions` has shape (members, test rows)."""
    is_correct, size = test_predictions == split.y[split.test], len(test_predictions)
    correct_votes = is_correct.cumsum(axis=0)
    credit = compute_majority_credit(correct_votes, np.arange(1, size + 1)[:, None], ties)
    return MeasuredMajority(
        p=float(is_correct.mean()),
        correlation=compute_error_correlation(~is_correct),
        accuracy_curve=credit.mean(axis=1),
        correct_votes=correct_votes[-1],
        n_rows=is_correct.shape[1],
    )
