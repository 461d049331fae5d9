import io
import re
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pytest
from page_driver import PageDriver
from small_tables import XOR_TABLE, create_markup_table, create_uninformative_table

from dashboard.common.experiments import budget
from dashboard.common.formatting import format_compact
from dashboard.lessons.compare import experiment

QUICK_LINK = "/compare?n_splits=3&n_estimators=4"
ALL_ENSEMBLES = (
    "bagging,pasting,random subspaces,random patches,random forest,extra-trees,boosting,stacking"
)
MAX_CONCLUSION_LENGTH = 232  # two lines at 1366 pixels


def get_scores(driver):
    return pd.DataFrame(driver.content.charts[0].create_table()).set_index("method")


def get_gap_table(driver):
    (table,) = driver.content.tables.values()
    return table.set_index("Method")


@pytest.mark.parametrize(
    "query",
    [
        f"data=penguins&methods={ALL_ENSEMBLES},gradient boosting,hard voting",
        f"data=diabetes&methods={ALL_ENSEMBLES},voting",
        "data=wine&estimator=svm&scoring=roc_auc&methods=bagging,hard voting,gradient boosting",
        "data=xor&estimator=knn&scoring=balanced_accuracy&methods=bagging,gradient boosting",
        "data=prices&methods=stacking",
    ],
)
def test_means_and_margins_match_script(query):
    driver = PageDriver(f"{QUICK_LINK}&{query}")
    driver.assert_valid_content()
    printed = driver.assert_script_matches_cards()
    for title, row in get_scores(driver).iterrows():
        assert float(printed[title]) == pytest.approx(row["mean"])
        assert float(printed[f"{title} margin"]) == pytest.approx(row["margin"], nan_ok=True)
    assert not driver.app.info


@pytest.mark.parametrize("data", ["moons", "xor", "boston"])
def test_conclusion_follows_from_margins(data):
    driver = PageDriver(f"/compare?n_estimators=8&n_splits=4&data={data}")
    scores, conclusion = get_scores(driver), driver.content.conclusion
    is_behind = scores["behind the best"] > scores["margin"]
    close_count = (~is_behind).sum() - 1
    assert (f"but {close_count} other" if close_count else "clearly the best") in conclusion
    assert (get_gap_table(driver)["Verdict"] == "Behind").tolist() == is_behind.tolist()
    assert scores["mean"].round(9).is_monotonic_decreasing
    assert get_gap_table(driver).index.tolist() == scores.index.tolist()
    assert len(conclusion) <= MAX_CONCLUSION_LENGTH


def test_equal_gaps_of_one_row_are_not_significant():
    driver = PageDriver("/compare?data=iris&split_seed=27&n_splits=3")
    driver.assert_valid_content()
    assert not re.search("clearly the best", driver.content.conclusion)
    assert get_scores(driver)["margin"].min() > 1 / 38
    assert not re.search(r"nan|0\.000", get_gap_table(driver).to_string())


def test_tie_is_reported_as_tie():
    driver = PageDriver("/compare?data=circles&noise=0&n_splits=3")
    means = get_scores(driver)["mean"]
    is_best = means == means.max()
    assert is_best.sum() > 1
    assert "tie for the highest mean" in driver.content.conclusion
    assert (get_gap_table(driver)["Verdict"] == "Tie").tolist() == is_best.tolist()
    assert driver.content.cards[0].line.startswith("A tie")


@pytest.mark.parametrize(
    ("query", "title", "expected"),
    [
        ("data=moons", "AdaBoost", "trees of depth 3, and a learning rate of 1."),
        ("data=sine&max_depth=2", "Gradient boosting", "depth 2, and a learning rate of 0.1."),
        ("data=iris&max_depth=20", "AdaBoost", "stop early. Its fewest trees: 1."),
    ],
)
def test_boosting_reports_its_settings_and_matches_sklearn(query, title, expected):
    driver = PageDriver(f"{QUICK_LINK}&{query}")
    driver.app.session_state["method_settings"] = True
    captions = [caption.value for caption in driver.run().app.caption]
    note, scores = driver.content.charts[0].note, get_scores(driver)
    assert expected in " ".join([note, *captions])
    assert "Members in each bagged ensemble or forest: 4." in captions
    assert f"all {scores['rows'][title]} elsewhere" in note
    assert "No method is tuned" in note
    assert float(driver.assert_script_matches_cards()[title]) == pytest.approx(
        scores["mean"][title]
    )


def test_former_cost_view_opens_scores_with_fit_times():
    driver = PageDriver(f"{QUICK_LINK}&view=cost")
    assert driver.content.view_title == "Ranking"
    assert not driver.app.info
    table = pd.read_csv(io.BytesIO(driver.download("Curves CSV")), index_col="method")
    shown = get_gap_table(driver)["Fit (ms)"].str.replace(",", "").astype(float)
    assert shown.to_dict() == pytest.approx(table["processor time (ms)"].to_dict(), abs=0.5)


