"""The cards, the sentences and the worked table of "My split"."""

import numpy as np
import pandas as pd

from core.data.split import Split
from dashboard.common.cards import MAX_CLASS_NAME_LENGTH, Card
from dashboard.common.experiments.tree_cuts import GAIN_TOLERANCE
from dashboard.common.figures.tree_labels import format_impurity, format_threshold
from dashboard.common.formatting import (
    format_compact,
    format_plural,
    join_sentences,
    shorten_all,
    shorten_text,
)
from dashboard.lessons.tree.my_split.experiment import SampleTree, Trial, compute_impurity

CRITERION_NAMES = {"gini": "Gini", "entropy": "Entropy", "squared_error": "Squared error"}
DEFINITIONS = {
    "gini": "Gini: 0 if all rows have one class",
    "entropy": "Entropy in bits: 0 if all rows have one class",
    "squared_error": "Mean squared distance from the mean",
}
MAX_NAMED_CLASSES, MAX_LISTED_SHARES = 2, 3  # more would not fit beside the chart
MAX_NAME_LENGTH = 28


def format_trial(trial: Trial) -> str:
    grid, cut = trial.leaf.grid, trial.cut
    column = grid.split.columns[grid.column_indices[cut.axis]]
    return f"{shorten_text(column.name, MAX_NAME_LENGTH)} ≤ {format_threshold(cut.threshold)}"


def create_trial_cards(trial: Trial, best: Trial | None) -> list[Card]:
    gain_line = f"The best cut gains {format_impurity(best.gain)}" if best else "Before minus after"
    return [
        _create_card("Impurity before", trial.before, DEFINITIONS[trial.tree.criterion]),
        _create_card("Impurity after", trial.after, "Both sides, weighted by their rows"),
        _create_card("Gain", trial.gain, gain_line),
    ]


def create_comparison_cards(mine: SampleTree, greedy: SampleTree) -> list[Card]:
    def format_leaf_count(tree: SampleTree) -> str:
        return format_plural(
            "Of its {n} leaf", "Weighted mean of {n} leaves", len(tree.leaf_predictions)
        )

    uncut = compute_impurity(mine.sample.y, mine.criterion)
    return [
        _create_card("Impurity with no cut", uncut, DEFINITIONS[mine.criterion]),
        _create_card("My tree's impurity", mine.impurity, format_leaf_count(mine)),
        _create_card("Greedy tree's impurity", greedy.impurity, format_leaf_count(greedy)),
    ]


def describe_trial(trial: Trial, best: Trial | None) -> str:
    """`best` is scikit-learn's cut, if the student has asked for it."""
    if not trial.before:
        return "This leaf is pure: its rows all have the same target, so no cut gains anything."
    if not np.ptp(trial.leaf.X, axis=0).any():
        return "The rows of this leaf are alike in the plotted features, so no cut can part them."
    gain = format_impurity(trial.gain)
    summary = f"Your cut lowers the impurity, which says how mixed the rows are, by {gain}."
    if not trial.divides_rows:
        summary = "Your cut leaves all the rows on one side, so it gains nothing."
    elif not trial.gain:
        summary = "Your cut leaves the rows as mixed as they were, so it gains nothing."
    if not best:
        return join_sentences(summary, "A tree tries every cut, and keeps the one that gains most.")
    if best.gain - trial.gain <= GAIN_TOLERANCE * trial.before:
        return join_sentences(
            summary, f"No cut gains more. scikit-learn asks: {format_trial(best)}?"
        )
    return join_sentences(
        summary,
        f"scikit-learn tries every cut, and gains {format_impurity(best.gain)} "
        f"with: {format_trial(best)}?",
    )


def describe_comparison(mine: SampleTree, greedy: SampleTree) -> str:
    lead = greedy.impurity - mine.impurity
    if abs(lead) <= GAIN_TOLERANCE * compute_impurity(mine.sample.y, mine.criterion):
        outcome = "Your tree is as pure as the greedy tree, which always takes the largest gain."
    elif lead > 0:
        outcome = (
            "Your tree is purer. The greedy tree takes the largest gain and never looks ahead."
        )
    else:
        outcome = "The greedy tree, which always takes the largest gain, is purer than yours."
    return join_sentences(
        outcome, f"That holds on these {len(mine.sample.y)} rows; on new rows it may not."
    )


def create_worked_table(trial: Trial) -> pd.DataFrame:
    split, criterion, y = trial.leaf.grid.split, trial.tree.criterion, trial.leaf.y
    records, terms = [], []
    for name, part in (("Before", y), ("Yes", y[trial.is_yes]), ("No", y[~trial.is_yes])):
        if not len(part):
            records.append([name, "0", "", ""])
            continue
        impurity = format_impurity(compute_impurity(part, criterion))
        records.append(
            [name, _format_rows(split, part, np.unique(y)), _format_sum(part, criterion), impurity]
        )
        terms.append(f"{len(part)}/{len(y)} × {impurity}")
    before, after = format_impurity(trial.before), format_impurity(trial.after)
    records.append(["After", "", " + ".join(terms[1:]), after])
    records.append(["Gain", "", f"{before} − {after}", format_impurity(trial.gain)])
    working = "Working" if split.n_classes else "Σ(y − mean)² / rows"
    return pd.DataFrame(records, columns=["Side", "Rows", working, CRITERION_NAMES[criterion]])


def _create_card(label: str, value: float, line: str) -> Card:
    return Card(label, format_impurity(value), line, exact=value)


def _format_rows(split: Split, y: np.ndarray, classes: np.ndarray) -> str:
    """`classes` are those of the whole leaf, so that the sides list them in the same order."""
    if not split.n_classes:
        return f"{len(y)}, mean {format_compact(y.mean())}"
    counts = [np.count_nonzero(y == index) for index in classes]
    if len(classes) > MAX_NAMED_CLASSES:
        return "+".join(map(str, counts))
    names = shorten_all(split.classes, MAX_CLASS_NAME_LENGTH)
    return ", ".join(f"{n} “{names[index]}”" for index, n in zip(classes, counts, strict=True))


def _format_sum(y: np.ndarray, criterion: str) -> str:
    """The impurity's formula, with the numbers of these rows."""
    if criterion == "squared_error":
        return f"{format_impurity(compute_impurity(y, criterion) * len(y))} / {len(y)}"
    counts, total = np.unique(y, return_counts=True)[1], len(y)
    if len(counts) > MAX_LISTED_SHARES:
        return f"1 − {np.sum(counts**2)}/{total}²" if criterion == "gini" else "−Σ p log₂ p"
    if criterion == "gini":
        return " − ".join(["1", *(f"({n}/{total})²" for n in counts)])
    shares = ", ".join(f"{n}/{total}" for n in counts)
    return f"−Σ p log₂ p; p = {shares}"
