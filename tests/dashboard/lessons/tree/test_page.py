import io
import re
from itertools import product
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from page_driver import PageDriver

from dashboard.common.figures.tree_layout import BACK_BUTTON_POSITION
from dashboard.lessons.tree import page
from dashboard.ui.settings import format_query_value

VIEWS = list(page.VIEWS)
FITTED_VIEWS = [view for view in VIEWS if view != "my_split"]


def get_chart_table(driver, chart_index):
    return pd.DataFrame(driver.content.charts[chart_index].create_table())


def get_depth_scores(driver):
    table = get_chart_table(driver, 0)
    return table.set_axis(["depth", "train", "test", "validation"], axis=1).set_index("depth")


def open_upload(table, query):
    driver = PageDriver("/tree")
    driver.upload_table("table.csv", table.to_csv(index=False).encode())
    return driver.open(f"/tree?data=upload&{query}")


@pytest.mark.parametrize(
    ("view", "data"),
    [
        *product(["tree", "resample"], ["moons", "sine", "digits", "penguin_mass", "anscombe_1"]),
        *product(["overfitting", "pruning"], ["penguin_mass", "anscombe_1"]),
    ],
)
def test_view_has_valid_content_and_matching_script(view, data):
    driver = PageDriver(f"/tree?view={view}&data={data}&node=y&bag=2")
    driver.assert_valid_content()
    driver.assert_script_matches_cards()
    assert not driver.app.info


def test_default_tree_overfits_significantly():
    driver = PageDriver("/tree?view=overfitting")
    scores = get_depth_scores(driver)
    assert list(driver.exact_values.values()) == pytest.approx([1, 0.755, 0.8025])
    assert (scores["test"].idxmax(), scores["validation"].idxmax()) == (2, 3)
    assert "chooses depth 3," in driver.content.conclusion
    assert "Depth 20 overfits" in driver.content.conclusion
    assert len(driver.content.conclusion) <= 200


@pytest.mark.parametrize("data", ["screening", "sine"])
def test_overfitting_script_prints_every_point_of_curve(data):
    driver = PageDriver(f"/tree?view=overfitting&data={data}")
    printed, scores = driver.assert_script_matches_cards(), get_depth_scores(driver)
    assert len(scores) == 20
    for depth, row in scores.iterrows():
        assert float(printed[f"Train at depth {depth}"]) == pytest.approx(row["train"])
        assert float(printed[f"Test at depth {depth}"]) == pytest.approx(row["test"])
        assert float(printed[f"Cross-validation at {depth}"]) == pytest.approx(row["validation"])


@pytest.mark.parametrize("seed", [42, 0, 1, 2])
def test_deep_tree_is_not_called_overfitted_on_iris(seed):
    conclusion = PageDriver(
        f"/tree?view=overfitting&data=iris&split_seed={seed}"
    ).content.conclusion
    assert conclusion.startswith("Cross-validation chooses")
    assert "overfits" not in conclusion


def test_deep_tree_does_not_overfit_without_noise():
    driver = PageDriver("/tree?view=overfitting&noise=0")
    scores = get_depth_scores(driver)["test"]
    assert "overfits" not in driver.content.conclusion
    assert scores[20] == scores.max() > 0.99


def test_large_leaves_remove_overfitting():
    driver = PageDriver("/tree?view=overfitting&min_samples_leaf=20")
    assert driver.exact_values["Test accuracy"] == 0.8925
    assert "overfits" not in driver.content.conclusion


@pytest.mark.parametrize(
    ("depth", "expected", "unexpected"),
    [(1, "underfits", "overfits"), (2, "from luck", "fits")],
)
def test_only_significant_loss_is_diagnosed(depth, expected, unexpected):
    conclusion = PageDriver(f"/tree?view=overfitting&max_depth={depth}").content.conclusion
    assert expected in conclusion
    assert unexpected not in conclusion
    assert "Compare" not in conclusion


def test_conclusion_reports_lack_of_skill():
    rows = [(a, a * a % 5, label) for a in range(8) for label in ["well"] * 11 + ["ill"] * 4]
    content = open_upload(
        pd.DataFrame(rows, columns=["a", "b", "target"]), "view=overfitting"
    ).content
    assert "no higher than always answering the commonest class" in content.conclusion
    assert len(content.conclusion) <= 200


def test_click_on_depth_curve_sets_depth():
    driver = PageDriver("/tree?view=overfitting")
    assert driver.send_gesture("pick_depth", 4.3, 0.9).query["max_depth"] == "4"
    assert driver.send_gesture("pick_depth", 0.4, 0.9).query["max_depth"] == "1"


