"""Where a class is rare, every lesson leads with AUC and the rare rows found."""

import numpy as np
import pandas as pd
import pytest
from page_driver import PageDriver
from sklearn.metrics import roc_auc_score

from core.data.generators import make_screening
from dashboard.common.cards import describe_lack_of_skill
from dashboard.common.experiments.scores import Accuracy, RareClassScore

LINKS = [
    "tree?max_depth=3",
    "voting?estimators=linear,tree",
    "bagging?n_estimators=8",
    "forest?n_estimators=8",
    "boosting?n_estimators=8",
]


def open_ill_table(link, third_class_rows=0):
    X, y = make_screening(1000, random_state=0)
    status = np.where(y, "ill", "well").astype(object)
    status[:third_class_rows] = "away"
    table = pd.DataFrame(X.round(3), columns=["a", "b", "c"]).assign(target=status)
    driver = PageDriver("/data").upload_table("people.csv", table.to_csv(index=False))
    return driver.open(f"/{link}&data=upload")


@pytest.mark.parametrize("link", LINKS)
def test_lesson_leads_with_auc_and_rare_rows_found(link):
    driver = open_ill_table(link)
    driver.assert_valid_content()
    content = driver.content
    assert content.conclusion.startswith("“ill” is rare: test AUC")
    assert content.cards[0].label.endswith("AUC")
    texts = [content.conclusion, *(str(card) for card in content.cards)]
    assert any("rows found" in text for text in texts[1:])
    assert not any("no higher" in text or "No better" in text for text in texts)
    driver.assert_script_matches_cards()


def test_auc_and_found_rows_follow_from_the_predictions_csv():
    driver = PageDriver("/forest?data=screening&n_estimators=10")
    rows = driver.content.create_predictions().query("set == 'test'")
    is_ill = rows["actual"] == "ill"
    auc = roc_auc_score(is_ill, rows["ensemble P(ill)"])
    assert driver.exact_values["Test AUC"] == pytest.approx(auc)
    found = (rows["ensemble"][is_ill] == "ill").sum()
    assert driver.cards["Rare rows found"] == f"{found} of {is_ill.sum()}"
    driver.open("/forest?data=screening&n_estimators=10&view=curves")
    curve = next(chart for chart in driver.content.charts if chart.title == "AUC as members join")
    assert curve.figure["data"][-1]["y"][-1] == pytest.approx(auc)


@pytest.mark.parametrize(
    "link", ["bagging?n_estimators=3&all_rows=true", "tree?view=resample&max_depth=3"]
)
def test_script_matches_auc_of_three_classes_on_other_rows(link):
    driver = open_ill_table(link, third_class_rows=300)
    assert any(label.endswith("AUC") for label in driver.exact_values)
    driver.assert_script_matches_cards()


@pytest.mark.parametrize(("auc", "is_reported"), [(0.8, False), (0.5, True)])
def test_describe_lack_of_skill_judges_by_auc_where_a_class_is_rare(auc, is_reported):
    score = Accuracy(0.9, 500, RareClassScore(("well", "ill"), 1, auc, 25, 0, 25))
    assert bool(describe_lack_of_skill("The forest", None, score)) == is_reported


def test_boosting_predictions_csv_holds_the_probabilities_behind_its_auc():
    driver = PageDriver("/boosting?data=screening&n_estimators=4")
    rows = driver.content.create_predictions().query("set == 'test'")
    auc = roc_auc_score(rows["actual"] == "ill", rows["boosting P(ill)"])
    assert driver.exact_values["Test AUC"] == pytest.approx(auc)


def test_hard_vote_is_shown_beside_the_member_with_the_best_auc():
    driver = PageDriver("/voting?data=screening&estimators=tree,linear,bayes")
    assert driver.exact_values["Best member's AUC"] > 0.85
    assert "Decision tree: AUC 0.551" in [chart.title for chart in driver.content.charts]
