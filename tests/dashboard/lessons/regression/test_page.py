"""The regression page: its edits, its links, and charts that agree with its cards."""

import io
from html import unescape
from unittest import mock
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from exported_scripts import run_script
from page_driver import PageDriver

from core.uncertainty import compute_paired_difference
from dashboard.lessons.regression import experiment as regression_experiment
from dashboard.lessons.regression.edits import MAX_EDITS

EDITS = "move_3_6_40,add_491_4_45,remove_7"
DATA_VIEWS = ["line", "r2", "my_line", "outlier", "splits", "several"]


def open_upload(text, query=""):
    driver = PageDriver("/data").upload_table("table.csv", text)
    return driver.open(f"/?data=upload&file={driver.query['file']}&{query}")


def find_trace(chart, name):
    (trace,) = (trace for trace in chart.figure["data"] if trace["name"] == name)
    return trace


def test_default_page_shows_boston_numbers():
    driver = PageDriver()
    expected = [24.156602134, 4.914936636, 3.543097441, 0.612931680]
    assert list(driver.exact_values.values()) == pytest.approx(expected, abs=5e-10)
    printed = driver.assert_script_matches_cards()
    line = [float(printed["Slope"]), float(printed["Intercept"])]
    assert line == pytest.approx([7.860854356, -27.459342807], abs=5e-10)
    assert "luck of the split" in driver.content.conclusion


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", {"move_point"}),
        ("tool=add", {"add_point"}),
        ("tool=remove", {"remove_point"}),
        ("tool=add&view=r2", {"move_point"}),
        ("tool=add&view=my_line", {"drag_handle"}),
        ("tool=remove&view=outlier", {"drag_outlier"}),
        ("tool=add&view=several", set()),
    ],
)
def test_chart_offers_only_selected_tool(query, expected):
    charts = PageDriver(f"/?{query}").content.charts
    handles = [handle for chart in charts for handle in chart.handles]
    names = {handle.get(action) for handle in handles for action in ("drag", "click")}
    assert (names | {chart.click for chart in charts}) - {None, ""} == expected


def test_charts_mark_edited_points_and_show_scored_residuals():
    content = PageDriver(f"/?edits={EDITS}").content
    marked = find_trace(content.charts[0], "Edited")
    assert sorted(zip(marked["x"], marked["y"], strict=True)) == [(4, 45), (6, 40)]
    residuals = find_trace(content.charts[1], "Test")["y"]
    assert np.mean(residuals**2) == pytest.approx(content.cards[0].exact)


@pytest.mark.parametrize("view", DATA_VIEWS)
def test_page_says_whether_edits_count(view):
    def get_text():
        return " ".join([driver.content.conclusion, *(each.value for each in driver.app.caption)])

    driver = PageDriver(f"/?view={view}&n_splits=10&edits={EDITS}")
    edited_values, text = driver.exact_values, get_text()
    is_ignored = driver.click("undo_all").exact_values == edited_values
    assert ("ignores your edits (3)" in text) == is_ignored
    assert ("not the original data (edits: 3)" in text) != is_ignored
    assert "edits" not in get_text()


def test_drag_is_one_edit_unless_undo_interrupts_it():
    driver = PageDriver("/?edits=remove_3")
    for y in (20, 30):
        driver.send_gesture("move_point", 6, y, handle=9, drag_id=1)
    assert driver.query["edits"] == "remove_3,move_10_6_30"
    driver.send_gesture("move_point", 6, 31, handle=9, drag_id=2)
    assert driver.query["edits"] == "remove_3,move_10_6_30,move_10_6_31"
    driver.click("undo_all").update(edits="remove_3")
    driver.send_gesture("move_point", 6, 32, handle=9, drag_id=2)
    assert driver.query["edits"] == "remove_3,move_10_6_32"


def test_link_holds_all_edits_up_to_limit():
    edits = ",".join(f"remove_{row}" for row in range(1, MAX_EDITS))
    driver = PageDriver(f"/?edits={edits}").send_gesture("add_point", 6, 20)
    driver.send_gesture("add_point", 7, 30)
    assert driver.query == {"edits": f"{edits},add_491_6_20"}
    assert "200 edits are the limit" in driver.content.conclusion
    assert PageDriver(f"/?{urlencode(driver.query)}").exact_values == driver.exact_values


def test_undo_is_available_when_edits_leave_no_line():
    driver = PageDriver("/?data=anscombe_4&edits=remove_8")
    assert "constant" in driver.page.error
    assert not driver.click("undo").page.error


def test_edits_are_stored_for_each_data_set_and_feature():
    driver = PageDriver("/?data=sine&n_samples=200&edits=remove_3")
    assert "edits" not in driver.update(n_samples=210).query
    assert "edits" not in driver.update(data="boston").query
    driver.update(edits="remove_4").update(feature="AGE").update(edits="remove_5")
    assert driver.update(feature="RM").query["edits"] == "remove_4"
    assert driver.update(data="sine", n_samples=200).query["edits"] == "remove_3"


