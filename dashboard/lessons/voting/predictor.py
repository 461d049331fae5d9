"""The selected vote or stack, as a `Predictor` of any rows."""

import numpy as np

from core.data.split import Split
from dashboard.common.experiments.budget import estimate_member_cost
from dashboard.common.experiments.predictors import MemberVotes
from dashboard.common.experiments.stacking import Stack
from dashboard.common.experiments.voting import (
    Voter,
    apply_voting_rule,
    get_rule_title,
    predict_voter,
)
from dashboard.lessons.voting.experiment import VotingConfig, VotingResult
from dashboard.runtime.scheduler import compute_cached

VOTE_COLUMNS = {
    "hard": "Hard vote share({})",
    "soft": "Soft vote P({})",
    "stacking": "Stacking P({})",
    "leaky": "Leaky stacking P({})",
}


class VotePredictor:
    def __init__(self, result: VotingResult) -> None:
        self.split, self._rule = result.split, result.config.rule
        self.name = get_rule_title(self.split, self._rule)
        self.probability_column = VOTE_COLUMNS[self._rule]
        self.is_vote_share = self._rule == "hard"
        self.cost = sum(estimate_member_cost(self.split, voter.key) for voter in result.voters)
        self._result = result

    def predict_votes(self, X: np.ndarray) -> np.ndarray:
        return self._result.combine(self._predict_voters(X), self._rule)

    def predict_members(self, X: np.ndarray) -> MemberVotes:
        votes = apply_voting_rule(np.concatenate(self._predict_voters(X)), self._rule)
        return MemberVotes(votes, (*self._result.voter_labels, self.name))

    def _predict_voters(self, X: np.ndarray) -> list[np.ndarray]:
        return [predict_voter(voter, self.split, X) for voter in self._result.voters]


def get_predictor(result: VotingResult) -> VotePredictor:
    """The voters are in the cache key, so that the predictor is evicted with any of them."""
    stack = result.stacks.get(result.config.rule)
    return compute_cached(_create_predictor, result.split, result.config, stack, *result.voters)


def _create_predictor(
    split: Split, config: VotingConfig, stack: Stack | None, *voters: Voter
) -> VotePredictor:
    """It leaves out `by_rule`, whose arrays the cache would not count."""
    stacks = {config.rule: stack} if stack else {}
    return VotePredictor(VotingResult(split, config, list(voters), {}, stacks))
