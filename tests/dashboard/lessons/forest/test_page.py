import json
import re
from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from exported_scripts import run_script
from page_driver import PageDriver
from sklearn.datasets import load_digits

from core.data.catalog import DataSettings, load_dataset
from core.data.split import split_dataset
from dashboard.common.evidence_summaries import NARROW_GAP
from dashboard.common.experiments.estimator_configs import (
    BaggingConfig,
    ForestConfig,
    get_default_max_features,
)
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.common.figures.tree_layout import BACK_BUTTON_POSITION
from dashboard.lessons.forest import page
from dashboard.runtime.jobs import GeneratorJob, Job

VIEWS = [*page.VIEWS, "curves", "test_sets"]
MAX_CONCLUSION_LENGTH = 232  # two lines at 1366 pixels


def get_chart_table(driver, chart_index):
    return pd.DataFrame(driver.content.charts[chart_index].create_table())


def open_upload(table, query):
    driver = PageDriver("/forest?n_estimators=3")
    driver.upload_table("table.csv", table.to_csv(index=False).encode())
    return driver.open(f"/forest?data=upload&{query}")


@pytest.mark.parametrize("data", ["moons", "sine", "digits", "penguin_mass"])
@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.usefixtures("few_splits")
def test_view_has_valid_content_and_matching_script(view, data):
    driver = PageDriver(f"/forest?view={view}&data={data}&n_estimators=2&max_depth=6")
    driver.assert_valid_content()
    driver.assert_script_matches_cards()
    assert not driver.app.info
    headings = [n for n in driver.download("Script").decode().splitlines() if n.startswith("# %%")]
    assert len(set(headings)) == len(headings) > 1


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.usefixtures("few_splits")
def test_view_accepts_upload_with_markup(view):
    generator = np.random.default_rng(0)
    table = pd.DataFrame({"<b>x</b>": generator.normal(size=60), "**y** $a$": generator.random(60)})
    table["%{y}"] = generator.choice(["=1+1", 'a"b'], 60)
    is_high = table["<b>x</b>"] + generator.normal(size=60) > 0
    table["target"] = np.where(is_high, "![x](x.png)", "<i>low</i>")
    driver = open_upload(table, f"view={view}&n_estimators=3")
    driver.assert_valid_content()
    driver.assert_script_matches_cards()
    for chart in driver.content.charts:
        assert "<i>" not in str(chart.figure)
        assert "<b>x</b>" not in str(chart.figure)


def test_opening_shows_trees_and_rests_on_repeated_splits():
    driver = PageDriver("/forest")
    assert driver.cards == {
        "Test accuracy": "0.965",
        "OOB accuracy": "0.960",
        "Plain bagging's test accuracy": "0.958",
    }
    assert [chart.size for chart in driver.content.charts] == ["normal", *["small"] * 4]
    assert driver.content.conclusion.startswith("The forest beats one tree. It wins 29 of 30")
    assert "no clear difference from plain bagging" in driver.content.conclusion


def test_thumbnails_give_votes_that_add_up_to_forest():
    driver = PageDriver("/forest?data=moons&n_estimators=4&splitter=random&probe=0.5,0.3")
    forest, *trees = driver.content.charts
    count = sum(chart.title.endswith("says “A”") for chart in trees)
    assert 0 < count < len(trees)
    assert f"A: probability {25 * count}.0" in str(forest.figure["layout"]["annotations"])


def test_thumbnail_scores_average_to_strength():
    driver = PageDriver("/forest?data=moons&n_estimators=4")
    scores = [float(chart.title.split()[-1]) for chart in driver.content.charts[1:]]
    strength = driver.update(view="diversity").exact_values["Mean score of its trees"]
    assert np.mean(scores) == pytest.approx(strength)


