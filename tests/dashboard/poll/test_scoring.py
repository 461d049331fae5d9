import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard.course.file_format import Step
from dashboard.poll import scoring, summaries
from dashboard.poll.scoring import Tally, score_choices, score_numbers

CHOICE_STEP = Step("key", "One", "Which?", "/", "A", "Why.", choices=("A", "B", "C"))


def score_rows(*rows):
    """Each row is a question, with a letter for each student. A is right, and - is skipped."""
    votes = [{n: str("ABC".index(c)) for n, c in enumerate(row) if c != "-"} for row in rows]
    return score_choices([Tally(n, CHOICE_STEP, each) for n, each in enumerate(votes, start=1)])


def create_number_tally(answer, guesses, unit="%"):
    step = Step("key", "One", "How many?", "/", answer, "Why.", unit=unit)
    return Tally(1, step, dict(enumerate(map(str, guesses))))


def test_choice_score_matches_hand_calculation():
    score = score_rows("AABC", "AABB", "BBBA", "A---")
    assert score.majority_credits.tolist() == [1, 0.5, 0, 1]
    assert score.average_accuracy == (0.5 + 0.5 + 0.25 + 1) / 4
    assert score.best_accuracy == 0.75
    assert "skipped a question: 3 of 4" in summaries.describe_choice_basis(score)


def test_one_lucky_answer_is_not_best_student():
    assert score_rows("AA", "A-", "B-").best_accuracy == pytest.approx(2 / 3)


def test_error_correlation_uses_students_who_answered_all():
    rows = "AABA", "ABB-", "BBAA", "AAAB", "CABA"
    matrix = pd.DataFrame([[c != "A" for c in row[:3]] for row in rows]).corr().to_numpy()
    assert score_rows(*rows).error_correlation == pytest.approx(
        matrix[np.triu_indices(3, 1)].mean()
    )
    assert math.isnan(score_rows("AA", "BB").error_correlation)
    assert math.isnan(score_rows("A-", "-B", "AB").error_correlation)


def test_curve_matches_all_groups_and_ends_at_majority():
    rows = "AAABC", "AABB-", "BBBAA"
    score = score_rows(*rows)
    groups = [itertools.combinations(row.replace("-", ""), 3) for row in rows]
    expected = np.mean([score_rows(*each).majority_accuracy for each in groups])
    assert scoring.estimate_group_accuracy(score, 3) == pytest.approx(expected, abs=0.03)
    last_size = scoring.list_group_sizes(score)[-1]
    assert scoring.estimate_group_accuracy(score, last_size) == score.majority_accuracy


def test_independent_class_matches_theory_and_identical_class_does_not():
    letters = np.random.default_rng(0).choice([*"ABC"], (1500, 9), p=[0.45, 0.275, 0.275])
    score = score_rows(*letters)
    assert scoring.compute_independent_accuracy(score, 9) == pytest.approx(
        score.majority_accuracy, abs=0.03
    )
    assert abs(score.error_correlation) < 0.02
    copies = score_rows(*letters[:, [0] * 9])
    assert copies.error_correlation == pytest.approx(1)
    assert scoring.compute_independent_accuracy(copies, 9) > copies.majority_accuracy + 0.1


def test_best_by_chance_matches_simulation():
    score = score_rows("AAB", "AB-", "BAA", "A--")
    draws = np.random.default_rng(0).binomial([4, 3, 2], score.average_accuracy, (100_000, 3))
    assert scoring.compute_best_by_chance(score) == pytest.approx(
        draws.max(1).mean() / 4, abs=0.003
    )


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["AAB"], "With 1 question, that could be luck"),
        (["AAB"] * 5, "With 5 questions, that could be luck"),
        (["AAB", "AAABB"] * 5, "beats the average student by 36.7 ± 2.5"),
        (["ABB", "ABBB"] * 5, "loses to the average student"),
        (["AA", "BB"], "same accuracy"),
        (["A", "B"], "Only one student"),
    ],
)
def test_conclusion_claims_only_what_questions_support(rows, expected):
    assert expected in summaries.describe_choice_score(score_rows(*rows))


def test_number_score_weights_questions_equally():
    score = score_numbers([create_number_tally(10, [6, 10, 20]), create_number_tally(50, [44])])
    assert (score.mean_mae, score.mean_rmse) == pytest.approx((4, math.sqrt(20)))
    assert score.single_mae == pytest.approx((14 / 3 + 6) / 2)
    assert score.single_rmse == pytest.approx(math.sqrt((116 / 3 + 36) / 2))
    assert (score.closer_count, score.guess_count) == (1, 4)


@given(st.lists(st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=5), min_size=1, max_size=3))
def test_mean_guess_never_loses_to_single_guesses(guesses):
    score = score_numbers([create_number_tally(3, each) for each in guesses])
    assert score.mean_mae <= score.single_mae * (1 + 1e-9) + 1e-9 < math.inf
    assert score.mean_rmse <= score.single_rmse * (1 + 1e-9) + 1e-9 < math.inf


def test_only_questions_with_same_unit_are_pooled():
    tallies = [create_number_tally(1, [1], unit) for unit in ("%", "", "%", "", " kg")]
    assert [len(group) for group in scoring.group_by_unit(tallies)] == [2, 1, 1, 1, 1, 1]
