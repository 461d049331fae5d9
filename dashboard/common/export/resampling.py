"""The script steps that match `core.data.resampling`."""

from typing import Any

import numpy as np

from core.data.encoding import create_encoder
from core.data.resampling import create_fold_splitter
from core.data.split import Split
from core.data.splitters import create_time_folds
from dashboard.common.export.script import Call, Script
from dashboard.common.export.steps import create_splitter_call

RESPLIT_SENTENCES = {
    "random": "Each sets other rows aside for testing.",
    "time": "Each tests on another period, and trains on the rows before it.",
    "group": "Each sets other groups aside for testing.",
}
FOLD_SENTENCES = {
    "random": "Each fold holds out other training rows for validation.",
    "time": "Each fold validates on a period of the training rows, and trains on earlier ones.",
    "group": "Each fold holds out other training groups for validation.",
}


def create_splits(X: Any, y: np.ndarray, index_pairs: list, encoder: Any = None) -> list:
    """One (X_train, X_test, y_train, y_test) for each pair of training and test rows."""
    splits = []
    for train, test in index_pairs:
        X_train, X_test = X.take(train, axis=0), X.take(test, axis=0)
        if encoder:
            X_train, X_test = encoder.fit_transform(X_train, y[train]), encoder.transform(X_test)
        splits.append((X_train, X_test, y[train], y[test]))
    return splits


def add_resplits_step(script: Script, split: Split, n_splits: int) -> None:
    """Define `splits`: (X_train, X_test, y_train, y_test) of each `create_resplit`, not scaled.

    Call `add_data_step` or `add_split_steps` first.
    """
    script.add_step("The splits", RESPLIT_SENTENCES[split.strategy])
    add_index_pairs(script, split, range(split.seed, split.seed + n_splits))
    options = {"encoder": encoder} if (encoder := create_encoder(split.dataset)) else {}
    script.add_code(t"splits = {Call(create_splits, t'X', t'y', t'index_pairs', **options)}")


def add_index_pairs(script: Script, split: Split, seeds: range) -> None:
    """Define `index_pairs`: the training and test rows for each seed, or repeat of a time split."""
    name = t"repeat" if split.strategy == "time" else t"seed"
    script.add_code(t"index_pairs = [{create_splitter_call(split, name)} for {name} in {seeds}]")


def add_folds_step(script: Script, split: Split, n_folds: int) -> None:
    """Define `folds`, as `create_folds` returns them. Call `add_split_steps` first."""
    script.add_step("The folds", FOLD_SENTENCES[split.strategy])
    rows = t"[train_rows]" if split.n_test else t""
    if split.strategy == "time":
        script.add_code(t"folds = {create_time_folds}(times{rows}, {n_folds})")
        return
    groups = t", groups{rows}" if split.strategy == "group" else t""
    script.add_code(
        t"splitter = {create_fold_splitter(split, n_folds)}",
        t"folds = list(splitter.split(X_train, y_train{groups}))",
    )
