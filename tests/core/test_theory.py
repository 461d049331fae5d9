import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import InputError, majority_accuracy
from core.theory import compute_plurality_accuracy, left_out_share


def test_majority_accuracy_matches_known_values():
    assert majority_accuracy(3, 0.51) == pytest.approx(0.514998, abs=1e-12)
    assert majority_accuracy(500, 0.51) == pytest.approx(0.656439989, abs=5e-10)
    assert majority_accuracy(500, 0.51, ties="coin") == pytest.approx(0.672575019, abs=5e-10)
    assert majority_accuracy(501, 0.51, correlation=0.1) == pytest.approx(0.5249, abs=5e-5)


@given(st.integers(1, 2000), st.integers(0, 100), st.integers(0, 100))
def test_majority_accuracy_is_symmetric_in_p(n, percent, correlation):
    p, rho = percent / 100, correlation / 100
    total = majority_accuracy(n, p, "coin", rho) + majority_accuracy(n, 1 - p, "coin", rho)
    assert total == pytest.approx(1)


def test_identical_voters_gain_nothing():
    assert majority_accuracy(101, 0.7, correlation=1) == pytest.approx(0.7)


@pytest.mark.parametrize("arguments", [(0, 0.5), (2.5, 0.5), (3, 1.1), (3, math.nan), (3, 1, "x")])
def test_majority_accuracy_rejects_invalid_arguments(arguments):
    with pytest.raises(InputError):
        majority_accuracy(*arguments)


def test_left_out_share_is_37_percent_only_when_draws_equal_rows():
    assert left_out_share(500, 500) == pytest.approx(0.3675, abs=1e-4)
    assert left_out_share(500, 100) == pytest.approx(0.819, abs=5e-4)
    assert left_out_share(500, 100, bootstrap=False) == 0.8


@given(st.integers(1, 6), st.floats(0, 1), st.integers(2, 4))
def test_plurality_accuracy_matches_enumeration(n_voters, p, n_choices):
    expected = 0
    for votes in itertools.product(range(n_choices), repeat=n_voters):
        counts = [votes.count(choice) for choice in range(n_choices)]
        probability = p ** counts[0] * ((1 - p) / (n_choices - 1)) ** (n_voters - counts[0])
        expected += probability * (counts[0] == max(counts)) / counts.count(max(counts))
    assert compute_plurality_accuracy(n_voters, p, n_choices) == pytest.approx(expected)


def test_plurality_accuracy_is_exact_for_many_voters():
    assert compute_plurality_accuracy(300, 1 / 6, 6) == pytest.approx(1 / 6)
    expected = majority_accuracy(300, 0.52, "coin")
    assert compute_plurality_accuracy(300, 0.52, 2) == pytest.approx(expected)
