import json

import numpy as np
import pandas as pd
import pytest
from page_driver import PageDriver


def get_weights_table(driver):
    return driver.content.charts[1].create_table()


def assert_script_matches_page(driver):
    driver.assert_valid_content()
    printed = driver.assert_script_matches_cards()
    weights = json.loads(printed["Stacking weights"])
    assert get_weights_table(driver)["weight"] == pytest.approx(weights, rel=1e-4, abs=1e-6)
    score = f"{float(printed['Score of Stacking']):z.3f}".replace("-", "−")
    assert any(card.line.endswith(score) for card in driver.content.cards[1:])


@pytest.mark.parametrize("query", ["", "data=sine", "estimators=forest,bayes&n_samples=100"])
def test_weights_and_scores_match_script(query):
    assert_script_matches_page(PageDriver(f"/voting?voting=stacking&{query}"))


@pytest.mark.parametrize("cv", ["5", "prefit"])
@pytest.mark.parametrize(
    "query", ["view=row", "view=errors", "view=test_sets", "view=errors&data=sine"]
)
def test_other_views_match_script(query, cv):
    driver = PageDriver(f"/voting?voting=stacking&estimators=linear,tree&cv={cv}&{query}")
    driver.assert_valid_content()
    driver.assert_script_matches_cards()


@pytest.mark.parametrize("data", ["moons", "sine"])
def test_one_click_shows_leak(data):
    driver = PageDriver(f"/voting?voting=stacking&data={data}")
    driver.run(driver.app.segmented_control(key="cv").set_value("prefit"))
    table = get_weights_table(driver)
    assert (table["weight"].argmax(), table["leaky weight"].argmax()) == (1, 2)
    assert table["training score"][2] == 1 > table["cross-validated score"][2]
    assert driver.content.conclusion.startswith("Leaky stacking loses to cross-validated stacking.")
    assert "trusts Decision tree most" in driver.content.conclusion


def test_leak_is_harmless_without_member_that_memorises():
    link = "/voting?voting=stacking&cv=prefit&estimators=linear,svm_calibrated"
    assert PageDriver(link).content.conclusion.startswith("Leaky stacking is level with")


@pytest.mark.parametrize(
    ("strategy", "has_classes"), [("time", True), ("time", False), ("group", True)]
)
def test_uploaded_table_follows_its_split_strategy(strategy, has_classes):
    generator = np.random.default_rng(0)
    x = generator.normal(size=120)
    y = x + generator.normal(size=120)
    table = pd.DataFrame(
        {
            "date": pd.date_range("2020-01-01", periods=120),
            "patient_id": [f"p{n % 20}" for n in range(120)],
            "<b>x</b>": x,
            "y": np.array(["low", "middle", "high"])[np.digitize(y, [-1, 1])] if has_classes else y,
        }
    )
    driver = PageDriver("/data").upload_table("table.csv", table.to_csv(index=False))
    driver.run(driver.app.selectbox(key="split").set_value(strategy))
    driver.open("/voting?data=upload&voting=stacking&estimators=linear,tree")
    expected = {"time": "create_time_folds", "group": "GroupKFold"}[strategy]
    assert expected in driver.download("Script").decode()
    assert_script_matches_page(driver)


def test_stacking_is_declined_with_reason_on_too_few_rows():
    driver = PageDriver("/voting?data=anscombe_1&test_size=0.5&estimators=knn&voting=stacking")
    control = driver.app.segmented_control(key="voting")
    assert control.options == ["Mean"]
    assert "No stacking" in control.help
