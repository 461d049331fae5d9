import io

import numpy as np
import pandas as pd
import pytest
from bagged_scripts import create_upload

from core.data.catalog import DataSettings, load_dataset
from core.data.split import split_dataset
from dashboard.common.export import tables
from dashboard.common.export.tables import create_curves_table, create_predictions_table, encode_csv
from dashboard.common.figures.chart import Chart


def decode_csv(file):
    return pd.read_csv(io.BytesIO(file), encoding="utf-8-sig", dtype=str, keep_default_na=False)


@pytest.mark.parametrize("text", ["=1+1", " =1", "@a", "+a", "-1+1", "\tx"])
def test_encode_csv_escapes_formula(text):
    frame = pd.DataFrame({text: [text]})
    assert decode_csv(encode_csv(frame)).to_dict("list") == {f"'{text}": [f"'{text}"]}
    assert frame.to_dict("list") == {text: [text]}


def test_encode_csv_keeps_numbers_and_other_text():
    file = encode_csv(pd.DataFrame({"面積": ["-1.5", 'a"b,'], "y": [-2, 3]}))
    assert file.startswith(b"\xef\xbb\xbf")
    assert decode_csv(file).to_dict("list") == {"面積": ["-1.5", 'a"b,'], "y": ["-2", "3"]}


def test_predictions_table_numbers_rows_as_file_does():
    labels = [None, *"abababababab"]  # the first row has no target, and is left out
    dataset = create_upload(pd.DataFrame({"x": range(13), "label": labels}), is_classification=True)
    split = split_dataset(dataset, 0.25, 0)
    oob = np.r_[np.nan, split.y[1 : split.n_train]]
    table = create_predictions_table(split, {"model": 1 - split.y, "oob": oob})
    assert list(table) == ["row", "set", "number in set", "actual", "model", "oob"]
    assert table["row"].tolist() == list(range(3, 15))
    assert table["actual"].tolist() == labels[1:]
    assert table["model"].tolist() == list("babababababa")
    test_rows = table[table["set"] == "test"].sort_values("number in set")
    assert test_rows["row"].tolist() == (split.X[split.test, 0] + 2).tolist()
    assert test_rows["number in set"].tolist() == [1, 2, 3]
    assert table["oob"].isna().sum() == 1 + split.n_test


def test_curves_table_concatenates_charts_and_keeps_integers():
    charts = [
        Chart("First", "", {}, create_table=lambda: {"row": [7], "y": [0.5]}),
        Chart("No table", "", {}),
        Chart("Second", "", {}, create_table=lambda: [{"y": 1.5}]),
    ]
    assert decode_csv(encode_csv(create_curves_table(charts))).to_dict("list") == {
        "chart": ["First", "Second"],
        "row": ["7", ""],
        "y": ["0.5", "1.5"],
    }


@pytest.mark.parametrize("max_cells", [10**6, 100])
def test_predictions_table_holds_probabilities_within_the_cell_limit(monkeypatch, max_cells):
    monkeypatch.setattr(tables, "MAX_PROBABILITY_CELLS", max_cells)
    monkeypatch.setattr(tables, "BLOCK_CELLS", 120)
    split = split_dataset(load_dataset(DataSettings("iris")), 0.25, 0)
    votes = np.random.default_rng(0).dirichlet([1, 1, 1], len(split.y))
    table = create_predictions_table(split, {}, {"P({})": votes.__getitem__})
    expected = dict(zip([f"P({name})" for name in split.classes], votes.T, strict=True))
    if max_cells < votes.size:
        expected = {"P(predicted class)": votes.max(axis=1)}
    assert list(table.columns[4:]) == list(expected)
    for name, values in expected.items():
        assert table.set_index("row")[name][split.get_row_numbers()].tolist() == values.tolist()
