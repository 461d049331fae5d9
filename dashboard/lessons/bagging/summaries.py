"""The bagging lesson's own cards and sentences."""

from dataclasses import replace

import numpy as np

from core._internal.aggregation import compute_score_curve, is_tie
from core.data.split import Split
from core.uncertainty import SCORE_TOLERANCE
from dashboard.common.bagged_experiment import BaggedResult
from dashboard.common.bagged_summaries import create_score_cards
from dashboard.common.cards import (
    Card,
    create_leading_card,
    describe_rare_class,
    describe_score_baseline,
)
from dashboard.common.experiments.bags import (
    SMALL_TABLE_ROWS,
    LeftOutSummary,
    OutOfBagVote,
    SmallBag,
    count_unique_rows,
)
from dashboard.common.experiments.scores import get_leading_value, get_rare_score, score_rows
from dashboard.common.experiments.sweeps import SweepBest
from dashboard.common.formatting import (
    format_compact,
    format_list,
    format_percent,
    format_score,
    format_truncated_list,
    join_sentences,
)
from dashboard.common.split_summaries import OOB_CHOICE_WARNINGS
from dashboard.lessons.bagging.experiment import compute_member_auc
from dashboard.runtime.scheduler import compute_cached


def create_small_bag_cards(bag: SmallBag) -> list[Card]:
    left_out_count = len(bag.left_out)
    return [
        Card(
            "Rows left out" if bag.is_full else "Rows not drawn yet",
            f"{left_out_count} of {SMALL_TABLE_ROWS}",
            f"The mean over many bags is {bag.expected_left_out:.1f}",
            exact=left_out_count,
        ),
        Card("Different rows in the bag", f"{bag.n_unique}", exact=bag.n_unique),
        Card("Repeats", f"{bag.n_repeats}", "Draws of a row already there", exact=bag.n_repeats),
    ]


def describe_small_bag(bag: SmallBag, bootstrap: bool) -> str:
    rule = "Without replacement, a drawn row stays out of the table, so it cannot come again."
    if bootstrap:
        rule = "With replacement, a drawn row goes back into the table, so it can come again."
    if not len(bag.rows):
        outcome = "The bag is empty."
    elif not bag.is_full:
        outcome = f"Draw {len(bag.rows)} gives row {bag.rows[-1] + 1}."
    elif len(bag.left_out):
        rows = format_list([f"{row + 1}" for row in bag.left_out])
        outcome = f"Out of bag: {rows}. A member never learns from such rows, so they can test it."
    elif bootstrap:
        outcome = "This rare bag happens to hold every row."
    else:
        outcome = "This bag is the whole table. That is why pasting draws fewer rows."
    return join_sentences(rule, outcome)


def create_bag_card(result: BaggedResult, member_index: int) -> Card:
    member = result.ensemble.members[member_index]
    count = count_unique_rows(member)
    line = f"Draws by member {member_index + 1}: {member.sampler.rows_per_bag:,}"
    return Card("Different rows in this bag", f"{count:,}", line, exact=count)


def create_member_cards(result: BaggedResult, member_index: int) -> list[Card]:
    split, bag_card = result.split, create_bag_card(result, member_index)
    predictions = result.ensemble.member_predictions[member_index]
    auc = None
    if get_rare_score(result.stage.test):
        auc = compute_cached(compute_member_auc, result.ensemble, member_index)
    member_score = score_rows(split, split.test, predictions, auc)
    if not (member_score and (ensemble_score := result.stage.test)):
        return [bag_card, *create_score_cards(result, "oob")]
    baseline = describe_score_baseline(split, split.test, ensemble_score)
    return [
        bag_card,
        create_leading_card("This member's test {}", member_score),
        create_leading_card("The ensemble's test {}", ensemble_score, line=baseline),
    ]


def describe_members(result: BaggedResult) -> str:
    """Where the ensemble stands among all its members. Empty without a test score."""
    split, stage = result.split, result.stage
    if not stage.test or np.isnan(stage.test.value):
        return ""
    predictions = result.ensemble.get_test_predictions(stage.size)
    if rare := get_rare_score(stage.test):
        is_rare, is_called_rare = (
            split.y[split.test] == rare.class_index,
            predictions == rare.class_index,
        )
        found, false_alarms = (
            is_called_rare[:, rows].sum() / stage.size for rows in (is_rare, ~is_rare)
        )
        return join_sentences(
            describe_rare_class(stage.test),
            f"On average one member finds {found:,.1f}, with {false_alarms:,.1f} false alarms. "
            f"The ensemble's false alarms: {rare.n_false_alarms:,}.",
        )
    scores = compute_score_curve(split.y[split.test], predictions, split.n_classes)
    weaker_count = np.sum(scores < stage.test.value - SCORE_TOLERANCE)
    return (
        f"On the test rows, a member scores {format_score(scores.mean())} on average, and the "
        f"ensemble {format_score(stage.test.value)}. Members that score below the ensemble: "
        f"{weaker_count} of {stage.size}."
    )


