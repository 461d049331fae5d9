import io
import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
from exported_scripts import run_script
from page_driver import PageDriver


@pytest.mark.parametrize("data", ["moons", "sine", "penguins", "penguin_mass"])
@pytest.mark.parametrize("view", ["surface", "row", "errors", "test_sets"])
def test_view_has_valid_content_and_matching_script(view, data):
    driver = PageDriver(f"/voting?view={view}&data={data}&weights=1,0.5,2")
    driver.assert_valid_content()
    driver.assert_script_matches_cards()
    assert not driver.app.info


@pytest.mark.parametrize("ballots", ["99,49,49", "25,25,100", "50,50,0", "0,0,0"])
def test_worked_example_matches_script(ballots):
    driver = PageDriver(f"/voting?view=example&ballots={ballots}")
    driver.assert_valid_content()
    printed = driver.assert_script_matches_cards()
    assert [printed[name] for name in ("Hard vote", "Soft vote")] == [*driver.cards.values()][:2]
    assert driver.content.cards[0].line == f"Votes for A: {printed['Votes for A']} of 3"


def get_callout_lines(driver):
    annotations = driver.content.charts[0].figure["layout"].get("annotations")
    return unescape(annotations[0]["text"]).split("<br>") if annotations else []


def get_test_rows(driver):
    """The plotted test rows in the order of `row`, with the columns `x` and `y`."""
    rows = driver.content.charts[0].create_table().query("set == 'test'")
    x_name, y_name = (name for name in rows if name.startswith("feature "))
    return rows.assign(x=rows[x_name], y=rows[y_name], row=rows["row"].astype(int))


def click_point(driver, x, y):
    return driver.send_gesture("probe", x + 1e-5, y, hit_corner=[x + 0.02, y + 0.02])


def test_opening_scores():
    driver = PageDriver("/voting")
    assert [*driver.cards.values()] == ["0.896", "0.904", "0.888"]
    assert [chart.title[-5:] for chart in driver.content.charts[1:4]] == ["0.864", "0.888", "0.864"]


def test_member_without_probabilities_allows_only_hard_vote():
    driver = PageDriver("/voting?estimators=linear,svm,tree&voting=soft")
    assert driver.exact_values == {"Hard vote accuracy": 0.904, "Best member's accuracy": 0.896}
    assert driver.content.cards[1].line == "SVM gives no probabilities"
    assert driver.app.segmented_control(key="voting").options == ["Hard"]
    assert not any("differ" in chart.title for chart in driver.content.charts)
    driver.assert_valid_content()


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("view=example", "Hard says B, and soft says A with 0.657"),
        ("view=example&ballots=25,25,100", "is a tie"),
        ("estimators=linear,tree", "a tie goes to the first class"),
        ("n_estimators=2", "Only the first 2 of 3 members vote."),
        ("n_estimators=1&view=row", "Only the first of 3 members votes."),
        ("n_estimators=2&view=confusion", "Only the first 2 of 3 members vote."),
        ("n_estimators=2&view=bias_variance&data=sine", "Only the first 2 of 3 members vote."),
    ],
)
def test_conclusion_contains_sentence_and_fits_two_lines(query, expected):
    driver = PageDriver(f"/voting?{query}")
    assert expected in driver.content.conclusion
    assert len(driver.content.conclusion) <= 232
    assert not driver.app.info


@pytest.mark.parametrize(
    ("query", "expected"), [("weights=0,0,0", "nobody votes"), ("estimators=", "Nobody is voting")]
)
def test_empty_vote_reports_error(query, expected):
    assert expected in PageDriver(f"/voting?{query}").page.error


def test_bias_and_variance_match_script():
    driver = PageDriver("/voting?data=sine&view=bias_variance&max_depth=1")
    printed = driver.assert_script_matches_cards()
    bias, variance = (float(printed[f"Ensemble {name}"]) for name in ("bias2", "variance"))
    assert driver.content.charts[1].title.endswith(f"bias² {bias:.4f}, variance {variance:.4f}")


def test_accuracy_card_shows_baseline():
    driver = PageDriver("/voting?data=breast_cancer")
    baseline = float(driver.assert_script_matches_cards()["No skill"])
    assert f"Always “benign” scores {baseline:.3f}" in driver.content.cards[0].details


