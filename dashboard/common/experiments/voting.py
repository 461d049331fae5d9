"""Single learners fitted on all training rows, and their hard or soft vote."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import clone

from core._internal.aggregation import (
    BATCH_CELLS,
    average_votes,
    encode_hard_votes,
    is_tree,
    predict_votes,
    select_predictions,
)
from core._internal.parallel import create_slices
from core.data.split import BLOCK_CELLS, Split
from core.errors import InputError, reraise_as_input_error
from dashboard.common.experiments.budget import estimate_node_bytes
from dashboard.common.experiments.estimator_configs import EstimatorConfig
from dashboard.common.experiments.learners import LEARNERS
from dashboard.common.experiments.prediction_grid import (
    PredictionGrid,
    Slice,
    needs_anchor,
    predict_slice,
)
from dashboard.common.experiments.scores import (
    RegressionMetrics,
    Score,
    get_leading_value,
    score_votes,
)
from dashboard.runtime.jobs import GeneratorJob, create_single_step_job
from dashboard.runtime.scheduler import compute_cached, wait_for_result

VOTE_TITLES = {
    "hard": "Hard vote",
    "soft": "Soft vote",
    "stacking": "Stacking",
    "leaky": "Leaky stacking",
}


@dataclass(frozen=True, eq=False)
class Prediction:
    """A learner's or an ensemble's votes on every row of a split."""

    title: str
    votes: np.ndarray
    predictions: np.ndarray
    train: Score | None
    test: Score | None

    @property
    def ranking_score(self) -> float:
        """The leading test score, or negative test MSE, which is defined even where R² is not."""
        if isinstance(self.test, RegressionMetrics):
            return -self.test.mse
        return get_leading_value(self.test) if self.test else 0


@dataclass(frozen=True, eq=False)
class Voter(Prediction):
    key: str
    model: Any

    @property
    def has_probabilities(self) -> bool:
        return hasattr(self.model, "predict_proba")

    @property
    def nbytes(self) -> int:
        nbytes = self.votes.nbytes + self.predictions.nbytes
        models = getattr(self.model, "estimators_", [self.model])
        if node_count := sum(model.tree_.node_count for model in models if is_tree(model)):
            return nbytes + node_count * estimate_node_bytes(self.votes.shape[1])
        if LEARNERS[self.key].max_rows:  # k-NN and SVM store up to all their training rows
            return nbytes + 8 * len(self.votes) * self.model.n_features_in_
        return nbytes


@dataclass(frozen=True)
class VoterConfig:
    """A learner and only the parameters that affect it, so that no other causes a refit."""

    key: str
    parameters: tuple[tuple[str, Any], ...]

    @classmethod
    def from_config(cls, key: str, config: EstimatorConfig) -> VoterConfig:
        names = LEARNERS[key].parameter_names
        return cls(key, tuple((name, getattr(config, name)) for name in names))

    def build(self, split: Split) -> Any:
        return LEARNERS[self.key].build(split, **dict(self.parameters))


def fit_voter(split: Split, voter_config: VoterConfig) -> GeneratorJob[Voter]:
    key = voter_config.key

    def fit() -> Voter:
        learner = LEARNERS[key]
        X = learner.prepare_rows(split)
        model = voter_config.build(split)
        with reraise_as_input_error():
            model.fit(X[split.train], split.y[split.train])
        votes = np.empty((len(X), max(1, split.n_classes)))
        for rows in create_slices(len(X), BLOCK_CELLS // max(X.shape[1], votes.shape[1])):
            votes[rows] = predict_votes(model, X[rows], split.n_classes)  # some learners copy X
        check_finite_votes(split, key, votes)
        return Voter(
            **vars(create_prediction(split, learner.get_title(split), votes)), key=key, model=model
        )

    return create_single_step_job(fit)


def check_finite_votes(split: Split, key: str, votes: np.ndarray) -> None:
    if not np.isfinite(votes).all():
        raise InputError(f"{LEARNERS[key].get_title(split)} needs a feature that varies.")


def predict_voter_on_grid(voter: Voter, grid: PredictionGrid) -> GeneratorJob[np.ndarray]:
    return create_single_step_job(lambda: predict_voter(voter, grid.split, grid.X))


def predict_voter_slice(voter: Voter, grid: PredictionGrid) -> Slice:
    """What a picture of `voter` alone shows. See `predict_slice`."""
    if needs_anchor(grid, voter.model):
        return compute_cached(_predict_tree_slice, voter, grid)
    return Slice(grid, wait_for_result(grid.split, predict_voter_on_grid, voter, grid))


def _predict_tree_slice(voter: Voter, grid: PredictionGrid) -> Slice:
    return predict_slice(grid, voter.model, lambda X: predict_voter(voter, grid.split, X))


def predict_voter(voter: Voter, split: Split, X: np.ndarray) -> np.ndarray:
    X = split.transform_features(X, LEARNERS[voter.key].needs_scaling)
    return predict_votes(voter.model, X, split.n_classes)


def predict_refits_on_grid(
    voter: Voter, samples: Sequence[Split], grid: PredictionGrid
) -> GeneratorJob[np.ndarray]:
    """Refit a clone of `voter` on each sample and predict `grid`. Generated rows are unscaled."""

    def iterate_refits() -> Iterator[np.ndarray | None]:
        curves = []
        for sample in samples:
            curves.append(predict_votes(clone(voter.model).fit(sample.X, sample.y), grid.X, 0))
            yield None
        yield np.array(curves)

    return GeneratorJob(iterate_refits())


def apply_voting_rule(votes: np.ndarray, voting: str) -> np.ndarray:
    """For hard `voting`, one-hot encode the most probable class; otherwise return `votes`."""
    n_classes = votes.shape[-1]
    if voting == "hard" and n_classes > 1:
        return encode_hard_votes(select_predictions(votes, n_classes), n_classes)
    return votes


def combine_votes(votes: Sequence[np.ndarray], weights: Sequence[float], voting: str) -> np.ndarray:
    if not any(weights[: len(votes)]):
        raise InputError("Every voting member has weight 0, so nobody votes. Raise a weight.")
    return average_votes((apply_voting_rule(vote, voting) for vote in votes), weights)


def predict_by_vote(
    split: Split, voters: Sequence[Voter], weights: Sequence[float], voting: str
) -> Prediction:
    votes = np.empty_like(voters[0].votes)
    for rows in create_slices(len(votes), BATCH_CELLS // votes.shape[1]):
        votes[rows] = combine_votes([voter.votes[rows] for voter in voters], weights, voting)
    return create_prediction(split, get_rule_title(split, voting), votes)


def get_rule_title(split: Split, rule: str) -> str:
    return "Average" if rule == "soft" and not split.n_classes else VOTE_TITLES[rule]


def create_prediction(split: Split, title: str, votes: np.ndarray) -> Prediction:
    predictions = select_predictions(votes, split.n_classes)
    train = score_votes(split, split.train, predictions, None)
    test = score_votes(split, split.test, predictions, votes)
    return Prediction(title, votes, predictions, train, test)
