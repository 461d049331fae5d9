"""The Errors view that the ensemble lessons share."""

import io

import numpy as np
import pandas as pd
import pytest
from exported_scripts import capture_output
from page_driver import PageDriver

from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble

# Each link, with the column of its model in the Predictions CSV. Even sizes give ties.
CASES = [
    ("bagging?n_estimators=4", "ensemble"),
    ("bagging?n_estimators=4&estimator=svm&data=iris&max_samples=4", "ensemble"),
    ("forest?n_estimators=2&pos_label=0", "ensemble"),
    ("forest?n_estimators=4&data=digits", "ensemble"),
    ("voting?estimators=svm,tree", "Hard vote"),
    ("voting?estimators=linear,bayes,tree&voting=soft&data=penguins", "Soft vote"),
    ("boosting?n_estimators=5&data=blobs", "boosting"),
    ("boosting?n_estimators=5&data=iris&method=gradient", "boosting"),
]


def get_matrix(driver):
    return driver.content.charts[0].figure["data"][0]["z"]


def read_test_rows(driver):
    table = pd.read_csv(io.BytesIO(driver.download("Predictions CSV")), dtype=str)
    return table[table["set"] == "test"]


@pytest.mark.parametrize(("link", "column"), CASES)
def test_default_threshold_gives_own_predictions_and_downloads_follow_the_slider(link, column):
    driver = PageDriver(f"/{link}&view=confusion")
    driver.assert_valid_content()
    rows = read_test_rows(driver)
    assert rows["at threshold 0.5"].equals(rows[column])
    assert np.trace(get_matrix(driver)) == (rows[column] == rows["actual"]).sum()
    driver.assert_script_matches_cards()
    before = driver.exact_values

    driver.send_event("threshold", value=0.25)
    assert driver.query["threshold"] == "0.25"
    assert driver.exact_values["AUC"] == before["AUC"]
    assert driver.exact_values["Recall"] >= before["Recall"]
    rows = read_test_rows(driver)
    assert np.trace(get_matrix(driver)) == (rows["at threshold 0.25"] == rows["actual"]).sum()
    driver.assert_script_matches_cards()
    assert str(get_matrix(driver)) in capture_output(driver.download("Script").decode())


def test_lower_threshold_finds_more_rare_rows_and_moves_the_point_along_the_curve():
    driver = PageDriver("/forest?data=screening&view=errors&n_estimators=20")
    default_recall = driver.exact_values["Recall"]
    driver.update(threshold=0.1)
    assert driver.exact_values["Recall"] > default_recall + 0.2
    assert "must not be chosen on these test rows" in driver.content.conclusion
    (true_negatives, false_positives), (missed, found) = get_matrix(driver)
    point = false_positives / (true_negatives + false_positives), found / (missed + found)
    *_, curve, marker = driver.content.charts[1].figure["data"]
    assert (*marker["x"], *marker["y"]) == point
    assert point in zip(curve["x"], curve["y"], strict=True)


def test_precision_is_undefined_if_no_row_is_called_positive():
    driver = PageDriver("/boosting?data=screening&view=errors&n_estimators=3&threshold=1")
    driver.assert_valid_content()
    assert driver.cards["Precision"] == "undefined"
    driver.assert_script_matches_cards()


def test_class_without_test_rows_has_no_roc_curve():
    lines = [f"{x},{'=a' if x % 3 else 'b'}" for x in range(60)]
    driver = PageDriver("/data").upload_table("t.csv", "\n".join(["x,y", "1.5,c", "2.5,c", *lines]))
    driver.open("/forest?data=upload&view=errors&n_estimators=3&split_seed=0&pos_label=2")
    driver.assert_valid_content()
    assert "No test row is “c”" in driver.content.conclusion
    assert len(driver.content.charts) == 1
    driver.assert_script_matches_cards()


@pytest.mark.parametrize("lesson", ["voting", "bagging", "forest", "boosting"])
def test_number_target_shows_residuals(lesson):
    driver = PageDriver(f"/{lesson}?data=diabetes&view=errors&n_estimators=2")
    driver.assert_valid_content()
    assert "threshold" not in driver.page.main_controls
    assert any(label.endswith("median miss") for label in driver.assert_script_matches_cards())


def test_threshold_and_positive_class_need_no_fit_or_prediction(monkeypatch):
    driver = PageDriver("/bagging?view=errors&n_estimators=4")
    before = get_matrix(driver)
    for method in ("_step", "predict_proba"):
        monkeypatch.delattr(IncrementalEnsemble, method)
    assert (get_matrix(driver.update(threshold=0.1, pos_label=0)) != before).any()