def test_resampling_changes_deep_tree_more_than_shallow_tree():
    driver = PageDriver("/tree?view=resample")

    def measure_changes(depth):
        return [
            driver.update(max_depth=depth, bag=bag).exact_values["Test answers changed"]
            for bag in range(2, 7)
        ]

    assert min(measure_changes(20)) >= 0.18
    assert max(measure_changes(2)) < 0.06


def test_resample_button_draws_next_bag():
    driver = PageDriver("/tree?probe=0,0").update(view="resample")
    assert "variance" in driver.content.conclusion
    driver.assert_script_matches_cards()
    previous_nodes = get_chart_table(driver, 0)
    driver.send_gesture("pick_node", 0.25, 1).click("resample")
    assert driver.query["bag"] == "2"
    assert "variance" in driver.content.conclusion
    assert not get_chart_table(driver, 0).equals(previous_nodes)
    assert "bag" not in driver.update(bag=page.MAX_BAG).click("resample").query


def test_change_card_matches_predictions_csv():
    driver = PageDriver("/tree?view=resample&bag=3")
    table = pd.read_csv(io.BytesIO(driver.download("Predictions CSV"))).query("set == 'test'")
    expected = (table["tree"] != table["tree before"]).mean()
    assert driver.exact_values["Test answers changed"] == expected > 0


@pytest.mark.parametrize("data", ["moons", "anscombe_1", "upload"])
def test_bagging_link_keeps_rows(data):
    table = pd.DataFrame({"x": np.arange(31) * 7 % 31, "y": np.resize(["a", "b"], 31)})
    driver = open_upload(table, "") if data == "upload" else PageDriver("/tree")
    with mock.patch.object(page, "render_page_link") as render_page_link:
        expected = driver.open(f"/tree?view=resample&data={data}").content.create_predictions()
    settings = render_page_link.call_args.kwargs
    query = "&".join(f"{name}={format_query_value(value)}" for name, value in settings.items())
    actual = driver.open(f"/bagging?{query}&n_estimators=2").content.create_predictions()
    assert not driver.app.info
    columns = ["row", "set", "number in set", "actual"]
    assert actual[columns].equals(expected[columns])
    assert settings["max_samples"] == (expected["set"] == "train").sum()


def test_selected_node_highlights_its_region_and_rows():
    driver = PageDriver("/tree").send_gesture("pick_node", 0.25, 1)
    assert driver.query == {"node": "y"}
    assert driver.content.conclusion.startswith("x₂ ≤ 0.317? Yes. This node learnt from 213 rows")
    table = get_chart_table(driver, 1)
    rows = table.dropna(subset="row")
    assert rows["reaches the node"].tolist() == (rows["feature x₂"] <= 0.317).tolist()
    assert table.query("shape == 'chosen region'")["up"].max() == pytest.approx(0.317, abs=1e-3)


@pytest.mark.parametrize("view", ["tree", "resample"])
@pytest.mark.parametrize("data", ["moons", "penguins", "boston"])
def test_clicked_row_follows_its_own_path_with_all_features(data, view):
    driver = PageDriver(f"/tree?data={data}&max_depth=6&view={view}")
    rows = get_chart_table(driver, 1).dropna(subset="row")
    predictions = driver.content.create_predictions().set_index("row")["tree"]
    axes = [*(name for name in rows if name.startswith("feature ")), "actual"][:2]
    for _, row in rows.drop_duplicates(axes, keep=False).sample(5, random_state=0).iterrows():
        x, y = map(float, row[axes])
        driver.send_gesture("probe", x + 1e-4, y, hit_corner=(x + 0.01, y + 0.01))
        conclusion, expected = driver.content.conclusion, predictions[row["row"]]
        actual = re.search("says “(.*?)”", conclusion)[1]
        if data == "boston":
            assert float(actual) == pytest.approx(expected, abs=0.006)
        else:
            assert actual == expected
        assert f" row {row['row']:.0f} is “" in conclusion


def test_click_in_bag_picture_never_selects_undrawn_row():
    driver = PageDriver("/tree")
    test_rows = get_chart_table(driver, 1).query("set == 'test'")
    driver.update(view="resample")
    for x, y in test_rows[["feature x₁", "feature x₂"]].to_numpy()[:3].tolist():
        conclusion = driver.send_gesture("probe", x, y).content.conclusion
        assert "This leaf" in conclusion
        assert "Test row" not in conclusion


def test_second_click_opens_deeper_levels_and_back_button_returns():
    driver = PageDriver("/tree?max_depth=9")
    driver.send_gesture("pick_node", 0.625, 2).send_gesture("pick_node", 0.625, 2)
    assert get_chart_table(driver, 0)["node"][0] == driver.query["top"] == "ny"
    driver.send_gesture("pick_node", *BACK_BUTTON_POSITION)
    assert get_chart_table(driver, 0)["node"][0] == "root"


