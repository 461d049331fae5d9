import pandas as pd
import pytest
from page_driver import PageDriver


@pytest.mark.parametrize(
    "query",
    [
        "",
        "n_voters=4&p=0.3&correlation=0.5",
        "n_voters=2&ties=coin&view=curve&correlation=1",
        "n_voters=1&p=0&view=curve",
        "view=real&n_estimators=5",
        "view=real&n_estimators=1&noise=0",
        "view=real&n_estimators=4&data=xor&estimator=knn&max_samples=3&ties=coin",
        "view=real&n_estimators=4&data=breast_cancer&estimator=linear",
    ],
)
def test_view_has_valid_content_and_matching_script(query):
    driver = PageDriver(f"/majority?{query}")
    driver.assert_valid_content()
    driver.assert_script_matches_cards()
    assert not driver.app.info
    assert len(driver.content.conclusion) <= 210


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("n_voters=4103", "0.89996"),
        ("n_voters=4105", "0.90001"),
        ("n_voters=1&p=0.4999", "0.4999"),
        ("n_voters=3&p=0.5001", "0.50015"),
        ("n_voters=3&p=0.99", "0.9997"),
        ("n_voters=501&p=0.5", "0.500"),
    ],
)
def test_probability_keeps_its_side_of_thresholds(query, expected):
    content = PageDriver(f"/majority?{query}").content
    assert float(content.cards[0].value) == pytest.approx(float(expected), abs=6e-5)
    for threshold in (0.5, 0.9, 1):
        shown, exact = float(content.cards[0].value), round(content.cards[0].exact, 12)
        assert (shown < threshold, shown > threshold) == (exact < threshold, exact > threshold)


def test_legend_does_not_round_up_to_ninety_percent():
    driver = PageDriver("/majority?n_voters=4103")
    assert driver.cards["Majority is right"] == "0.89996"
    assert driver.content.charts[1].legend[-1]["label"] == "Majority right: 89.996%"


@pytest.mark.parametrize(
    ("query", "extra_labels"),
    [("", []), ("correlation=0.1", ["If independent"]), ("n_voters=4", ["Chance of a tie"])],
)
def test_cards_omit_repeated_and_zero_values(query, extra_labels):
    driver = PageDriver(f"/majority?{query}")
    assert list(driver.cards) == ["Majority is right", "One voter", *extra_labels]
    driver.assert_script_matches_cards()


def test_correlated_voters_lose_most_of_gain():
    accuracy = PageDriver("/majority?correlation=0.1").exact_values["Majority is right"]
    assert round(accuracy, 4) == 0.5249


def test_three_voters_give_four_exact_bars():
    bars = PageDriver("/majority?n_voters=3&p=0.6").content.charts[1].figure["data"][0]
    assert bars["x"].tolist() == [0, 1, 2, 3]
    assert bars["y"] == pytest.approx([0.064, 0.288, 0.432, 0.216])


def test_distribution_table_sums_to_card():
    driver = PageDriver("/majority?p=0.505")
    assert driver.cards["One voter"] == "0.505"
    table = driver.content.charts[1].create_table()
    total = table["chance"][table["fewest right"] > 250].sum()
    assert total == pytest.approx(driver.exact_values["Majority is right"])


def test_vote_again_changes_vote_and_link_reproduces_it():
    def get_vote(driver):
        return pd.DataFrame(driver.content.charts[0].create_table())

    driver = PageDriver("/majority")
    before, after = get_vote(driver), get_vote(driver.click("vote_again"))
    assert not after.equals(before)
    assert driver.query == {"vote": "3"}
    assert after.equals(get_vote(PageDriver("/majority?vote=3")))


def test_script_reproduces_simulated_vote():
    driver = PageDriver("/majority?correlation=0.2&vote=9")
    expected = driver.content.charts[0].create_table()["is right"].sum()
    assert int(driver.assert_script_matches_cards()["Right in this vote"]) == expected


def test_fresh_tables_keep_most_of_correlation():
    driver = PageDriver("/majority?view=real&n_estimators=41")
    printed, conclusion = driver.assert_script_matches_cards(), driver.content.conclusion
    assert float(printed["Their error correlation"]) > 0.7 * float(printed["Error correlation"])
    assert f"no model averages above {float(printed['Best possible']):.1%}" in conclusion
    assert f"Fresh tables give {float(printed['With fresh tables']):.1%}" in conclusion
    assert 100 < len(conclusion) <= 210


@pytest.mark.parametrize(("n_estimators", "expected"), [(101, True), (1, False)])
def test_score_above_best_possible_is_called_lucky(n_estimators, expected):
    driver = PageDriver(f"/majority?view=real&n_estimators={n_estimators}")
    assert (driver.exact_values["Measured majority"] > 0.914) is expected
    assert ("is luck" in driver.content.conclusion) is expected
    assert len(driver.content.conclusion) <= 210


@pytest.mark.parametrize(("n_estimators", "expected"), [(3, False), (21, True)])
def test_hard_rows_are_named_only_if_vote_is_below_theory(n_estimators, expected):
    conclusion = PageDriver(f"/majority?view=real&n_estimators={n_estimators}").content.conclusion
    assert ("Hard test rows" in conclusion) is expected


def test_accuracy_card_shows_baseline():
    driver = PageDriver("/majority?view=real&data=breast_cancer&n_estimators=3")
    baseline = float(driver.assert_script_matches_cards()["No skill"])
    assert driver.content.cards[0].line == f"Always “benign” scores {baseline:.3f}"


@pytest.mark.parametrize("n_estimators", [4, 5])
def test_predictions_table_reproduces_measured_majority(n_estimators):
    driver = PageDriver(f"/majority?view=real&n_estimators={n_estimators}")
    rows = driver.content.create_predictions().query("set == 'test'")
    assert (rows["majority"] == rows["actual"]).mean() == driver.exact_values["Measured majority"]
    assert rows["majority"].isna().any() == (n_estimators == 4)


def test_real_ensemble_runs_on_uploaded_table_with_markup():
    rows = [(n * 7 % 13, n * 5 % 11, "<b>y</b>" if n % 3 else "![x](x.png)") for n in range(40)]
    table = pd.DataFrame(rows, columns=["$a$", "%{y}", "label"])
    link = "/majority?view=real&data=upload&n_estimators=5"
    driver = PageDriver(link).upload_table("table.csv", table.to_csv(index=False)).open(link)
    driver.assert_valid_content()
    driver.assert_script_matches_cards()
    assert set(driver.content.create_predictions()["actual"]) == set(table["label"])


@pytest.mark.parametrize(("split", "has_interval"), [("group", False), ("random", True)])
def test_interval_needs_independent_rows(split, has_interval):
    driver = PageDriver(f"/majority?view=real&data=patients&n_estimators=5&split={split}")
    details = " ".join(driver.content.cards[0].details)
    assert ("95% confidence interval" in details) == has_interval


def test_conclusion_counts_rare_rows_found():
    driver = PageDriver("/majority?view=real&data=screening&n_estimators=1")
    table = driver.content.create_predictions().query("set == 'test' and actual == 'ill'")
    found_count = (table.iloc[:, 4] == "ill").sum()
    assert f"finds {found_count} of its {len(table)} test rows" in driver.content.conclusion
