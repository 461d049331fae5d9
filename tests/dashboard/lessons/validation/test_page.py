"""The validation lesson's views, on built-in data and on uploads."""

import io

import numpy as np
import pandas as pd
import pytest
from exported_scripts import run_script
from page_driver import PageDriver
from sklearn.datasets import make_moons
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
    learning_curve,
    train_test_split,
    validation_curve,
)
from sklearn.tree import DecisionTreeClassifier
from small_tables import create_markup_table

from core.data.catalog import load_dataset
from core.data.split import split_dataset
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.lessons.validation import optimism, sweeps
from dashboard.lessons.validation.page import VIEWS

X_TRAIN, X_TEST, Y_TRAIN, Y_TEST = train_test_split(
    *make_moons(600, noise=0.4, random_state=42), test_size=0.25, random_state=42
)
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def create_tree(max_depth=10):
    return DecisionTreeClassifier(max_depth=max_depth, random_state=42)


def read_download(driver, label):
    return pd.read_csv(io.BytesIO(driver.download(label)))


def create_dependent_table(strategy):
    """A random walk by date, or repeated measurements of 30 patients."""
    generator = np.random.default_rng(0)
    if strategy == "time":
        walk = generator.normal(size=120).cumsum().round(3)
        return pd.DataFrame({"date": pd.date_range("2020-01-01", periods=120), "level": walk})
    patients = np.repeat(np.arange(30), 6)
    return pd.DataFrame(
        {
            "patient_id": [f"P{patient}" for patient in patients],
            "height": generator.normal(170, 10, 30).round(1)[patients],
            "pulse": generator.normal(70, 9, 180).round(1),
            "target": generator.choice(["ill", "well"], 30)[patients],
        }
    )


@pytest.fixture
def few_trees(monkeypatch):
    """Only for uploads, whose cached results no other test can reach."""
    monkeypatch.setattr(optimism, "TREE_SETTINGS", ((1, 5), (3, 1), (8, 1)))


@pytest.mark.parametrize(
    "query",
    [
        "fold=1",
        "data=penguin_mass&cv=3&param_name=n_estimators&n_estimators=4",
        "view=curve&data=sine&n_samples=40&param_name=degree&degree=4&tested=degree:4",
        "view=curve&data=wine&cv=2&param_name=max_features&max_features=5&tested=max_features:5",
        "view=curve&n_samples=60&cv=2&param_name=n_estimators&tested=n_estimators:100",
        "view=curve&data=screening&cv=2&max_depth=3&tested=max_depth:3",
        "view=learning&data=screening&cv=2&param_name=degree",
        "view=optimism&data=sine&n_samples=40&cv=2&n_splits=2&n_iter=7",
    ],
)
def test_view_is_valid_and_script_matches_cards(query):
    driver = PageDriver(f"/validation?{query}")
    assert not driver.page.settings.rejected
    assert len(driver.content.conclusion) <= 200
    driver.assert_valid_content()
    driver.assert_script_matches_cards()


@pytest.mark.parametrize("kind", ["random", "time", "group"])
def test_every_view_follows_split_of_upload(kind, few_trees):
    if kind == "random":
        text = create_markup_table(has_classes=True)
    else:
        text = create_dependent_table(kind).to_csv(index=False)
    driver = PageDriver("/data").upload_table("table.csv", text)
    for view in VIEWS:
        driver.open(f"/validation?data=upload&view={view}&cv=2&n_splits=2")
        driver.assert_valid_content()
        driver.assert_script_matches_cards()
        script = driver.download("Script")
        assert (b"GroupKFold" in script, b"TimeSeriesSplit" in script) == (
            kind == "group",
            kind == "time",
        )
    assert "This table has no fresh rows" in driver.update(view="optimism").content.conclusion


def test_time_folds_draw_training_blocks_only_before_validation_block():
    text = create_dependent_table("time").to_csv(index=False)
    driver = PageDriver("/data").upload_table("walk.csv", text).open("/validation?data=upload")
    train, validation, _ = driver.content.charts[0].figure["data"]
    for fold, start in zip(validation["y"], validation["base"], strict=True):
        blocks = np.equal(train["y"], fold)
        assert np.add(train["base"], train["x"])[blocks].max() == start


@pytest.mark.parametrize("fold", [2, 5])
def test_fold_scores_in_picture_average_to_card(fold):
    driver = PageDriver(f"/validation?fold={fold}")
    expected = cross_val_score(create_tree(), X_TRAIN, Y_TRAIN, cv=FOLDS)[:fold]
    blocks = driver.content.charts[0].figure["data"][1]
    assert blocks["text"] == [f"{score:.3f}" for score in expected] + [""] * (5 - fold)
    assert blocks["base"] == [0, 90, 180, 270, 360]
    assert driver.exact_values["Validation accuracy"] == pytest.approx(expected.mean())
    assert read_download(driver, "Predictions CSV")["cross-validation"].count() == 90 * fold


def test_predictions_table_reproduces_each_fold():
    table = read_download(PageDriver("/validation"), "Predictions CSV")
    train = table[table["set"] == "train"].sort_values("number in set")
    expected = cross_val_predict(create_tree(), X_TRAIN, Y_TRAIN, cv=FOLDS)
    assert train["cross-validation"].tolist() == ["AB"[label] for label in expected]
    scores = (train["actual"] == train["cross-validation"]).groupby(train["fold"]).mean()
    assert scores.tolist() == pytest.approx(
        cross_val_score(create_tree(), X_TRAIN, Y_TRAIN, cv=FOLDS)
    )


