"""Every answer of the course is true. One method beats another only over repeated splits."""

import re

import numpy as np
import pytest
from page_driver import PageDriver
from scipy.spatial.distance import cdist

from core.uncertainty import compute_corrected_margin
from dashboard.course.file_format import parse_link
from dashboard.course.link_validation import validate_links
from dashboard.course.loading import get_course
from dashboard.pages import list_lessons

STEPS = {step.key: step for step in get_course().steps}
SPLIT_SEEDS = range(10)


class Case:
    """A step's link, opened on its lesson."""

    def __init__(self, link):
        self.path, _, self.query = link.partition("?")
        self.driver = PageDriver(link)
        self.content, self.cards = self.driver.content, self.driver.exact_values

    def open_query(self, query):
        return PageDriver(f"{self.path}?{query}")

    def compute_cards(self, query):
        """Only Voting's cards depend on the evidence, which picks the best member."""
        link = f"{self.path}?{query}"
        return PageDriver(link, run_deferred_jobs=self.path == "/voting").exact_values

    def compute_on_splits(self, query):
        return [self.compute_cards(f"{query}&split_seed={seed}") for seed in SPLIT_SEEDS]

    def compute_gaps(self, prefix, other_prefix):
        """The difference of two cards, given by their labels' prefixes, on each split."""
        runs = self.compute_on_splits(self.query)
        return np.array([find_card(run, prefix) - find_card(run, other_prefix) for run in runs])

    def is_card_higher(self, prefix, other_prefix):
        gaps = self.compute_gaps(prefix, other_prefix)
        return gaps.mean() > compute_corrected_margin(gaps, test_size=0.25)

    def is_query_higher(self, query, other_query, label):
        """Whether a card is significantly higher with `query` than with `other_query`."""
        higher, lower = (
            np.array([run[label] for run in self.compute_on_splits(each)])
            for each in (query, other_query)
        )
        return (higher - lower).mean() > compute_corrected_margin(higher - lower, test_size=0.5)


def find_card(cards, prefix):
    return next(value for label, value in cards.items() if label.startswith(prefix))


def check_pure_side(case):
    (table,) = case.content.tables.values()
    return (
        table["Gini"].tolist() == ["0.495", "0.000", "0.337", "0.236", "0.259"]
        and table["Rows"][:2].tolist() == ["9 “A”, 11 “B”", "6 “A”, 0 “B”"]
        and "No cut gains more" in case.open_query(f"{case.query}&show=gain").content.conclusion
    )


def check_pruned_tree(case):
    unpruned, pruned, stump = (
        [*case.open_query(case.query + alpha).cards.values()][:2]
        for alpha in ("&ccp_alpha=0", "", "&ccp_alpha=0.1")
    )
    return unpruned == ["80", "0.755"] and pruned == ["11", "0.843"] and float(stump[1]) < 0.8


def check_unit_ratios(case):
    before = case.compute_cards("split_seed=2")
    ratios = [case.cards[label] / before[label] for label in before]
    return ratios == pytest.approx([1e6, 1e3, 1e3, 1])


def check_outlier_scores(case):
    both = (case.compute_cards(""), case.cards)
    actual = [round(cards[name], 1) for name in ("Test RMSE", "Test MAE") for cards in both]
    return actual == [4.9, 11.2, 3.5, 4.6]


def check_class_residuals(case):
    first, table = (
        content.charts[1].create_table().dropna(subset="residual")
        for content in (case.open_query(f"{case.query}&n_estimators=1").content, case.content)
    )
    points, labels = table.filter(like="feature ").to_numpy(), table["actual"].to_numpy()
    distances = np.where(labels[:, None] != labels, cdist(points, points), np.inf).min(axis=1)
    is_near, sizes = distances < np.median(distances), table["residual"].abs()
    return (
        first["residual"].abs().between(0.4, 0.6).all()
        and sizes[is_near].mean() > 3 * sizes[~is_near].mean()
    )


def check_learning_rate(case):
    full_rate_query = f"{case.query}&learning_rate=1"
    errors = [
        round(cards["Test MSE"], -2) for cards in (case.compute_cards(full_rate_query), case.cards)
    ]
    return errors == [4800, 2900] and case.is_query_higher(full_rate_query, case.query, "Test MSE")


def check_bags_omit_rows(case):
    conclusions = (
        case.open_query(f"{case.query}&bag={n}").content.conclusion for n in range(1, 21)
    )
    return all("Out of bag: " in conclusion for conclusion in conclusions)


def get_evidence_score(card):
    """The score on fresh rows or repeated splits, from the card's line."""
    return float(card.line.split()[-1])


