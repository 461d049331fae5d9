"""Suggested settings and safeguards, from the uploaded bytes to the `Dataset`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from prepared_tables import compute_test_score, prepare_upload
from sklearn import datasets

from core import InputError
from core.data.upload import (
    TableSettings,
)

RNG = np.random.default_rng(0)
ROWS = np.arange(80)
A, B, C = RNG.normal(size=(3, 80)).round(3)
RANDOM_LABELS = RNG.choice(["heads", "tails"], 80)
PAY = np.exp(A + 10).round()
ADULTS, CHILDREN = RNG.integers(1, 300, (2, 80))
SORTED_LABELS = np.where(ROWS < 40, "a", "b")
STAFF = RNG.choice(np.arange(20, 5000), 80, replace=False)
IRIS = datasets.load_iris(as_frame=True).frame


def test_drops_duplicate_rows_unless_disabled():
    table = pd.concat([pd.DataFrame({"a": A, "b": B, "c": C, "label": RANDOM_LABELS})[:40]] * 4)
    deduplicated = prepare_upload(table)
    (safeguard,) = deduplicated.safeguards
    assert "120 are left out" in safeguard.message
    assert deduplicated.dataset.row_numbers.tolist() == list(range(2, 42))
    duplicated = prepare_upload(table, safeguard.toggled_settings)
    assert (
        compute_test_score(deduplicated.dataset)
        < 0.75
        < 0.95
        < compute_test_score(duplicated.dataset)
    )
    assert [(s.is_enabled, s.toggled_settings) for s in duplicated.safeguards] == [
        (False, TableSettings())
    ]


# Each case is (table, expected excluded features). The target is the last column.
LEAKING_TABLES = {
    "logarithm": ({"age": B, "ln_pay": np.log(PAY).round(2), "pay": PAY}, ["ln_pay"]),
    "rank": ({"age": B, "place": pd.Series(-PAY).rank() / 80, "pay": PAY}, ["place"]),
    "sorted": (pd.DataFrame({"b": B, "ln": np.log(PAY), "pay": PAY}).sort_values("pay"), ["ln"]),
    "year of birth": ({"b": B, "born": 2000 - ADULTS % 60, "age": 24 + ADULTS % 60}, ["born"]),
    "sign": ({"b": B, "change": A, "trend": np.where(A > 0, "up", "down")}, ["change"]),
    "bands": ({"b": B, "mark": A, "grade": pd.cut(A, 4, labels=list("DCAB"))}, ["mark"]),
    "cut target": ({"b": B, "rich": np.median(PAY) < PAY, "pay": PAY}, ["rich"]),
    "renamed": ({"b": B, "up": (RANDOM_LABELS == "heads") * 1, "side": RANDOM_LABELS}, ["up"]),
    "finer": ({"b": B, "breed": np.array([*"pqrs"])[ROWS % 4], "kind": ROWS % 2}, ["breed"]),
    "sum": ({"rain": B, "a": ADULTS, "c": CHILDREN, "visitors": ADULTS + CHILDREN}, ["a", "c"]),
    "sum beside other sums": (
        {"a": ADULTS, "c": CHILDREN, "staff": STAFF, "b": B, "a + staff + b": ADULTS + STAFF + B}
        | {"visitors": ADULTS + CHILDREN},
        ["a", "c"],
    ),
    "mean": ({"c": C, "a": A, "b": B, "mark": (0.3 * A + 0.7 * B).round(3)}, ["a", "b"]),
    "product": ({"b": B, "n": ADULTS, "each": PAY, "bill": ADULTS * PAY}, ["n", "each"]),
    **{
        name: ({name: ROWS + 7001, "b": B, "kind": SORTED_LABELS}, [name])
        for name in ("Roll Number", "studentid", "学号")
    },
    "repeated id": ({"id": np.maximum(ROWS, 1) * 7, "b": B, "kind": SORTED_LABELS}, ["id"]),
    "names": ({"who": [f"pet {row}" for row in ROWS], "b": B, "kind": SORTED_LABELS}, ["who"]),
    "id beside the only feature": ({"id": ROWS, "x": A, "twice": 2 * A}, ["id"]),
}
LEGITIMATE_TABLES = {
    "iris": IRIS,
    "two irises": IRIS[:100],
    "wine": datasets.load_wine(as_frame=True).frame,
    "only feature": {"x": A, "twice": 2 * A},
    "only feature counts": {"x": ROWS, "twice": 2 * ROWS},
    "all the features": {"a": A, "b": B, "sum": A + B},
    "strong": {"a": A, "b": B, "close": A + 0.03 * C},
    "staff": {"No. of staff": STAFF, "b": B, "revenue": STAFF * (10 + C)},
    "year": {"year": ROWS[:31] + 1990, "b": B[:31], "output": np.cumsum(PAY[:31])},
    "growing together": {"roads": np.cumsum(ADULTS), "b": B, "output": np.cumsum(PAY)},
    "one-sided": {"rash": (ROWS < 10) * 1, "b": B, "kind": SORTED_LABELS},
    "holiday": {"working": ROWS % 7 < 5, "b": B, "holiday": (ROWS % 14 == 6) * 1},
    "rare": {"open": (ROWS > 13) * 1, "b": B, "holiday": (ROWS < 6) * 1},
    "same means": {"set": SORTED_LABELS, "b": B, "v": ROWS % 10},
    "feathers": {"feathers": ROWS % 3 == 0, "b": B, "kind": np.array([*"pqr"])[ROWS % 3]},
}


@pytest.mark.parametrize("case", LEAKING_TABLES)
def test_excludes_leaking_or_id_features_unless_disabled(case):
    table, expected_excluded = LEAKING_TABLES[case]
    result = prepare_upload(table)
    assert [
        name for name in list(table)[:-1] if name not in result.dataset.features
    ] == expected_excluded
    (safeguard,) = (safeguard for safeguard in result.safeguards if safeguard.is_enabled)
    assert all(f"“{name}”" in safeguard.message for name in expected_excluded)
    assert ("their sum" in safeguard.message) == case.startswith(("sum", "mean"))
    assert {*prepare_upload(table, safeguard.toggled_settings).dataset.features} == {
        *list(table)[:-1]
    }


@pytest.mark.parametrize("case", LEGITIMATE_TABLES)
def test_keeps_legitimate_features(case):
    assert {*prepare_upload(LEGITIMATE_TABLES[case]).dataset.features} == {
        *list(LEGITIMATE_TABLES[case])[:-1]
    }


@given(st.data())
def test_arbitrary_table_gives_dataset_or_input_error(data):
    cells = [
        [0, 1, None],
        [-999, 0.5, 2, 1e-300],
        [1e200, 1],
        ["a", "A", "b", None],
        ["2024-01-31"],
    ]
    pools = data.draw(st.lists(st.sampled_from(cells), min_size=1, max_size=4))
    row = st.tuples(*map(st.sampled_from, pools))
    table = pd.DataFrame(data.draw(st.lists(row, min_size=1, max_size=12)) * 4).add_prefix("c")
    try:
        dataset = prepare_upload(table).dataset
    except InputError as error:
        assert str(error).endswith(".")
    else:
        assert len(dataset.features) == len(dataset.target) == len(set(dataset.row_numbers))


def test_excludes_empty_and_constant_columns():
    result = prepare_upload({"planet": "Earth", "note": np.nan, "a": A, "side": RANDOM_LABELS})
    assert (list(result.dataset.features), result.safeguards) == (["a"], ())


def test_masks_missing_code_only_in_detected_columns():
    table = {"sensor": np.where(ROWS % 9, ADULTS, -200), "balance": ROWS % 9 * -100, "v": A}
    result = prepare_upload(table)
    assert result.dataset.features.isna().sum().tolist() == [9, 0]
    (safeguard,) = result.safeguards
    assert "missing in “sensor” (-200)." in safeguard.message
    assert (
        prepare_upload(table, safeguard.toggled_settings).dataset.features["sensor"].min() == -200
    )


def test_merges_spelling_variants_unless_disabled():
    table = {"a": A, "side": np.where(ROWS < 6, np.char.upper(RANDOM_LABELS), RANDOM_LABELS)}
    result = prepare_upload(table)
    assert result.dataset.n_classes == 2
    assert prepare_upload(table, result.safeguards[0].toggled_settings).dataset.n_classes == 4


def test_row_numbers_match_file_after_dropping_rows():
    lines = ["" if row == 7 else f"{row},{'' if row == 9 else row % 5}" for row in range(4, 20)]
    dataset = prepare_upload("\n".join(["My survey", "", "x,v", *lines])).dataset
    assert dataset.row_numbers.tolist() == dataset.features["x"].tolist()
    assert len(dataset.row_numbers) == 14


@pytest.mark.parametrize("setting", [{"target": 9}, {"features": (9,)}, {"as_text": (9,)}])
def test_rejects_unknown_column_number(setting):
    with pytest.raises(InputError, match="no column"):
        prepare_upload({"a": A, "b": B}, TableSettings(**setting))


@pytest.mark.parametrize("factor", [1e-9, 1e-25])
def test_tiny_target_scores_as_unscaled_target(factor):
    x = np.arange(1, 61)
    y = (x - 30.3) ** 2 / 900
    tiny, unscaled = (prepare_upload({"x": x, "y": y * f}).dataset for f in (factor, 1))
    assert compute_test_score(tiny) == pytest.approx(compute_test_score(unscaled), abs=0.005)
    assert compute_test_score(tiny) > 0.97
    np.testing.assert_allclose(tiny.target * tiny.units["units"], y * factor)
    assert tiny.unit in tiny.notes[-1]


def test_codes_without_columns_do_not_erase_binary_column():
    table = {"glucose": ROWS % 9 - 1, "flat": 5, "outcome": ROWS % 2}
    result = prepare_upload(table, TableSettings(missing="0, -1"))
    assert (result.dataset.target_name, len(result.dataset.target)) == ("outcome", 80)
    assert result.dataset.features["glucose"].isna().sum() == 18
    assert result.parsed.exempt_columns == ("outcome",)
