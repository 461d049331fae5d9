"""Every sentence and number of By hand is true for any six points."""

import re
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression

from dashboard.lessons.regression.figures.lines import plot_six_points
from dashboard.lessons.regression.six_points import (
    DEFAULT_POINTS,
    compute_worksheet,
    has_distinct_x,
    parse_points,
)
from dashboard.lessons.regression.summaries import create_worksheet_cards, describe_worksheet
from dashboard.lessons.regression.tables import format_worksheet_table

COORDINATE = st.integers(0, 10)
POINTS = st.tuples(*[st.tuples(COORDINATE, COORDINATE)] * 6).filter(has_distinct_x)


def parse_decimals(texts):
    return [Decimal(text.replace("−", "-")) for text in texts]


def parse_equation(text):
    slope, sign, intercept = re.search(r"ŷ = (\S+) × x (\S) ([\d.]*\d)", text).groups()
    return parse_decimals([slope, sign + intercept])


@settings(max_examples=200, derandomize=True, deadline=None)
@given(POINTS)
@example(DEFAULT_POINTS)
@example((*DEFAULT_POINTS[:5], (10, 3)))
@example(((0, 0), (0, 0), (0, 0), (10, 1), (10, 1), (9, 1)))  # no residual is negative
@example(((0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 6)))
def test_numbers_and_sentences_are_true_for_any_points(points):
    worksheet = compute_worksheet(points)
    chart, conclusion = plot_six_points(worksheet, "lines"), describe_worksheet(worksheet)
    *text_rows, sum_row = format_worksheet_table(worksheet).to_numpy().tolist()
    rows, (slope, intercept) = list(map(parse_decimals, text_rows)), parse_equation(chart.title)

    assert [tuple(row[1:3]) for row in rows] == list(points)
    for _, x, y, predicted, e, absolute, squared in rows:
        assert predicted == slope * x + intercept
        assert (e, absolute, squared) == (y - predicted, abs(e), e * e)
    residual_sum, absolute_sum, squared_sum = sums = list(map(sum, zip(*rows, strict=True)))[-3:]
    assert parse_decimals(sum_row[-3:]) == sums

    cards = create_worksheet_cards(worksheet)
    expected = list(map(float, (absolute_sum / 6, squared_sum / 6, (squared_sum / 6).sqrt())))
    assert [card.exact for card in cards] == pytest.approx(expected)
    assert [float(card.value) for card in cards] == pytest.approx(expected, abs=5.1e-5)
    numerators = parse_decimals(re.search(r"[\d.]+", card.line)[0] for card in cards)
    assert numerators == [absolute_sum, squared_sum, squared_sum]

    x, y = np.array(points).T
    model = LinearRegression().fit(x[:, None], y)
    fitted = [model.coef_[0], model.intercept_]
    assert float(slope) == pytest.approx(fitted[0], abs=0.05 + 1e-9)
    assert float(intercept) == pytest.approx(np.mean(y - float(slope) * x), abs=0.05 + 1e-9)
    if [float(slope), float(intercept)] == pytest.approx(fitted, abs=1e-9):
        assert chart.note == "This is the least-squares line."
    else:
        assert list(map(float, parse_equation(chart.note))) == pytest.approx(fitted, abs=5.1e-4)

    assert ("Every point is on the line" in conclusion) == (absolute_sum == 0)
    if absolute_sum:
        stated_sums = parse_decimals(re.findall(r"residuals sum to (\S+),", conclusion))
        assert stated_sums == ([residual_sum] if residual_sum else [])
        assert ("cancel" in conclusion) == (residual_sum == 0)
        number, *shares = map(int, re.findall(r"\d+", conclusion.partition("Point")[2]))
        absolute, squared = rows[number - 1][-2:]
        assert absolute == max(row[-2] for row in rows)
        for share, part, total in zip(shares, (absolute, squared), sums[1:], strict=True):
            assert abs(share - 100 * Fraction(part) / Fraction(total)) <= 0.5


def test_default_points_keep_their_numbers():
    worksheet = compute_worksheet(DEFAULT_POINTS)
    assert worksheet.line.residuals.tolist() == [1, -2, 1, 1, -2, 1]
    assert [card.value for card in create_worksheet_cards(worksheet)] == ["1.3333", "2", "1.4142"]


@pytest.mark.parametrize(
    "text", ["", "1,2,3,4", "0,3,2,1,4,5,6,6,8,4,11,8", "1,1,1,2,1,3,1,4,1,5,1,6", "a"]
)
def test_parse_points_rejects_invalid_text(text):
    with pytest.raises(ValueError, match=r"six points|int\(\)"):
        parse_points(text)
