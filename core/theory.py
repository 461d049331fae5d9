"""Probability theory of majority votes and bootstrap samples."""

import math
from numbers import Integral

import numpy as np
from scipy import stats

from core.errors import InputError

TIE_CREDIT = {"lose": 0.0, "coin": 0.5}
# Below this the beta-binomial is the binomial to six digits, and harder to compute.
NEGLIGIBLE_CORRELATION = 1e-9


def compute_correct_vote_pmf(n_voters: int, p: float, correlation: float = 0.0) -> np.ndarray:
    """Entry k is the probability that exactly k voters are correct. Shape (n_voters + 1,).

    Independent voters give the binomial distribution. Correlated voters share each question's
    difficulty, drawn from a beta distribution with mean p, which gives the beta-binomial.
    """
    if not isinstance(n_voters, Integral) or n_voters < 1:
        raise InputError(f"n_voters must be a whole number of at least 1, not {n_voters!r}.")
    for name, value in {"p": p, "correlation": correlation}.items():
        if not 0 <= value <= 1:
            raise InputError(f"{name} must lie between 0 and 1, not {value!r}.")
    counts = np.arange(n_voters + 1)
    if correlation == 1:
        return p * (counts == n_voters) + (1 - p) * (counts == 0)
    if correlation < NEGLIGIBLE_CORRELATION or p in (0, 1):
        return stats.binom.pmf(counts, n_voters, p)
    concentration = 1 / correlation - 1
    return stats.betabinom.pmf(counts, n_voters, p * concentration, (1 - p) * concentration)


def compute_majority_credit(
    correct_votes: np.ndarray, n_voters: np.ndarray | int, ties: str
) -> np.ndarray:
    """1 where more than half of the voters are correct, 0 where fewer, and the tie rule's share."""
    if ties not in TIE_CREDIT:
        raise InputError(f'ties must be "lose" or "coin", not {ties!r}.')
    return (2 * correct_votes > n_voters) + TIE_CREDIT[ties] * (2 * correct_votes == n_voters)


def majority_accuracy(
    n_voters: int, p: float, ties: str = "lose", correlation: float = 0.0
) -> float:
    """The probability that the majority is correct, if each voter is with probability `p`."""
    probabilities = compute_correct_vote_pmf(n_voters, p, correlation)
    credit = compute_majority_credit(np.arange(n_voters + 1), n_voters, ties)
    return min(1.0, float((probabilities * credit).sum()))


def compute_plurality_accuracy(n_voters: int, p: float, n_choices: int) -> float:
    """The probability that the correct one of `n_choices` gets the most votes.

    Voters are independent, a wrong vote goes to any wrong choice with equal probability, and a
    draw settles a tie. With two choices it equals `majority_accuracy` with ties="coin". With
    more, the wrong votes split, so the correct choice can win with fewer than half.
    """
    if not isinstance(n_choices, Integral) or n_choices < 2:
        raise InputError(f"n_choices must be a whole number of at least 2, not {n_choices!r}.")
    probabilities = compute_correct_vote_pmf(n_voters, p)
    credit = [_compute_win_probability(k, n_voters - k, n_choices - 1) for k in range(n_voters + 1)]
    return min(1.0, float(probabilities @ credit))


def _compute_win_probability(n_correct: int, n_wrong: int, n_wrong_choices: int) -> float:
    """The probability that `n_correct` votes win, if `n_wrong` votes split at random."""
    if n_wrong < n_correct or n_wrong > n_correct * n_wrong_choices:
        return float(n_wrong < n_correct)
    # The wrong choices' counts are distributed as independent Poisson counts, given their sum.
    pmf = stats.poisson.pmf(np.arange(n_correct + 1), n_wrong / n_wrong_choices)
    total, lower_sum_pmf = 0.0, np.ones(1)  # for the sum of the counts below `n_correct`
    for n_tied in range(n_wrong_choices, -1, -1):
        if 0 <= (lower_sum := n_wrong - n_tied * n_correct) < len(lower_sum_pmf):
            tie_probability = math.comb(n_wrong_choices, n_tied) * pmf[-1] ** n_tied
            total += tie_probability * lower_sum_pmf[lower_sum] / (n_tied + 1)
        lower_sum_pmf = np.convolve(lower_sum_pmf, pmf[:-1])
    return total / stats.poisson.pmf(n_wrong, n_wrong)


def left_out_share(n_rows: int, n_draws: np.ndarray | int, bootstrap: bool = True) -> np.ndarray:
    """The expected share of rows that one member never draws.

    With replacement it is (1 − 1/n)^draws, which nears 1/e = 37% only when draws equal rows.
    """
    draws = np.asarray(n_draws)
    return (1 - 1 / n_rows) ** draws if bootstrap else 1 - draws / n_rows