def test_invalid_path_is_rejected_and_long_path_stops_at_leaf():
    driver = PageDriver("/tree?node=left")
    assert "node" in driver.app.info[0].value
    driver.open("/tree?node=yyyyyyyy&top=nnnnnnnn").assert_valid_content()
    assert "This leaf learnt from 4 rows" in driver.content.conclusion


def test_chart_notes_state_omissions():
    driver = PageDriver("/tree?data=sine&max_depth=20")
    assert "are not drawn" in driver.content.charts[0].note
    note = driver.open("/tree?data=penguins").content.charts[1].note
    assert "2 of 10 features" in note
    assert "held as in row" in note
    assert "of 800" not in driver.open("/tree?view=resample").content.charts[1].note


@pytest.mark.parametrize("view", ["tree", "overfitting", "resample"])
def test_uploaded_names_stay_distinct_and_literal(view):
    name = "How much do you agree that <b>{}</b> is **important** in your life at the university?"
    generator = np.random.default_rng(0)
    table = pd.DataFrame({name.format(n): generator.integers(1, 6, 90) for n in ("sleep", "sport")})
    table["town"] = generator.choice(["%{y}", "=1+1"], 90)
    is_high = table.iloc[:, :2].min(axis=1) + generator.random(90) > 3
    table["target"] = np.where(is_high, "![x](x.png)", "<i>low</i>")
    driver = open_upload(table, f"view={view}&node=n")
    driver.assert_valid_content()
    driver.assert_script_matches_cards()
    traces = driver.content.charts[0].figure["data"]
    labels = " ".join(text for trace in traces for text in trace.get("text", ()))
    assert ("sleep" in labels and "sport" in labels) == (view != "overfitting")
    assert not re.search(r"<b>s|<i>|%\{", labels)


def test_hint_offers_point_click_only_on_surface():
    driver = PageDriver("/tree")
    assert "a point" in driver.app.caption[-1].value
    assert "a point" not in driver.open("/tree?data=digits&max_depth=1").app.caption[-1].value


@pytest.mark.parametrize("view", FITTED_VIEWS)
def test_digits_get_slice_only_on_request(view):
    driver = PageDriver(f"/tree?data=digits&view={view}")
    assert "images" not in driver.content.charts[1].figure["layout"]
    driver.update(x_axis="pixel_3_3").assert_valid_content()
    assert "images" in driver.content.charts[1].figure["layout"]


def test_digits_are_those_that_reach_selected_node():
    driver = PageDriver("/tree?data=digits")

    def count_digits(node):
        alt = driver.update(node=node).content.charts[1].alt
        return np.array(re.findall(r"\d+", alt), dtype=int)

    correct, incorrect = count_digits("")
    assert correct / (correct + incorrect) == driver.exact_values["Test accuracy"]
    assert (count_digits("y") + count_digits("n")).tolist() == [correct, incorrect]


def test_click_between_rows_keeps_precision_on_large_values():
    offsets = np.arange(40) * 10
    table = pd.DataFrame({"x": 1_700_000_000 + offsets, "y": np.where(offsets < 200, "a", "b")})
    driver = open_upload(table.assign(x=table["x"] + np.sin(offsets)), "")
    assert "says “a”" in driver.send_gesture("probe", 1_700_000_055, 0.99).content.conclusion
    assert "says “b”" in driver.send_gesture("probe", 1_700_000_345, 0.99).content.conclusion


@pytest.mark.parametrize(
    ("view", "data"),
    [*((view, "boston&y_axis=LSTAT") for view in VIEWS), ("tree", "digits"), ("resample", "iris")],
)
def test_view_works_on_all_rows(view, data):
    driver = PageDriver(f"/tree?view={view}&data={data}&all_rows=true&min_samples_leaf=40")
    driver.assert_valid_content()
    driver.assert_script_matches_cards()
    assert set(driver.content.create_predictions()["set"]) == {"train"}
    assert not any("Test" in label for label in driver.cards)
    assert not driver.app.info


def test_tiny_data_keep_test_rows_by_default():
    assert "Test R²" in PageDriver("/tree?data=anscombe_1").cards


