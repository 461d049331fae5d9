import json
import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
from page_driver import PageDriver
from sklearn.ensemble import (
    AdaBoostClassifier,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.tree import DecisionTreeClassifier
from small_tables import XOR_TABLE, create_markup_table, create_uninformative_table

from core.data.catalog import DataSettings, load_dataset
from core.data.split import split_dataset
from dashboard.common.experiments import budget
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.common.experiments.prediction_grid import PredictionGrid
from dashboard.common.formatting import format_compact, format_number

VIEWS = ["stages", "curves", "test_sets", "errors"]
MAX_CONCLUSION_LENGTH = 232  # two lines at 1366 pixels


@pytest.fixture
def short_curves(monkeypatch, few_splits):
    monkeypatch.setattr("dashboard.lessons.boosting.experiment.CURVE_SIZES", (12,))


def load_split(data):
    return split_dataset(load_dataset(DataSettings(data)), 0.25, 42)


def fit_model(model, split):
    return model.set_params(random_state=42).fit(split.X[split.train], split.y[split.train])


def get_plotted_rows(chart, split):
    """The chart's table of rows, and their indices in `split`."""
    table = chart.create_table().dropna(subset="row")
    return table, pd.Index(split.get_row_numbers()).get_indexer(table["row"].astype(int))


@pytest.mark.parametrize(
    "data",
    ["moons", "sine", "iris", "penguin_mass", "moons&method=gradient", "iris&method=gradient"],
)
@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.usefixtures("short_curves")
def test_view_has_valid_content_and_matching_script(view, data):
    driver = PageDriver(f"/boosting?view={view}&data={data}&n_estimators=6")
    driver.assert_valid_content()
    driver.assert_script_matches_cards()
    assert not driver.app.info
    assert len(driver.content.conclusion) <= MAX_CONCLUSION_LENGTH
    assert ("bagging" in driver.content.create_predictions()) == (view != "stages")


def test_former_confusion_view_opens_errors_view_with_same_default():
    driver = PageDriver("/boosting?view=confusion&data=moons")
    assert driver.content.view_title == "Errors"
    assert driver.content.settings["Stages"] == "100"
    assert not driver.app.info


@pytest.mark.parametrize("data", ["sine", "diabetes"])
def test_plotted_residuals_match_sklearn(data):
    driver, split = PageDriver(f"/boosting?data={data}&n_estimators=4"), load_split(data)
    table, rows = get_plotted_rows(driver.content.charts[1], split)
    model = fit_model(GradientBoostingRegressor(n_estimators=4, max_depth=2), split)
    expected = split.y[rows] - model.predict(split.X[rows])
    assert table["residual"].to_numpy() == pytest.approx(expected)
    printed = driver.assert_script_matches_cards()
    for subset in ("train", "test"):
        names = f"{subset.title()} MSE", f"Next {subset} MSE"
        before, after = (format_number(float(printed[name])) for name in names)
        assert f"{subset} MSE from {before} to {after}" in driver.content.conclusion


def test_plotted_row_weights_match_sklearn():
    content, split = PageDriver("/boosting?data=moons&n_estimators=3").content, load_split("moons")
    table, rows = get_plotted_rows(content.charts[1], split)
    model = fit_model(AdaBoostClassifier(n_estimators=4), split)
    is_wrong = np.array([tree.predict(split.X[rows]) != split.y[rows] for tree in model])
    weights = np.exp(model.estimator_weights_[:3] @ is_wrong[:3])
    assert table["relative weight"].to_numpy() == pytest.approx(weights / weights.mean())
    assert table["wrong"].tolist() == is_wrong[3].tolist()
    assert f"multiplied by {np.exp(model.estimator_weights_[3]):.2f}," in content.conclusion
    assert content.cards[2].line.endswith(f"Its say: {model.estimator_weights_[3]:.3f}")


@pytest.mark.parametrize(
    ("data", "query", "class_index", "tree_index"),
    [("moons", "", 1, 0), ("wine", "", 1, 1), ("wine", "&tree_class=2", 2, 2)],
)
def test_plotted_class_residuals_and_leaves_match_sklearn(data, query, class_index, tree_index):
    driver = PageDriver(f"/boosting?data={data}&method=gradient&n_estimators=3{query}")
    chart, split = driver.content.charts[1], load_split(data)
    table, rows = get_plotted_rows(chart, split)
    model = fit_model(GradientBoostingClassifier(n_estimators=4, max_depth=2), split)
    probabilities = list(model.staged_predict_proba(split.X[rows]))[2][:, class_index]
    expected = (split.y[rows] == class_index) - probabilities
    assert table["residual"].to_numpy() == pytest.approx(expected)
    assert (chart.figure["data"][1]["marker"]["symbol"] == "triangle-up").tolist() == [
        *(expected > 0)
    ]
    leaf_values = np.unique(model.estimators_[3, tree_index].predict(split.X[rows]))
    for value in chart.create_table()["tree's answer"].dropna().unique():
        assert np.isclose(value, leaf_values).any()
    printed = driver.assert_script_matches_cards()
    assert f" {printed['Rows raised']} of {split.n_train} " in driver.content.conclusion


def test_digit_residuals_match_sklearn():
    driver = PageDriver("/boosting?data=digits&method=gradient&n_estimators=1&tree_class=8")
    split = load_split("digits")
    model = fit_model(GradientBoostingClassifier(n_estimators=1, max_depth=2), split)
    residuals = (split.y[split.train] == 8) - model.predict_proba(split.X[split.train])[:, 8]
    first_values = [chart.create_table()["residual"][0] for chart in driver.content.charts]
    assert first_values == pytest.approx([residuals.max(), residuals.min()])


@pytest.mark.parametrize("method", ["adaboost", "gradient"])
def test_probe_reports_sklearns_vote(method):
    split = load_split("wine")
    driver = PageDriver(f"/boosting?data=wine&method={method}&n_estimators=5")
    table, rows = get_plotted_rows(driver.content.charts[0], split)
    driver.send_gesture("probe", *table.filter(like="feature ").iloc[-1], hit_corner=[0, 0])
    X = split.X[rows[-1:]]
    if method == "gradient":
        model = fit_model(GradientBoostingClassifier(n_estimators=5, max_depth=2), split)
        expected = f"probability {model.predict_proba(X).max():.1%}"
    else:
        model = AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=5)
        is_agreeing = [
            tree.predict(X)[0] == model.predict(X)[0] for tree in fit_model(model, split)
        ]
        expected = f"{np.average(is_agreeing, weights=model.estimator_weights_):.1%} of the say"
    assert expected in unescape(driver.content.charts[0].figure["layout"]["annotations"][0]["text"])


