from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import linear_model

from core import InputError, LinearRegression, SimpleLinearRegression


@given(seed=st.integers(0, 10**6), p=st.integers(1, 6), fit_intercept=st.booleans())
def test_matches_scikit_learn(seed, p, fit_intercept):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(2, 1, (30, p)), rng.normal(size=30)
    actual = LinearRegression(fit_intercept=fit_intercept).fit(X, y)
    expected = linear_model.LinearRegression(fit_intercept=fit_intercept).fit(X, y)
    np.testing.assert_allclose(actual.coef_, expected.coef_, atol=1e-11)
    assert actual.intercept_ == pytest.approx(expected.intercept_, abs=1e-11)


@given(seed=st.integers(0, 10**6))
def test_the_closed_form_is_least_squares_for_either_shape_of_x(seed):
    x, y = np.random.default_rng(seed).normal(size=(2, 12))
    expected = linear_model.LinearRegression().fit(x[:, None], y).predict(x[:, None])
    for shaped in (x, x[:, None]):
        fitted = SimpleLinearRegression().fit(shaped, y)
        np.testing.assert_allclose(fitted.predict(shaped), expected, atol=1e-12)


def test_constant_x_has_no_slope():
    with pytest.raises(InputError, match="constant"):
        SimpleLinearRegression().fit([0.1, 0.1, 0.1], [1, 2, 3])


def test_columns_of_very_different_scale_are_both_fitted():
    X, y = np.c_[1e8 * np.arange(1, 7), [0, 1, 0, 1, 1, 0]], [1, 12, 3, 14, 15, 6]
    model = LinearRegression().fit(X, y)
    np.testing.assert_allclose(model.coef_, [1e-8, 10])
    assert model.score(X, y) == pytest.approx(1)


@pytest.mark.parametrize("offset", [2, 273.15, 1e6])
def test_redundant_columns_share_the_slope(offset):
    x = np.array([0.1, 0.2, 0.3, 0.7])
    model = LinearRegression().fit(np.c_[x, x + offset], [1, 3, 2, 5])
    assert model.rank_ == 1
    np.testing.assert_allclose(model.coef_, [5.90361446 / 2] * 2, rtol=1e-7)


def solve_least_squares_exactly(X, y):
    rows = np.array([[Fraction(v) for v in (1, *row)] for row in X.tolist()])
    system = np.c_[rows.T @ rows, rows.T @ np.array([Fraction(v) for v in y.tolist()])]
    for i in range(len(system)):
        system[i] /= system[i, i]
        for j in set(range(len(system))) - {i}:
            system[j] -= system[j, i] * system[i]
    return system[:, -1].astype(float)


@pytest.mark.parametrize("kind", ["quadratic in millions", "collinear yearly series"])
def test_ill_conditioned_tables_give_nine_digits(kind):
    rng = np.random.default_rng(0)
    if kind == "quadratic in millions":
        x = np.tile(np.arange(1, 21) * 150_000.0, 2)
        X, y = np.c_[x, x**2], 7e-4 + 7e-7 * x - 3e-15 * x**2 + rng.normal(0, 2e-4, 40)
    else:
        year = np.arange(1947.0, 1963)
        X = np.c_[year, year[:, None] * [2, 2e4, 1e3] + rng.normal(0, 1, (16, 3)) * [1, 5e3, 400]]
        y = X @ [1800, 15, -0.03, 0.05] + rng.normal(0, 300, 16)
    model = LinearRegression().fit(X, y)
    np.testing.assert_allclose(
        [model.intercept_, *model.coef_], solve_least_squares_exactly(X, y), 1e-9
    )
