"""The voting page's cards and sentences."""

from collections.abc import Sequence
from dataclasses import replace

from core._internal.aggregation import is_tie
from dashboard.common.cards import (
    Card,
    create_leading_card,
    create_metric_cards,
    create_score_card,
    describe_lack_of_skill,
    describe_rare_class,
    describe_score_baseline,
    get_metric_slot,
)
from dashboard.common.error_analysis import describe_decomposition, format_squared_error
from dashboard.common.evidence_summaries import (
    add_evidence_line,
    describe_evidence,
    describe_misleading_test,
    describe_verdict,
    format_gap,
)
from dashboard.common.experiments.bias_variance import Decomposition
from dashboard.common.experiments.scores import (
    RegressionMetrics,
    compute_leading_gap,
    get_scored_rows,
)
from dashboard.common.experiments.voting import Prediction
from dashboard.common.formatting import (
    format_compact,
    format_percent,
    format_plural,
    format_score,
    join_sentences,
)
from dashboard.common.surface import format_row_name
from dashboard.lessons.voting.comparison import AVERAGE_NAMES, VoteComparison, measure_copying
from dashboard.lessons.voting.experiment import VotingResult, WorkedExample

# By the source of the scores that picked the best member.
PICK_NOTES = {
    "fresh": "Picked by its score on the fresh rows, not by its test score.",
    "splits": "Picked by its mean over the splits. Picking the highest flatters it slightly.",
    "test": "Picked by its test score. The highest of several is partly luck, so it is flattered.",
    "pending": "Picked by its test score, which flatters it, until better evidence is in.",
}


def create_vote_cards(result: VotingResult, comparison: VoteComparison) -> list[Card]:
    if not result.split.n_classes:
        return _create_regression_cards(result, comparison)
    split, cards = result.split, []
    for index, (rule, vote) in enumerate(result.by_rule.items()):
        if index:
            counts = len(result.find_disputed_rows()), len(get_scored_rows(split))
            line = "The two rules differ on {:,} of {:,} rows".format(*counts)
        else:
            score = vote.test or vote.train
            line = describe_score_baseline(split, get_scored_rows(split), score) if score else ""
        card = _create_class_card(vote.title, vote, line)
        if rule == result.config.rule:
            cards.append(add_evidence_line(card, comparison.with_best))
        else:
            cards.append(add_evidence_line(card, comparison.between_rules, is_baseline=not index))
    if len(cards) == 1:
        title = next(voter.title for voter in result.voters if not voter.has_probabilities)
        cards.append(
            Card(
                f"Soft vote {get_metric_slot(split)}",
                "undefined",
                f"{title} gives no probabilities",
            )
        )
    if best := comparison.best_voter:
        card = _create_class_card("Best member's", best, best.title)
        card = replace(card, details=[PICK_NOTES[comparison.picked_by], *card.details])
        cards.append(add_evidence_line(card, comparison.with_best, is_baseline=True))
    return cards


def _create_class_card(name: str, prediction: Prediction, line: str) -> Card:
    if prediction.test:
        return create_leading_card(f"{name} {{}}", prediction.test, line=line)
    assert prediction.train
    return create_score_card(f"{name} training accuracy", prediction.train, "train", line)


def _create_regression_cards(result: VotingResult, comparison: VoteComparison) -> list[Card]:
    selected, best = result.selected, comparison.best_voter
    others = {"Best member": best.test} if best else {}
    others |= {vote.title: vote.test for vote in result.by_rule.values() if vote is not selected}
    label, metrics = "Train {}", selected.train
    if selected.test:
        label, metrics, others = "Test {}", selected.test, others | {"Train": selected.train}
    assert isinstance(metrics, RegressionMetrics)
    *cards, r2_card = create_metric_cards(metrics, label, result.split.dataset.unit, others)
    cards.append(add_evidence_line(r2_card, comparison.with_best))
    if not best:
        return cards
    note = f"The best member is {best.title}. {PICK_NOTES[comparison.picked_by]}"
    return [replace(card, details=[*card.details, note]) for card in cards]


def get_vote_name(result: VotingResult) -> str:
    is_average = not result.split.n_classes and result.config.rule == "soft"
    return AVERAGE_NAMES[0] if is_average else result.selected.title


def describe_excluded_members(result: VotingResult) -> str:
    if len(result.voters) == len(result.config.members):
        return ""
    return format_plural(
        "Only the first of {total} members votes.",
        "Only the first {n} of {total} members vote.",
        len(result.voters),
        total=len(result.config.members),
    )


