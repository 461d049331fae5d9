"""Converts features to numeric columns. Everything is fitted on the training rows only."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.preprocessing import OneHotEncoder, TargetEncoder

from core.data.dataset import MAX_CATEGORIES, Dataset
from core.errors import InputError

MAX_ENCODED_CELLS = 30_000_000
CROSS_FITTING_FOLDS = 5


@dataclass(frozen=True)
class Column:
    """One column of X. A text feature gives indicator columns, or means of the target."""

    key: str  # query parameter value; positional for uploads, to keep their names private
    name: str
    title: str
    feature_index: int  # index into `Dataset.features`
    is_first_category: bool = False  # the feature's other columns imply this one
    is_indicator: bool = False


def create_encoder(dataset: Dataset) -> ColumnTransformer | None:
    """Return the unfitted imputer and encoders, or None if `dataset` needs none.

    Encode the training rows with `fit_transform(X, y)`, and any other rows with `transform`.
    """
    n_numeric, n_features = dataset.n_numeric_features, dataset.features.shape[1]
    if n_numeric == n_features and not dataset.features.isna().to_numpy().any():
        return None
    steps: list[tuple[str, object, slice | list[int]]] = []
    if n_numeric:
        imputer = SimpleImputer(strategy="median", keep_empty_features=True)
        steps.append(("numbers", imputer, slice(0, n_numeric)))
    return ColumnTransformer([*steps, *list_text_encoders(dataset)])


def list_text_encoders(dataset: Dataset) -> list[tuple[str, Any, list[int]]]:
    """Return each unfitted encoder with its name and feature indices, in the order of X."""
    steps: list[tuple[str, Any, list[int]]] = []
    if indices := _list_one_hot_features(dataset):
        steps.append(("text", _create_one_hot_encoder(), indices))
    if indices := list(dataset.target_encoded_features):
        steps.append(("many_categories", create_target_encoder(dataset), indices))
    return steps


def create_target_encoder(dataset: Dataset) -> TargetEncoder:
    """`fit_transform` cross-fits: a row's own target never enters its encoding."""
    return TargetEncoder(
        target_type="auto" if dataset.is_classification else "continuous",
        cv=KFold(CROSS_FITTING_FOLDS, shuffle=True, random_state=0),
    )


def encode_features(
    dataset: Dataset, n_train: int, rows: np.ndarray
) -> tuple[np.ndarray, tuple[Column, ...]]:
    """Return X and its columns. Equals `create_encoder`'s output, without its copies of X."""
    features, n_numeric = dataset.features, dataset.n_numeric_features
    columns = [_create_numeric_column(dataset, index) for index in range(n_numeric)]
    nonzero_indices = []  # per one-hot feature, the (row, column) indices of the ones in X
    for feature_index in _list_one_hot_features(dataset):
        codes, labels = features.iloc[:, feature_index].factorize(sort=True)
        encoder = _create_one_hot_encoder().set_params(sparse_output=True)
        encoder.fit(codes[rows[:n_train], None])
        nonzero_rows, levels = encoder.transform(codes[rows, None]).nonzero()
        nonzero_indices.append((nonzero_rows, len(columns) + levels))
        seen, infrequent = encoder.categories_[0], encoder.infrequent_categories_[0]
        names = list(labels[seen])
        if infrequent is not None:
            last_name = labels[infrequent[0]] if len(infrequent) == 1 else "(other)"
            names = [*labels[np.setdiff1d(seen, infrequent)], last_name]
        columns += [_create_indicator(dataset, feature_index, *each) for each in enumerate(names)]
        _check_cell_count(len(columns) * len(rows))
    starts = {}  # by target-encoded feature, the index of its first column
    for feature_index in dataset.target_encoded_features:
        starts[feature_index] = len(columns)
        columns += _create_mean_columns(dataset, feature_index, rows[:n_train])
        _check_cell_count(len(columns) * len(rows))
    X = np.zeros((len(rows), len(columns)))
    for feature_index in range(n_numeric):
        values = features.iloc[:, feature_index].to_numpy(float)[rows]
        if (is_missing := np.isnan(values)).any():
            values[is_missing] = 0 if is_missing[:n_train].all() else np.nanmedian(values[:n_train])
        X[:, feature_index] = values
    for indices in nonzero_indices:
        X[indices] = 1
    for feature_index, start in starts.items():
        codes = features.iloc[:, feature_index].factorize(sort=True)[0]
        means = encode_by_target(dataset, codes, n_train, rows)
        X[:, start : start + means.shape[1]] = means
    return X, tuple(columns)


def encode_by_target(
    dataset: Dataset, codes: np.ndarray, n_train: int, rows: np.ndarray
) -> np.ndarray:
    """Return the target encoding of `codes[rows]`, fitted on the first `n_train` of `rows`."""
    if n_train < CROSS_FITTING_FOLDS:
        raise InputError("There are too few training rows. Choose another split.")
    encoder, train, test = create_target_encoder(dataset), rows[:n_train], rows[n_train:]
    means = encoder.fit_transform(codes[train, None], dataset.target[train])
    return np.r_[means, encoder.transform(codes[test, None])] if len(test) else means


def _list_one_hot_features(dataset: Dataset) -> list[int]:
    text_features = range(dataset.n_numeric_features, dataset.features.shape[1])
    return [index for index in text_features if index not in dataset.target_encoded_features]


def _create_one_hot_encoder() -> OneHotEncoder:
    return OneHotEncoder(
        handle_unknown="ignore", max_categories=MAX_CATEGORIES, sparse_output=False
    )


def _check_cell_count(cell_count: int) -> None:
    if cell_count > MAX_ENCODED_CELLS:
        raise InputError(
            f"With its text features as numbers this table has over {MAX_ENCODED_CELLS:,} cells, "
            "which is the limit. Untick some text features."
        )


def _get_key_and_name(dataset: Dataset, feature_index: int) -> tuple[str, str]:
    name = dataset.features.columns[feature_index]
    return f"x{feature_index + 1}" if dataset.origin == "upload" else name, name


def _create_numeric_column(dataset: Dataset, feature_index: int) -> Column:
    key, name = _get_key_and_name(dataset, feature_index)
    description = dataset.descriptions.get(name)
    return Column(key, name, f"{name} ({description})" if description else name, feature_index)


def _create_indicator(dataset: Dataset, feature_index: int, level: int, category: str) -> Column:
    key, name = _get_key_and_name(dataset, feature_index)
    name = f"{name} = {category}"
    return Column(f"{key}.{level + 1}", name, name, feature_index, level == 0, is_indicator=True)


def _create_mean_columns(dataset: Dataset, feature_index: int, train: np.ndarray) -> list[Column]:
    """One for a number or for two classes, and otherwise one per class."""
    key, name = _get_key_and_name(dataset, feature_index)
    titles = [f"{name} (mean {dataset.target_name})"]
    if dataset.is_classification:
        labels = sorted(set(dataset.target[train].tolist()))
        labels = labels if len(labels) > 2 else labels[-1:]
        titles = [f"{name} (share of {dataset.get_class_name(label)})" for label in labels]
    return [
        Column(f"{key}.mean{number}", title, title, feature_index)
        for number, title in enumerate(titles, start=1)
    ]