def test_abbreviations_are_expanded_in_member_control():
    assert "support vector machine" in PageDriver("/voting").app.pills(key="estimators").help


def test_ballots_show_weights_and_match_script():
    driver = PageDriver("/voting?view=row&row=3&weights=1,0.5,3")
    ballots, printed = driver.content.charts[1].create_table(), driver.assert_script_matches_cards()
    assert ballots["voter"][1:3] == ["0.5 × Calibrated SVM", "3 × Decision tree"]
    share_for_a = float(printed["Soft vote probabilities"].strip("[").split(",")[0])
    assert ballots["share for A"][-1] == pytest.approx(share_for_a)


def test_disputed_rows_have_their_numbers_in_predictions_table():
    driver = PageDriver("/voting?view=row")
    table = driver.content.create_predictions().query("set == 'test'")
    expected = table["row"][table["Hard vote"] != table["Soft vote"]].tolist()
    assert [*map(int, re.findall(r"\d+", driver.content.charts[1].note))] == expected


def test_members_keep_weights_when_others_join_or_leave():
    driver = PageDriver("/voting?weights=2,1,3").update(estimators=["tree", "knn", "linear"])
    assert driver.query["weights"] == "3,1,2"
    assert "weights_1" not in driver.component_data
    driver.app.session_state["weights"] = True  # opens the popover
    driver.run().send_event("weights_1", value=0.5).update(estimators=["knn", "linear"])
    assert driver.query["weights"] == "0.5,2"
    assert driver.component_data["weights_0"]["label"] == "k-NN weight"
    assert "weights" not in driver.update(data="xor").query


def test_ballot_slider_changes_one_ballot():
    driver = PageDriver("/voting?view=example").send_event("ballots_2", value=80)
    assert driver.query["ballots"] == "99,49,80"
    assert driver.cards["Hard vote"] == "A"


@pytest.mark.parametrize(
    "query",
    [
        *(f"weights={text}" for text in ("1,2", "1,2,6", "1,nan,1", "-1,1,1", "", "a:b:c")),
        *(f"ballots={text}&view=example" for text in ("1,2", "1,2,101", "x,1,1")),
    ],
)
def test_invalid_number_list_is_reported(query):
    driver = PageDriver(f"/voting?{query}")
    assert query.partition("=")[0] in driver.app.info[0].value
    assert not driver.page.error


def test_click_on_test_row_selects_it_and_removes_callout():
    driver = PageDriver("/voting?voting=soft&view=row&probe=1,1")
    assert get_callout_lines(driver)[0].startswith("At ✚")
    row = get_test_rows(driver).iloc[2]
    click_point(driver, row.x, row.y)
    assert driver.query == {"view": "row", "voting": "soft", "row": "3"}
    assert driver.content.charts[1].title == f"Ballots on test row {row['row']}"
    assert driver.content.charts[1].alt.endswith("Soft vote: B")
    assert driver.content.conclusion.endswith("Soft vote says “B”.")
    assert not get_callout_lines(driver)


def test_row_slider_removes_callout():
    driver = click_point(PageDriver("/voting?view=row&row=3"), 2.5, 1.8)
    assert get_callout_lines(driver)
    assert not get_callout_lines(driver.send_event("row", value=0))
    assert not get_callout_lines(driver.update(row=3))
    assert "probe" not in driver.query


def test_callout_from_other_view_is_removed_in_row_view():
    assert not get_callout_lines(PageDriver("/voting?probe=1,1").update(view="row"))


def test_callout_on_row_reports_that_rows_own_vote():
    driver = PageDriver("/voting?voting=soft")
    row = get_test_rows(driver).iloc[2]
    lines = get_callout_lines(click_point(driver, row.x, row.y))
    assert (lines[0], lines[-1]) == (f"Test row {row['row']}", "Soft vote: B (54%)")


def test_digit_mistakes_match_cards_and_script():
    driver = PageDriver("/voting?data=digits&estimators=bayes,tree")
    driver.assert_valid_content()
    charts, printed = driver.content.charts, driver.assert_script_matches_cards()
    counts = [f"{name}: {count}." for name, count in printed.items() if "wrong" in name]
    assert [count in charts[0].alt for count in counts] == [True] * 3
    n_test = (driver.content.create_predictions()["set"] == "test").sum()
    hard, _, best = np.round((1 - np.array([*driver.exact_values.values()])) * n_test)
    overlap, members = ([*map(int, re.findall(r"\d+", chart.alt))] for chart in charts)
    assert (sum(overlap[:2]), sum(overlap[1:]), min(members)) == (best, hard, best)