@pytest.mark.parametrize("data", ["sine", "moons", "penguins&method=gradient"])
@pytest.mark.parametrize("view", ["stages", "curves"])
@pytest.mark.usefixtures("short_curves")
def test_view_trains_on_all_rows(view, data):
    driver = PageDriver(f"/boosting?view={view}&data={data}&all_rows=true&n_estimators=3")
    driver.assert_valid_content()
    driver.assert_script_matches_cards()
    assert set(driver.content.create_predictions()["set"]) == {"train"}


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_next_tree_is_plotted_along_its_root_feature(size):
    driver = PageDriver(f"/boosting?data=breast_cancer&n_estimators={size}")
    split = load_split("breast_cancer")
    tree = fit_model(AdaBoostClassifier(n_estimators=size + 1), split)[size]
    name = split.columns[tree.tree_.feature[0]].name
    assert f"feature {name}" in driver.content.charts[1].create_table()


@pytest.mark.parametrize("data", ["sine", "moons", "penguins&method=gradient"])
@pytest.mark.usefixtures("short_curves")
def test_error_curves_and_best_stage_match_sklearn(data):
    driver = PageDriver(f"/boosting?view=curves&data={data}&learning_rate=1&n_estimators=5")
    printed, table = driver.assert_script_matches_cards(), driver.content.charts[0].create_table()
    for subset in ("Train", "Test", "Cross-validation"):
        expected = np.array(printed[f"{subset} error by stage"].strip("[]").split(","), dtype=float)
        plotted = table.filter(like=f"Boosting {subset.lower()}").squeeze()
        assert plotted.to_numpy() == pytest.approx(expected, abs=1e-9)
    assert int(printed["Best stage"]) == expected.round(9).argmin() + 1
    assert re.search(rf"validation [a-z ]+ {printed['Best stage']}\b", driver.content.conclusion)