def describe_vote(result: VotingResult, comparison: VoteComparison) -> str:
    evidence = comparison.with_best
    if not evidence:
        return (
            "With no test rows, these are training scores. They reward a member that memorises "
            "its rows, so they cannot tell whether the ensemble beats its members."
        )
    if result.config.rule == "leaky":
        return join_sentences(describe_evidence(comparison.between_rules), _describe_leak(result))
    # Two lines hold the verdict and one long remark, or also its figures and one short remark.
    verdict, misleading = describe_verdict(evidence), _describe_misleading_test(result, comparison)
    name, ties = get_vote_name(result), _describe_ties(result)
    if remark := describe_lack_of_skill(name, result.split, result.selected.test):
        return join_sentences(verdict, remark)
    if remark := describe_rare_class(result.selected.test):
        return join_sentences(remark, describe_evidence(evidence))
    if describe_excluded_members(result) or (ties and misleading):
        return join_sentences(verdict or describe_evidence(evidence), misleading, ties)
    copying = _describe_copying(result, comparison)
    if copying and (result.config.rule == "soft" or not (misleading or ties)):
        return join_sentences(verdict, copying)
    remark = misleading or ties or _describe_test_pick(result, comparison.picked_by)
    return join_sentences(describe_evidence(evidence), remark)


def describe_caveats(result: VotingResult, picked_by: str) -> str:
    return join_sentences(describe_excluded_members(result), _describe_test_pick(result, picked_by))


def _describe_test_pick(result: VotingResult, picked_by: str) -> str:
    is_flattered = picked_by == "test" and len(result.voters) > 1
    return "Being picked by test score flatters the member." if is_flattered else ""


def _describe_misleading_test(result: VotingResult, comparison: VoteComparison) -> str:
    best = comparison.best_voter
    test_gap = compute_leading_gap(result.selected.test, best.test if best else None)
    return describe_misleading_test(comparison.with_best, test_gap)


def _describe_ties(result: VotingResult) -> str:
    split = result.split
    if split.n_classes and (n_ties := int(is_tie(result.selected.votes[split.test]).sum())):
        return f"Test rows where a tie goes to the first class: {n_ties:,}."
    return ""


def _describe_copying(result: VotingResult, comparison: VoteComparison) -> str:
    share, evidence = measure_copying(result, comparison), comparison.between_rules
    if not (share and evidence and evidence.result):
        return ""
    return (
        f"A full tree is always sure, so the soft vote copies it on {format_percent(share)} of "
        f"the scored rows, and loses to the hard vote: a gap of {format_gap(evidence.result)}."
    )


def _describe_leak(result: VotingResult) -> str:
    stack = result.stacks["leaky"]
    index = int(stack.weights.argmax())
    title, score = result.voters[index].title, format_score(stack.member_scores[index])
    return f"It trusts {title} most, whose training score is {score}."


def describe_row(result: VotingResult, row_index: int) -> str:
    split = result.split
    name, actual = format_row_name(split, row_index), split.y[row_index]
    if not split.n_classes:
        prediction = format_compact(result.selected.predictions[row_index])
        return f"{name} is {format_compact(actual)}. {get_vote_name(result)} says {prediction}."
    sentences = [f"{name} is “{split.classes[actual]}”."]
    for vote in result.by_rule.values():
        label = split.classes[vote.predictions[row_index]]
        if is_tie(vote.votes[row_index]):
            sentences.append(f"{vote.title} is a tie, which goes to the first class, “{label}”.")
        else:
            sentences.append(f"{vote.title} says “{label}”.")
    return join_sentences(*sentences)


def describe_variances(members: Sequence[Decomposition], average: Decomposition) -> str:
    """`members` are sorted by variance, and the last is compared with `average`."""
    comparison = describe_decomposition(members[-1], average)
    if len(members) == 1:
        return comparison
    lowest = format_squared_error(members[0].variance.value)
    return f"{comparison} That one learner varies most, and {members[0].title} least: {lowest}."


def create_example_cards(example: WorkedExample) -> list[Card]:
    count, mean = example.n_votes_for_a, float(example.by_rule["soft"][0])
    votes = f"Votes for A: {count} of {len(example.probabilities)}"
    hard_details = ["Counts each voter's favourite", "50% exactly counts for A"]
    return [
        Card("Hard vote", example.get_winner("hard"), votes, hard_details),
        Card("Soft vote", example.get_winner("soft"), "Averages the probabilities"),
        Card("Mean P(A)", format_score(mean), "A wins from 0.5 up", exact=mean),
    ]


def describe_example(example: WorkedExample) -> str:
    hard, soft, shares = (
        example.get_winner("hard"),
        example.get_winner("soft"),
        example.by_rule["soft"],
    )
    sentences = [f"Hard says {hard}, and soft says {soft} with {shares.max():.3f}."]
    if is_tie(shares):
        sentences.append("The soft vote is a tie, which goes to the first class.")
    elif hard != soft:
        sentences.append("They differ because the minority is more sure than the majority.")
    return join_sentences(*sentences)


def describe_test_leader(result: VotingResult, comparison: VoteComparison) -> str:
    """Explains a member that scores above the best one on the test rows. Otherwise empty."""
    if not (best := comparison.best_voter):
        return ""
    leader = max(result.voters, key=lambda voter: compute_leading_gap(voter.test, best.test))
    if not round(compute_leading_gap(leader.test, best.test), 3) > 0:
        return ""
    return (
        f"{leader.title} leads on these test rows, but one test set does not pick the best member."
    )
