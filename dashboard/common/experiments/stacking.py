"""Stacking of fitted voters, in short steps. Results equal those of `core.stacking`.

A `StackingModel` serves wherever a `VotingModel` does. Its rule is "stacking", or "leaky" for
weights that are learnt from training predictions, as with scikit-learn's `cv="prefit"`.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.linear_model import LinearRegression, LogisticRegression

from core._internal.aggregation import predict_votes, score_predictions, select_predictions
from core.data.resampling import create_folds
from core.data.split import Split
from core.errors import InputError, reraise_as_input_error
from core.stacking import stack_predictions
from dashboard.common.experiments.budget import get_max_members
from dashboard.common.experiments.compared_models import Output, Steps, VotingModel, finish_jobs
from dashboard.common.experiments.learners import LEARNERS, wrap_with_scaler
from dashboard.common.experiments.metrics import Metric
from dashboard.common.experiments.voting import (
    VOTE_TITLES,
    Prediction,
    Voter,
    VoterConfig,
    check_finite_votes,
    create_prediction,
    fit_voter,
)
from dashboard.runtime.jobs import GeneratorJob
from dashboard.runtime.scheduler import compute_cached

STACK_RULES = ("stacking", "leaky")
N_FOLDS = 5
COST_FACTOR = 3  # relative to a vote, whose cost already allows for a member with folds of its own
MIN_CALIBRATION_ROWS = 5  # per class: CalibratedClassifierCV has five folds of its own


@dataclass(frozen=True, eq=False)
class TrainingVotes:
    """One member's votes on the training rows at the sorted indices `rows`."""

    rows: np.ndarray
    votes: np.ndarray

    @classmethod
    def from_voter(cls, split: Split, voter: Voter) -> TrainingVotes:
        """The votes on rows that `voter` was fitted on, as with `cv="prefit"`."""
        return cls(np.arange(split.n_train), voter.votes[split.train])

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + self.votes.nbytes

    def compute_score(self, split: Split) -> float:
        predictions = select_predictions(self.votes, split.n_classes)
        return score_predictions(split.y[self.rows], predictions, split.n_classes)


@dataclass(frozen=True, eq=False)
class Stack:
    final_estimator: Any
    n_classes: int
    member_scores: tuple[float, ...]  # of the votes that `final_estimator` was fitted on

    @property
    def weights(self) -> np.ndarray:
        return get_member_weights(self.final_estimator)

    def combine(self, member_votes: Sequence[np.ndarray]) -> np.ndarray:
        """Return the ensemble's votes, in the shape of each of `member_votes`."""
        return predict_votes(self.final_estimator, stack_predictions(member_votes), self.n_classes)


@dataclass(frozen=True)
class StackingModel(VotingModel):
    """Its last fit gives the `Stack`. It ignores `weights`."""

    @classmethod
    def from_voters(cls, voters: tuple[VoterConfig, ...], rule: str = "stacking") -> Self:
        return cls(voters, (), rule)

    def has_probabilities(self, split: Split) -> bool:
        return bool(split.n_classes)

    def estimate_cost(self, split: Split) -> int:
        """The same for both rules, so that they are compared on the same splits."""
        return COST_FACTOR * super().estimate_cost(split)

    def get_fits(self, split: Split) -> list[Any]:
        return self._create_fits(split, compute_cached)

    def create_refits(self, split: Split, _metric: Metric) -> list[Any]:
        return self._create_fits(split, operator.call)

    def predict_test(self, split: Split, fits: Sequence[Any], _metric: Metric) -> Steps[Output]:
        votes = [voter.votes[split.test] for voter in (yield from self._fit(fits))]
        return Output.from_votes(self._combine(fits, votes), split.n_classes)

    def _combine(self, fits: Sequence[Any], votes: Sequence[np.ndarray]) -> np.ndarray:
        return fits[-1].results[0].combine(votes)

    def _create_fits(self, split: Split, call: Callable[..., Any]) -> list[Any]:
        inputs = voters = [call(fit_voter, split, voter) for voter in self.voters]
        if self.rule == "stacking":
            inputs = [call(cross_validate_voter, split, voter) for voter in self.voters]
        return [*voters, call(fit_stack, split, *inputs)]