@pytest.mark.usefixtures("short_curves")
def test_rare_class_chooses_stage_by_auc():
    driver = PageDriver(
        "/boosting?view=curves&data=screening&learning_rate=1&method=gradient&n_estimators=5"
    )
    printed, table = driver.assert_script_matches_cards(), driver.content.charts[0].create_table()
    expected = printed["Best stage"]
    errors = json.loads(printed["Test error by stage"])
    assert table["Boosting test: 1 − AUC"].tolist() == pytest.approx(errors)
    assert driver.exact_values["Test AUC"] == pytest.approx(1 - errors[4])
    assert f"By AUC, cross-validation would stop at stage {expected}." in driver.content.conclusion


@pytest.mark.usefixtures("short_curves")
def test_cross_validation_and_evidence_wait_for_end_of_drag():
    driver = PageDriver("/boosting?view=curves&n_estimators=5")
    conclusion = driver.send_event("learning_rate", value=0.77, is_live=True).content.conclusion
    assert "Cross-validation" not in conclusion
    assert "is being compared" in conclusion
    conclusion = driver.send_event("learning_rate", value=0.77, is_live=False).content.conclusion
    assert "Cross-validation" in conclusion
    assert "R² on 10,000 fresh rows" in conclusion


@pytest.mark.parametrize("view", VIEWS[1:])
@pytest.mark.parametrize("data", ["sine", "moons&method=gradient"])
@pytest.mark.usefixtures("short_curves")
def test_forest_baseline_has_100_full_trees(view, data):
    driver = PageDriver(f"/boosting?view={view}&data={data}&baseline=forest&n_estimators=3")
    driver.assert_valid_content()
    driver.assert_script_matches_cards()
    split = load_split(data.partition("&")[0])
    forest_class = RandomForestClassifier if split.n_classes else RandomForestRegressor
    expected = fit_model(forest_class(max_features=1), split).predict(split.X)
    table = driver.content.create_predictions().set_index("row")
    actual = table["forest"][split.get_row_numbers()]
    if split.n_classes:
        actual = actual.map(split.classes.index)
    assert actual.to_numpy() == pytest.approx(expected)


@pytest.mark.usefixtures("short_curves")
def test_baseline_stops_at_max_members(monkeypatch):
    monkeypatch.setattr(budget, "MAX_STAGES", 510)
    content = PageDriver("/boosting?view=curves&n_samples=20&n_estimators=510").content
    assert [c.title for c in content.charts[1:]] == ["Boosting, 510 trees", "Bagging, 500 trees"]


def test_regression_errors_script_prints_residual_sizes():
    driver = PageDriver("/boosting?view=errors&n_estimators=5")
    printed = driver.assert_script_matches_cards()
    for name in ("median", "largest"):
        assert (
            format_compact(float(printed[f"Gradient boosting {name} miss"]))
            in driver.content.conclusion
        )


def test_reducing_stages_fits_nothing(monkeypatch):
    driver = PageDriver("/boosting?data=moons&n_estimators=12")
    monkeypatch.setattr(IncrementalEnsemble, "_step", lambda *_: pytest.fail("_step was called"))
    assert driver.update(n_estimators=4).content.charts[1].title.startswith("Next: tree 5 ")


def test_button_adds_tree_up_to_limit(monkeypatch):
    monkeypatch.setattr(budget, "MAX_STAGES", 600)
    driver = PageDriver("/boosting?n_samples=20&n_estimators=599&learning_rate=0.001")
    assert driver.click("next_tree").query["n_estimators"] == "600"
    assert driver.app.button(key="next_tree").disabled
    assert "0.001 × tree 601" in driver.content.conclusion


