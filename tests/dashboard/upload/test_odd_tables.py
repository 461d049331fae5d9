"""Tables at the edge of what can be learnt from: each view has one expected outcome."""

import numpy as np
import pandas as pd
import pytest
from table_cases import list_views, open_with_table

from dashboard.pages import list_lessons

ROWS = np.arange(24)
WAVE = np.sin(ROWS).round(3)
TABLES = {
    "constant target": ({"x": WAVE, "y": 0.1}, "regression"),
    "constant feature, classes": ({"x": 7, "y": ROWS % 2}, "classification"),
    "constant feature, values": ({"x": 0, "y": WAVE}, "regression"),
    "nearly empty feature": ({"x": np.where(ROWS, np.nan, 1), "y": ROWS % 2}, "classification"),
    "fractions as classes": ({"x": WAVE, "y": ROWS % 3 / 2}, "classification"),
    "two rows a class": ({"x": WAVE, "y": ROWS // 2}, "classification"),
    "huge and tiny": ({"x": WAVE * 1e-25, "y": np.cos(ROWS) * 1e25}, "regression"),
    "dates": ({"x": pd.date_range("2020-01-01", periods=24, freq="h"), "y": WAVE}, "regression"),
}
LINE_VIEWS = ("line", "my_line", "r2", "outlier")
REGRESSION_VIEWS = (*LINE_VIEWS, "splits", "several")
NEEDS_NUMBER = {
    ("regression", view): "classes, which this page cannot" for view in REGRESSION_VIEWS
}
NEEDS_TWO_CLASSES = {("majority", "real"): "which this page cannot show"}
UNDEFINED_R2 = [("regression", "splits"), ("compare", "scores"), ("compare", "gains")]
UNDEFINED_R2 += [("validation", view) for view in ("folds", "curve", "optimism", "learning")]
UNDEFINED_R2 += [(lesson, "test_sets") for lesson in ("voting", "bagging", "forest", "boosting")]
# By table, lesson and view: a part of the expected message. Every other view must work.
REFUSALS = {
    "constant target": NEEDS_TWO_CLASSES | dict.fromkeys(UNDEFINED_R2, "R² is undefined"),
    "constant feature, classes": NEEDS_NUMBER,
    "constant feature, values": NEEDS_TWO_CLASSES
    | {("regression", view): "x is constant" for view in LINE_VIEWS},
    "nearly empty feature": NEEDS_NUMBER,
    "fractions as classes": NEEDS_NUMBER | NEEDS_TWO_CLASSES,
    "two rows a class": NEEDS_NUMBER | NEEDS_TWO_CLASSES,
    "huge and tiny": NEEDS_TWO_CLASSES,
    "dates": NEEDS_TWO_CLASSES,
}


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.usefixtures("few_splits")
def test_each_view_works_or_reports_expected_cause(name, subtests):
    columns, task = TABLES[name]
    driver = open_with_table(pd.DataFrame(columns))
    query = f"data=upload&file={driver.query['file']}&target=2&features=1&task={task}"
    for lesson in list_lessons():
        for view in list_views(lesson):
            with subtests.test(lesson=lesson, view=view):
                driver.open(f"/{lesson}?{query}&view={view}&n_estimators=2&n_splits=3&cv=2")
                if cause := REFUSALS[name].get((lesson, view)):
                    assert cause in driver.page.error
                else:
                    driver.assert_valid_content()
                    driver.assert_script_matches_cards()
