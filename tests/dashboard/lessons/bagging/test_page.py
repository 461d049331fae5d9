import io

import pandas as pd
import pytest
from page_driver import PageDriver

from core.data.catalog import DataSettings, load_dataset
from core.data.split import split_dataset
from dashboard.common.evidence import ModelPair, gather_evidence
from dashboard.common.evidence_summaries import NARROW_GAP
from dashboard.common.experiments.compared_models import EnsembleModel, VotingModel
from dashboard.common.experiments.estimator_configs import BaggingConfig
from dashboard.common.experiments.learners import LEARNERS
from dashboard.common.experiments.voting import VoterConfig
from dashboard.lessons.bagging.page import WHERE_IT_DOES_NOT, WHERE_IT_HELPS
from dashboard.runtime.scheduler import compute_cached

VIEWS = ["surface", "learner", "member", "draw", "bags", "left_out", "sample_size"]
VIEWS_WITH_TEST_ROWS = ["test_sets", "errors"]


@pytest.mark.parametrize("data", ["moons", "sine", "digits", "penguin_mass"])
@pytest.mark.parametrize("view", VIEWS + VIEWS_WITH_TEST_ROWS)
@pytest.mark.usefixtures("few_splits")
def test_view_has_valid_content_and_matching_script(view, data):
    driver = PageDriver(f"/bagging?view={view}&data={data}&n_estimators=6")
    driver.assert_valid_content()
    driver.assert_script_matches_cards()
    assert not driver.app.info


def test_opening_scores():
    assert PageDriver("/bagging").cards == {
        "Test accuracy": "0.904",
        "OOB accuracy": "0.925",
        "One learner's test accuracy": "0.856",
    }


@pytest.mark.parametrize("view", ["confusion", "bias_variance"])
def test_former_view_opens_errors_view(view):
    driver = PageDriver(f"/bagging?view={view}&n_estimators=6")
    assert driver.content.view_title == "Errors"
    assert not driver.app.info


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", "Bagging"),
        ("bootstrap=false", "Pasting"),
        ("bootstrap=false&disjoint=true", "Disjoint pasting"),
        ("max_features=1", "Random patches"),
        ("max_features=1&bootstrap=false&max_samples=375", "Random subspaces"),
    ],
)
def test_chart_title_names_method(query, expected):
    title = PageDriver(f"/bagging?n_estimators=2&{query}").content.charts[0].title
    assert title == f"{expected}, 2 members"


def test_row_has_same_number_on_screen_and_in_csv():
    driver = PageDriver("/bagging?view=bags&row=3&n_estimators=20")
    predictions = pd.read_csv(io.BytesIO(driver.download("Predictions CSV")))
    (number,) = predictions.query("set == 'train' and `number in set` == 3")["row"]
    assert f"row {number}" in driver.content.conclusion
    assert driver.component_data["row"]["value"] == number
    assert number in pd.read_csv(io.BytesIO(driver.download("Curves CSV")))["training row"].values


def test_row_slider_steps_over_test_rows():
    driver = PageDriver("/bagging?view=bags&n_estimators=2")
    table = driver.content.create_predictions()
    expected = table.query("set == 'train'")["row"].tolist()[:8]
    driver.send_event("row", value=0)
    for number in expected:
        assert driver.component_data["row"]["value"] == number
        driver.send_event("row", value=number + 1)


def test_click_on_cell_selects_its_row_and_member():
    driver = PageDriver("/bagging?view=bags&n_estimators=20")
    number = driver.content.charts[0].create_table()["training row"][4]
    driver.send_gesture("select_cell", 4.2, 7.1)
    assert f"row {number} " in driver.content.conclusion
    assert driver.query["member"] == "7"


def test_row_without_voters_names_no_winner():
    link = "/bagging?view=bags&bootstrap=false&max_samples=375&n_estimators=2"
    assert "wins" not in PageDriver(link).content.charts[1].note


def test_click_on_row_reports_that_rows_own_vote():
    driver = PageDriver("/bagging?data=wine&n_estimators=15", run_deferred_jobs=False)
    rows = driver.content.charts[0].create_table().query("set == 'test'")
    x_name, y_name = (name for name in rows if name.startswith("feature "))
    for _, row in rows.drop_duplicates([x_name, y_name], keep=False).head(8).iterrows():
        x, y = row[x_name], row[y_name]
        driver.send_gesture("probe", x + 1e-4, y, hit_corner=[x + 0.01, y + 0.01])
        text = driver.content.charts[0].figure["layout"]["annotations"][0]["text"]
        assert text.startswith(f"Test row {row['row']:.0f}<br>{row['prediction']}:")


def test_member_view_exports_that_members_predictions():
    driver = PageDriver("/bagging?view=member&member=2&n_estimators=3")
    test_rows = driver.content.create_predictions().query("set == 'test'")
    accuracy = (test_rows["member 2"] == test_rows["actual"]).mean()
    assert accuracy == driver.exact_values["This member's test accuracy"]