def test_curves_of_both_ensembles_end_at_their_scores():
    driver = PageDriver("/forest?data=moons&view=curves&n_estimators=9")
    last, cards = get_chart_table(driver, 1).iloc[-1], driver.exact_values
    bagging = PageDriver("/bagging?max_samples=375&n_estimators=9").exact_values
    for name, expected in {"Forest": cards, "Plain bagging": bagging}.items():
        assert last[f"{name}, test: Accuracy"] == pytest.approx(expected["Test accuracy"])
        assert last[f"{name}, out of bag: Accuracy"] == pytest.approx(expected["OOB accuracy"])


@pytest.mark.parametrize("bootstrap", ["true", "false"])
@pytest.mark.parametrize("view", VIEWS)
def test_extra_trees_work_in_every_view(view, bootstrap):
    query = f"view={view}&data=moons&n_estimators=3&splitter=random&bootstrap={bootstrap}"
    driver = PageDriver(f"/forest?{query}&max_features=2")
    driver.assert_valid_content()
    printed = driver.assert_script_matches_cards()
    assert ("OOB accuracy" in printed) == (bootstrap == "true")
    assert "ExtraTreesClassifier(" in driver.download("Script").decode()
    assert "is plain bagging" not in driver.content.conclusion


def test_diversity_conclusion_compares_random_with_best_cuts():
    driver = PageDriver("/forest?view=diversity&data=moons&n_estimators=9")
    best = list(driver.cards.values())
    random = list(driver.update(splitter="random").cards.values())
    for index in (0, 1):
        assert f"from {best[index]} to {random[index]}." in driver.content.conclusion


def test_best_max_features_is_chosen_out_of_bag():
    driver = PageDriver("/forest?view=diversity&data=boston&n_estimators=9")
    best = get_chart_table(driver, 0).set_index("features per split").idxmax()
    assert best["Forest, out of bag: R²"] != best["Forest, test: R²"]
    assert f": {best['Forest, out of bag: R²']} features" in driver.content.charts[0].note


@pytest.mark.parametrize("view", ["confusion", "bias_variance"])
def test_former_view_opens_errors_view(view):
    driver = PageDriver(f"/forest?view={view}&n_estimators=3")
    assert driver.content.view_title == "Errors"
    assert not driver.app.info


@pytest.mark.parametrize(
    "query", ["data=iris", "data=anscombe_1", "data=screening&splitter=random"]
)
@pytest.mark.parametrize("view", ["surface", "curves", "diversity", "tree", "importance"])
def test_view_trains_on_all_rows(view, query):
    driver = PageDriver(f"/forest?view={view}&{query}&all_rows=true&n_estimators=3")
    driver.assert_valid_content()
    driver.assert_script_matches_cards()


@pytest.mark.parametrize("view", ["surface", "curves", "tree", "importance"])
def test_view_works_without_test_and_oob_rows(view):
    query = "data=iris&all_rows=true&splitter=random&bootstrap=false&n_estimators=2"
    PageDriver(f"/forest?view={view}&{query}").assert_valid_content()


@pytest.mark.parametrize(
    "query", ["view=test_sets", "view=diversity&splitter=random&bootstrap=false"]
)
def test_view_requires_test_rows(query):
    assert "needs test rows" in PageDriver(f"/forest?{query}&all_rows=true").page.error


def test_forest_is_fitted_before_baselines_on_large_table(monkeypatch):
    job_types, advance = [], Job.advance

    def record_step(job, goal):
        job_types.append(type(getattr(job, "config", job)))
        advance(job, goal)

    monkeypatch.setattr(Job, "advance", record_step)
    PageDriver("/forest?data=digits&n_estimators=6&random_state=4711&view=tree")
    assert [key for key, _ in groupby(job_types)][:3] == [ForestConfig, GeneratorJob, BaggingConfig]


def test_preset_shows_forest_losing_to_plain_bagging():
    driver = PageDriver("/forest?data=moons&n_estimators=3").click("does_not_help")
    assert "The forest loses to plain bagging." in driver.content.conclusion


