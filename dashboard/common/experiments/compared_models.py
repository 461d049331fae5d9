"""Models that can be compared: an ensemble of some size, and a vote of learners.

Their `predict_*` methods are generators, which yield between short steps of a job.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from core._internal.aggregation import predict_votes, select_predictions
from core._internal.parallel import create_slices
from core.data.split import Split
from dashboard.common.experiments.budget import estimate_member_cost
from dashboard.common.experiments.estimator_configs import EstimatorConfig, count_member_models
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.common.experiments.learners import LEARNERS
from dashboard.common.experiments.metrics import Metric, get_leading_metric
from dashboard.common.experiments.voting import (
    VoterConfig,
    combine_votes,
    fit_voter,
    predict_by_vote,
)
from dashboard.runtime.scheduler import compute_cached

VOTES_PER_STEP = 250_000  # members × rows, for trees
VOTER_COST = 30  # in members: a voter sees every row, and a calibrated one is fitted six times


class Output(NamedTuple):
    """A model's output on some rows. `probabilities` may be None if the metric needs none."""

    predictions: np.ndarray
    probabilities: np.ndarray | None

    @classmethod
    def from_votes(cls, votes: np.ndarray, n_classes: int) -> Self:
        return cls(select_predictions(votes, n_classes), votes)

    def compute_score(self, metric: Metric, y: np.ndarray, rows: Any = slice(None)) -> float:
        probabilities = None if self.probabilities is None else self.probabilities[rows]
        return metric.compute(y[rows], self.predictions[rows], probabilities)


type Steps[Result] = Generator[None, None, Result]


def limit_draws(model: Any, shape: tuple[int, ...]) -> dict[str, int]:
    """The parameters of `model` to lower for training data of `shape`, which varies by split."""
    limits = dict(zip(("max_samples", "max_features"), shape, strict=True))
    return {name: n for name, n in limits.items() if (getattr(model, name, None) or 0) > n}


@dataclass(frozen=True)
class EnsembleModel:
    """`keep_models=False` saves memory: the members are then kept only if evidence needs them."""

    config: EstimatorConfig
    size: int
    keep_models: bool = True

    @property
    def learners(self) -> list[str]:
        return [self.config.estimator]

    def has_probabilities(self, split: Split) -> bool:
        return LEARNERS[self.config.estimator].has_probabilities(split)

    def estimate_cost(self, split: Split) -> int:
        model_count = self.size * count_member_models(split, type(self.config))
        return model_count * estimate_member_cost(split, self.config.estimator)

    def get_fits(self, split: Split) -> list[Any]:
        """The jobs that fit this model, which are shared with the page."""
        is_generated = split.dataset.origin == "generated"
        if self.keep_models or is_generated or get_leading_metric(split).needs_probabilities:
            return [compute_cached(IncrementalEnsemble, split, self.config)]
        return [compute_cached(IncrementalEnsemble, split, self.config, False)]

    def create_refits(self, split: Split, metric: Metric) -> list[Any]:
        """The jobs that fit this model to a repeated split. They are not cached."""
        changes: dict[str, Any] = limit_draws(self.config, split.X[split.train].shape)
        config = replace(self.config, **changes)
        return [IncrementalEnsemble(split, config, metric.needs_probabilities)]

    def predict_rows(self, split: Split, fits: Sequence[Any], X: np.ndarray) -> Steps[Output]:
        """`X` is in the table's units."""
        yield from self._fit(ensemble := fits[0])
        predict = ensemble.predict_proba if split.n_classes else ensemble.predict_votes
        row_count = VOTES_PER_STEP // (self.size * LEARNERS[self.config.estimator].cost)
        blocks = []
        for rows in create_slices(len(X), row_count):
            blocks.append(predict(self.size, X[rows]))
            yield None
        return Output.from_votes(np.concatenate(blocks), split.n_classes)

    def predict_test(self, split: Split, fits: Sequence[Any], metric: Metric) -> Steps[Output]:
        if metric.needs_probabilities:
            return (yield from self.predict_rows(split, fits, split.X[split.test]))
        yield from self._fit(ensemble := fits[0])
        return Output(ensemble.get_stage(self.size).predictions[split.test], None)

    def needs_workaround(self, fits: Sequence[Any]) -> bool:
        return any(member.needs_workaround for member in fits[0].members[: self.size])

    def _fit(self, ensemble: IncrementalEnsemble) -> Steps[None]:
        while ensemble.done < self.size:
            ensemble.advance(self.size)
            yield None


@dataclass(frozen=True)
class VotingModel:
    """A "hard" or "soft" vote, with one of `weights` for each of `voters`."""

    voters: tuple[VoterConfig, ...]
    weights: tuple[float, ...]
    rule: str

    @classmethod
    def from_voter(cls, voter: VoterConfig) -> Self:
        """One learner alone."""
        return cls((voter,), (1,), "soft")

    @property
    def size(self) -> int:
        return len(self.voters)

    @property
    def learners(self) -> list[str]:
        return [voter.key for voter in self.voters]

    def has_probabilities(self, split: Split) -> bool:
        learners = (LEARNERS[key] for key in self.learners)
        return self.rule == "soft" and all(each.has_probabilities(split) for each in learners)

    def estimate_cost(self, split: Split) -> int:
        return VOTER_COST * sum(estimate_member_cost(split, key) for key in self.learners)

    def get_fits(self, split: Split) -> list[Any]:
        return [compute_cached(fit_voter, split, voter) for voter in self.voters]

    def create_refits(self, split: Split, _metric: Metric) -> list[Any]:
        return [fit_voter(split, voter) for voter in self.voters]

    def predict_rows(self, split: Split, fits: Sequence[Any], X: np.ndarray) -> Steps[Output]:
        votes = []
        for voter in (yield from self._fit(fits)):
            scaled = split.transform_features(X, LEARNERS[voter.key].needs_scaling)
            votes.append(predict_votes(voter.model, scaled, split.n_classes))
            yield None
        return Output.from_votes(self._combine(fits, votes), split.n_classes)

    def predict_test(self, split: Split, fits: Sequence[Any], _metric: Metric) -> Steps[Output]:
        vote = predict_by_vote(split, (yield from self._fit(fits)), self.weights, self.rule)
        return Output.from_votes(vote.votes[split.test], split.n_classes)

    def needs_workaround(self, _fits: Sequence[Any]) -> bool:
        return False

    def _combine(self, _fits: Sequence[Any], votes: Sequence[np.ndarray]) -> np.ndarray:
        return combine_votes(votes, self.weights, self.rule)

    def _fit(self, fits: Sequence[Any]) -> Steps[list[Any]]:
        """Finish all of `fits`, and return the voters, which come first."""
        return (yield from finish_jobs(fits))[: self.size]


def finish_jobs(jobs: Sequence[Any]) -> Steps[list[Any]]:
    """Return the first result of each of `jobs`, which are GeneratorJobs."""
    for job in jobs:
        while not job.done:
            job.advance(1)
            yield None
    return [job.results[0] for job in jobs]


type Model = EnsembleModel | VotingModel
