"""Type inference and conversion of numbers, dates, text and missing values."""

import pandas as pd
import pytest

from core.data.reading import read_table


def read_column(cells, separator="\t", **options):
    lines = [
        f"key{separator}x",
        *(f'k{index}{separator}"{cell}"' for index, cell in enumerate(cells)),
    ]
    table = read_table("\n".join(lines).encode(), "pasted.txt", **options)
    return [None if pd.isna(cell) else cell for cell in table.frame["x"]], " ".join(table.notes)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6]),
        (["1.234,5", "1.234", "0,5"], [1234.5, 1234, 0.5]),
        (["1\xa0234,5", "2\u202f000"], [1234.5, 2000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["$1,200.50", "-$3", "($4.5)", "$(6)", "$-7"], [1200.5, -3, -4.5, -6, -7]),
        (["200-", "1.5-"], [-200, -1.5]),
        (["1.360E+03", "2,5"], [1360, 2.5]),
        (["12,50 €", "3 €"], [12.5, 3]),
        (["30%", "-1.5 %"], [30, -1.5]),
        (["−2", "１２.５", "+1E3", ".5", "3."], [-2, 12.5, 1000, 0.5, 3]),
        (["1.5", "2,5", "3.25"], [1.5, 2.5, 3.25]),
        (["1", "", "NA", "n/a", "?", "-", "None", "#DIV/0!", "inf", "2"], [1, *[None] * 8, 2]),
        (["1", "2", "1e999"], [1, 2, None]),
        (["01", "02", "12", "01"], [1, 2, 12, 1]),
    ],
)
def test_parses_formatted_numbers(cells, expected):
    assert read_column(cells)[0] == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "012", "345"],
        ["12345678901234567891", "12345678901234567892"],
        ["None", "Mild", "Severe"],
        ["Na", "K", "Cl"],
        ["NA", "EU", "AS"],
        ["TRUE", "FALSE", "TRUE"],
        ["2", "3", "4", "5more"] * 3,
        ["18.00.00", "19.00.00"],
        ["1.2.10", "1.3.11"],
        ["2 kg", "500 g", "3 kg"],
        ["30 s", "2 d", "45 s"],
        ["1st", "2nd", "3rd"],
        ["2XL", "3XL", "2XL", "M"],
        ["10k", "800", "20k", "30k"],
        ["00123A", "00345A"],
        ["3A", "3B", "4A"],
        ["12 Main St", "4 High St"],
        ["165", "1.8 m", "180", "1.7 m"],
    ],
)
def test_keeps_identifiers_and_categories_as_text(cells):
    assert read_column(cells)[0] == cells


@pytest.mark.parametrize(
    ("cells", "expected", "note"),
    [
        (["50 hp", "53 hp", "?"], [50, 53, None], "unit after the numbers is dropped in “x” (hp)"),
        (["-1,5°C", "12°C"], [-1.5, 12], "(°C)"),
        (["1 200 m2", "85 m2"], [1200, 85], "(m2)"),
        (["1 year", "12 years"], [1, 12], "(year)"),
        (["5 s", "12 s"], [5, 12], "(s)"),
        (["65", "70 kg", "80"], [65, 70, 80], "(kg)"),
        (["100 p", "109", "118 e", ":"], [100, 109, 118, None], "Flags after the numbers"),
        (["1.5*", "2", "3[a]", ": c"], [1.5, 2, 3, None], "Flags after the numbers"),
        (["2 kg", "500 g"], ["2 kg", "500 g"], "different units"),
    ],
)
def test_strips_and_notes_unit_or_flag(cells, expected, note):
    values, notes = read_column(cells)
    assert values == expected
    assert note in notes


def test_missing_columns_restricts_missing_codes():
    data = b"glucose,outcome\n0,1\n90,0\n"
    for columns in (["glucose"], [1]):
        frame = read_table(data, "t.csv", missing_codes=["0"], missing_columns=columns).frame
        assert frame.fillna(-1).to_numpy().tolist() == [[-1, 1], [90, 0]]


def test_counts_missing_tokens_in_text_column():
    values, notes = read_column(["red", "NA", "?", "?", " blue "])
    assert values == ["red", None, None, None, "blue"]
    assert "“?” (2×), “NA” (1×)" in notes


def test_notes_invalid_cell_in_numeric_column():
    values, notes = read_column(["5", "7", "Closed", "9"])
    assert values == [5, 7, None, 9]
    assert "“x” (“Closed” in row 4)" in notes