@pytest.mark.parametrize("view", ["surface", "row"])
@pytest.mark.parametrize(("axis", "expected"), [("", False), ("&x_axis=pixel_3_3", True)])
def test_digits_get_slice_only_on_request(view, axis, expected):
    driver = PageDriver(f"/voting?data=digits&estimators=bayes,tree&view={view}{axis}")
    driver.assert_valid_content()
    assert any("images" in chart.figure["layout"] for chart in driver.content.charts) is expected


def upload_frame(frame):
    return PageDriver("/voting?data=upload").upload_table("table.csv", frame.to_csv(index=False))


def test_markup_in_uploaded_table_stays_text():
    names = ["![x](x.png)", "<b>x</b>", "%{y}", "$a$", "=1+1", 'a"b', "'''\\", "@x"]
    table = pd.DataFrame({name: np.sin(np.arange(40) * n) for n, name in enumerate(names, 1)})
    driver = upload_frame(table.assign(label=names * 5))
    for view in ("errors", "row", "surface"):
        driver.open(f"/voting?data=upload&view={view}").assert_valid_content()
        driver.assert_script_matches_cards()
    script = driver.download("Script").decode()
    script += "print('Names:', list(load_table(TABLE)[0]))\nprint('Labels:', list(y[:8]))"
    printed = run_script(script)
    assert (printed["Names"], printed["Labels"]) == (str(names), str(names))
    rows = pd.read_csv(io.BytesIO(driver.download("Predictions CSV")))
    assert set(rows["actual"]) == {f"'{name}" if name[0] in "=@" else name for name in names}


def test_vote_without_skill_is_reported():
    rows = [(a, a * a % 5, label) for a in range(8) for label in ["well"] * 11 + ["ill"] * 4]
    driver = upload_frame(pd.DataFrame(rows, columns=["a", "b", "target"]))
    content = driver.open("/voting?data=upload").content
    assert "no higher than always answering the commonest class" in content.conclusion
    assert content.cards[0].details[0].startswith("No better than always")
    assert len(content.conclusion) <= 232
    content = driver.open("/voting?data=upload&view=confusion").content
    assert "finds 0 of" in content.conclusion


@pytest.mark.parametrize(
    "query",
    [
        *("", "view=row&row=400", "voting=stacking", "data=sine", "data=sine&view=errors"),
        *("data=iris&voting=stacking&cv=prefit", "data=diabetes&view=row"),
        "data=digits&estimators=bayes,tree",
    ],
)
def test_views_that_need_no_test_rows_train_on_all_rows(query):
    driver = PageDriver(f"/voting?all_rows=true&{query}")
    driver.assert_valid_content()
    driver.assert_script_matches_cards()
    assert set(driver.content.create_predictions()["set"]) == {"train"}
    assert not driver.app.info


@pytest.mark.parametrize("view", ["errors", "test_sets"])
def test_views_that_need_test_rows_say_so(view):
    assert "needs test rows" in PageDriver(f"/voting?all_rows=true&view={view}").page.error


def test_tiny_data_keep_their_test_rows_by_default():
    assert "Test R²" in PageDriver("/voting?data=anscombe_1&estimators=linear").cards


@pytest.mark.parametrize("voting", ["hard", "soft"])
def test_either_vote_is_the_mean_for_a_number(voting):
    driver = PageDriver(f"/voting?data=sine&voting={voting}")
    assert not driver.page.settings.rejected
    assert driver.content.conclusion.startswith("The average")


def test_rare_class_leads_with_auc():
    driver = PageDriver("/voting?data=screening&voting=stacking&estimators=linear,tree")
    assert [*driver.cards] == ["Soft vote AUC", "Stacking AUC", "Best member's AUC"]
    driver.assert_script_matches_cards()


@pytest.mark.parametrize(
    ("members", "is_shown"), [("linear,forest,knn", True), ("linear,knn", False)]
)
def test_hint_explains_member_above_best_member(members, is_shown):
    hints = " ".join(each.value for each in PageDriver(f"/voting?estimators={members}").app.caption)
    assert ("leads on these test rows" in hints) == is_shown
