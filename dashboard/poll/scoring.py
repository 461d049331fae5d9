"""The class as an ensemble. A skipped question is no vote: it is neither right nor wrong."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from core import mean_absolute_error, root_mean_squared_error
from core.theory import compute_plurality_accuracy
from core.uncertainty import SIGNIFICANCE_LEVEL, compute_error_correlation, compute_mean_margin
from dashboard.course.file_format import Step
from dashboard.course.grading import is_correct
from dashboard.poll.records import Question, Votes

MIN_CORRELATION_QUESTIONS = 3  # with two, every correlation is 1 or −1
CURVE_POINT_COUNT, GROUP_COUNT = 12, 1000


@dataclass(frozen=True)
class Tally:
    """One round of one question. It has at least one vote."""

    number: int
    step: Step
    votes: Votes

    @property
    def counts(self) -> np.ndarray:
        """Shape (n_choices,)."""
        return np.bincount([*map(int, self.votes.values())], minlength=len(self.step.choices))

    @property
    def is_correct_choice(self) -> np.ndarray:
        """Shape (n_choices,)."""
        return np.array(self.step.choices) == self.step.answer

    @property
    def majority_credit(self) -> float:
        return float(compute_plurality_credit(self.counts, self.is_correct_choice))

    @property
    def guesses(self) -> np.ndarray:
        return np.array([*map(float, self.votes.values())])

    @property
    def errors(self) -> np.ndarray:
        return self.guesses - float(self.step.answer)


@dataclass(frozen=True)
class ChoiceScore:
    tallies: Sequence[Tally]
    # Shape (students, questions): 1 is right, 0 wrong, and NaN skipped.
    outcomes: np.ndarray
    majority_credits: np.ndarray  # shape (questions,); see `compute_plurality_credit`

    @property
    def majority_accuracy(self) -> float:
        return float(self.majority_credits.mean())

    @property
    def correct_shares(self) -> np.ndarray:
        return np.nanmean(self.outcomes, axis=0)

    @property
    def average_accuracy(self) -> float:
        """Each question has the same weight, as it has for the majority."""
        return float(self.correct_shares.mean())

    @property
    def best_outcomes(self) -> np.ndarray:
        """Of the student with the most right answers."""
        return self.outcomes[np.nansum(self.outcomes, axis=1).argmax()]

    @property
    def best_accuracy(self) -> float:
        """Over all questions, or one lucky answer would be a perfect score."""
        return float(np.nansum(self.best_outcomes)) / len(self.tallies)

    @property
    def complete_outcomes(self) -> np.ndarray:
        """Of the students who skipped no question."""
        return self.outcomes[~np.isnan(self.outcomes).any(axis=1)]

    @property
    def error_correlation(self) -> float:
        if len(self.tallies) < MIN_CORRELATION_QUESTIONS:
            return math.nan
        return compute_error_correlation(self.complete_outcomes == 0)

    @property
    def gain_margin(self) -> float:
        """Half the 95% interval of the majority's accuracy minus the average student's."""
        return float(compute_mean_margin(self.majority_credits - self.correct_shares))

    @property
    def is_gain_significant(self) -> bool:
        """A sign test must agree: a few similar gains give a t interval that is far too narrow."""
        gains = self.majority_credits - self.correct_shares
        sign_count = int(np.count_nonzero(gains))
        if not abs(gains.mean()) > self.gain_margin:
            return False
        agreeing_count = int(np.sum(gains * gains.mean() > 0))
        return 2 * stats.binom.sf(agreeing_count - 1, sign_count, 0.5) < SIGNIFICANCE_LEVEL


@dataclass(frozen=True)
class NumberScore:
    """Each question has the same weight, however many students answered it."""

    tallies: Sequence[Tally]
    mean_mae: float  # of the mean guess
    mean_rmse: float
    single_mae: float  # of the single guesses
    single_rmse: float
    closer_count: int  # single guesses that are closer than their question's mean guess
    guess_count: int


def list_tallies(questions: Sequence[Question], use_second_round: bool = False) -> list[Tally]:
    """Votes that were cast after a reveal are never scored."""
    return [
        Tally(question.number, question.step, rounds[-1 if use_second_round else 0])
        for question in questions
        if (rounds := question.blind_rounds)
    ]


def group_by_unit(tallies: Sequence[Tally]) -> list[list[Tally]]:
    """Of the number questions: those that share a unit, and then each one alone."""
    numeric = [tally for tally in tallies if not tally.step.choices]
    units = dict.fromkeys(tally.step.unit.strip() for tally in numeric if tally.step.unit.strip())
    groups = [[tally for tally in numeric if tally.step.unit.strip() == unit] for unit in units]
    return [group for group in groups if len(group) > 1] + [[tally] for tally in numeric]


def compute_plurality_credit(counts: np.ndarray, is_correct_choice: np.ndarray) -> np.ndarray:
    """1 if the right choice has the most votes. In a tie, its chance in a draw among the leaders.

    `counts` has shape (..., n_choices).
    """
    is_leading = counts == counts.max(axis=-1, keepdims=True)
    return (is_leading & is_correct_choice).sum(axis=-1) / is_leading.sum(axis=-1)


def score_choices(tallies: Sequence[Tally]) -> ChoiceScore:
    students = sorted({student for tally in tallies for student in tally.votes})
    outcomes = [
        [is_correct(t.step, t.votes[student]) if student in t.votes else math.nan for t in tallies]
        for student in students
    ]
    credits = [tally.majority_credit for tally in tallies]
    return ChoiceScore(tallies, np.array(outcomes, dtype=float), np.array(credits))


def list_group_sizes(score: ChoiceScore) -> list[int]:
    largest = max(len(tally.votes) for tally in score.tallies)
    return np.unique(np.geomspace(1, largest, CURVE_POINT_COUNT).round().astype(int)).tolist()


def estimate_group_accuracy(score: ChoiceScore, size: int) -> float:
    """The majority's mean accuracy in random groups of `size` of those who answered a question."""
    if size == 1:
        return score.average_accuracy
    generator, credits = np.random.default_rng(size), []
    for tally in score.tallies:
        group_size = min(size, len(tally.votes))
        counts = generator.multivariate_hypergeometric(tally.counts, group_size, GROUP_COUNT)
        credits.append(compute_plurality_credit(counts, tally.is_correct_choice).mean())
    return float(np.mean(credits))


