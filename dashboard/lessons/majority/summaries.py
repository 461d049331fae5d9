"""The majority page's cards and sentences."""

import math

import numpy as np

from dashboard.common.cards import (
    Card,
    describe_accuracy_interval,
    describe_baseline,
    shorten_class_name,
)
from dashboard.common.experiments.metrics import find_rare_class
from dashboard.common.experiments.scores import Accuracy
from dashboard.common.formatting import (
    format_fixed,
    format_percent,
    format_plural,
    format_probability,
    format_probability_percent,
    format_score,
    join_sentences,
)
from dashboard.lessons.majority.experiment import (
    EnsembleResult,
    MeasuredMajority,
    TheoreticalMajority,
    classify_outcome,
)


def create_theory_cards(majority: TheoreticalMajority) -> list[Card]:
    """A card that would only repeat another, or say 0, is omitted."""
    p, tie_probability = majority.p, majority.tie_probability
    accuracy = format_probability(majority.accuracy, p)
    independent = format_probability(majority.independent_accuracy, p)
    line = format_plural("With {n} voter", "With {n} voters", majority.n_voters)
    extra_cards = []
    if independent != accuracy:
        exact = majority.independent_accuracy
        extra_cards.append(Card("If independent", independent, "With correlation 0", exact=exact))
    if round(tie_probability, 4):
        tie_text = format_probability(tie_probability)
        rule = "A tie counts as wrong" if majority.ties == "lose" else "A coin settles a tie"
        if extra_cards:  # a view has at most three cards
            line = f"Chance of a tie: {tie_text}"
        else:
            extra_cards.append(Card("Chance of a tie", tie_text, rule, exact=tie_probability))
    p_text = np.format_float_positional(p, precision=9, min_digits=3)
    return [
        Card("Majority is right", accuracy, line, exact=majority.accuracy),
        Card("One voter", p_text, "Each voter's chance of being right", exact=p),
        *extra_cards,
    ]


def describe_theory(majority: TheoreticalMajority) -> str:
    points = round(100 * (majority.accuracy - majority.p), 1)
    accuracy = format_probability_percent(majority.accuracy, majority.p)
    independent = format_probability_percent(majority.independent_accuracy, majority.p)
    sentences = [_describe_gain(points)]
    if independent != accuracy:
        sentences.append(f"Independent voters would reach {independent}, not {accuracy}.")
    if majority.ties == "lose" and majority.tie_probability >= 0.001:
        sentences.append("A tie counts as wrong.")
    if majority.p < 0.5 and points < 0 and majority.n_voters > 2:
        sentences.append("When each voter is usually wrong, a majority is wrong even more often.")
    return join_sentences(*sentences)


def create_ensemble_cards(result: EnsembleResult) -> list[Card]:
    split, measured, theory = result.ensemble.split, result.measured, result.theory
    details = [
        _describe_correlation(measured),
        describe_accuracy_interval(Accuracy.from_test_rows(split, measured.accuracy)),
    ]
    if fresh := result.fresh:
        details.append(f"With a fresh table for each member: {format_score(fresh.accuracy)}")
        if not math.isnan(fresh.correlation):
            details.append(f"Their error correlation: {format_fixed(fresh.correlation, 3)}")
    theory_line = "What the theory predicts"
    if theory.correlation:
        theory_line = (
            f"With correlation {theory.correlation:.3f}: {format_probability(theory.accuracy)}"
        )
    accuracy, independent = measured.accuracy, theory.independent_accuracy
    baseline = describe_baseline(split, split.test, accuracy)
    return [
        Card("Measured majority", format_score(accuracy), baseline, details, accuracy),
        Card("One member", format_score(theory.p), "The members' mean accuracy", exact=theory.p),
        Card("If independent", format_probability(independent), theory_line, exact=independent),
    ]


def describe_ensemble(result: EnsembleResult) -> str:
    measured, theory, best = result.measured, result.theory, result.best_accuracy
    independent = format_probability_percent(theory.independent_accuracy)
    sentences = [
        f"Independent members would score {independent}; this vote scores "
        f"{format_percent(measured.accuracy, 1)}."
    ]
    if theory.n_voters % 2 == 0 and theory.ties == "lose":
        sentences.append("A tie counts as wrong.")
    elif measured.is_significantly_below(theory.independent_accuracy):
        sentences.append(
            f"Hard test rows, which most members miss: {measured.n_hard_rows:,} of "
            f"{measured.n_rows:,}."
        )
    sentences.append(_describe_rare_rows(result))
    if result.fresh and best:
        sentences.append(f"Fresh tables give {format_percent(result.fresh.accuracy, 1)}.")
        if best <= 0.999:
            sentences.append(_describe_limit(best, max(measured.accuracy, result.fresh.accuracy)))
    return join_sentences(*sentences)


def _describe_rare_rows(result: EnsembleResult) -> str:
    """The theory is about accuracy, which hides how a rare class fares."""
    split = result.ensemble.split
    if (rare_class := find_rare_class(split)) is None:
        return ""
    correct_votes = result.measured.correct_votes[split.y[split.test] == rare_class]
    found_count = np.sum(classify_outcome(correct_votes, result.theory.n_voters) > 0)
    return (
        f"“{shorten_class_name(split, rare_class)}” is rare: a majority finds "
        f"{found_count:,} of its {len(correct_votes):,} test rows."
    )


def _describe_limit(best_accuracy: float, test_accuracy: float) -> str:
    limit = format_percent(best_accuracy, 1)
    if test_accuracy > best_accuracy:
        return f"On new rows no model averages above {limit}: any more here is luck."
    return f"On new rows no model averages above {limit}."


def _describe_gain(points: float) -> str:
    if points > 0:
        return f"The majority is {points:g} percentage points better than one voter."
    if points < 0:
        return f"The majority is {-points:g} percentage points worse than one voter."
    return "The majority is about as good as one voter."


def _describe_correlation(measured: MeasuredMajority) -> str:
    if math.isnan(measured.correlation):
        return "A correlation needs two members with mistakes"
    return f"Error correlation: {format_fixed(measured.correlation, 3)}"
