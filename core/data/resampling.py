"""Repeated splits and cross-validation folds that follow a split's strategy."""

import numpy as np
from sklearn.model_selection import BaseCrossValidator, GroupKFold, KFold, StratifiedKFold

from core.data.split import Split, split_dataset
from core.data.splitters import IndexPair, create_time_folds
from core.errors import InputError

TOO_FEW_MESSAGES = {
    "random": "There are too few training rows for {} folds.",
    "time": "The training rows have too few different dates for {} folds.",
    "group": "The training rows have too few groups for {} folds.",
}


def create_resplit(split: Split, index: int, n_splits: int) -> Split:
    """Return repeat `index` of `n_splits`. Repeat 0 is `split`; none depends on `n_splits`.

    A random or group split takes the seed `split.seed + index`. A time split tests on an earlier
    period and omits the rows after it. Unless the split is random, `n_train` and `n_test` vary:
    a row count that was chosen for `split`, such as `max_samples`, may exceed `n_train`.
    """
    if not 0 <= index < n_splits:
        raise IndexError(f"index={index} is outside range(n_splits={n_splits}).")
    return split_dataset(split.dataset, split.test_size, split.seed, index) if index else split


def create_folds(split: Split, n_folds: int) -> list[IndexPair]:
    """Return (training, validation) indices into the training rows, usable as `cv`.

    Time folds are no partition: the earliest rows are never validated.
    """
    y = split.y[split.train]
    column = split.dataset.split_column
    codes = column.codes[split.row_indices[split.train]] if column else np.arange(len(y))
    if len(np.unique(codes)) < n_folds + (split.strategy == "time"):
        raise InputError(TOO_FEW_MESSAGES[split.strategy].format(n_folds))
    if split.strategy == "time":
        return create_time_folds(codes, n_folds)
    return list(create_fold_splitter(split, n_folds).split(y, y, codes if column else None))


def create_fold_splitter(split: Split, n_folds: int) -> BaseCrossValidator:
    """For a random or group split. Stratified if every class can be in every fold."""
    splitter = KFold
    if split.strategy == "group":
        splitter = GroupKFold
    elif split.n_classes and np.bincount(split.y[split.train]).min() >= n_folds:
        splitter = StratifiedKFold
    return splitter(n_folds, shuffle=True, random_state=0)
