import numpy as np
import pytest
from page_driver import PageDriver

from core.data.catalog import DataSettings, load_dataset
from core.data.split import split_dataset
from dashboard.common.experiments.estimator_configs import EstimatorConfig
from dashboard.common.experiments.held_out_scores import generate_fresh_rows
from dashboard.common.experiments.voting import VoterConfig, combine_votes, fit_voter
from dashboard.lessons.voting.page import PRESETS

DEFAULT_MEMBERS = "linear,svm_calibrated,tree"


def predict_fresh_rows(seed, data="moons", estimators=DEFAULT_MEMBERS, **_):
    """Return the members' probabilities on fresh rows, and the rows' classes."""
    split = split_dataset(load_dataset(DataSettings(data, data_seed=100 * seed)), 0.25, 42)
    X, y = generate_fresh_rows(split)
    configs = (VoterConfig.from_config(key, EstimatorConfig()) for key in estimators.split(","))
    voters = (fit_voter(split, config).finish(1).results[0] for config in configs)
    return [voter.model.predict_proba(X) for voter in voters], y


def score_vote(votes, y, rule="soft"):
    return np.mean(combine_votes(votes, [1] * len(votes), rule).argmax(axis=1) == y)


@pytest.mark.parametrize(("key", "sign"), [("helps", 1), ("does_not_help", -1)])
def test_preset_holds_over_many_tables(key, sign):
    gaps = []
    for seed in range(15):
        votes, y = predict_fresh_rows(seed, **PRESETS[key])
        best_score = max(score_vote([each], y) for each in votes)
        gaps.append(sign * (score_vote(votes, y, PRESETS[key]["voting"]) - best_score))
    assert np.mean(np.array(gaps) > 0) >= 0.9
    assert np.mean(gaps) > 0.005


@pytest.mark.parametrize(("key", "expected"), [("helps", "beats"), ("does_not_help", "loses to")])
def test_preset_opens_on_its_outcome(key, expected):
    driver = PageDriver("/voting?noise=0.1").click(key)
    assert driver.query == PRESETS[key]
    assert driver.content.conclusion.startswith(f"The soft vote {expected} its best member")


def test_opening_vote_is_reported_behind_despite_its_test_score():
    driver = PageDriver("/voting")
    assert driver.exact_values["Hard vote accuracy"] > driver.exact_values["Best member's accuracy"]
    conclusion, printed = driver.content.conclusion, driver.assert_script_matches_cards()
    assert "loses to its best member (Calibrated SVM)" in conclusion
    assert f"{float(printed['Score of The hard vote']):.3f} against" in conclusion
    assert "point the other way" in conclusion


@pytest.mark.parametrize("view", ["surface", "row"])
def test_best_member_is_not_picked_by_test_score(view):
    driver = PageDriver(f"/voting?view={view}&split_seed=3")
    rows = driver.content.create_predictions().query("set == 'test'")
    tree, svm = (
        (rows[name] == rows["actual"]).mean() for name in ("Decision tree", "Calibrated SVM")
    )
    assert tree > svm == driver.exact_values["Best member's accuracy"]
    assert any("fresh rows, not by" in line for line in driver.content.cards[2].details)


def test_pick_by_test_score_is_disclosed(monkeypatch):
    monkeypatch.setattr("dashboard.common.evidence.LARGE_TEST_ROWS", 1)
    for view in ("surface", "errors", "test_sets"):
        driver = PageDriver(f"/voting?data=diabetes&estimators=linear,tree&view={view}")
        assert "picked by test score flatters" in driver.content.conclusion


@pytest.mark.parametrize("data", ["xor", "circles"])
def test_soft_vote_stops_losing_when_tree_is_less_sure(data):
    """The tree keeps its answers, so the hard vote is unchanged."""
    gaps = []
    for seed in range(3):
        votes, y = predict_fresh_rows(seed, data)
        unsure_votes = [*votes[:2], 0.4 + 0.2 * votes[2]]
        gaps.append([score_vote(v, y) - score_vote(v, y, "hard") for v in (votes, unsure_votes)])
    sure_gap, unsure_gap = np.mean(gaps, axis=0)
    assert sure_gap < -0.01
    assert unsure_gap > 0


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        *(("data=xor", True), ("data=circles&voting=soft", True)),
        *(("data=circles&max_depth=4", False), ("estimators=linear,bayes,tree", False)),
    ],
)
def test_sure_tree_is_named_only_where_soft_vote_loses_by_it(query, expected):
    conclusion = PageDriver(f"/voting?{query}").content.conclusion
    assert ("A full tree is always sure" in conclusion) is expected
    assert len(conclusion) <= 210