def check_stump_accuracy(case):
    """No number of stumps comes near the deep trees on XOR, but on Blobs they do."""
    queries = ("data=xor", case.query, f"{case.query}&data=blobs", "data=blobs")
    scores = [get_evidence_score(case.open_query(query).content.cards[0]) for query in queries]
    curve = case.open_query(f"{case.query}&view=curves").content.charts[1].create_table()
    return [round(score, 2) for score in scores] == [0.83, 0.45, 0.89, 0.92] and (
        curve["Forest, test: Accuracy"].max() < 0.65
    )


def check_random_cuts(case):
    """tests/dashboard/lessons/forest/test_diversity.py repeats this on other splits."""
    best = case.compute_cards(f"{case.query}&splitter=best")
    labels = ("Mean score of its trees", "Correlation of their errors")
    actual = [round(cards[label], 2) for label in labels for cards in (best, case.cards)]
    gap = case.cards["Test accuracy"] - best["Test accuracy"]
    return actual == [0.78, 0.74, 0.18, 0.14] and abs(gap) < 0.015


def check_forest_equals_bagging(case):
    forest, _, bagging = case.content.cards
    return abs(get_evidence_score(forest) - get_evidence_score(bagging)) < 0.005


def check_digits_ranking(case):
    forest = get_method_records(case.open_query(f"{case.query}&view=gains"))["Random forest"]
    return (
        forest["gap"] > 2 * forest["margin"]
        and forest["wins"] == 5
        and "No clear winner: Calibrated SVM leads" in case.content.conclusion
    )


def check_rare_class_ranking(case):
    by_accuracy = case.open_query(f"{case.query}&scoring=accuracy")
    accuracies, aucs = get_method_records(by_accuracy), get_method_records(case.driver)
    names = "Logistic regression", "Calibrated SVM"
    return (
        aucs[names[1]]["behind the best"] > 2 * aucs[names[1]]["margin"]
        and [round(accuracies[name]["mean"], 3) for name in names] == [0.948, 0.945]
        and [round(aucs[name]["mean"], 2) for name in names] == [0.88, 0.67]
        and [round(aucs[names[0]][key]) for key in ("rare rows found", "rare rows")] == [4, 27]
        and "commonest class alone scores 0.946" in by_accuracy.content.conclusion
    )


def check_anscombe_fits(case):
    printed = (case.open_query(f"data=anscombe_{n}").assert_script_matches_cards() for n in "1234")
    actual = {
        tuple(round(float(p[name]), 2) for name in ("Slope", "Intercept", "Train R2"))
        for p in printed
    }
    return actual == {(0.5, 3.0, 0.67)}


def check_vote_equals_tree(case):
    table = case.content.create_predictions()
    return table["Hard vote"].equals(table["Decision tree"])


def check_stacking_leak(case):
    drivers = [case.open_query(f"{case.query}&data_seed={seed}") for seed in (42, 1, 2, 3)]
    tables = [driver.content.charts[1].create_table() for driver in drivers]
    return (
        all(d.content.conclusion.startswith("Leaky stacking loses") for d in drivers)
        and all(t["leaky weight"].argmax() == 2 and t["training score"][2] == 1 for t in tables)
        and tables[0]["member"][1:] == ["Calibrated SVM", "Decision tree"]
        and tables[0]["weight"].argmax() == np.argmax(tables[0]["cross-validated score"]) == 1
    )


def check_variance_reduction(case):
    before, after = (float(chart.title.split()[-1]) for chart in case.content.charts)
    return after < before / 3 and "Bias² is about zero for both." in case.content.conclusion


def check_hard_rows(case):
    """Unshared rows leave the vote where it is. Without noise no row is hard, and it soars."""
    cards, noiseless = case.cards, case.compute_cards(f"{case.query}&noise=0")
    fresh_accuracy = float(re.search(r"tables give ([\d.]+)%", case.content.conclusion)[1]) / 100
    return (
        round(cards["One member"], 2) == 0.85
        and cards["If independent"] > 0.999
        and fresh_accuracy <= cards["Measured majority"] < 0.93
        and "no model averages above 91.4%: any more here is luck" in case.content.conclusion
        and " of 125." in case.content.conclusion
        and noiseless["Measured majority"] > 0.98
    )


def check_copying_voters(case):
    """The explanation's other model: on a tenth of the questions, all voters copy the first."""
    votes = np.random.default_rng(0).random((3, 200_000)) < [[0.51], [0.51], [0.1]]
    correlation = np.corrcoef(votes[0], np.where(votes[2], votes[0], votes[1]))[0, 1]
    accuracy = 0.1 * case.cards["One voter"] + 0.9 * case.cards["If independent"]
    return (round(correlation, 2), round(accuracy, 2)) == (0.1, 0.93)