def test_forest_gets_as_many_rows_as_bagging():
    driver = PageDriver(f"{QUICK_LINK}&max_samples=77")
    assert get_scores(driver).loc[["Bagging", "Random forest"], "rows"].tolist() == [77, 77]
    assert "Rows per member: 77" in driver.content.charts[0].note
    baseline = float(driver.assert_script_matches_cards()["No skill"])
    assert driver.content.cards[2].line.endswith(f"{baseline:.3f}")


def test_subspaces_recover_with_both_features():
    link = "/compare?n_estimators=8&data=xor&methods=random subspaces&max_features="
    one, both = (PageDriver(f"{link}{count}") for count in (1, 2))
    assert "no member sees both" in one.content.conclusion
    assert "no member sees both" not in both.content.conclusion
    one_means, both_means = get_scores(one)["mean"], get_scores(both)["mean"]
    assert one_means["Random subspaces"] < one_means["One learner"] - 0.1
    assert both_means["Random subspaces"] > both_means["One learner"] - 0.01


def test_link_may_name_method_by_title():
    driver = PageDriver(f"{QUICK_LINK}&view=confusion&method=Hard voting")
    assert driver.content.charts[0].title.startswith("Hard voting")
    assert 100 < len(driver.content.conclusion) <= MAX_CONCLUSION_LENGTH
    assert not driver.app.info


@pytest.mark.parametrize(
    "query",
    [
        "threshold=0.3&split_number=2",
        "data=penguins&method=boosting&pos_label=0",
        "data=iris&method=stacking&split_number=3",
        "data=wine&method=hard voting&threshold=0.2",
        "method=one learner",
    ],
)
def test_errors_script_matches_cards(query):
    driver = PageDriver(f"{QUICK_LINK}&view=errors&{query}")
    driver.assert_valid_content()
    driver.assert_script_matches_cards()
    assert not driver.app.info


def test_errors_show_the_ranked_model_on_the_chosen_split():
    scores = get_scores(PageDriver(QUICK_LINK)).loc["Random forest"]
    for number in (1, 2, 3):
        driver = PageDriver(f"{QUICK_LINK}&view=errors&split_number={number}")
        counts = driver.content.charts[0].figure["data"][0]["z"]
        assert np.trace(counts) / counts.sum() == pytest.approx(scores[f"split {number}"])
        assert f"on split {number} of 3" in driver.content.conclusion


@pytest.mark.parametrize(
    "query",
    [
        "methods=bagging,boosting&method=stacking",
        "estimator=knn&max_samples=2&method=bagging&methods=",
        "data=iris&scoring=roc_auc&method=soft voting",
        "data=diabetes&method=boosting",
    ],
)
def test_gains_match_script(query):
    driver = PageDriver(f"{QUICK_LINK}&view=gains&{query}")
    driver.assert_valid_content()
    printed, gains = driver.assert_script_matches_cards(), get_scores(driver)
    for title, row in gains.iterrows():
        assert float(printed[f"Score of {title}"]) == pytest.approx(row["score"])
    assert gains["gap"].is_monotonic_decreasing
    assert len(driver.content.conclusion) <= MAX_CONCLUSION_LENGTH
    assert not driver.app.info


def test_opening_page_reports_gains_and_ranking():
    driver = PageDriver("/compare")
    assert "on 10,000 fresh rows: 2 of 4. No clear winner" in driver.content.conclusion
    assert len(get_scores(driver)) == 7
    (table,) = driver.update(view="gains").content.tables.values()
    assert table.iloc[0].tolist() == [
        "Bagging beats one tree.",
        "73 of 80",
        "0.041\xa0±\xa00.007",
    ]


def test_method_scores_do_not_depend_on_other_methods():
    """The expected means are those of the release that always compared every method."""
    expected = {"One learner": 0.8648, "Bagging": 0.9144, "AdaBoost": 0.8848}
    for methods in ("boosting,bagging", "extra-trees,bagging,gradient boosting,boosting"):
        means = get_scores(PageDriver(f"/compare?methods={methods}"))["mean"]
        assert means[list(expected)].to_dict() == pytest.approx(expected)


def test_adaboost_recovers_on_digits_with_more_leaves():
    link = "/compare?data=digits&n_splits=3&methods=boosting,random forest"
    shallow, deep = PageDriver(link), PageDriver(f"{link}&max_depth=8")
    assert "8 leaves for 10 classes" in shallow.content.conclusion
    assert get_gap_table(shallow)["Verdict"]["AdaBoost"] == "Behind"
    assert "leaves" not in deep.content.conclusion
    assert get_scores(deep).index[0] == "AdaBoost"