def test_new_bag_advances_seed():
    assert PageDriver("/bagging?view=draw").click("new_bag").query == {"view": "draw", "bag": "2"}


@pytest.mark.parametrize("data", ["moons", "diabetes"])
@pytest.mark.parametrize("view", [view for view in VIEWS if view != "draw"])
def test_view_works_without_test_rows(view, data):
    driver = PageDriver(f"/bagging?view={view}&data={data}&n_estimators=3&all_rows=true")
    driver.assert_valid_content()
    driver.assert_script_matches_cards()


def test_opening_conclusion_rests_on_fresh_rows():
    content = PageDriver("/bagging").content
    assert content.conclusion.startswith("Bagging beats one learner. Accuracy on 10,000 fresh")
    assert [card.line[-5:] for card in content.cards[::2]] == ["0.908", "0.866"]


def test_drag_computes_no_evidence_but_reuses_it_for_fewer_members():
    driver = PageDriver("/bagging?n_estimators=9&random_state=161")
    driver.send_event("n_estimators", value=8, is_live=True)
    assert "a gap of" in driver.content.conclusion
    driver.send_event("max_samples", value=77, is_live=True)
    assert "is being compared" in driver.content.conclusion
    assert "Still fitting" not in driver.content.conclusion
    assert not driver.page.workload.is_complete
    assert "a gap of" in driver.send_event("max_samples", value=77).content.conclusion


def test_bag_size_choice_ignores_test_rows():
    driver = PageDriver("/bagging?view=sample_size&n_estimators=12")
    curves = driver.content.charts[0].create_table().set_index("rows per member")
    assert all("out of bag" in name for name in curves)
    assert driver.exact_values["Bag size chosen out of bag"] == curves.max(axis=1).idxmax()
    assert not any("test" in label.lower() for label in driver.cards)


def test_bag_size_is_chosen_by_auc_where_class_is_rare():
    driver = PageDriver("/bagging?view=sample_size&data=screening&n_estimators=6")
    curves = driver.content.charts[0].create_table().filter(like="AUC")
    assert (curves == driver.exact_values["Its OOB score"]).any(axis=None)
    driver.assert_script_matches_cards()


def test_preset_replaces_all_settings():
    driver = PageDriver("/bagging?view=bags&n_estimators=3&noise=0.5&bootstrap=false")
    assert driver.click("helps").query == {n: str(value) for n, value in WHERE_IT_HELPS.items()}
    assert driver.content.conclusion.startswith("Bagging beats")
    assert "data" not in driver.click("does_not_help").query
    assert driver.content.conclusion.startswith("Bagging is level")


def compute_preset_gap(preset, seed, learner):
    dataset = compute_cached(
        load_dataset, DataSettings(preset.get("data", "moons"), data_seed=seed)
    )
    split = compute_cached(split_dataset, dataset, 0.25, 42)
    config = BaggingConfig(preset.get("estimator", "tree"), max_samples=preset["max_samples"])
    single = VotingModel.from_voter(VoterConfig.from_config(learner, config))
    pair = ModelPair("A", EnsembleModel(config, preset["n_estimators"]), "b", single)
    return gather_evidence(split, pair).result.gap


@pytest.mark.parametrize("seed", range(0, 80, 10))
def test_presets_hold_on_other_tables(seed):
    single_learners = LEARNERS.keys() - {"forest"}
    gaps = {key: compute_preset_gap(WHERE_IT_HELPS, seed, key) for key in single_learners}
    assert gaps["tree"] > NARROW_GAP
    assert min(gaps.values()) > 0
    assert abs(compute_preset_gap(WHERE_IT_DOES_NOT, seed, "linear")) < 0.005


def test_gap_is_difference_of_shown_scores():
    assert "0.908 against 0.866, a gap of 0.042" in PageDriver("/bagging").content.conclusion


@pytest.mark.parametrize("data", ["patients", "prices"])
def test_bag_size_claims_no_lead_on_dependent_rows(data):
    driver = PageDriver(f"/bagging?view=sample_size&data={data}&n_estimators=6")
    assert driver.content.conclusion.startswith("Do not choose a setting out of bag")


def test_bag_size_reports_higher_score_of_own_setting():
    driver = PageDriver("/bagging?view=sample_size&data=screening&n_estimators=30")
    assert driver.exact_values["OOB AUC"] > driver.exact_values["Its OOB score"]
    assert "Your own setting is not on them, and scores higher" in driver.content.conclusion


@pytest.mark.parametrize("estimator", ["tree", "linear"])
def test_member_view_leads_with_auc_where_class_is_rare(estimator):
    driver = PageDriver(f"/bagging?view=member&data=screening&n_estimators=5&estimator={estimator}")
    assert {"This member's test AUC", "The ensemble's test AUC"} < driver.cards.keys()
    assert "one member finds" in driver.content.conclusion
    driver.assert_script_matches_cards()