def check_forest_diversity(case):
    strength, correlation = case.open_query(f"{case.query}&view=diversity").content.charts
    trees, correlations = strength.figure["data"][2], correlation.figure["data"][0]
    eight = trees["x"].index(8)
    return (
        case.driver.page.settings.identities["max_features"] == "8"
        and trees["y"][eight] < trees["y"][-1]
        and correlations["y"][eight] < correlations["y"][-1]
        and "The forest beats plain bagging." in case.content.conclusion
    )


def check_test_error_minimum(case):
    first, early = (f"{case.query}&view=stages&n_estimators={size}" for size in (1, 5))
    return (
        case.cards["Train MSE"] < 0.001
        and "; stage 300 overfits." in case.content.conclusion
        and case.is_query_higher(first, early, "Test MSE")
        and case.is_query_higher(f"{case.query}&view=stages", early, "Test MSE")
    )


def count_rows_per_fold(case):
    table = case.content.charts[0].create_table()
    assert table["validation rows"] == [90] * 5
    (row_count,) = set(table["rows learnt from"])
    return row_count


def check_degree_peak(case):
    runs = [case.cards, *(case.compute_cards(f"{case.query}&data_seed={n}") for n in range(5))]
    train_scores = case.content.charts[0].create_table()["Train: R²"]
    return (
        all(1 < run["Peak of the curve"] < 12 for run in runs)
        and (np.diff(train_scores) > -1e-9).all()
        and case.cards.keys().isdisjoint(["Test R²"])
    )


def check_optimism(case):
    shown, true, validated = case.cards.values()
    return [round(shown, 2), round(true, 2)] == [0.91, 0.89] and abs(validated - true) < 0.005


def check_stump_plateau(case):
    queries = (case.query, "max_depth=2", "max_depth=1&n_samples=2000")
    stump, deeper, large = (case.compute_cards(query)["Validation accuracy"] for query in queries)
    return (
        [round(stump, 2), round(deeper, 2)] == [0.8, 0.87]
        and large < 0.81
        and "no clear gain. The training score is not clearly above" in case.content.conclusion
    )


def check_small_test_sets(case):
    _, wins, losses = case.content.cards
    gap, largest_gap = map(float, re.findall(r"(?:gap of|to) (0\.\d+)", case.content.conclusion))
    return (
        (wins.value, losses.value, losses.line) == ("74 of 80", "3 of 80", "Ties: 3")
        and "0.908 against 0.866" in case.content.conclusion
        and largest_gap > 2 * gap
    )


def check_forecast(case):
    table = case.content.create_predictions()
    test_rows = table[table["set"] == "test"]
    return (
        round(case.cards["Test R²"], 1) == -3.9
        and round(case.compute_cards(f"{case.query}&split=random")["Test R²"], 3) == 0.977
        and test_rows["row"].tolist() == list(range(301, 401))
        and test_rows["ensemble"].nunique() == 1
    )


def check_new_patients(case):
    both = (case.compute_cards(f"{case.query}&split=random"), case.cards)
    accuracies = [round(cards["Test accuracy"], 2) for cards in both]
    return accuracies == [0.84, 0.46] and case.cards["OOB accuracy"] > 0.9


def check_rare_rows_found(case):
    return (
        "finds 3 of 27 “ill” rows, with 0 false alarms" in case.content.conclusion
        and case.content.charts[0].note == "Accuracy: 0.952. Always “healthy” scores 0.946."
        and round(case.cards["AUC"], 2) == 0.86
    )


def check_lower_threshold(case):
    conclusion, note = case.content.conclusion, case.content.charts[0].note
    return "20 of 27 “ill” rows, with 66 false alarms" in conclusion and "Accuracy: 0.854" in note


def get_method_records(driver):
    return {record["method"]: record for record in driver.content.charts[0].create_table()}


def create_percentage_getter(label):
    return lambda case: round(100 * case.cards[label])


def create_answer_getter(answer, predicate):
    return lambda case: answer if predicate(case) else None


