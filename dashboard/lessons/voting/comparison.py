"""The vote against its best member, and one rule against another, beyond the test rows."""

import math
from dataclasses import dataclass

import numpy as np

from dashboard.common.evidence import Evidence, ModelPair, gather_evidence
from dashboard.common.experiments.compared_models import VotingModel
from dashboard.common.experiments.metrics import find_rare_class
from dashboard.common.experiments.scores import get_scored_rows
from dashboard.common.experiments.voting import Voter
from dashboard.lessons.voting.experiment import VotingResult

# By rule: its name at the start of a sentence, and within one.
RULE_NAMES = {
    "hard": ("The hard vote", "the hard vote"),
    "soft": ("The soft vote", "the soft vote"),
    "stacking": ("Stacking", "cross-validated stacking"),
    "leaky": ("Leaky stacking", "leaky stacking"),
}
AVERAGE_NAMES = ("The average", "the average")
MIN_COPIED_SHARE = 0.9


@dataclass(frozen=True)
class VoteComparison:
    best_voter: Voter | None  # None if there are only training scores, which reward overfitting
    picked_by: str  # an `Evidence.source`, or "pending"
    with_best: Evidence | None  # the selected rule against `best_voter`
    between_rules: Evidence | None  # the second shown rule against the first


def get_rule_names(result: VotingResult, rule: str) -> tuple[str, str]:
    return AVERAGE_NAMES if rule == "soft" and not result.split.n_classes else RULE_NAMES[rule]


def create_member_pair(result: VotingResult, voter: Voter, rule: str = "") -> ModelPair:
    config, rule = result.config, rule or result.config.rule
    member = VotingModel.from_voter(config.voters[result.voters.index(voter)])
    name = get_rule_names(result, rule)[0]
    return ModelPair(name, config.create_model(rule), f"its best member ({voter.title})", member)


def select_best_voter(result: VotingResult, wait: bool = False) -> tuple[Voter | None, str]:
    """Return the member with the highest score, and the source of that score."""
    scores, source = {}, "test"
    # Paired with the hard vote, members would be ranked by balanced accuracy, not the cards' AUC.
    uses_auc = "soft" in result.by_rule and find_rare_class(result.split) is not None
    for voter in result.voters:
        pair = create_member_pair(result, voter, "soft" if uses_auc else "")
        evidence = gather_evidence(result.split, pair, wait)
        if evidence is None:
            return None, ""
        if not evidence.result:
            source = "pending"
        elif not math.isnan(score := evidence.result.baseline.value):
            scores[voter] = score
    if evidence and len(scores) == len(result.voters):
        return max(scores, key=scores.__getitem__), evidence.source
    return max(result.voters, key=lambda voter: voter.ranking_score), source


def compare_vote(result: VotingResult, with_evidence: bool = True) -> VoteComparison:
    """Without `with_evidence`, it only names the best member, which is the same in every view."""
    split, config, rules = result.split, result.config, list(result.by_rule)
    best_voter, picked_by = select_best_voter(result)
    if not (best_voter and with_evidence):
        return VoteComparison(best_voter, picked_by, None, None)
    with_best = gather_evidence(split, create_member_pair(result, best_voter))
    between_rules = None
    if len(rules) == 2:
        first, second = rules
        pair = ModelPair(
            *(get_rule_names(result, second)[0], config.create_model(second)),
            *(get_rule_names(result, first)[1], config.create_model(first)),
        )
        between_rules = gather_evidence(split, pair)
    return VoteComparison(best_voter, picked_by, with_best, between_rules)


def measure_copying(result: VotingResult, comparison: VoteComparison) -> float | None:
    """Return the share of scored rows where the soft vote predicts as the tree does.

    None unless the tree is always sure, and the soft vote follows it more than the hard vote does,
    and loses to the hard vote.
    """
    tree = next((voter for voter in result.voters if voter.key == "tree"), None)
    gap = comparison.between_rules.result if comparison.between_rules else None
    if not (tree and gap and "hard" in result.by_rule and gap.is_significant and gap.gap < 0):
        return None
    rows = get_scored_rows(result.split)
    hard, soft = (
        float(np.mean(vote.predictions[rows] == tree.predictions[rows]))
        for vote in result.by_rule.values()
    )
    is_sure = tree.votes.max(axis=1).min() == 1
    return soft if is_sure and soft > hard and soft >= MIN_COPIED_SHARE else None