def test_rare_class_is_ranked_by_auc_with_found_rows():
    driver = PageDriver(f"{QUICK_LINK}&data=screening&methods=linear,random forest")
    driver.assert_valid_content()
    printed, scores = driver.assert_script_matches_cards(), get_scores(driver)
    assert set(scores["metric"]) == {"AUC"}
    for title, cell in get_gap_table(driver)["Rare found"].items():
        assert cell.startswith(f"{float(printed[f'{title} rare rows found']):.1f} of")
    assert (
        "commonest class alone scores 0.9" in driver.update(scoring="accuracy").content.conclusion
    )


def test_finished_methods_are_shown_before_the_others(monkeypatch):
    def run_first_ensemble(_split, jobs, goal):
        jobs[1].finish(goal)

    monkeypatch.setattr(experiment, "start_jobs", run_first_ensemble)
    driver = PageDriver(f"{QUICK_LINK}&data=wine&random_state=987&methods=bagging,boosting")
    assert set(get_scores(driver).index) == {"One learner", "Bagging"}
    assert get_gap_table(driver)["Gap ± margin"]["AdaBoost"] == "…"
    assert driver.content.conclusion == "Methods done: 2 of 3."
    driver.assert_script_matches_cards()


@pytest.mark.parametrize(
    "query",
    [
        "data=noisy_moons&n_samples=200&noise=0.2&data_seed=3&test_size=0.3&split_seed=5",
        "data=patients&split=random&data_seed=3",
    ],
)
def test_link_from_lesson_keeps_data_settings(query):
    driver = PageDriver(f"{QUICK_LINK}&methods=bagging&{query}")
    assert dict(parse_qsl(query)).items() <= driver.page.settings.identities.items()
    assert not driver.app.info


def test_empty_method_list_gets_message():
    assert "Choose at least one method" in PageDriver(f"{QUICK_LINK}&methods=").page.error


def test_regression_errors_script_prints_residual_sizes():
    driver = PageDriver(f"{QUICK_LINK}&view=errors&data=diabetes")
    driver.assert_valid_content()
    printed = driver.assert_script_matches_cards()
    for name in ("median", "largest"):
        expected = format_compact(float(printed[f"Random forest {name} miss"]))
        assert expected in driver.content.conclusion
    assert "on split 1 of 3" in driver.content.conclusion


def open_upload(table, query=""):
    driver = PageDriver("/data").upload_table("table.csv", table)
    return driver.open(f"{QUICK_LINK}&data=upload&{query}")


@pytest.mark.parametrize("has_classes", [True, False])
def test_views_accept_upload_with_markup(has_classes):
    driver = open_upload(create_markup_table(has_classes))
    for view in ("scores", "gains", "errors"):
        driver.update(view=view).assert_valid_content()
        driver.assert_script_matches_cards()
        assert not any("<b>up" in str(chart.figure) for chart in driver.content.charts)


def test_split_that_adaboost_rejects_gets_fallback_score():
    driver = open_upload(XOR_TABLE, "max_depth=1&test_size=0.2&split_seed=0")
    assert b"FallbackBoosting" in driver.download("Script")
    printed = driver.assert_script_matches_cards()
    assert float(printed["AdaBoost"]) == pytest.approx(get_scores(driver)["mean"]["AdaBoost"])


def test_split_without_rare_test_rows_is_skipped():
    rows = np.arange(60)
    table = pd.DataFrame({"x": np.sin(rows), "y": np.where(rows % 6, "well", "ill")})
    driver = open_upload(table.to_csv(index=False), "test_size=0.05&n_splits=8&methods=bagging")
    assert "Splits left out, since AUC is undefined" in driver.content.charts[0].note
    for view in ("scores", "gains"):
        driver.update(view=view).assert_valid_content()
        driver.assert_script_matches_cards()


def test_conclusion_reports_lack_of_skill():
    conclusion = open_upload(create_uninformative_table(["well"] * 14 + ["ill"])).content.conclusion
    assert "no higher than always answering the commonest class" in conclusion
    assert len(conclusion) <= MAX_CONCLUSION_LENGTH


@pytest.mark.parametrize(
    ("limit_name", "limit", "expected"),
    [
        ("MAX_REFITTED_TREE_BYTES", 30 * budget.estimate_node_bytes(2), "beyond 30 rows"),
        ("MAX_RESPLIT_CELLS", 79, "80 cells would not fit"),
    ],
)
def test_large_table_is_rejected_before_any_fit(limit_name, limit, expected, monkeypatch):
    monkeypatch.setattr(budget, limit_name, limit)
    monkeypatch.setattr(experiment, "run_jobs", lambda *_: pytest.fail("run_jobs was called"))
    assert expected in open_upload(create_markup_table(has_classes=True)).page.error
