"""The script steps for a rare class: first the functions that they copy, then the steps."""

from collections.abc import Mapping
from string.templatelib import Template

import numpy as np
from sklearn.metrics import roc_auc_score

from core.data.split import Split
from core.reference import vote_out_of_bag
from dashboard.common.experiments.metrics import find_rare_class
from dashboard.common.export.script import Script
from dashboard.common.export.snippets import predict_probabilities


def compute_mean_auc(y: np.ndarray, probabilities: np.ndarray, classes: np.ndarray) -> float:
    """The mean AUC of each class in y against the rest. Two classes have the same AUC."""
    indices = np.flatnonzero(np.isin(classes, y))
    if len(classes) == 2 and np.isin(y, classes).all():
        indices = indices[-1:]
    areas = [roc_auc_score(y == classes[index], probabilities[:, index]) for index in indices]
    return float(np.mean(areas))


def print_auc(name: str, y: np.ndarray, probabilities: np.ndarray, classes: np.ndarray) -> None:
    print(name, "AUC:", compute_mean_auc(y, probabilities, classes))


def print_found_rows(y: np.ndarray, predicted: np.ndarray, rare_class: object) -> None:
    print("Rare rows:", np.sum(y == rare_class))
    print("Rare rows found:", np.sum((y == rare_class) & (predicted == rare_class)))
    print("False alarms:", np.sum((y != rare_class) & (predicted == rare_class)))


def add_rare_class_step(
    script: Script, split: Split, models: Mapping[str, Template], has_oob: bool = False
) -> None:
    """If a class is rare, print "<name> AUC" on the test rows for each name and fitted model.

    The first model also gets "Rare rows found", and with `has_oob`, "OOB AUC".
    """
    if (index := find_rare_class(split)) is None or not (split.n_test or has_oob):
        return
    first = next(iter(models.values()))
    script.add_step(
        "The rare class",
        "Ignoring a rare class costs little accuracy. AUC shows if its rows get higher scores.",
    )
    statements = [t"classes = {first}.classes_"]
    if has_oob:
        statements += [
            t"has_votes, oob_votes = {vote_out_of_bag}({first}, X_train)",
            t'{print_auc}("OOB", y_train[has_votes], oob_votes, classes)',
        ]
    rows = t"y_train[has_votes], classes[oob_votes.argmax(axis=1)]"
    if split.n_test:
        rows = t"y_test, {first}.predict(X_test)"
        statements += [
            t"{print_auc}({name}, y_test, {predict_probabilities}({model}, X_test), classes)"
            for name, model in models.items()
        ]
    script.add_code(*statements, t"{print_found_rows}({rows}, classes[{index}])")
