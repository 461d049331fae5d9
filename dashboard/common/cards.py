"""The cards above a lesson's charts: a label, a number and at most one line."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from core.data.split import Split
from core.uncertainty import compute_auc_interval
from dashboard.common.experiments.metrics import ACCURACY, find_rare_class, get_leading_metric
from dashboard.common.experiments.scores import (
    Accuracy,
    RareClassScore,
    RegressionMetrics,
    Score,
    compute_majority_baseline,
    get_rare_score,
    is_at_most_baseline,
)
from dashboard.common.formatting import (
    format_compact,
    format_number,
    format_percent,
    format_score,
    shorten_all,
)

MAX_CLASS_NAME_LENGTH = 12
METRIC_NAMES = {"mse": "MSE", "rmse": "RMSE", "mae": "MAE", "r2": "R²"}
INTERVAL_LINE = "95% confidence interval: {:.2f} to {:.2f}"
NO_INTERVAL_LINE = "No interval is given: rows of one group or period are not independent."
AUC_DEFINITION = (
    "AUC, the area under the ROC curve, is the chance that a row of the class scores above a row "
    "outside it. Guessing gives 0.5."
)
COARSE_AUC_NOTE = "A model that scores only 0 or 1 cannot rank rows finely, which lowers its AUC."
RARE_CLASS_SENTENCES = {
    "test": "“{name}” is rare: test AUC {auc}, with {found:,} of {total:,} found.",
    "oob": "“{name}” is rare: out-of-bag AUC {auc}, with {found:,} of {total:,} found.",
}
# By subset: the line for correct rows, and the line for scored rows.
ROW_COUNT_LINES = {
    "train": ("Training rows right: {:,} of {:,}", "Training rows: {:,}"),
    "oob": ("Out-of-bag rows right: {:,} of {:,}", "Out-of-bag rows: {:,}"),
    "test": ("Test rows right: {:,} of {:,}", "Test rows: {:,}"),
}


@dataclass(frozen=True)
class Card:
    label: str
    value: str
    line: str = ""  # what the number is held against, or what qualifies it
    details: Sequence[str] = ()  # counts, intervals and definitions
    exact: float | None = None  # the view's script prints this, under the same label

    @property
    def help_lines(self) -> list[str]:
        if self.exact is None or math.isnan(self.exact) or isinstance(self.exact, int):
            return [*self.details]
        return [*self.details, f"Unrounded: {self.exact:.12g}"]


def create_score_card(label: str, score: Score, subset: str = "test", line: str = "") -> Card:
    """Accuracy or R² on the "train", "oob" or "test" rows. Training rows get no interval."""
    correct_line, scored_line = ROW_COUNT_LINES[subset]
    if isinstance(score, Accuracy):
        details = [correct_line.format(score.n_correct, score.n_rows)]
        if subset != "train":
            details.append(describe_accuracy_interval(score))
    else:
        details = [scored_line.format(score.n_rows), describe_r2(score)]
        line = describe_r2(score) if math.isnan(score.r2) else line
    return Card(label, format_score(score.value), line, details, score.value)


def get_metric_slot(split: Split) -> str:
    """The leading metric's name, as it stands inside a label."""
    metric = get_leading_metric(split)
    return "accuracy" if metric == ACCURACY else metric.label


def create_leading_card(label: str, score: Score, subset: str = "test", line: str = "") -> Card:
    """`create_score_card`, or AUC where a class is rare. `label` has a slot for the metric."""
    if not (rare := get_rare_score(score)):
        metric_name = "accuracy" if isinstance(score, Accuracy) else "R²"
        return create_score_card(label.format(metric_name), score, subset, line)
    details = [AUC_DEFINITION, COARSE_AUC_NOTE, f"Accuracy: {format_score(score.value)}"]
    if len(rare.classes) > 2:
        details.insert(1, "This is the mean AUC of each class against the rest.")
    elif isinstance(score, Accuracy) and not score.has_independent_rows:
        details.append(NO_INTERVAL_LINE)
    elif subset != "train" and not math.isnan(rare.auc):
        details.append(describe_auc_interval(rare.auc, rare.n_rare, score.n_rows - rare.n_rare))
    found = format_found_rows(_shorten_rare_name(rare), rare.n_found, rare.n_rare)
    if math.isnan(rare.auc):
        line = "The scored rows have only one class"
    if line:
        details.append(found)
    return Card(label.format("AUC"), format_score(rare.auc), line or found, details, rare.auc)