@pytest.mark.parametrize("query", ["data=wine&node=n", "data=penguin_mass&view=resample&node=yn"])
def test_script_prints_impurity_and_best_gains_of_selected_node(query):
    driver = PageDriver(f"/tree?panel=cuts&{query}")
    driver.assert_valid_content()
    printed, bars = driver.assert_script_matches_cards(), get_chart_table(driver, 1)
    expected = [float(printed[f"Best gain of {name}"]) for name in bars["feature"]]
    assert bars["gain"].tolist() == pytest.approx(expected)
    assert bars["role"][0] == "Chosen"
    impurities = get_chart_table(driver, 0).set_index("node")["impurity"]
    assert impurities[driver.query["node"]] == pytest.approx(float(printed["Node impurity"]))


def test_slice_passes_through_any_selected_node():
    driver = PageDriver("/tree?data=breast_cancer")
    for path in get_chart_table(driver, 0)["node"][1:]:
        assert "chosen region" in set(get_chart_table(driver.update(node=path), 1)["shape"])


def test_pruning_opens_on_choice_of_cross_validation():
    driver = PageDriver("/tree?view=pruning")
    curve = get_chart_table(driver, 0).set_index("ccp_alpha").iloc[:, -1]
    printed, pruned_cards = driver.assert_script_matches_cards(), driver.exact_values
    assert float(printed["Chosen"]) == curve.idxmax() == driver.component_data["ccp_alpha"]["value"]
    assert pruned_cards["Leaves"] < int(printed["Leaves before pruning"]) / 4
    assert driver.send_gesture("pick_alpha", -9).query["ccp_alpha"] == "0"
    assert driver.exact_values["Leaves"] == int(printed["Leaves before pruning"])
    driver.send_event("ccp_alpha", value=0.0123).assert_script_matches_cards()
    assert driver.click("validate").exact_values == pruned_cards
    assert "ccp_alpha" not in driver.query


@pytest.mark.parametrize("view", ["overfitting", "pruning"])
def test_choice_does_not_depend_on_test_rows(view):
    generator = np.random.default_rng(0)
    table = pd.DataFrame({"a": generator.normal(size=80), "b": generator.normal(size=80)})
    table["target"] = np.where(table["a"] + generator.normal(size=80) > 0, "up", "down")
    first = open_upload(table, f"view={view}")
    is_test = (first.content.create_predictions()["set"] == "test").to_numpy()
    table.loc[is_test, "target"] = table["target"][is_test].map({"up": "down", "down": "up"})
    second = open_upload(table, f"view={view}")
    assert second.content.conclusion == first.content.conclusion
    assert second.cards["Test accuracy"] != first.cards["Test accuracy"]


@pytest.mark.parametrize("text", ["-1", "nan", "x"])
def test_invalid_alpha_is_rejected(text):
    assert "ccp_alpha" in PageDriver(f"/tree?view=pruning&ccp_alpha={text}").app.info[0].value


def test_three_leaves_partition_salary_table_like_textbook():
    generator = np.random.default_rng(0)
    years, hits = generator.integers(1, 22, 263), generator.integers(20, 220, 263)
    levels = np.where(years <= 4, 5.1, np.where(hits <= 117, 6.0, 6.7))
    table = pd.DataFrame({"Years": years, "Hits": hits, "Walks": generator.integers(0, 99, 263)})
    table["LogSalary"] = (levels + generator.normal(0, 0.3, 263)).round(3)
    driver = open_upload(table, "all_rows=true&max_leaf_nodes=3&x_axis=x1&y_axis=x2")
    driver.assert_valid_content()
    driver.assert_script_matches_cards()
    assert get_chart_table(driver, 0)["question"].dropna().tolist() == [
        "Years ≤ 4.5?",
        "Hits ≤ 117.5?",
    ]
    cuts = get_chart_table(driver, 1).dropna(subset="shape").groupby("shape")
    assert cuts.get_group("cut 1")["across"].tolist() == pytest.approx([4.5, 4.5])
    assert cuts.get_group("cut 2")["up"].tolist() == pytest.approx([117.5, 117.5])
    assert cuts.get_group("cut 2")["across"].min() == pytest.approx(4.5)
    labels = driver.content.charts[1].figure["layout"]["annotations"]
    assert [float(label["text"][3:-4]) for label in labels] == pytest.approx([5.1, 6, 6.7], abs=0.1)


def test_number_target_opens_on_curve_and_offers_plane():
    driver = PageDriver("/tree?data=boston")
    cards = driver.cards
    assert "MEDV" in driver.content.charts[1].figure["layout"]["yaxis"]["title"]["text"]
    driver.update(y_axis="LSTAT").send_gesture("probe", 8.5, 30).assert_valid_content()
    assert "LSTAT" in driver.content.charts[1].figure["layout"]["yaxis"]["title"]["text"]
    assert "This leaf" in driver.content.conclusion
    assert driver.cards == cards