@pytest.mark.parametrize(
    ("cell", "separator", "value"),
    [("1,234", "\t", 1234), ("1,234", ",", 1234), ("1,234", ";", 1.234), ("1.234", ";", 1.234)],
)
def test_notes_interpretation_of_ambiguous_number(cell, separator, value):
    values, notes = read_column([cell, "5"], separator)
    assert values == [value, 5]
    assert f"Ambiguous numbers are read like this: “x” ({cell} → {value})" in notes


def test_decimal_option_resolves_ambiguous_number():
    values, notes = read_column(["1,234", "1.234"], decimal=",")
    assert values == [1.234, 1234]
    assert "Ambiguous" not in notes


def test_infers_decimal_mark_and_date_order_from_other_columns():
    table = read_table(b"a\tb\tc\td\n1,234\t0,5\t01/02/2024\t01/31/2024\n", "t.tsv")
    assert table.decimal == ","
    assert table.frame.loc[0, ["a", "c"]].tolist() == [1.234, pd.Timestamp("2024-01-02")]


@pytest.mark.parametrize(
    "date_text",
    [
        *("2024-03-25", "2024/3/25", "25/03/2024", "3/25/2024", "25.03.2024", "25.03.24"),
        *("3/25/24", "March 25, 2024", "25 MAR 2024", "25-Mar-24", "Mon, 25th March 2024"),
        *("2024年3月25日", "2024-03-25T00:00:00Z", "2024-03-25 01:00+01:00", "3/25/2024 12:00 AM"),
    ],
)
def test_parses_date_formats(date_text):
    day = pd.Timestamp("2024-03-25")
    assert read_column([date_text, "", "2024-03-25"])[0] == [day, None, day]


def test_parses_pm_times():
    assert read_column(["3/25/2024 1:05 pm"])[0] == [pd.Timestamp("2024-03-25 13:05")]


def test_notes_interpretation_of_ambiguous_date():
    values, notes = read_column(["01/02/2024", "03/04/2024"])
    assert values[0] == pd.Timestamp("2024-02-01")
    assert "01/02/2024 → 01 February 2024" in notes


@pytest.mark.parametrize(
    ("other_date", "order", "invalid_cell"),
    [("01/31/2024", "month first", "31/01/2024"), ("31/01/2024", "day first", "01/31/2024")],
)
def test_notes_order_and_invalid_cell_for_conflicting_dates(other_date, order, invalid_cell):
    rows = [f"{date},{other_date}" for date in ("31/01/2024", "01/31/2024", "05/05/2024")]
    table = read_table("\n".join(["x,y", *rows]).encode(), "t.csv")
    assert table.frame["x"].dropna().dt.day.tolist() == [31, 5]
    assert f"Dates are read {order} in “x”, “y”." in table.notes
    assert f"missing in “x” (“{invalid_cell}”" in " ".join(table.notes)


def test_prefers_first_of_month_for_ambiguous_dates():
    assert read_column(["02/01/2024", "03/01/2024"])[0][1] == pd.Timestamp("2024-03-01")


def test_missing_code_matches_numerically():
    values, notes = read_column(
        ["-200", "-200,0", "1,5", "gone"], ";", missing_codes=["-200", "gone"]
    )
    assert values == [None, None, 1.5, None]
    assert "“-200” (2×)" in notes


@pytest.mark.parametrize(
    ("cells", "column_type", "expected"),
    [
        (["1.50", "2"], "text", ["1.50", "2"]),
        (["007", "x", "y"], "number", [7, None, None]),
        (["2024-01-31", "x", "y"], "date", [pd.Timestamp("2024-01-31"), None, None]),
        (
            ["20240131", "20240201"],
            "date",
            [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-01")],
        ),
    ],
)
def test_column_types_option_overrides_inference(cells, column_type, expected):
    values, notes = read_column(cells, column_types={"x": column_type})
    assert values == expected
    assert "the type that you chose: “x”" in notes


def test_maps_each_column_type_to_one_dtype():
    table = read_table(b"n,t,d,e\n1,a,2024-01-31,\n2,b,2024-02-01,\n", "t.csv")
    assert table.column_types == {"n": "number", "t": "text", "d": "date", "e": "number"}
    assert list(map(str, table.frame.dtypes)) == ["float64", "str", "datetime64[us]", "float64"]
    assert isinstance(table.frame.index, pd.RangeIndex)


def test_bounds_note_count_and_length_for_wide_table():
    rows = [",".join([cell] * 20) for cell in ("a", "$1", "$2", "$3", "oops", "NA", "$4")]
    notes = read_table("\n".join(rows).encode(), "t.csv").notes
    assert len(notes) <= 6
    assert max(map(len, notes)) < 250
