import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dashboard.common.cards import Card
from dashboard.course.file_format import Step
from dashboard.course.grading import format_guess, is_correct


def create_step(answer, unit="%"):
    return Step("key", "Chapter", "Question?", "/", answer, "Explanation.", unit=unit)


@pytest.mark.parametrize(
    ("answer", "guess", "expected_text", "expected"),
    [
        (98, "97.7", "97.7%", True),
        (98, "97", "97%", False),
        (98, "1e300", "1e+300%", False),
        (98, "x", None, False),
        (98, "nan", None, False),
        (53, "52.5", "52.5%", True),
        (53, "52.49", "52.49%", False),
        (100, "96", "96%", False),
        (2.68, "2.675", "2.675%", True),
    ],
)
def test_guess_is_correct_if_it_rounds_to_answer(answer, guess, expected_text, expected):
    step = create_step(answer)
    assert (format_guess(step, guess), is_correct(step, guess)) == (expected_text, expected)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.floats(0.01, 0.99), st.integers(0, 3), st.integers(0, 3), st.booleans())
def test_printed_value_is_correct_at_any_precision(share, decimals, printed_decimals, as_percent):
    step = create_step(round(100 * share, decimals))
    value = f"{share:.{printed_decimals}%}" if as_percent else f"{share:.{printed_decimals + 2}f}"
    guess = value.removesuffix("%") if as_percent else f"{100 * float(value):.{printed_decimals}f}"
    assert is_correct(step, guess, [Card("Share", value, exact=share)])


def test_value_of_unrelated_card_is_not_correct():
    assert not is_correct(create_step(53), "51", [Card("One voter", "0.510", exact=0.51)])
