"""The Predict view: an edited row, rows with a blank target, and a second file."""

import ast
import io
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from page_driver import PageDriver
from scipy.special import expit, logit

from dashboard.common.experiments import budget
from dashboard.runtime.upload_store import STORE

LESSONS = ["voting", "bagging", "forest", "boosting"]


def create_table(is_classification=True, scale=1.0):
    """The target follows `size` and `town`. Rows 102 to 121 of the file have none."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "town": rng.choice(["Oslo", "Lima", "Pune"], 120),
            "size": rng.uniform(0, 10, 120).round(2),
            "age": rng.integers(20, 60, 120),
        }
    )
    score = table["size"] + 2 * (table["town"] == "Lima") + rng.normal(0, 0.8, 120)
    target = (score > 5.5).map({True: "high", False: "low"}) if is_classification else score * scale
    return table.assign(target=target.mask(table.index >= 100))


def open_view(lesson, query="", table=None):
    driver = PageDriver("/bagging?view=draw")
    if table is not None:
        driver.upload_table("table.csv", table.to_csv(index=False))
        query += "&data=upload"
    return driver.open(f"/{lesson}?view=predict&n_estimators=3&{query}")


def read_predictions(driver):
    return pd.read_csv(io.BytesIO(driver.download("Predictions CSV")))


def assert_valid_view(driver):
    driver.assert_valid_content()
    assert not driver.page.settings.rejected
    printed = driver.assert_script_matches_cards()
    if "Prediction" not in driver.exact_values:
        assert printed["Prediction"] == driver.cards["Prediction"]
    return printed


def get_reference(driver):
    return driver.app.session_state["fv_table_session"].reference


@pytest.mark.parametrize("lesson", LESSONS)
@pytest.mark.parametrize(
    "query",
    [
        "data=moons&values=1:0.5,2:-1",
        "data=penguins&feature=5&values=5:2",
        "data=penguin_mass&feature=4&values=4:3",
        "data=sine&all_rows=true&row=7&values=1:3",
    ],
)
def test_script_predicts_edited_row(lesson, query):
    assert_valid_view(open_view(lesson, query))


@pytest.mark.parametrize("lesson", LESSONS)
def test_edit_changes_answer_and_link_restores_it(lesson):
    driver = open_view(lesson, "data=moons&feature=2")
    assert driver.send_event("value", value=1.3).cards["Prediction"] == "A"
    votes = driver.content.charts[0].create_table()
    assert driver.send_event("value", value=-0.9).cards["Prediction"] == "B"
    assert str(driver.content.charts[0].create_table()) != str(votes)
    assert PageDriver(f"/{lesson}?{urlencode(driver.query)}").cards == driver.cards
    assert read_predictions(driver)["set"].iloc[-1] == "edited"
    assert "values" not in driver.click("undo_edits").query


@pytest.mark.parametrize("lesson", LESSONS)
def test_rows_with_blank_target_get_predictions(lesson):
    table = create_table()
    driver = open_view(lesson, table=table)
    assert "blank target: 20." in driver.content.conclusion
    expected = ast.literal_eval(assert_valid_view(driver)["Unedited rows"])
    for query in ("view=predict", ""):
        predictions = read_predictions(driver.open(f"/{lesson}?data=upload&n_estimators=3&{query}"))
        new_rows = predictions[predictions["set"] == "new"].dropna(axis=1)
        assert new_rows["row"].tolist() == list(range(102, 122))
        assert new_rows.iloc[:, 3].tolist() == expected
        np.testing.assert_allclose(new_rows.iloc[:, 4:].sum(axis=1), 1)


@pytest.mark.parametrize(
    ("lesson", "query"),
    [
        ("voting", "voting=soft&weights=1,2,3"),
        ("voting", "voting=stacking"),
        ("boosting", "method=gradient"),
        ("bagging", "estimator=svm&max_features=2"),
    ],
)
def test_other_methods_predict_as_scikit_learn(lesson, query):
    assert_valid_view(open_view(lesson, f"{query}&values=1:4", create_table()))


def test_boosting_steps_add_up_to_prediction():
    driver = open_view("boosting", "data=sine")
    table = read_predictions(driver)
    mean = table.loc[table["set"] == "train", "actual"].mean()
    steps = driver.content.charts[0].create_table()["step"]
    assert mean + steps.sum() == pytest.approx(driver.exact_values["Prediction"])


def test_gradient_pushes_add_up_to_log_odds():
    driver = open_view("boosting", "data=moons&method=gradient&values=2:-0.9")
    table, pushes = read_predictions(driver), driver.content.charts[0].create_table()
    prior = (table.loc[table["set"] == "train", "actual"] == "B").mean()
    total = (np.where(np.array(pushes["prediction"]) == "B", 1, -1) * pushes["step"]).sum()
    assert expit(logit(prior) + total) == pytest.approx(driver.exact_values["Probability"])


def test_tiny_target_is_downloaded_in_unit_of_file():
    table = create_table(is_classification=False, scale=1e-9)
    driver = open_view("bagging", table=table)
    predictions = read_predictions(driver)
    assert "units of 1e-09" in driver.content.conclusion
    np.testing.assert_allclose(predictions["actual"], table["target"])
    assert predictions["ensemble"][100] == pytest.approx(
        driver.exact_values["Prediction"] * 1e-9, abs=0
    )
    assert set(read_predictions(driver.open("/?data=upload"))["unit"]) == {"units of 1e-09"}


def test_category_goes_by_number_in_link():
    driver = open_view("bagging", "feature=3", create_table())
    menu = driver.app.selectbox(key="values")
    driver.run(menu.select_index(1))
    assert driver.query["values"] in ("3:1", "3:2")
    assert f"town = {menu.options[1]}" in driver.content.settings["Values"]
    assert_valid_view(driver)


@pytest.mark.parametrize("values", ["1", "0:1", "9:1", "1:1e99", "1:nan", "5:0", "5:1.5", "1:2:3"])
def test_invalid_edits_in_link_are_rejected(values):
    driver = open_view("bagging", f"data=penguins&values={values}")
    assert driver.page.settings.rejected == ["values"]


def test_second_file_is_predicted_like_same_rows_of_table():
    table = create_table()
    driver = open_view("forest", table=table)
    expected, stored_table = read_predictions(driver), get_reference(driver).table
    driver.upload_table("more.csv", table[["age", "size", "town"]].to_csv(index=False, sep=";"))
    columns = ["row", "ensemble", "ensemble P(high)", "ensemble P(low)"]
    pd.testing.assert_frame_equal(read_predictions(driver)[columns], expected[columns])
    assert get_reference(driver).table is stored_table
    assert "more" not in urlencode(driver.query)
    assert_valid_view(driver)


@pytest.mark.parametrize("lesson", ["voting", "boosting"])
def test_second_file_of_one_row_may_have_blank_and_new_category(lesson):
    driver = open_view(lesson, "feature=3", create_table())
    driver.upload_table("more.csv", "town,age,size\nRome,,9\n")
    assert "new to the model" in " ".join(text.value for text in driver.app.text)
    assert driver.assert_script_matches_cards()["Prediction"] == driver.cards["Prediction"]
    assert driver.update(feature=2).send_event("value", value=1e9).query["values"] == "2:59"


def test_refused_file_keeps_previous_second_file():
    driver = open_view("bagging", "data=moons")
    driver.upload_table("first.csv", "x₂,x₁\n1,0\n,2\n")
    assert_valid_view(driver)
    driver.upload_table("second.csv", "x₁,other\n1,0\n2,2\n3,1\n")
    for _ in range(2):  # a run without input keeps the message
        (warning,) = driver.app.warning
        assert "lacks: “x₂”" in warning.value.replace("\\", "")
        driver.run()
    assert read_predictions(driver)["row"].tolist() == [2, 3]
    assert get_reference(driver).table is None


def test_second_file_is_private_counted_and_released():
    driver, data = open_view("bagging", "data=moons"), "x₁,x₂\n1,0\n0,2\n".encode()
    free_bytes = STORE.count_free_bytes()
    driver.upload_table("more.csv", data)
    assert STORE.count_free_bytes() == free_bytes - len(data)
    assert "second file" not in PageDriver(f"/bagging?{urlencode(driver.query)}").content.conclusion
    get_reference(driver).expiry_time = -1
    STORE.release_expired()
    assert get_reference(driver).second_files == ()


def test_second_file_beyond_work_budget_is_refused(monkeypatch):
    monkeypatch.setattr(budget, "PREDICTION_BUDGET", 1)
    driver = open_view("bagging", "n_samples=20").upload_table("more.csv", "x₁,x₂\n" + "1,2\n" * 21)
    assert "21 rows to predict, and this ensemble can take 20" in driver.page.error
    assert not driver.click("remove_second_file").page.error
