import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from dashboard.common.figures.palette import TEST
from dashboard.lessons.forest.experiment import Importances
from dashboard.lessons.forest.figures import plot_importance_bars


def plot_values(values):
    importances = Importances(np.array(values, dtype=float), np.zeros(len(values)))
    names = [f"x{index}" for index in range(len(values))]
    return plot_importance_bars("Title", "Measure", names, importances, TEST, "")


@given(st.lists(st.integers(-50, 50), min_size=1, max_size=30))
@example([1] * 12 + [-9] * 8)
def test_importance_bars_are_largest_values_in_descending_order(values):
    assert list(plot_values(values).figure["data"][0]["x"]) == sorted(values, reverse=True)[:12]


def test_importance_note_gives_omitted_negative_minimum():
    expected = "The 12 largest of 14 are drawn."
    assert plot_values([0.1] * 12 + [-0.25, 0]).note == f"{expected} The smallest is −0.25."
    assert plot_values([0.1] * 14).note == expected
    assert plot_values([0.1, -0.25]).note == ""