def test_validation_curve_equals_scikit_learn():
    table = read_download(PageDriver("/validation?view=curve"), "Curves CSV")
    train, validation = validation_curve(
        create_tree(), X_TRAIN, Y_TRAIN, param_name="max_depth", param_range=range(1, 21), cv=FOLDS
    )
    assert table["Train: Accuracy"].tolist() == pytest.approx(train.mean(axis=1))
    assert table["Validation: Accuracy"].tolist() == pytest.approx(validation.mean(axis=1))
    errors = validation.std(axis=1, ddof=1) / 5**0.5
    assert table["Validation: standard error"].tolist() == pytest.approx(errors)


def test_learning_curve_equals_scikit_learn():
    table = read_download(PageDriver("/validation?view=learning"), "Curves CSV")
    sizes = table.iloc[:, 1].tolist()
    _, train, validation = learning_curve(
        create_tree(), X_TRAIN, Y_TRAIN, train_sizes=sizes, cv=FOLDS
    )
    assert sizes == [23, 45, 90, 180, 270, 360]
    assert table["Train: Accuracy"].tolist() == pytest.approx(train.mean(axis=1))
    assert table["Validation: Accuracy"].tolist() == pytest.approx(validation.mean(axis=1))


def list_test_score_locations(driver):
    predictions = read_download(driver, "Predictions CSV").drop(columns="actual")
    test_cells = predictions[predictions["set"] == "test"].iloc[:, 3:]
    return [
        driver.cards["Test accuracy"] != "Hidden",
        any(trace["name"] == "Test" for trace in driver.content.charts[0].figure["data"]),
        "Test accuracy" in run_script(driver.download("Script").decode()),
        b"Test accuracy" in driver.download("Notebook"),
        b"Test" in driver.download("Curves CSV"),
        bool(test_cells.notna().any(axis=None)),
    ]


def test_test_score_appears_only_for_committed_value():
    driver = PageDriver("/validation?view=curve").send_gesture("pick_value", x=2.2)
    assert not any(list_test_score_locations(driver))

    driver.click("tested")
    expected = create_tree(2).fit(X_TRAIN, Y_TRAIN).score(X_TEST, Y_TEST)
    assert driver.exact_values["Test accuracy"] == expected
    assert all(list_test_score_locations(driver))
    assert "fair estimate" in driver.content.conclusion
    assert driver.query == {"view": "curve", "max_depth": "2", "tested": "max_depth:2"}

    driver.send_event("max_depth", value=3)
    assert not any(list_test_score_locations(driver))
    assert "hidden again" in driver.content.conclusion
    assert "seen 2 test scores" in driver.click("tested").content.conclusion


@pytest.mark.parametrize(
    "change", [{"split_seed": 1}, {"noise": 0.2}, {"data": "iris"}, {"param_name": "degree"}]
)
def test_other_rows_or_model_hide_test_score(change):
    driver = PageDriver("/validation?view=curve&cv=2&max_depth=1&tested=max_depth:1")
    assert driver.cards["Test accuracy"] != "Hidden"
    assert driver.update(**change).cards["Test accuracy"] == "Hidden"


def test_very_low_scores_do_not_flatten_peak():
    link = "/validation?view=curve&data=sine&n_samples=20&param_name=degree&cv=3"
    (chart,) = PageDriver(link).content.charts
    assert chart.create_table()["Validation: R²"].min() < -100
    assert chart.figure["layout"]["yaxis"]["range"][0] > -1.1
    assert "Scores below −1 are off the chart." in chart.note


def test_peak_without_skill_is_not_recommended():
    conclusion = PageDriver("/validation?view=curve&data=prices&cv=2").content.conclusion
    assert "no higher than the no-skill baseline" in conclusion


def test_invalid_list_of_tested_values_is_rejected():
    driver = PageDriver("/validation?view=curve&tested=max_depth:10,x")
    assert driver.page.settings.rejected == ["tested"]
    assert driver.cards["Test accuracy"] == "Hidden"


def test_sweeps_shrink_on_wide_table():
    split = split_dataset(load_dataset(SplitSettings("digits")), 0.25, 0)
    available = sweeps.list_sweeps(split)
    assert "degree" not in available
    assert len(available["max_features"].values) <= sweeps.MAX_FORESTS
    assert available["n_estimators"].values[-1] < sweeps.MAX_STAGES
    assert optimism.get_max_repeats(split, 5) == optimism.MIN_REPEATS


def test_learning_gap_is_difference_of_cards():
    driver = PageDriver("/validation?view=learning")
    gap = float(driver.cards["Train accuracy"]) - float(driver.cards["Validation accuracy"])
    assert f"scores {gap:.3f} higher" in driver.content.conclusion


def test_grouped_test_rows_get_no_interval():
    driver = PageDriver("/validation?view=curve&data=patients&tested=max_depth:10")
    assert "not independent" in " ".join(driver.content.cards[-1].details)


def test_predictions_reproduce_auc_cards():
    driver = PageDriver("/validation?view=curve&data=screening&max_depth=3&tested=max_depth:3")
    table = driver.content.create_predictions()

    def compute_auc(rows, model):
        return roc_auc_score(rows["actual"] == "ill", rows[f"{model} P(ill)"])

    fold_scores = [compute_auc(rows, "cross-validation") for _, rows in table.groupby("fold")]
    assert np.mean(fold_scores) == pytest.approx(driver.exact_values["Validation AUC"])
    test_score = compute_auc(table.query("set == 'test'"), "refitted model")
    assert test_score == pytest.approx(driver.exact_values["Test AUC"])
