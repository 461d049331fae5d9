from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from page_driver import PageDriver

LINK = "/tree?view=my_split"


def get_worked_table(driver):
    return driver.content.tables["The gain, worked out"].set_index("Side")


@pytest.mark.parametrize("show", ["table", "gain", "greedy"])
@pytest.mark.parametrize(
    "query", ["criterion=entropy", "data=sine", "data=boston&y_axis=LSTAT", "data=digits"]
)
def test_kept_cut_gives_valid_content_script_and_link(query, show):
    driver = PageDriver(f"{LINK}&{query}").click("keep_no").update(show=show)
    driver.assert_valid_content()
    driver.assert_script_matches_cards()
    assert len(driver.content.conclusion) <= 200
    assert PageDriver(f"/tree?{urlencode(driver.query)}").cards == driver.cards


def test_drag_and_slider_set_same_cut_and_table_shows_its_working():
    driver = PageDriver(LINK).send_gesture("drag_cut", -0.2401, 1)
    assert driver.query["threshold"] == "-0.24"
    assert driver.cards == PageDriver(LINK).send_event("threshold", value=-0.24).cards
    assert get_worked_table(driver).to_numpy().tolist() == [
        ["9 “A”, 11 “B”", "1 − (9/20)² − (11/20)²", "0.495"],
        ["6 “A”, 0 “B”", "1 − (6/6)²", "0.000"],
        ["3 “A”, 11 “B”", "1 − (3/14)² − (11/14)²", "0.337"],
        ["", "6/20 × 0.000 + 14/20 × 0.337", "0.236"],
        ["", "0.495 − 0.236", "0.259"],
    ]
    assert driver.update(feature="x₂").send_gesture("drag_cut", 2, 0.5).query["threshold"] == "0.5"


def test_best_cut_appears_only_on_request_and_tops_curve():
    driver = PageDriver(LINK)
    assert "scikit-learn" not in str([driver.content.conclusion, driver.content.charts[0].legend])
    printed = driver.update(show="gain").assert_script_matches_cards()
    curve = pd.DataFrame(driver.content.charts[1].create_table())
    expected = [float(printed[f"Gain at {threshold}"]) for threshold in curve["threshold"]]
    assert curve["gain"].tolist() == pytest.approx(expected)
    assert curve["gain"].max() == pytest.approx(float(printed["Best gain"]))
    assert "No cut gains more" not in driver.content.conclusion
    assert "No cut gains more" in driver.send_gesture("pick_cut", -0.3, 0).content.conclusion


def test_keep_continues_in_either_side_and_undo_restores_cut():
    driver = PageDriver(f"{LINK}&feature=x₂&threshold=0.3")
    cards, sides = driver.cards, get_worked_table(driver)["Rows"]
    assert get_worked_table(driver.click("keep_no"))["Rows"]["Before"] == sides["No"]
    assert driver.query["cuts"] == "_1_0.3"
    driver.send_gesture("click_leaf", 0, -1)
    assert get_worked_table(driver)["Rows"]["Before"] == sides["Yes"]
    assert driver.update(feature="x₁").click("undo").cards == cards
    assert driver.app.button(key="undo").disabled


def test_cut_outside_rows_gains_nothing_and_cannot_be_kept():
    driver = PageDriver(LINK).send_gesture("drag_cut", 1e299, 0)
    driver.assert_valid_content()
    assert driver.exact_values["Gain"] == 0
    assert driver.app.button(key="keep_yes").disabled


@pytest.mark.parametrize("cuts", ["y_0_0", "_2_0", "_-1_0", "_0_99", "_0_nan", "_0_0,_1_0", "x"])
def test_cuts_that_divide_no_leaf_are_rejected(cuts):
    assert "cuts" in PageDriver(f"{LINK}&cuts={cuts}").app.info[0].value


def test_looking_ahead_beats_greedy_tree_on_xor():
    driver = PageDriver(f"{LINK}&data=xor&noise=0&show=greedy&cuts=_0_0,y_1_0,n_1_0")
    assert driver.exact_values["My tree's impurity"] == 0
    assert driver.exact_values["Greedy tree's impurity"] > 0
    assert driver.content.conclusion.startswith("Your tree is purer")
    assert list(driver.content.create_predictions())[-2:] == ["my tree", "greedy tree"]


@pytest.mark.parametrize("target", [["<i>a</i>", "![x](x.png)"], [1e-9, 2.5e-9, 7e-9]])
def test_upload_with_categories_blanks_and_markup(target):
    generator = np.random.default_rng(0)
    table = pd.DataFrame({"<b>size</b>": np.r_[np.nan, 1.7e9 + generator.normal(size=59)]})
    table["town"] = generator.choice(["%{y}", "=1+1"], 60)
    table["target"] = generator.choice(target, 60)
    if not isinstance(target[0], str):
        table["target"] *= generator.random(60)
    driver = PageDriver("/tree").upload_table("table.csv", table.to_csv(index=False))
    driver.open(f"{LINK}&data=upload").click("keep_yes")
    for show in ("table", "gain", "greedy"):
        driver.update(show=show).assert_valid_content()
        driver.assert_script_matches_cards()
        assert "<i>" not in str([chart.figure for chart in driver.content.charts])
