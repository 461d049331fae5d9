"""The default split of an upload, and the forest's score with it."""

import numpy as np
import pandas as pd
import pytest
from own_tables import create_patients, create_random_walk, create_shops, create_stable_table

from core.data.split import split_dataset
from core.data.upload import (
    ReadingSettings,
    TableSettings,
    Upload,
    prepare_dataset,
    read_upload,
    suggest_settings,
)
from core.forest import RandomForestClassifier, RandomForestRegressor


def load_table(table, **settings):
    parsed = read_upload(Upload("t.csv", table.to_csv(index=False).encode()), ReadingSettings())
    suggestion = suggest_settings(parsed, table.shape[1])
    return suggestion.split, prepare_dataset(parsed, suggestion, TableSettings(**settings))


def score_forest(dataset):
    split = split_dataset(dataset, 0.25, 42)
    forest = (RandomForestClassifier if split.n_classes else RandomForestRegressor)(
        30, random_state=0
    )
    X = split.get_transformed_features(needs_scaling=False)
    return forest.fit(X[split.train], split.y[split.train]).score(
        X[split.test], split.y[split.test]
    )


@pytest.mark.parametrize("seed", range(3))
def test_random_walk_is_tested_on_latest_rows(seed):
    table = create_random_walk(seed).sample(frac=1, random_state=0)
    dataset = load_table(table)[1]
    split = split_dataset(dataset, 0.25, 42)
    assert set(table["date"].iloc[split.row_indices[split.test]]) == set(table["date"].nlargest(50))
    assert score_forest(dataset) < 0.1
    assert score_forest(load_table(table, split="random")[1]) > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_irrelevant_date_keeps_random_split(seed):
    suggestion, dataset = load_table(create_stable_table(seed))
    assert (dataset.split_strategy, suggestion.columns["time"]) == ("random", ("date",))


@pytest.mark.parametrize("is_text", [False, True])
@pytest.mark.parametrize("name", ["patient_id", "subject#", "case"])
def test_repeated_patients_are_split_by_patient(name, is_text):
    table = create_patients(is_text).rename(columns={"patient_id": name})
    dataset = load_table(table)[1]
    assert (dataset.split_strategy, dataset.split_column.name) == ("group", name)
    assert list(dataset.features) == ["height", "pulse"]
    assert score_forest(dataset) < 0.6
    assert score_forest(load_table(table, split="random")[1]) > 0.7


def test_shops_keep_all_categories_and_are_offered_as_groups():
    suggestion, dataset = load_table(create_shops())
    assert (dataset.split_strategy, suggestion.columns["group"][0]) == ("random", "shop")
    assert score_forest(dataset) > 0.95
    assert "“shop” (40)" in dataset.notes[-1]
    assert score_forest(load_table(create_shops(), max_categories=20)[1]) < 0.7
    assert score_forest(load_table(create_shops(), split="group")[1]) < 0.1


def test_function_of_repeated_number_keeps_random_split():
    dose = np.tile(np.arange(40.0), 5)
    table = pd.DataFrame({"dose": dose, "noise": np.random.default_rng(0).normal(size=200)})
    assert load_table(table.assign(effect=np.sin(dose / 8)))[1].split_strategy == "random"


def test_split_column_skips_unlabelled_rows_and_trains_on_blank_dates():
    table = create_random_walk()
    table.loc[::7, "level"] = table.loc[195:, "date"] = None
    split = split_dataset(load_table(table, split="time")[1], 0.25, 0)
    dates = table["date"].iloc[split.get_row_numbers() - 2]
    assert dates.iloc[split.train].max() < dates.iloc[split.test].min(skipna=False)


def test_large_table_is_checked_on_sample():
    assert load_table(create_random_walk(row_count=5000))[1].split_strategy == "time"