def build_final_estimator(split: Split) -> Any:
    """For a number, non-negative least squares. The default, ridge, depends on the unit of y."""
    return LogisticRegression(max_iter=1000) if split.n_classes else LinearRegression(positive=True)


def get_member_weights(final_estimator: Any) -> np.ndarray:
    """Return each member's coefficient in the final estimator.

    Beyond two classes, it is the mean over the classes of the coefficient that the member's
    probability of a class has in the score of that class.
    """
    coefficients = np.atleast_2d(final_estimator.coef_)
    n_scores = len(coefficients)
    return coefficients.reshape(n_scores, -1, n_scores).diagonal(axis1=0, axis2=2).mean(axis=1)


def cross_validate_voter(split: Split, config: VoterConfig) -> GeneratorJob[TrainingVotes]:
    def iterate_folds() -> Iterator[TrainingVotes | None]:
        votes = np.zeros((split.n_train, max(1, split.n_classes)))
        is_validated = np.zeros(split.n_train, bool)  # time folds omit the earliest rows
        for train, validation in create_folds(split, N_FOLDS):
            votes[validation] = _predict_fold(split, config, train, validation)
            is_validated[validation] = True
            yield None
        votes = votes[is_validated]
        yield TrainingVotes(np.flatnonzero(is_validated), votes)

    return GeneratorJob(iterate_folds())


def fit_stack(split: Split, *jobs: GeneratorJob[Any]) -> GeneratorJob[Stack]:
    """`jobs` has one for each member: all from `cross_validate_voter`, or all from `fit_voter`."""

    def iterate_steps() -> Iterator[Stack | None]:
        members = [
            TrainingVotes.from_voter(split, each) if isinstance(each, Voter) else each
            for each in (yield from finish_jobs(jobs))
        ]
        with reraise_as_input_error():
            final_estimator = build_final_estimator(split).fit(
                stack_predictions(member.votes for member in members), split.y[members[0].rows]
            )
        scores = tuple(member.compute_score(split) for member in members)
        yield Stack(final_estimator, split.n_classes, scores)

    return GeneratorJob(iterate_steps())


def predict_by_stack(split: Split, voters: Sequence[Voter], stack: Stack, rule: str) -> Prediction:
    return create_prediction(split, VOTE_TITLES[rule], stack.combine([v.votes for v in voters]))


def get_stacking_unavailable_reason(split: Split, keys: Sequence[str]) -> str:
    """Return why the learners `keys` cannot be stacked on `split`, or "" if they can."""
    if get_max_members(split) < (N_FOLDS + 1) * len(keys):
        return f"No stacking: {N_FOLDS + 1} fits of each member are too slow on this table."
    try:
        folds = create_folds(split, N_FOLDS)
    except InputError:
        return f"No stacking: the training rows cannot be divided into {N_FOLDS} folds."
    if not all(_can_fit(split, keys, split.y[train]) for train, _ in folds):
        return "No stacking: a fold leaves too few rows, or too few of a class, to fit the members."
    validated = np.concatenate([validation for _, validation in folds])
    if split.n_classes and len(np.unique(split.y[validated])) < split.n_classes:
        return "No stacking: a class occurs only in the earliest rows, which no fold validates."
    return ""


def _can_fit(split: Split, keys: Sequence[str], y: np.ndarray) -> bool:
    learners = [LEARNERS[key] for key in keys]
    if len(y) < max(learner.min_training_rows for learner in learners):
        return False
    if not split.n_classes:
        return True
    counts = np.unique_counts(y).counts
    is_calibrated = any(learner.min_rows_per_class > 1 for learner in learners)
    return len(counts) > 1 and not (is_calibrated and counts.min() < MIN_CALIBRATION_ROWS)


def _predict_fold(
    split: Split, config: VoterConfig, train: np.ndarray, validation: np.ndarray
) -> np.ndarray:
    model = wrap_with_scaler(split, config.key, config.build(split))
    with reraise_as_input_error():
        model.fit(split.X[train], split.y[train])
    votes = predict_votes(model, split.X[validation], split.n_classes)
    check_finite_votes(split, config.key, votes)
    return votes