def test_link_of_each_view_keeps_what_was_dragged_in_others():
    query = {"feature": "AGE", "edits": "remove_3", "slope": "0.2", "outlier": "5"}
    query["points"] = "0,3,2,1,4,5,6,6,8,4,10,3"
    driver = PageDriver(f"/?{urlencode(query)}")
    for view in ("several", "by_hand"):
        assert driver.update(view=view).query == query | {"view": view}
    driver.open(f"/?{urlencode(driver.query)}").update(residuals="none")
    assert driver.query == query | {"view": "by_hand", "residuals": "none"}


def test_change_of_unit_converts_values_of_every_feature():
    driver = PageDriver("/?slope=7.7&intercept=-26&outlier=5&edits=remove_3")
    query = driver.update(feature="AGE").update(unit="$").update(feature="RM").query
    expected = {"slope": "7700", "intercept": "-26000", "outlier": "5000", "edits": "remove_3"}
    assert query == expected | {"unit": "$"}
    assert driver.open("/?view=my_line").content.settings["My slope"] == "0"


def test_outlier_and_my_line_follow_drag():
    driver = PageDriver("/?view=outlier")
    (handle,) = driver.content.charts[0].handles
    for rise in (20, 30):
        driver.send_gesture("drag_outlier", handle["x"], handle["y"] + rise, drag_id=1)
    assert driver.query["outlier"] == "30"
    right = driver.update(view="my_line").content.charts[0].handles[1]
    driver.send_gesture("drag_handle", right["x"], 40, handle=1)
    assert driver.content.charts[0].handles[1]["y"] == pytest.approx(40, abs=0.2)


def test_default_split_is_lucky_and_new_split_is_another_of_many():
    driver = PageDriver("/?view=splits")
    assert list(driver.cards.values()) == ["0.613", "0.467", "98.5%"]
    assert "is lucky" in driver.content.conclusion
    bins, splits = (pd.DataFrame(chart.create_table()) for chart in driver.content.charts)
    assert bins["splits"].sum() == 1000
    # Without the luck, the test score is not above the training score.
    assert splits["test R²"].median() < splits["train R²"].median()
    driver.update(view="line").click("new_split")
    assert driver.query == {"split_seed": "667"}
    assert driver.exact_values["Test R²"] == pytest.approx(splits["test R²"][667])


@pytest.mark.parametrize("view", ["splits", "outlier"])
def test_new_split_creates_missing_test_rows(view):
    driver = PageDriver(f"/?data=anscombe_1&view={view}&n_splits=10")
    assert "New split" in driver.page.error
    assert not driver.click("new_split").page.error


def test_my_line_hides_least_squares_then_compares_training_scores():
    driver = PageDriver("/?view=my_line&slope=7.7&intercept=-26")
    chart = driver.content.charts[0]
    assert not any("Least squares" in card.line for card in driver.content.cards)
    assert "Least squares" not in [trace["name"] for trace in chart.figure["data"]]
    assert "least squares" not in chart.create_table()
    content = driver.update(least_squares=True).content
    for card, fitted in zip(content.cards, PageDriver().content.cards, strict=True):
        assert "train" in card.label
        assert card.line == fitted.line.replace("Train", "Least squares")
    assert "least squares is 24.1566. That gap could be luck." in content.conclusion
    assert "least squares" in content.create_predictions()


@pytest.mark.parametrize(
    ("per", "label"), [("deviation", "Per standard deviation"), ("unit", "Coefficients")]
)
def test_coefficient_bars_match_labels_and_script(per, label):
    driver = PageDriver(f"/?view=coefficients&per={per}")
    (bars,) = driver.content.charts[1].figure["data"]
    values = [float(text.replace("−", "-")) for text in bars["text"]]
    assert values == pytest.approx(bars["x"], rel=0.005)
    expected = map(float, run_script(driver.content.write_script())[label].strip("[]").split(","))
    assert sorted(bars["x"]) == pytest.approx(sorted(expected))


@pytest.mark.parametrize("query", ["", "feature=CHAS&split_seed=19"])
def test_areas_of_mean_squares_give_r2(query):
    content = PageDriver(f"/?view=r2&{query}").content
    *squares, labels = content.charts[2].figure["data"]
    outer, inner = (max(square["x"]) * max(square["y"]) for square in squares[::2])
    r2 = content.cards[2].exact
    assert outer > inner
    assert 1 - (inner / outer if r2 > 0 else outer / inner) == pytest.approx(r2)
    assert unescape(labels["text"][0]) == ("Var(y)" if r2 > 0 else "MSE")