@pytest.mark.parametrize(
    ("preset", "sign"), [(page.WHERE_IT_HELPS, 1), (page.WHERE_IT_DOES_NOT, -1)]
)
def test_preset_holds_over_seeds(preset, sign):
    gaps = []
    for seed in range(8):
        split = split_dataset(
            load_dataset(DataSettings(preset["data"], data_seed=seed)), 0.25, seed
        )
        max_features = preset.get("max_features", get_default_max_features(split))
        config = ForestConfig(max_features=max_features, random_state=seed)
        forest, bagging = (
            IncrementalEnsemble(split, each).finish(20).get_stage(20).test.value
            for each in (config, config.to_bagging_config())
        )
        gaps.append(sign * (forest - bagging))
    assert np.sum(np.greater(gaps, 0)) >= 7
    assert np.mean(gaps) > NARROW_GAP


def test_warning_about_test_rows_refers_to_plain_bagging():
    driver = PageDriver("/forest?data=moons&max_depth=1&n_estimators=500")
    cards = driver.exact_values
    assert cards["Test accuracy"] < cards["Plain bagging's test accuracy"]
    assert re.search(r"beats plain bagging.*point the other way", driver.content.conclusion)


def test_oob_card_has_baseline():
    assert (
        PageDriver("/forest?n_estimators=3", run_deferred_jobs=False)
        .content.cards[1]
        .line.startswith("Always “benign”")
    )


def test_importance_of_rare_class_is_auc_as_in_scikit_learn():
    driver = PageDriver("/forest?data=screening&view=importance&n_estimators=30")
    printed = run_script(
        driver.download("Script").decode()
        + "from sklearn.inspection import permutation_importance\n"
        + "result = permutation_importance(\n"
        + "    model, X_test, y_test, scoring='roc_auc', n_repeats=3, random_state=42)\n"
        + "print('scikit-learn:', result.importances_mean.tolist())"
    )
    actual = get_chart_table(driver, 1)["importance"]
    np.testing.assert_allclose(actual, json.loads(printed["scikit-learn"]), atol=1e-12)
    assert driver.content.charts[1].figure["layout"]["xaxis"]["title"]["text"].startswith("AUC")
    assert f"AUC {driver.cards['Test AUC']}" in driver.content.conclusion


def test_long_conclusion_fits_two_lines():
    conclusion = PageDriver("/forest?data=boston&n_estimators=3").content.conclusion
    assert 100 < len(conclusion) <= MAX_CONCLUSION_LENGTH


def test_forest_with_all_features_equals_plain_bagging():
    conclusion = PageDriver("/forest?data=moons&max_features=2&n_estimators=3").content.conclusion
    assert "the forest is plain bagging" in conclusion


def test_conclusion_reports_lack_of_skill():
    rows = [(a, a * a % 5, label) for a in range(8) for label in ["well"] * 11 + ["ill"] * 4]
    content = open_upload(
        pd.DataFrame(rows, columns=["a", "b", "target"]), "n_estimators=9"
    ).content
    assert "no higher than always answering the commonest class" in content.conclusion
    assert "No better than always" in content.cards[0].details[0]
    assert len(content.conclusion) <= MAX_CONCLUSION_LENGTH


def test_clicked_row_is_predicted_from_all_its_features():
    driver = PageDriver("/forest?n_estimators=3", run_deferred_jobs=False)
    rows = get_chart_table(driver, 0).dropna(subset="row")
    axes = [name for name in rows if name.startswith("feature ")]
    mistakes = rows.query("set == 'test' and actual != prediction")
    assert len(mistakes) >= 3
    for _, row in mistakes.head(3).iterrows():
        x, y = map(float, row[axes])
        driver.send_gesture("probe", x + 1e-5, y, hit_corner=(x + 0.1, y + 0.001))
        callout = str(driver.content.charts[0].figure["layout"]["annotations"])
        assert f"Test row {row['row']:.0f}<br>{row['prediction']}: " in callout


