"""A poll's cards and sentences."""

import math
from collections.abc import Sequence

import numpy as np

from core.uncertainty import compute_accuracy_interval
from dashboard.common.cards import INTERVAL_LINE, Card
from dashboard.common.formatting import (
    TIE_TOLERANCE,
    format_compact,
    format_fixed,
    format_plural,
    format_probability_percent,
    format_score,
    join_sentences,
)
from dashboard.poll.records import Question
from dashboard.poll.scoring import (
    MIN_CORRELATION_QUESTIONS,
    ChoiceScore,
    NumberScore,
    Tally,
    compute_best_by_chance,
    compute_independent_accuracy,
)

SIMULATED_LABEL = "Rehearsal with a simulated class"
MAE_DEFINITION = "The mean absolute error (MAE) is the mean size of the misses."
RMSE_DEFINITION = "The root mean squared error (RMSE) gives large misses more weight."
# By (is significant, is positive).
GAIN_TEMPLATES = {
    (True, True): "The majority beats the average student by {gain} ± {margin} percentage points.",
    (
        True,
        False,
    ): "The majority loses to the average student by {gain} ± {margin} percentage points.",
    (False, True): "The majority is {gain} percentage points ahead of the average student.",
    (False, False): "The majority is {gain} percentage points behind the average student.",
}


def list_round_labels(question: Question) -> list[str]:
    if len(question.rounds) == 1:
        return ["Votes"]
    is_informed = question.revealed_round == 1
    return ["First vote", "Second vote, after the answer" if is_informed else "Second vote"]


def describe_guesses(tally: Tally) -> str:
    mean = format_compact(float(np.mean(tally.guesses)))
    median = format_compact(float(np.median(tally.guesses)))
    return f"The mean guess is {mean}{tally.step.unit}, and the median {median}{tally.step.unit}."


def create_choice_cards(score: ChoiceScore) -> list[Card]:
    question_count, majority = len(score.tallies), score.majority_accuracy
    average, best = score.average_accuracy, score.best_accuracy
    chance = float(np.mean([tally.is_correct_choice.mean() for tally in score.tallies]))
    majority_details = [
        "The choice with the most votes wins. In a tie, the tied choices share the question.",
        INTERVAL_LINE.format(*compute_accuracy_interval(majority, question_count)),
    ]
    best_details = [
        "The most right answers, as a share of all questions. A skipped question is not right.",
        f"Questions that this student skipped: {np.isnan(score.best_outcomes).sum()}",
        "The best is picked afterwards, so some of this score is luck. The line below it is for "
        "independent students who are all as good as the average.",
    ]
    return [
        Card(
            "Majority",
            format_score(majority),
            f"Questions right: {score.majority_credits.sum():.3g} of {question_count}",
            majority_details,
            majority,
        ),
        Card(
            "Average student",
            format_score(average),
            f"Blind guessing: {format_score(chance)}",
            [
                "The share of right answers to a question, averaged over the questions.",
                "Independent voters have this chance on every question, and pick any wrong choice "
                "equally often.",
            ],
            average,
        ),
        Card(
            "Best student",
            format_score(best),
            f"The luckiest of equal students: {format_score(compute_best_by_chance(score))}",
            best_details,
            best,
        ),
    ]


def describe_choice_score(score: ChoiceScore) -> str:
    student_count = len(score.outcomes)
    if student_count == 1:
        return "Only one student has answered, so there is no ensemble yet."
    independent = format_probability_percent(compute_independent_accuracy(score, student_count))
    sentences = [_describe_gain(score), f"Independent voters would average {independent}."]
    if not math.isnan(correlation := score.error_correlation):
        sentences.append(f"The students' error correlation is {format_fixed(correlation)}.")
    return join_sentences(*sentences)


def describe_choice_basis(score: ChoiceScore) -> str:
    """Who and what was scored."""
    student_count, complete_count = len(score.outcomes), len(score.complete_outcomes)
    sentences = []
    if skipper_count := student_count - complete_count:
        sentences.append(
            f"Students who skipped a question: {skipper_count} of {student_count}. The majority "
            "and the average count them only where they answered."
        )
    if math.isnan(score.error_correlation):
        sentences.append(
            f"An error correlation needs {MIN_CORRELATION_QUESTIONS} questions, and two students "
            "who answered all, some right and some wrong."
        )
    else:
        sentences.append(
            "The error correlation is 0 for unrelated mistakes, and 1 for the same ones. It uses "
            f"the {complete_count} students who answered all {len(score.tallies)} questions, and "
            "is rough with few questions."
        )
    return join_sentences(*sentences)


def format_group_label(tallies: Sequence[Tally]) -> str:
    if len(tallies) == 1:
        return f"Number question {tallies[0].number}"
    return f"All {len(tallies)} questions in {tallies[0].step.unit.strip()}"


def create_number_cards(score: NumberScore) -> list[Card]:
    entries = [
        ("Mean guess: MAE", score.mean_mae, MAE_DEFINITION),
        ("Single guesses: MAE", score.single_mae, MAE_DEFINITION),
        ("Mean guess: RMSE", score.mean_rmse, RMSE_DEFINITION),
        ("Single guesses: RMSE", score.single_rmse, RMSE_DEFINITION),
    ]
    unit = score.tallies[0].step.unit.strip()
    line = {"": "", "%": "In percentage points"}.get(unit, f"In {unit}")
    return [Card(label, format_compact(x), line, [text], x) for label, x, text in entries]


def describe_number_score(score: NumberScore) -> str:
    mean, single = format_compact(score.mean_mae), format_compact(score.single_mae)
    if math.isclose(score.mean_mae, score.single_mae):
        comparison = f"No misses cancel: the mean guess and the single guesses have MAE {mean}."
    else:
        comparison = f"High and low guesses cancel: the MAE falls from {single} to {mean}."
    return join_sentences(
        comparison,
        f"Single guesses closer than the mean guess: {score.closer_count} of {score.guess_count}.",
    )


def describe_number_basis(score: NumberScore) -> str:
    return join_sentences(
        "The mean guess can never have a higher MAE or RMSE than the single guesses, but an error "
        "that the class shares stays in it.",
        format_plural(
            "With one question, its MAE and RMSE are the same miss, and another question may give "
            "a very different gain.",
            "The size of the gain rests on just these {n} questions, each with the same weight.",
            len(score.tallies),
        ),
    )


def _describe_gain(score: ChoiceScore) -> str:
    gain = score.majority_accuracy - score.average_accuracy
    if abs(gain) < TIE_TOLERANCE:
        return "The majority has the same accuracy as the average student."
    slots = {"gain": f"{100 * abs(gain):.1f}", "margin": f"{100 * score.gain_margin:.1f}"}
    sentence = GAIN_TEMPLATES[score.is_gain_significant, gain > 0].format(**slots)
    if score.is_gain_significant:
        return sentence
    caveats = "With {n} question, that could be luck.", "With {n} questions, that could be luck."
    return join_sentences(sentence, format_plural(*caveats, len(score.tallies)))