def create_oob_vote_cards(
    result: BaggedResult, vote: OutOfBagVote, row_index: int, member_index: int
) -> list[Card]:
    count, row_number = len(vote.member_indices), result.split.get_row_numbers(row_index)
    line = f"Members that never drew row {row_number:,}"
    return [
        Card("OOB voters on this row", f"{count} of {result.stage.size}", line, exact=count),
        create_bag_card(result, member_index),
        *create_score_cards(result, "oob", "test")[:1],
    ]


def describe_oob_vote(split: Split, vote: OutOfBagVote, row_index: int) -> str:
    row_number = split.get_row_numbers(row_index)
    if not len(vote.member_indices):
        return f"Every member drew row {row_number:,}, so none may vote on it."
    members = format_truncated_list((vote.member_indices + 1).tolist())
    voters = f"Members that never drew row {row_number:,} may vote on it: {members}."
    if not split.n_classes:
        mean, actual = format_compact(vote.mean[0]), format_compact(split.y[row_index])
        return join_sentences(voters, f"Their mean is {mean}. The actual value is {actual}.")
    winner, modal_class = vote.mean.argmax(), vote.top_class_counts.argmax()
    outcome, explanation = f"Together they say “{split.classes[winner]}”.", ""
    if is_tie(vote.mean):
        outcome = f"Their vote is a tie, which goes to the first class, “{split.classes[winner]}”."
    elif vote.top_class_counts[modal_class] > vote.top_class_counts[winner]:
        explanation = (
            f"More of them prefer “{split.classes[modal_class]}”, but bagging averages "
            "probabilities, so sure members count for more."
        )
    actual = f"The actual class is “{split.classes[split.y[row_index]]}”."
    return join_sentences(voters, outcome, actual, explanation)


def create_left_out_cards(result: BaggedResult, summary: LeftOutSummary) -> list[Card]:
    observed, expected, never_drawn_count = summary
    return [
        Card(
            "Left out by one member",
            format_percent(observed, 1),
            f"In theory {format_percent(expected, 1)}",
            ["The mean over the members"],
            observed,
        ),
        Card(
            "Rows that no member drew",
            f"{never_drawn_count:,} of {result.split.n_train:,}",
            exact=never_drawn_count,
        ),
        *create_score_cards(result, "oob", "test")[:1],
    ]


def describe_left_out(summary: LeftOutSummary, bag_size: int) -> str:
    observed, expected = format_percent(summary.observed, 1), format_percent(summary.expected, 1)
    return join_sentences(
        f"With a bag size of {bag_size:,}, a member leaves out {expected} of the rows in theory, "
        f"and {observed} here.",
        f"Rows that no member at all drew: {summary.n_never_drawn:,}."
        if summary.n_never_drawn
        else "Every row is in at least one bag.",
        "The famous 37% is for one bag as large as the table, drawn with replacement.",
    )


def create_bag_size_cards(result: BaggedResult, best: SweepBest | None) -> list[Card]:
    """No card shows a test score, which would invite choosing by it."""
    cards = create_score_cards(result, "oob")
    if not best:
        return cards or create_score_cards(result, "train")
    size, method = best.config.max_samples, "Bagging" if best.config.bootstrap else "Pasting"
    line = f"The best of {best.n_competitors + 1}, so a little optimistic"
    if result.split.strategy != "random":
        line = "It can be far too optimistic here"
    return [
        *(
            replace(card, line="With your settings", details=[card.line, *card.details])
            for card in cards
        ),
        Card("Bag size chosen out of bag", f"{size:,}", method, exact=size),
        Card("Its OOB score", format_score(best.score), line, exact=best.score),
    ]


def describe_best_bag_size(result: BaggedResult, best: SweepBest | None) -> str:
    if warning := OOB_CHOICE_WARNINGS.get(result.split.strategy):
        return warning
    rule = "The bag size is chosen out of bag (OOB), never by the test score."
    if not best:
        return rule
    method = "Bagging" if best.config.bootstrap else "Pasting"
    choice = f"{method} with a bag size of {best.config.max_samples:,} leads the curves."
    if result.stage.oob and get_leading_value(result.stage.oob) > best.score + SCORE_TOLERANCE:
        return join_sentences(rule, choice, "Your own setting is not on them, and scores higher.")
    if best.n_outperformed is None:
        return join_sentences(rule, choice, "A class is rare, so a small lead in AUC means little.")
    if not best.n_outperformed:
        return join_sentences(rule, choice, "Any of the others may be as good.")
    lead = f"It beats {best.n_outperformed} of the {best.n_competitors} others by more than luck."
    return join_sentences(rule, choice, lead)