# Each computes its step's answer, and checks what the explanation says on the way.
ANSWERS = {
    "mse": lambda case: case.cards["MAE"] == pytest.approx(4 / 3) and f"{case.cards['MSE']:g}",
    "lucky_split": create_answer_getter(
        "Lower",
        lambda case: [card.value for card in case.content.cards] == ["0.613", "0.467", "98.5%"],
    ),
    "depth": create_answer_getter(
        "A small depth, such as 2 or 3",
        lambda case: (
            case.cards["Train accuracy"] == 1
            and "chooses depth 3," in case.content.conclusion
            and case.is_query_higher(f"{case.query}&max_depth=3", case.query, "Test accuracy")
        ),
    ),
    "leaves": lambda case: case.cards["Leaves"],
    "bag": create_answer_getter("Almost never", check_bags_omit_rows),
    "no_noise": create_answer_getter(
        "Very well", lambda case: case.cards["Cross-validation accuracy"] > 0.98
    ),
    "my_split": create_answer_getter("0", check_pure_side),
    "pruning": create_answer_getter("Fewer than 20", check_pruned_tree),
    "resample": create_percentage_getter("Test answers changed"),
    "boosted_stumps": create_answer_getter(
        "Yes", lambda case: case.content.conclusion.startswith("Boosting beats bagging.")
    ),
    "too_many_stages": create_answer_getter("It falls, then rises", check_test_error_minimum),
    "gradient_classes": create_answer_getter("Where the classes meet", check_class_residuals),
    "learning_rate": create_answer_getter("Lower", check_learning_rate),
    "outlier": create_answer_getter("RMSE", check_outlier_scores),
    "unit": create_answer_getter("R²", check_unit_ratios),
    "negative_r2": create_answer_getter("Yes", lambda case: case.cards["Test R²"] < -0.05),
    "anscombe": create_answer_getter("No", check_anscombe_fits),
    "folds": count_rows_per_fold,
    "choose_degree": create_answer_getter("One in between", check_degree_peak),
    "optimism": create_answer_getter("Lower", check_optimism),
    "more_rows": create_answer_getter("No", check_stump_plateau),
    "many_voters": create_percentage_getter("Majority is right"),
    "below_half": create_percentage_getter("Majority is right"),
    "correlated": lambda case: (
        check_copying_voters(case) and create_percentage_getter("Majority is right")(case)
    ),
    "hard_rows": lambda case: (
        check_hard_rows(case) and create_percentage_getter("Measured majority")(case)
    ),
    "hard_and_soft": create_answer_getter(
        "Hard: B. Soft: A",
        lambda case: "Hard says B, and soft says A with 0.657" in case.content.conclusion,
    ),
    "soft_wins": create_answer_getter(
        "Much better", lambda case: case.is_card_higher("Soft", "Hard")
    ),
    "vote_loses": create_answer_getter(
        "No",
        lambda case: (
            case.is_card_higher("Best member", "Hard")
            and "loses to its best member (Calibrated SVM)" in case.content.conclusion
            and "narrowly loses to its best member (Cal" in case.open_query("").content.conclusion
        ),
    ),
    "dictator": create_answer_getter("Exactly like the tree", check_vote_equals_tree),
    "stacking": create_answer_getter("The decision tree", check_stacking_leak),
    "left_out": lambda case: "36.7% of the rows in theory" in case.content.conclusion and 37,
    "variance": create_answer_getter("Mostly variance", check_variance_reduction),
    "stable_learner": create_answer_getter(
        "Hardly at all", lambda case: abs(case.compute_gaps("Test", "One learner").mean()) < 0.005
    ),
    "disjoint": lambda case: int(case.driver.page.settings.identities["n_estimators"]),
    "forest_digits": create_answer_getter("Better", check_forest_diversity),
    "all_features": create_answer_getter("Plain bagging", check_forest_equals_bagging),
    "extra_trees": create_answer_getter(
        "Each is weaker, but their errors are less alike", check_random_cuts
    ),
    "stumps": create_answer_getter("No", check_stump_accuracy),
    "small_test_sets": create_answer_getter("On most, but not all", check_small_test_sets),
    "later_dates": create_answer_getter("Below 0", check_forecast),
    "new_groups": create_answer_getter("About 50%", check_new_patients),
    "rare_class": create_answer_getter("Fewer than 5", check_rare_rows_found),
    "threshold": create_answer_getter("More are found, but accuracy falls", check_lower_threshold),
    "compare_iris": create_answer_getter(
        "No",
        lambda case: (
            "No clear winner" in case.content.conclusion
            and "all 112 elsewhere" in case.content.charts[0].note  # 38 test rows remain
        ),
    ),
    "compare_digits": create_answer_getter("Yes", check_digits_ranking),
    "compare_rare": create_answer_getter("No, one is far behind", check_rare_class_ranking),
}


@pytest.mark.parametrize("key", STEPS)
def test_answer_equals_computed_result(key):
    assert ANSWERS[key](Case(STEPS[key].link)) == STEPS[key].answer


def test_no_choice_index_is_usually_correct():
    indices = [step.choices.index(step.answer) for step in STEPS.values() if step.choices]
    assert max(map(indices.count, indices)) < len(indices) / 2


def test_all_links_are_valid_and_each_lesson_has_questions():
    assert validate_links(get_course()) == []
    names = [parse_link(step.link)[0] for step in STEPS.values()]
    assert all(names.count(name) >= 2 for name in list_lessons())


@pytest.mark.parametrize(("key", "outcome"), [("many_voters", "right"), ("below_half", "wrong")])
def test_simulated_vote_has_typical_outcome(key, outcome):
    title = Case(STEPS[key].link).content.charts[0].title
    assert title == f"One vote: the majority is {outcome}"
