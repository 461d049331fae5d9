"""The steps that several lessons' scripts share.

They use these variables of a script: X, y, X_train, y_train, X_test, y_test, and where the data
need them, encoder and scaler. A time or group split adds times or groups, train_rows and test_rows.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from string.templatelib import Template
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from core.data.dataset import Dataset
from core.data.encoding import create_encoder
from core.data.split import Split
from core.data.splitters import split_at_random, split_by_group, split_by_time
from dashboard.common.experiments.bias_variance import N_SAMPLES, get_fresh_seeds
from dashboard.common.experiments.prediction_grid import CURVE_POINTS
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.common.export.embedded_table import create_table_literal
from dashboard.common.export.script import Call, Script
from dashboard.common.export.snippets import (
    load_column,
    load_table,
    print_accuracy,
    print_bias_variance,
    print_errors,
    print_mistakes,
    print_tree,
    score_baseline,
    unscale_thresholds,
)

SPLIT_SENTENCES = {
    "time": "Models learn from the earlier rows, and are tested on the latest.",
    "group": "Models are tested on groups of which they have seen no row.",
}


def add_data_step(script: Script, dataset: Dataset) -> None:
    """Define X and y. A table is embedded, so that the script needs no other file."""
    sentence = "X holds the features, and y the target."
    if factory := dataset.factory:
        script.add_step("The data", sentence)
        script.add_code(t"X, y = {Call(factory.function, **factory.kwargs)}")
        return
    columns = {**dataset.features, dataset.target_name: pd.Series(dataset.target)}
    script.add_step("The data", f"{sentence} {dataset.credit}")
    statements = [t"TABLE = {create_table_literal(columns)}", t"X, y = {load_table}(TABLE)"]
    if not create_encoder(dataset):
        statements.append(t"X = X.to_numpy()")
    script.add_code(*statements)
    if column := dataset.split_column:
        literal = create_table_literal({column.name: pd.Series(column.codes)})
        if column.strategy == "time":
            script.add_step("The dates", f"Each row's rank in time, by {column.name}.")
            script.add_code(t"TIMES = {literal}", t"times = {load_column}(TIMES)")
        else:
            script.add_step("The groups", f"Rows with the same {column.name} share a number.")
            script.add_code(t"GROUPS = {literal}", t"groups = {load_column}(GROUPS)")


def create_splitter_call(split: Split, seed: int | Template) -> Call:
    """The code for training and test row indices. For a time split, `seed` is the repeat."""
    if split.strategy == "time":
        return Call(split_by_time, t"times", split.test_size, seed)
    if split.strategy == "group":
        return Call(split_by_group, t"groups", split.test_size, seed)
    return Call(split_at_random, t"y", split.test_size, seed)


def add_split_steps(
    script: Script, split: Split, settings: SplitSettings, needs_scaling: bool | None = None
) -> None:
    """Define the data, X_train and y_train, and if there are test rows, X_test and y_test.

    The features are scaled as for a learner with `needs_scaling`; with None, they are not.
    """
    add_data_step(script, split.dataset)
    if split.n_test and split.strategy != "random":
        script.add_step("The split", SPLIT_SENTENCES[split.strategy])
        script.add_code(
            t"train_rows, test_rows = {create_splitter_call(split, split.seed)}",
            t"X_train, y_train = X.take(train_rows, axis=0), y[train_rows]",
            t"X_test, y_test = X.take(test_rows, axis=0), y[test_rows]",
        )
    elif split.n_test:
        script.add_step("The split", "Models learn from the training rows only.")
        options = t"test_size={settings.test_share}, random_state={settings.split_seed}"
        script.add_code(
            t"X_train, X_test, y_train, y_test = {train_test_split}(\n    X, y, {options}\n)"
        )
    else:
        script.add_step("The split", "All rows are training rows.")
        script.add_code(t"X_train, y_train = X, y")
    if encoder := create_encoder(split.dataset):
        sentence = "A blank gets the median, and a category gets a 0/1 column."
        if split.dataset.target_encoded_features:
            sentence += " Among many categories, each gets its mean target in other training rows."
        script.add_step("Encoding", sentence)
        _add_transformer(script, split, t"encoder", encoder, t"X_train, y_train")
    if needs_scaling is not None and split.should_scale(needs_scaling):
        script.add_step("Scaling", "Each feature is standardized on the training rows.")
        _add_transformer(script, split, t"scaler", StandardScaler())


def get_score_printer(split: Split) -> Callable[[str, np.ndarray, np.ndarray], None]:
    """The function with which a script prints "<name> accuracy", or "<name> MSE" and so on."""
    return print_accuracy if split.n_classes else print_errors


def create_score_statements(
    split: Split, model: Template, train_name: str = "Train", test_name: str = "Test"
) -> list[Template]:
    """Print the fitted `model`'s scores on the training rows, and on any test rows."""
    print_scores = get_score_printer(split)
    statements = [t"{print_scores}({train_name}, y_train, {model}.predict(X_train))"]
    if split.n_test:
        statements.append(t"{print_scores}({test_name}, y_test, {model}.predict(X_test))")
    return statements


