"""Detection of duplicate rows, missing-value codes and spelling variants."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from core.data.cleaning import find_duplicate_rows, find_missing_codes, find_spelling_variants

RNG = np.random.default_rng(0)
ROWS = np.arange(80)
A, B, C = RNG.normal(size=(3, 80)).round(3)
IRIS = datasets.load_iris(as_frame=True).frame


@pytest.mark.parametrize("seed", range(5))
def test_find_duplicate_rows_ignores_chance_duplicates(seed):
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=(400, 1))
    claims = rng.exponential(900, 400).round(2) * (rng.random(400) < 0.1)
    by_chance = [
        rng.integers(0, 2, (200, 3)),
        latent + 0.7 * rng.normal(size=(400, 12)) > 0,
        np.c_[claims, claims > 0],
        np.c_[rng.integers(20, 70, 400), rng.integers(0, 2, 400)],
        IRIS,
    ]
    assert not any(find_duplicate_rows(pd.DataFrame(rows)).any() for rows in by_chance)
    for rows in (rng.integers(1, 6, (40, 12)), np.c_[rng.normal(size=40), ROWS[:40] % 2]):
        assert find_duplicate_rows(pd.DataFrame(np.repeat(rows, 2, axis=0))).sum() == 40


def test_find_missing_codes_ignores_in_range_values():
    table = {
        "age": np.where(ROWS % 9, ROWS + 18, 999),
        "once": np.where(ROWS, A, -999),
        "steps": (ROWS % 3 - 1) * 100,
        "loss": np.where(ROWS % 9, ROWS - 90, -100),
        "mark": np.minimum(ROWS + 40, 99),
    }
    assert find_missing_codes(pd.DataFrame(table)) == ({"age": 999, "once": -999}, {})


@pytest.mark.parametrize(
    ("code", "values", "column_count", "is_certain"),
    [
        (99, ROWS % 5 + 1, 1, False),
        (99, ROWS % 5 + 1, 3, True),
        (999, ROWS % 2 * 10 + 9, 1, False),
        (999, ROWS, 1, True),
        (-99, A, 1, True),
        (-200, ROWS, 1, True),
        (-200, A, 1, False),
        (-200, A, 3, True),
        (-100, ROWS, 3, False),
    ],
)
def test_find_missing_codes_is_certain_only_of_implausible_or_shared_code(
    code, values, column_count, is_certain
):
    table = pd.DataFrame(dict.fromkeys(range(column_count), np.where(ROWS % 9, values, code)))
    codes = dict.fromkeys(table, code)
    assert find_missing_codes(table) == ((codes, {}) if is_certain else ({}, codes))


@pytest.mark.parametrize("ids", [{"id": ROWS * 7}, {"序号": ROWS + 1}, {"who": ROWS.astype(str)}])
def test_find_duplicate_rows_ignores_ids_only_with_two_signs_of_copying(ids):
    def count_duplicates(rows):
        return find_duplicate_rows(pd.DataFrame(rows).add_prefix("c").assign(**ids)).sum()

    ratings = np.random.default_rng(0).integers(1, 6, (80, 12))
    assert count_duplicates(ratings[ROWS % 40]) == 40
    assert count_duplicates(np.c_[A, B][ROWS % 70]) == 10
    assert count_duplicates(ratings[ROWS % 70]) == 0  # different people may answer alike
    assert count_duplicates(ratings[:, :4] % 2) == 0


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["AA", "Aa", "aa"] * 9, {}),
        (["AaBb", "AABB", "aabb"] * 9, {}),
        (["mW", "MW"] * 9, {}),
        (["1 1/2", "11/2"], {}),
        (["M", "F"] * 9 + ["m"], {"m": "M"}),
        (["Yes", "No"] * 9 + ["yes", "NO"] * 8, {"yes": "Yes", "NO": "No"}),
        (["New York"] * 2 + ["newyork"], {"newyork": "New York"}),
    ],
)
def test_find_spelling_variants_preserves_distinct_labels(labels, expected):
    assert find_spelling_variants(pd.Series(labels)) == expected


@pytest.mark.parametrize("seed", range(5))
def test_find_duplicate_rows_keeps_equal_measurements_of_one_subject(seed):
    rng = np.random.default_rng(seed)
    subjects = {"patient_id": range(60), "height": rng.normal(170, 9, 60).round(1)}
    visits = pd.DataFrame(subjects | {"is_ill": rng.integers(0, 2, 60)}).loc[np.arange(480) // 8]
    visits = visits.reset_index(drop=True).assign(pulse=rng.normal(72, 8, 480).round())
    assert visits.duplicated().sum() > 20
    assert not find_duplicate_rows(visits).any()
    assert find_duplicate_rows(pd.concat([visits] * 2, ignore_index=True)).sum() >= 480