def test_button_is_disabled_once_boosting_has_stopped():
    driver = PageDriver("/boosting?data=iris&max_depth=5&n_estimators=1")
    model = fit_model(AdaBoostClassifier(DecisionTreeClassifier(max_depth=5)), load_split("iris"))
    assert 1 < len(model) < 10
    for _ in range(len(model) - 1):
        assert not driver.app.button(key="next_tree").disabled
        driver.click("next_tree")
    assert driver.app.button(key="next_tree").disabled
    assert driver.update(n_estimators=50).app.button(key="next_tree").disabled


def test_sliders_span_their_ranges_and_keep_values_between_stops():
    driver = PageDriver("/boosting?n_estimators=23&learning_rate=0.37")
    for name, expected in {
        "n_estimators": (1, 23, 5000),
        "learning_rate": (0.001, 0.37, 2),
    }.items():
        slider = driver.component_data[name]
        assert (slider["stops"][0], slider["value"], slider["stops"][-1]) == expected


@pytest.mark.parametrize("view", ["stages", "curves", "errors"])
def test_perfect_tree_stops_adaboost(view):
    driver = PageDriver(f"/boosting?data=iris&max_depth=10&view={view}")
    expected = "stops at stage 1: that tree alone gets every training row right"
    assert (expected if view == "stages" else "stops at stage 1.") in driver.content.conclusion
    assert view != "curves" or expected in driver.content.charts[0].note
    driver.assert_valid_content()
    driver.assert_script_matches_cards()


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("max_depth=3&learning_rate=0.5", True),
        ("max_depth=3&learning_rate=0.5&noise=0", False),
        ("data=diabetes&learning_rate=0.5", True),
    ],
)
@pytest.mark.usefixtures("few_splits")
def test_conclusion_reports_overfitting(query, expected):
    conclusion = PageDriver(f"/boosting?view=curves&{query}").content.conclusion
    assert (" overfits." in conclusion) == expected
    assert len(conclusion) <= MAX_CONCLUSION_LENGTH


@pytest.mark.usefixtures("short_curves")
def test_preset_buttons_load_their_settings(monkeypatch):
    monkeypatch.setattr("dashboard.lessons.boosting.experiment.CURVE_SIZES", (100,))
    driver = PageDriver("/boosting?data=iris&n_estimators=2")
    assert driver.click("helps").content.conclusion.startswith("Boosting beats bagging.")
    assert driver.click("does_not_help").content.conclusion.startswith("Boosting loses to bagging.")


@pytest.mark.usefixtures("short_curves")
def test_no_stop_is_marked_while_validation_error_falls():
    content = PageDriver("/boosting?view=curves&learning_rate=0.001&n_estimators=5").content
    assert "no reason to stop before stage 12." in content.conclusion
    assert [each["text"] for each in content.charts[0].figure["layout"]["annotations"]] == [
        "Stage 5"
    ]


def test_early_stop_conclusion_fits_two_lines():
    conclusion = PageDriver("/boosting?view=curves&data=moons&max_depth=10").content.conclusion
    assert 100 < len(conclusion) <= MAX_CONCLUSION_LENGTH


def test_only_test_accuracy_has_confidence_interval():
    train, test, _ = PageDriver("/boosting?data=xor&n_estimators=3").content.cards
    assert "interval" not in " ".join(train.details)
    assert "interval" in " ".join(test.details)


def test_tiny_weighted_error_is_not_rounded_to_zero():
    content = PageDriver("/boosting?data=iris&learning_rate=2").content
    assert "< 0.1% of all weight" in content.conclusion
    assert content.cards[2].value == "< 0.001"


@pytest.mark.parametrize("data", ["wine", "diabetes"])
def test_click_on_row_reports_that_rows_own_prediction(data):
    driver, split = PageDriver(f"/boosting?data={data}&n_estimators=7"), load_split(data)
    predictions = driver.content.create_predictions().set_index("row")["boosting"]
    table, rows = get_plotted_rows(driver.content.charts[0], split)
    axes = [name for name in table if name.startswith("feature ")]
    table = table.assign(x=table[axes[0]], y=table[axes[1]] if split.n_classes else split.y[rows])
    for _, row in table.drop_duplicates(["x", "y"], keep=False).head(4).iterrows():
        driver.send_gesture("probe", row.x, row.y, hit_corner=[row.x + 0.01, row.y + 0.01])
        lines = driver.content.charts[0].figure["layout"]["annotations"][0]["text"].split("<br>")
        expected = predictions[row["row"]]
        assert lines[0].endswith(f" row {row['row']:.0f}")
        if split.n_classes:
            assert lines[1].startswith(f"{expected}:")
        else:
            assert lines[-1] == f"Prediction: {format_compact(expected)}"


