"""Conversion of a table to a `Dataset`."""

import numpy as np
import pandas as pd
import pytest

from core import InputError
from core.data.preprocessing import prepare_table

ROWS = np.arange(40)
PETS = pd.DataFrame({"weight": ROWS % 7 + 0.5, "kind": np.where(ROWS % 7 > 3, "dog", "cat")})


def test_prepare_table_drops_and_counts_rows_without_target():
    dataset = prepare_table(PETS.assign(kind=PETS["kind"][2:]), "kind", ["weight"], True)
    assert len(dataset.target) == 38
    assert "without a target (2 in all)" in dataset.notes[0]


@pytest.mark.parametrize(
    ("table", "is_classification", "expected_message"),
    [
        (PETS.assign(kind="cat"), True, "same class"),
        (
            PETS.assign(kind=np.where(ROWS, PETS["kind"], "eel")),
            True,
            "“eel” of “kind” has only one",
        ),
        (PETS.head(9), True, "at least 10"),
        (PETS, False, "Predict it as a class"),
        (PETS.assign(kind=ROWS), True, "Predict it as a number"),
        (PETS.assign(weight=1e300), True, "larger unit"),
    ],
)
def test_prepare_table_rejects_unusable_table(table, is_classification, expected_message):
    with pytest.raises(InputError, match=expected_message):
        prepare_table(table, "kind", ["weight"], is_classification)