@pytest.mark.usefixtures("few_splits")
def test_digit_gallery_shows_mistakes_that_script_counts():
    driver = PageDriver("/forest?data=digits&n_estimators=2")
    chart, table = driver.content.charts[0], get_chart_table(driver, 0)
    assert (table["actual"] != table["one learner"]).tolist() == [True] * 12 + [False] * 6
    assert (table["actual"] != table["ensemble"]).tolist() == [False] * 6 + [True] * 12
    assert (
        chart.figure["data"][0]["z"][4:12, :8] == load_digits().images[table["row"][0] - 1]
    ).all()
    printed = driver.assert_script_matches_cards()
    counts = [f"{label}: {count}." for label, count in printed.items() if "wrong" in label]
    assert [count in chart.alt for count in counts] == [True] * 3


@pytest.mark.usefixtures("few_splits")
def test_digits_get_slice_only_on_request():
    driver = PageDriver("/forest?data=digits&n_estimators=2&all_rows=true")
    driver.assert_valid_content()
    assert not any("images" in chart.figure["layout"] for chart in driver.content.charts)
    driver.update(x_axis="pixel_3_3").assert_valid_content()
    assert "images" in driver.content.charts[0].figure["layout"]
    note = driver.update(all_rows=False).content.charts[0].note
    assert "2 of 64 features" in note
    assert "750 of 1,797 rows" in note


def test_tree_view_shows_cards_of_forest():
    driver = PageDriver("/forest?n_estimators=3", run_deferred_jobs=False)
    expected = list(driver.cards.items())[:2]
    assert list(driver.update(view="tree").cards.items())[:2] == expected
    assert driver.content.conclusion.endswith("The cards are of the whole forest.")


def test_tree_script_prints_selected_tree():
    driver = PageDriver("/forest?view=tree&n_estimators=3&member=3")
    printed = driver.assert_script_matches_cards()
    expected_title = f"Tree 3: depth {printed['Depth']}, {printed['Leaves']} leaves"
    assert driver.content.charts[0].title == expected_title
    assert driver.cards["Features in first splits"] == printed["Features in first splits"]


@pytest.mark.parametrize("query", ["", "top=y&data=penguins", "top=n&data=diabetes"])
def test_tree_script_prints_gain_of_each_bar(query):
    driver = PageDriver(f"/forest?view=tree&n_estimators=2&member=2&{query}")
    driver.assert_valid_content()
    printed, bars = driver.assert_script_matches_cards(), get_chart_table(driver, 1)
    expected = [float(printed[f"Best gain of {name}"]) for name in bars["feature"]]
    assert bars["gain"].tolist() == pytest.approx(expected)


def test_features_are_called_hidden_only_if_splits_are_restricted():
    driver = PageDriver("/forest?view=tree&n_estimators=2&member=2&max_features=1")
    assert "must have been hidden" in driver.content.conclusion
    assert "No cut on any feature gains more" in driver.update(max_features=30).content.conclusion


def test_click_opens_deeper_levels_and_back_button_returns():
    driver = PageDriver("/forest?view=tree&data=moons&n_estimators=2")
    driver.send_gesture("pick_node", 0.625, 2)
    assert get_chart_table(driver, 0)["node"][0] == driver.query["top"] == "ny"
    driver.send_gesture("pick_node", *BACK_BUTTON_POSITION)
    assert get_chart_table(driver, 0)["node"][0] == "root"


def test_yes_branch_of_category_goes_left():
    rows = [(sex, n % 3, (sex == "f") * 100 + n % 4) for n, sex in enumerate("fm" * 30)]
    table = pd.DataFrame(rows, columns=["sex", "other", "target"])
    driver = open_upload(table, "view=tree&n_estimators=3&max_depth=1&max_features=3")
    chart = driver.content.charts[0]
    root, yes, _ = chart.create_table()
    assert root["question"] in ("sex = m?", "sex = f?")
    assert (root["question"] == "sex = f?") == (yes["share of 100"] > 0)
    labels = next(trace for trace in chart.figure["data"] if trace.get("text") == ["yes", "no"])
    assert labels["x"][0] < labels["x"][1]