def test_digit_weights_match_sklearn():
    driver, split = PageDriver("/boosting?data=digits&n_estimators=3"), load_split("digits")
    model = AdaBoostClassifier(DecisionTreeClassifier(max_depth=4), n_estimators=3)
    X, y = split.X[split.train], split.y[split.train]
    is_wrong = [tree.predict(X) != y for tree in fit_model(model, split)]
    weights = np.exp(model.estimator_weights_ @ is_wrong)
    for chart, extreme in zip(driver.content.charts, (weights.min(), weights.max()), strict=True):
        first = pd.DataFrame(chart.create_table()).iloc[0]
        assert first["relative weight"] == pytest.approx(extreme / weights.mean())
        image = chart.figure["data"][0]["z"][:8, :8]
        assert image.ravel().tolist() == first.filter(like="pixel").tolist()


@pytest.mark.parametrize(
    "query",
    [
        "n_estimators=2",
        "n_estimators=2&view=curves",
        "n_estimators=3&max_depth=10&test_size=0.5&split_seed=1",  # stops early
    ],
)
@pytest.mark.usefixtures("short_curves")
def test_digits_compute_slice_only_on_request(query, monkeypatch):
    def has_slice(link):
        driver = PageDriver(link)
        driver.assert_valid_content()
        return any("images" in chart.figure["layout"] for chart in driver.content.charts)

    with monkeypatch.context() as patch:
        patch.setattr(PredictionGrid, "X", property(lambda _: pytest.fail("The grid was used")))
        assert not has_slice(f"/boosting?data=digits&{query}")
    assert has_slice(f"/boosting?data=digits&{query}&x_axis=pixel_3_3")


def open_upload(table, query):
    return (
        PageDriver("/data").upload_table("table.csv", table).open(f"/boosting?data=upload&{query}")
    )


@pytest.mark.parametrize(
    ("has_classes", "method"), [(True, "adaboost"), (True, "gradient"), (False, "gradient")]
)
@pytest.mark.usefixtures("short_curves")
def test_views_accept_upload_with_markup(has_classes, method):
    driver = open_upload(create_markup_table(has_classes), f"n_estimators=3&method={method}")
    for view in VIEWS:
        driver.update(view=view).assert_valid_content()
        driver.assert_script_matches_cards()
        assert not any(
            "<i>" in str(c.figure) or "<b>up" in str(c.figure) for c in driver.content.charts
        )


def test_chance_level_tree_stops_adaboost():
    """Each value has twice as many "up" as "down", so the reweighted classes are balanced."""
    rows = [f"{a},{target}" for a in "xy" for target in ("up", "up", "down")]
    driver = open_upload("\n".join(["a,target", *rows * 5]), "test_size=0.2&split_seed=16")
    assert "stage 1: on the weighted rows the next tree is no better" in driver.content.conclusion
    driver.assert_script_matches_cards()
    namespace = {}
    exec(driver.download("Script"), namespace)
    assert len(AdaBoostClassifier().fit(namespace["X_train"], namespace["y_train"])) == 1


def test_chance_level_first_tree_reports_error():
    driver = open_upload(XOR_TABLE, "test_size=0.2&split_seed=0")
    assert "no better than guessing" in driver.page.error
    assert driver.update(max_depth=2).exact_values["Test accuracy"] == 1


def test_conclusion_reports_lack_of_skill():
    table = create_uninformative_table(["well"] * 11 + ["ill"] * 4)
    content = open_upload(table, "view=curves&n_estimators=3").content
    assert "no higher than always answering the commonest class" in content.conclusion
    assert any("No better than always" in line for line in content.cards[1].details)
    assert len(content.conclusion) <= MAX_CONCLUSION_LENGTH
