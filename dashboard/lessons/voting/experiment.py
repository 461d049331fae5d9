"""The voting page's numbers: a vote on a split, its bias and variance, and the worked example."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from core.data.split import Split
from dashboard.common.experiments.bias_variance import (
    Decomposition,
    decompose_error,
    generate_fresh_samples,
)
from dashboard.common.experiments.compared_models import VotingModel
from dashboard.common.experiments.metrics import R2
from dashboard.common.experiments.prediction_grid import PredictionGrid
from dashboard.common.experiments.scores import get_scored_rows
from dashboard.common.experiments.stacking import (
    STACK_RULES,
    Stack,
    StackingModel,
    predict_by_stack,
)
from dashboard.common.experiments.voting import (
    Prediction,
    Voter,
    VoterConfig,
    apply_voting_rule,
    combine_votes,
    fit_voter,
    predict_by_vote,
    predict_refits_on_grid,
    predict_voter_on_grid,
)
from dashboard.runtime.jobs import GeneratorJob
from dashboard.runtime.scheduler import compute_cached, wait_for_result, wait_for_results

# By the selected rule: the two that the page shows.
SHOWN_RULES = {
    "hard": ("hard", "soft"),
    "soft": ("hard", "soft"),
    "stacking": ("soft", "stacking"),
    "leaky": ("stacking", "leaky"),
}


@dataclass(frozen=True)
class VotingConfig:
    members: tuple[VoterConfig, ...]
    weights: tuple[float, ...]  # one for each of `members`; a stack learns its own
    n_estimators: int  # the count of leading members that vote
    rule: str  # a key of SHOWN_RULES; the mean of numbers is "soft"

    @property
    def voters(self) -> tuple[VoterConfig, ...]:
        return self.members[: self.n_estimators]

    def create_model(self, rule: str) -> VotingModel:
        if rule in STACK_RULES:
            return StackingModel.from_voters(self.voters, rule)
        return VotingModel(self.voters, self.weights[: self.n_estimators], rule)


@dataclass(frozen=True)
class VotingResult:
    split: Split
    config: VotingConfig
    voters: list[Voter]
    by_rule: dict[str, Prediction]
    stacks: dict[str, Stack]  # by rule

    @property
    def selected(self) -> Prediction:
        return self.by_rule[self.config.rule]

    @property
    def weights(self) -> tuple[float, ...]:
        return self.config.weights[: len(self.voters)]

    @property
    def voter_labels(self) -> list[str]:
        """The voters' titles, with their weights unless those are all equal."""
        if len(set(self.weights)) == 1:
            return [voter.title for voter in self.voters]
        return [f"{w:g} × {v.title}" for v, w in zip(self.voters, self.weights, strict=True)]

    def combine(self, member_votes: Sequence[np.ndarray], rule: str) -> np.ndarray:
        if stack := self.stacks.get(rule):
            return stack.combine(member_votes)
        return combine_votes(member_votes, self.weights, rule)

    def find_disputed_rows(self) -> list[int]:
        """Return the numbers of the scored rows on which the two shown rules differ."""
        votes, rows = list(self.by_rule.values()), get_scored_rows(self.split)
        differs = votes[0].predictions[rows] != votes[-1].predictions[rows]
        return sorted(self.split.get_row_numbers(rows)[differs].tolist())


@dataclass(frozen=True)
class WorkedExample:
    probabilities: np.ndarray  # shape (voters, 2), for A and B
    by_rule: dict[str, np.ndarray]  # the mean vote
    n_votes_for_a: int

    def get_winner(self, rule: str) -> str:
        return "AB"[self.by_rule[rule].argmax()]


def fit_vote(split: Split, config: VotingConfig) -> VotingResult:
    jobs = [compute_cached(fit_voter, split, each) for each in config.voters]
    voters = wait_for_results(split, jobs)
    rules = list(SHOWN_RULES[config.rule])
    if not split.n_classes and "hard" in rules:
        rules.remove("hard")
    if split.n_classes and not all(voter.has_probabilities for voter in voters):
        rules.remove("soft")
    by_rule, stacks = {}, {}
    for rule in rules:
        if rule in STACK_RULES:
            stacks[rule] = wait_for_results(split, config.create_model(rule).get_fits(split))[-1]
            by_rule[rule] = predict_by_stack(split, voters, stacks[rule], rule)
        else:
            by_rule[rule] = predict_by_vote(split, voters, config.weights, rule)
    return VotingResult(split, config, voters, by_rule, stacks)


def predict_members_on_grid(result: VotingResult, grid: PredictionGrid) -> list[np.ndarray]:
    jobs = [compute_cached(predict_voter_on_grid, voter, grid) for voter in result.voters]
    return wait_for_results(result.split, jobs)


def decompose_errors(
    result: VotingResult, grid: PredictionGrid
) -> tuple[list[Decomposition], Decomposition]:
    """Return the bias and variance of each member, and of their ensemble."""
    split, rule = result.split, result.config.rule
    samples = compute_cached(generate_fresh_samples, split)
    jobs = [compute_cached(predict_refits_on_grid, each, samples, grid) for each in result.voters]
    curves = wait_for_results(split, jobs)
    members = [
        decompose_error(voter.title, voter_curves, grid)
        for voter, voter_curves in zip(result.voters, curves, strict=True)
    ]
    if rule in STACK_RULES:
        model = result.config.create_model(rule)
        combined = wait_for_result(split, predict_stack_refits, model, samples, grid)
    else:
        combined = result.combine(curves, rule)
    return members, decompose_error(result.selected.title, combined, grid)


def predict_stack_refits(
    model: VotingModel, samples: Sequence[Split], grid: PredictionGrid
) -> GeneratorJob[np.ndarray]:
    """Each sample learns weights of its own, which adds to the variance."""

    def iterate_refits() -> Iterator[np.ndarray | None]:
        curves = []
        for sample in samples:
            fits = model.create_refits(sample, R2)
            output = yield from model.predict_rows(sample, fits, grid.X)
            curves.append(output.predictions[:, None])
        yield np.array(curves)

    return GeneratorJob(iterate_refits())


def compute_worked_example(percents_for_a: Sequence[float]) -> WorkedExample:
    # Averaged as integer percentages, so that 50% is exactly a tie.
    votes = np.array([[percent, 100 - percent] for percent in percents_for_a])
    totals = {rule: combine_votes(list(votes), [1] * len(votes), rule) for rule in ("hard", "soft")}
    means = {rule: total / total.sum() for rule, total in totals.items()}
    return WorkedExample(votes / 100, means, int(apply_voting_rule(votes, "hard")[:, 0].sum()))
