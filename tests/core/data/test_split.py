"""Splitting, encoding and scaling."""

from dataclasses import replace

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from core.data.encoding import create_encoder
from core.data.preprocessing import prepare_table
from core.data.split import split_dataset

ROWS = np.arange(40)
PETS = pd.DataFrame({"weight": ROWS % 7 + 0.5, "kind": np.where(ROWS % 7 > 3, "dog", "cat")})


def test_preprocessing_ignores_test_rows():
    table = PETS.assign(weight=PETS["weight"].mask(ROWS % 5 == 0), fur=np.where(ROWS % 3, "a", "b"))

    def split_table(rows):
        return split_dataset(prepare_table(rows, "kind", ["weight", "fur"], True), 0.25, 0)

    before = split_table(table)
    table.loc[before.row_indices[before.test], ["weight", "fur"]] = [1e6, "unheard of"]
    after = split_table(table)
    for split in (before, after):
        assert [column.name for column in split.columns] == ["weight", "fur = a", "fur = b"]
    scaled = [split.transform_features(split.X[split.train], True) for split in (before, after)]
    np.testing.assert_array_equal(*scaled)


def test_scaling_lets_trees_separate_adjacent_timestamps():
    table = pd.DataFrame({"at": 1_700_000_000 + ROWS % 2, "kind": np.where(ROWS % 2, "a", "b")})
    split = split_dataset(prepare_table(table, "kind", ["at"], True), 0, 0)
    X = split.transform_features(split.X, needs_scaling=False)
    assert DecisionTreeClassifier().fit(X, split.y).score(X, split.y) == 1


@given(st.integers(0, 1000), st.integers(1, 40), st.sampled_from([0.1, 0.98]))
def test_create_encoder_matches_split_dataset(seed, n_labels, blank_share):
    rng = np.random.default_rng(seed)
    labels = rng.choice([f"{'aZé('[n % 4]}{n}" for n in range(n_labels)], (2, 90))
    table = pd.DataFrame({"s": labels[0], "x": rng.normal(size=90), "t": labels[1]})
    table = table.mask(rng.random(table.shape) < blank_share).assign(y=rng.normal(size=90))
    dataset = prepare_table(table, "y", ["s", "x", "t"], False)
    split = split_dataset(dataset, 0.25, seed)
    encoder, features = create_encoder(dataset), dataset.features.iloc[split.row_indices]
    X_train = encoder.fit_transform(features[split.train], split.y[split.train])
    np.testing.assert_array_equal(split.X, np.r_[X_train, encoder.transform(features[split.test])])
    names = [name.split("__")[1] for name in encoder.get_feature_names_out()]
    names = [name.replace("infrequent_sklearn", "(other)").replace("_", " = ") for name in names]
    for column, name in zip(split.columns, names, strict=True):
        assert column.name.removesuffix(" (mean y)") == name or name.endswith("(other)")


def create_shop_dataset(target, is_classification, shop_count=40):
    shops = [f"shop {row % shop_count}" for row in range(len(target))]
    return prepare_table(
        pd.DataFrame({"shop": shops, "y": target}), "y", ["shop"], is_classification
    )


def test_twenty_categories_each_get_a_named_column():
    split = split_dataset(create_shop_dataset(np.arange(400.0), False, 20), 0.25, 0)
    assert {column.name for column in split.columns} == {f"shop = shop {n}" for n in range(20)}


def test_target_encoding_excludes_own_and_test_targets():
    target = np.random.default_rng(0).normal(size=400)
    before = split_dataset(create_shop_dataset(target, False), 0.25, 0)
    target[before.row_indices[before.test]] += 100
    assert np.array_equal(split_dataset(create_shop_dataset(target, False), 0.25, 0).X, before.X)
    target[before.row_indices[0]] += 100
    after = split_dataset(create_shop_dataset(target, False), 0.25, 0)
    assert after.X[0, 0] == before.X[0, 0]
    assert not np.array_equal(after.X, before.X)


def test_target_encoding_names_each_class_column():
    target = np.array(["c", "a", "b", "b"])[np.arange(400) % 4]
    split = split_dataset(create_shop_dataset(target, True), 0.25, 0)
    assert [column.name for column in split.columns] == [f"shop (share of {c})" for c in "abc"]
    assert np.array_equal(split.X.argmax(axis=1), split.y)


def test_merges_categories_restores_twenty_columns():
    dataset = replace(create_shop_dataset(np.arange(400.0), False), merges_categories=True)
    columns = split_dataset(dataset, 0.25, 0).columns
    assert (len(columns), columns[-1].name) == (20, "shop = (other)")
