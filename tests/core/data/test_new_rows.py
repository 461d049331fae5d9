import numpy as np
import pandas as pd
import pytest

from core.data.new_rows import RowEncoder, read_new_rows
from core.data.preprocessing import prepare_table
from core.data.split import split_dataset
from core.data.upload import TableSettings, Upload, prepare_dataset, read_upload, suggest_settings
from core.errors import InputError

TABLE = "day;code;weight;town;y\n" + "".join(
    f"2020-01-{n + 1:02};00{n % 3};{n % 7},5;{'oslo' if n == 9 else ['Oslo', 'Lima'][n % 2]};{n}\n"
    for n in range(24)
)


def read_rows(text, **options):
    settings = TableSettings(features=(1, 2, 3, 4), split="random", **options)
    parsed = read_upload(Upload("table.csv", TABLE.encode()), settings)
    dataset = prepare_dataset(parsed, suggest_settings(parsed, 5), settings)
    return dataset, read_new_rows(Upload("new.csv", text.encode()), dataset, parsed, settings)


@pytest.mark.parametrize("seed", range(6))
def test_encoder_reproduces_test_rows(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({f"text {n}": rng.integers(n, size=90).astype(str) for n in (3, 18, 60)})
    table["number"] = np.where(rng.random(90) < 0.2, np.nan, rng.normal(size=90))
    features, class_count = list(table), seed % 3 * 2
    table["y"] = rng.integers(class_count, size=90) if class_count else rng.normal(size=90)
    split = split_dataset(prepare_table(table, "y", features, class_count > 0), 0.3, seed)
    actual = RowEncoder(split).transform(split.dataset.features.iloc[split.row_indices[split.test]])
    np.testing.assert_allclose(actual, split.X[split.test])


def test_one_row_is_read_with_types_marks_and_spellings_of_table():
    dataset, rows = read_rows("town;extra;weight;code;day\noslo;x;1,250;2;2020-01-03\n")
    assert list(rows.features) == list(dataset.features)
    assert rows.features.iloc[0].tolist() == [dataset.features["day"][2], 1.25, "2", "Oslo"]
    assert rows.row_numbers.tolist() == [2]


def test_blanks_codes_and_new_categories_go_through_training_encoder():
    dataset, rows = read_rows("day,code,weight,town\n,001,-7,Rome\n", missing="-7")
    split = split_dataset(dataset, 0.25, 0)
    medians = np.median(split.X[split.train, :2], axis=0)
    assert RowEncoder(split).transform(rows.features).tolist() == [[*medians, 0, 1, 0, 0, 0]]
    assert "(2 in all)" in rows.caveats[0]
    assert "“town”" in rows.caveats[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("day;Weight;town\n2020-01-01;1;Oslo\n", "lacks: “weight”, “code”"),
        ("", "is empty"),
        ("day;code;weight;town\n2020-01-01;001;1e40;Oslo\n", "beyond 1e"),
    ],
)
def test_unusable_file_is_refused_with_cause(text, message):
    with pytest.raises(InputError, match=message):
        read_rows(text)