def test_undefined_r2_is_explained_and_has_no_variance_square():
    driver = PageDriver("/?data=anscombe_1&all_rows=false&test_size=0.05")
    assert "R² is undefined" in driver.content.conclusion
    *squares, labels = driver.update(view="r2").content.charts[2].figure["data"]
    assert [max(square["x"]) for square in squares] == [1, 0, 0]
    assert labels["text"] == ["MSE"]


def test_several_features_reports_redundant_or_missing_columns():
    driver = PageDriver("/?data=penguin_mass&view=several&columns=sex.1,sex.2,sex.3")
    assert "redundant" in driver.content.conclusion
    assert driver.update(columns=()).page.error == "Choose at least one feature."


@pytest.mark.parametrize("feature", ["x1", "x2", "x3.2"])
def test_many_splits_handles_blanks_rare_values_and_ties(feature):
    rows = [f"{n * 7 % 11 or ''},{int(n == 4)},{'ab'[n % 2]},{n // 8 + 0.5}" for n in range(20)]
    query = f"target=4&features=1,2,3&task=regression&feature={feature}&keep_repeats=true"
    query += "&test_size=0.15&split_seed=1&view=splits&n_splits=40"
    driver = open_upload("\n".join(["blanks,rare,kind,y", *rows]), query)
    assert driver.page.settings.identities["feature"] == feature
    assert "left out" in driver.content.conclusion
    driver.assert_script_matches_cards()
    test_r2 = driver.content.cards[0].exact
    assert driver.update(view="line").exact_values["Test R²"] == pytest.approx(test_r2)


def test_rows_keep_file_numbers_and_added_points_have_none():
    rows = [f"{n * n % 11},{'' if n % 5 == 0 else n + 0.5}" for n in range(2, 42)]
    content = open_upload("\n".join(["a,target", *rows]), "view=outlier&edits=add_33_1_2").content
    table = content.create_predictions()
    original, added = table.iloc[:-1], table.iloc[-1]
    assert (original["actual"] == original["row"] + 0.5).all()
    assert (pd.isna(added["row"]), added["edit"], added["actual"]) == (True, "added", 2)
    row_number, (handle,) = int(content.charts[0].title.split()[-1]), content.charts[0].handles
    assert original.set_index("row").loc[row_number, "actual"] == handle["y"]


@pytest.mark.parametrize(("noise", "expected"), [(0.01, "over 99%"), (0, "100%")])
def test_only_perfect_line_explains_all_variance(noise, expected):
    x = np.linspace(0, 1, 50)
    table = pd.DataFrame({"x": x, "y": x + np.random.default_rng(0).normal(0, noise, 50)})
    card = open_upload(table.to_csv(index=False)).content.cards[-1]
    assert card.details == [f"Explains {expected} of the variance"]


def test_edits_do_not_pass_to_other_rows_when_missing_code_drops_some():
    rows = [f"{n % 7}.5,{n * n % 11}.25,{n * 5 % 13}" for n in range(40)]
    driver = open_upload("\n".join(["a,b,c", *rows]), "target=3&task=regression")
    driver.update(edits="remove_3")
    query = {name: text for name, text in driver.query.items() if name != "edits"}
    driver.open(f"/data?{urlencode(query | {'missing': 5})}")
    assert "edits" not in driver.open("/").query
    assert driver.query["missing"] == "5"
    driver.open(f"/data?{urlencode(query)}")
    assert driver.open("/").query["edits"] == "remove_3"


def test_every_view_shows_markup_in_column_names_as_text():
    names = ["![x](x.png)", "<b>x</b> %{y}", "=1+1 $a$"]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)).round(2), columns=names)
    driver = open_upload(table.to_csv(index=False), "target=3&n_splits=10")
    for view in DATA_VIEWS:
        driver.update(view=view).assert_valid_content()
        driver.assert_script_matches_cards()
        for chart in driver.content.charts:
            assert not any(name in str(chart.figure) for name in names[1:])
        curves = pd.read_csv(io.BytesIO(driver.download("Curves CSV")))
        assert not any(name.startswith("=") for name in curves)
    assert driver.update(view="by_hand").query["data"] == "upload"


def test_later_period_is_not_called_luck_of_split():
    driver = PageDriver("/data")
    noise = np.random.default_rng(0).normal(size=120) * np.repeat([3, 0.2], [90, 30])
    table = pd.DataFrame({"year": np.arange(1900, 2020), "level": np.arange(120) + noise})
    driver.upload_table("series.csv", table.to_csv(index=False))
    assert "luck" not in driver.open("/?data=upload&split=time").content.conclusion
    assert driver.exact_values["Test MSE"] < 1


def test_my_line_is_compared_over_periods():
    with mock.patch.object(
        regression_experiment, "compute_paired_difference", wraps=compute_paired_difference
    ) as compare:
        PageDriver("/?data=prices&view=my_line&least_squares=true")
    clusters = compare.call_args.kwargs["clusters"]
    assert len(clusters) == 80
    assert 1 < len(set(clusters)) <= 20