def test_importances_match_script_and_scikit_learn():
    driver = PageDriver("/forest?data=wine&view=importance&n_estimators=4")
    printed = run_script(
        driver.download("Script").decode()
        + "from sklearn.inspection import permutation_importance\n"
        + "result = permutation_importance(model, X_test, y_test, n_repeats=3, random_state=42)\n"
        + "print('scikit-learn:', result.importances_mean.tolist())"
    )
    impurity, permutation = get_chart_table(driver, 0), get_chart_table(driver, 1)
    for label, actual in {
        "Impurity importance": impurity["importance"],
        "Impurity margin": impurity["margin"],
        "Permutation importance": permutation["importance"],
        "Permutation margin": permutation["margin"],
        "scikit-learn": permutation["importance"],
    }.items():
        np.testing.assert_allclose(actual, json.loads(printed[label]), atol=1e-12)


def test_pixel_importance_is_plotted_at_pixel_position():
    driver = PageDriver("/forest?data=digits&n_estimators=2&view=importance")
    for index, chart in enumerate(driver.content.charts):
        values = get_chart_table(driver, index).set_index("feature")["importance"]
        assert chart.figure["data"][0]["z"][2, 5] == values["pixel_2_5"] != values["pixel_5_2"]


@pytest.mark.parametrize(
    ("signal", "expected"), [(0, "no single feature"), (1, "accuracy for: “a”.")]
)
def test_conclusion_names_only_informative_feature(signal, expected):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 6)), columns=list("abcdef"))
    is_up = signal * table["a"] + np.random.default_rng(1).normal(0, 0.4, 300) > 0
    table["target"] = np.where(is_up, "u", "d")
    content = open_upload(table, "view=importance&n_estimators=15").content
    assert expected in content.conclusion
    assert signal or min(content.charts[1].figure["data"][0]["x"]) < 0


@pytest.mark.usefixtures("few_splits")
def test_long_feature_names_stay_distinct_on_axes():
    question = "How satisfied were you with the {} that you used most often during the last year?"
    names = [question.format(word) for word in ("bus", "train", "tram")]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=names)
    driver = open_upload(table.assign(target=["u", "d"] * 30), "n_estimators=2&x_axis=x1&y_axis=x2")
    layout = driver.content.charts[0].figure["layout"]
    assert "bus" in layout["xaxis"]["title"]["text"]
    assert "train" in layout["yaxis"]["title"]["text"]
    labels = (
        driver.update(view="importance").content.charts[0].figure["layout"]["yaxis"]["ticktext"]
    )
    assert {label.split()[0] for label in labels} == {"…bus", "…train", "…tram"}


def test_equal_scores_on_every_split_are_named_as_tie():
    rows = "".join(f"{x + 100 * (x % 2) + 0.5},{'ab'[x % 2]}\n" for x in range(40))
    driver = PageDriver("/data").upload_table("apart.csv", "x,label\n" + rows)
    driver.open("/forest?data=upload&n_estimators=3&view=test_sets")
    assert "ties with plain bagging on every split" in driver.content.conclusion
    legend = driver.content.charts[0].legend
    assert [entry["trace"]["name"] for entry in legend] == ["The forest", "Baseline: plain bagging"]


def test_strength_is_auc_where_class_is_rare():
    driver = PageDriver("/forest?view=diversity&data=screening&n_estimators=4")
    printed, chart = driver.assert_script_matches_cards(), driver.content.charts[0]
    assert chart.figure["layout"]["yaxis"]["title"]["text"] == "AUC"
    for trace, name in zip(chart.figure["data"], ("test", "OOB"), strict=False):
        expected = float(printed[f"splitter=best, max_features=1, {name} score"])
        assert trace["y"][0] == pytest.approx(expected)