def create_rare_class_cards(label: str, score: Score | None, subset: str = "test") -> list[Card]:
    """AUC and the rare rows found; no card unless a class is rare. `label` is as above."""
    if not (score and (rare := get_rare_score(score))):
        return []
    line = f"Of class “{_shorten_rare_name(rare)}”. False alarms: {rare.n_false_alarms:,}"
    details = [
        "A model answers with the likeliest class, which a rare class seldom is. A lower "
        "threshold finds more of its rows, at the price of more false alarms."
    ]
    return [
        create_leading_card(label, score, subset, "Guessing scores 0.500"),
        Card(
            "Rare rows found", f"{rare.n_found:,} of {rare.n_rare:,}", line, details, rare.n_found
        ),
    ]


def format_found_rows(class_name: str, n_found: int, n_rows: int) -> str:
    return f"“{class_name}” rows found: {n_found:,} of {n_rows:,}"


def describe_rare_class(score: Score | None, subset: str = "test") -> str:
    """The first sentence of a conclusion where a class is rare, and otherwise empty."""
    if not (rare := get_rare_score(score)):
        return ""
    name = _shorten_rare_name(rare)
    if not rare.n_rare:
        return f"“{name}” is rare, and no scored row has it."
    return RARE_CLASS_SENTENCES[subset].format(
        name=name, auc=format_score(rare.auc), found=rare.n_found, total=rare.n_rare
    )


def create_metric_cards(
    metrics: RegressionMetrics, label: str, unit: str, others: Mapping[str, Score | None]
) -> list[Card]:
    """The four regression cards. `label` has a slot for the metric's name.

    Each card's line gives the same metric of the first of `others`, and its help the rest.
    """
    squared_unit = f"({unit})²" if "$" in unit else f"{unit}²"
    definitions = {
        "mse": f"Mean squared error, in {squared_unit}",
        "rmse": f"Root of the MSE: a typical residual, in {unit}",
        "mae": f"Mean absolute error: the mean size of a residual, in {unit}",
        "r2": describe_r2(metrics),
    }
    cards = []
    for metric, name in METRIC_NAMES.items():
        format_value = format_score if metric == "r2" else format_number
        format_other = format_score if metric == "r2" else format_compact
        value = getattr(metrics, metric)
        lines = [f"{n}: {format_other(getattr(s, metric))}" for n, s in others.items() if s]
        if math.isnan(value) or not lines:
            lines.insert(0, definitions[metric])
        else:
            lines.append(definitions[metric])
        cards.append(Card(label.format(name), format_value(value), lines[0], lines[1:], value))
    return cards


def describe_r2(metrics: RegressionMetrics) -> str:
    if math.isnan(metrics.r2):
        has_one_row = metrics.n_rows == 1
        return "One row has no spread to explain" if has_one_row else "The target never varies"
    if round(metrics.r2, 4) < 0:
        return "Worse than guessing the mean"
    if 0.99 < metrics.r2 < 1 - 1e-9:
        return "Explains over 99% of the variance"
    return f"Explains {format_percent(abs(metrics.r2))} of the variance"


def describe_accuracy_interval(score: Accuracy) -> str:
    return INTERVAL_LINE.format(*score.interval) if score.has_independent_rows else NO_INTERVAL_LINE


def describe_auc_interval(auc: float, n_positives: int, n_negatives: int) -> str:
    return INTERVAL_LINE.format(*compute_auc_interval(auc, n_positives, n_negatives))


def shorten_class_name(split: Split, class_index: int) -> str:
    return shorten_all(split.classes, MAX_CLASS_NAME_LENGTH)[class_index]


def describe_baseline(split: Split, rows: slice | np.ndarray, accuracy: float) -> str:
    """The no-skill baseline for an accuracy on `rows`. R² has its own built in."""
    if not split.n_classes:
        return ""
    name, baseline = compute_majority_baseline(split, rows)
    name = shorten_class_name(split, split.classes.index(name))
    if is_at_most_baseline(split, rows, accuracy) and find_rare_class(split) is None:
        return f"No better than always “{name}”: {baseline:.3f}"
    return f"Always “{name}” scores {baseline:.3f}"


def describe_score_baseline(split: Split, rows: slice | np.ndarray, score: Score) -> str:
    """The line for a `create_leading_card`. An AUC card has its own: the rare rows found."""
    return "" if get_rare_score(score) else describe_baseline(split, rows, score.value)


def describe_lack_of_skill(name: str, split: Split, test_score: Score | None) -> str:
    """For a conclusion that ranks models: a lead means little if a constant scores as well."""
    if rare := get_rare_score(test_score):  # few models then beat a constant's accuracy
        return f"{name} ranks the test rows no better than guessing." if rare.auc <= 0.5 else ""
    if not (test_score and is_at_most_baseline(split, split.test, test_score.value)):
        return ""
    if split.n_classes:
        return f"{name} scores no higher than always answering the commonest class."
    return f"{name} scores no higher than always guessing the test rows' mean."


def _shorten_rare_name(rare: RareClassScore) -> str:
    return shorten_all(rare.classes, MAX_CLASS_NAME_LENGTH)[rare.class_index]