def compute_independent_accuracy(score: ChoiceScore, size: int) -> float:
    """Like `estimate_group_accuracy`, for independent voters with the average accuracy."""
    shapes = [(min(size, len(tally.votes)), len(tally.step.choices)) for tally in score.tallies]
    accuracies = {
        (n_voters, n_choices): compute_plurality_accuracy(
            n_voters, score.average_accuracy, n_choices
        )
        for n_voters, n_choices in set(shapes)
    }
    return float(np.mean([accuracies[shape] for shape in shapes]))


def compute_best_by_chance(score: ChoiceScore) -> float:
    """The expected `best_accuracy` of independent students who all have the average accuracy."""
    answered_counts = (~np.isnan(score.outcomes)).sum(axis=1, keepdims=True)
    thresholds = np.arange(len(score.tallies))
    all_at_most = stats.binom.cdf(thresholds, answered_counts, score.average_accuracy).prod(axis=0)
    return float((1 - all_at_most).mean())


def score_numbers(tallies: Sequence[Tally]) -> NumberScore:
    """`tallies` must share a unit."""
    answers = [float(tally.step.answer) for tally in tallies]
    means = [tally.guesses.mean() for tally in tallies]
    pairs = [(np.full(len(each.votes), each.step.answer), each.guesses) for each in tallies]
    question_rmses = [root_mean_squared_error(*pair) for pair in pairs]
    # The tolerance keeps a guess that equals the mean, apart from rounding, from being closer.
    is_closer = np.concatenate([abs(t.errors) < abs(t.errors.mean()) * (1 - 1e-9) for t in tallies])
    return NumberScore(
        tallies,
        mean_mae=mean_absolute_error(answers, means),
        mean_rmse=root_mean_squared_error(answers, means),
        single_mae=float(np.mean([mean_absolute_error(*pair) for pair in pairs])),
        single_rmse=root_mean_squared_error(np.zeros(len(tallies)), question_rmses),
        closer_count=int(is_closer.sum()),
        guess_count=len(is_closer),
    )
