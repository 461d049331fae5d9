"""Weka's ARFF format."""

import csv

import pandas as pd

from core.data.reading import read_table

ARFF = """% Flowers, measured by Ann, Bo, and Cy
% in May, June, and July

@RELATION flowers
@attribute 'petal length' REAL
@attribute note string
@attribute picked date "yyyy-MM-dd"
@attribute class {1, 2, 'très rare'}

@data
1.5,plain,2024-05-01,1
% left out, for now
?, 'red, or Ann\\'s', 2024-05-02, 'très rare'
"""


def test_reads_arff_attributes_and_rows():
    field_size_limit = csv.field_size_limit()
    table = read_table(ARFF.encode(), "t.arff")
    assert table.frame.fillna({"petal length": 0}).to_dict("list") == {
        "petal length": [1.5, 0],
        "note": ["plain", "red, or Ann's"],
        "picked": [pd.Timestamp("2024-05-01"), pd.Timestamp("2024-05-02")],
        "class": ["1", "très rare"],
    }
    assert table.row_numbers.tolist() == [11, 13]
    assert csv.field_size_limit() == field_size_limit