def format_printed_label(label: str) -> str:
    """A card's label as a script prints it, before the value."""
    return f"{label.replace('²', '2')}:"


def add_baseline_step(script: Script, split: Split) -> None:
    """Print "No skill", if there are classes and test rows."""
    if split.n_classes and split.n_test:
        script.add_step("The no-skill baseline", "It always predicts the most frequent class.")
        script.add_code(t'print("No skill:", {score_baseline}(y_train, y_test))')


def add_mistakes_step(
    script: Script, split: Split, labels: Sequence[str], first: Template, second: Template
) -> None:
    """`labels` each have a {} for a count: only `first` is wrong, both are, only `second` is."""
    X, y = _get_scored_rows(split)
    script.add_step("The mistakes", "Count the rows that each model gets wrong.")
    script.add_code(
        t"labels = {list(labels)}",
        t"{print_mistakes}(labels, {y}, {first}.predict({X}), {second}.predict({X}))",
    )


def add_bias_variance_step(script: Script, split: Split, models: Mapping[str, Any]) -> None:
    """Print "<name> bias2" and "<name> variance" for each estimator, or variable such as t"model".

    Only generated data with a true function have them.
    """
    factory, true_function = split.dataset.factory, split.dataset.true_function
    if not (factory and true_function):
        return
    options = {**factory.kwargs, "n_samples": split.n_train, "random_state": t"seed"}
    seeds = get_fresh_seeds(split, N_SAMPLES)
    script.add_step(
        "Bias and variance",
        "Fit each model to many fresh samples, and compare its curves with the true one.",
    )
    script.add_code(
        t"seeds = {seeds}",
        t"samples = [{Call(factory.function, **options)} for seed in seeds]",
        t"x = {Call(np.linspace, *split.get_axis_range(0), CURVE_POINTS)}",
        t"x = x[(x >= X.min()) & (x <= X.max())]",
        t"true_y = {true_function}(x)",
    )
    script.add_code(
        *(
            t"{Call(print_bias_variance, name, model, t'samples', t'x', t'true_y')}"
            for name, model in models.items()
        )
    )


def add_tree_step(script: Script, split: Split, tree: Template) -> None:
    """Print "Depth", "Leaves" and all splits of a fitted tree, in the table's names and units."""
    options: dict[str, Any] = {"feature_names": t"feature_names"}
    if split.n_classes:
        options["class_names"] = list(split.classes[: split.n_classes])
    if split.should_scale(needs_scaling=False):
        tree = t"{unscale_thresholds}({tree}, scaler)"
    script.add_step("The tree's splits", "Each level of indentation is one level of the tree.")
    script.add_code(
        t"feature_names = {[column.name for column in split.columns]}",
        t"{Call(print_tree, tree, **options, decimals=_count_decimals(split))}",
    )


def _count_decimals(split: Split) -> int:
    """Enough for about four significant digits of the narrowest column's range."""
    ranges = np.append(np.ptp(split.X, axis=0), np.ptp(split.y))
    return 3 - math.floor(math.log10(ranges[ranges > 0].min(initial=10)))


def _get_scored_rows(split: Split) -> tuple[Template, Template]:
    return (t"X_test", t"y_test") if split.n_test else (t"X_train", t"y_train")


def _add_transformer(
    script: Script, split: Split, name: Template, transformer: Any, arguments: Template = t"X_train"
) -> None:
    statements = [t"{name} = {transformer}", t"X_train = {name}.fit_transform({arguments})"]
    if split.n_test:
        statements.append(t"X_test = {name}.transform(X_test)")
    script.add_code(*statements)
