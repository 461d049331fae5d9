"""Option validation and property-based tests of `read_table`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.data.reading import SEPARATORS, read_table
from core.errors import InputError

WESTERN_CSV = "ville,température\nOrléans,12\nBesançon,9\nNîmes,17\n"


@pytest.mark.parametrize(
    ("data", "options", "expected_message"),
    [
        (b"", {}, "is empty"),
        (bytes(range(256)) * 4, {}, "neither text nor a workbook"),
        (WESTERN_CSV.encode("cp1252"), {"encoding": "utf-8"}, "not utf-8 text"),
        (b"a\n1", {"encoding": "rot13"}, "no text encoding called"),
        (b"a\n1", {"separator": "::"}, "separator must be one of"),
        (b"a\n1", {"decimal": ";"}, "decimal must be one of"),
        (b"a\n1", {"header_row": 9}, "Row 9 is empty or past the end"),
        (b"a\n1", {"header_row": -1}, "counts from 1"),
        (b"a\n1", {"column_types": {"b": "text"}}, "no column “b”"),
        (b"a\n1", {"column_types": {"a": "colour"}}, "column_types must be one of"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_input_error_names_cause(data, options, expected_message):
    with pytest.raises(InputError, match=expected_message):
        read_table(data, "t.csv", **options)


CELL_STRATEGIES = {
    "float64": st.floats(allow_nan=False, allow_infinity=False),
    "str": st.lists(st.sampled_from([*'aé字 ,;|"', "b\nc"]), max_size=6).map(
        lambda middle: f"x{''.join(middle)}z"
    ),
    "datetime64[us]": st.datetimes(pd.Timestamp("1900"), pd.Timestamp("2100")),
}


@st.composite
def generate_frames(draw):
    n_rows = draw(st.integers(2, 8))
    key = np.arange(n_rows) + 0.5  # Determines the decimal mark and keeps rows non-empty.
    columns = {"key": pd.Series(key)}
    for index, dtype in enumerate(
        draw(st.lists(st.sampled_from(list(CELL_STRATEGIES)), min_size=1, max_size=4))
    ):
        other_cells = st.lists(
            CELL_STRATEGIES[dtype] | st.none(), min_size=n_rows - 1, max_size=n_rows - 1
        )
        columns[f"field {index}"] = pd.Series(
            [draw(CELL_STRATEGIES[dtype]), *draw(other_cells)], dtype=dtype
        )
    return pd.DataFrame(columns)


@settings(max_examples=25)
@given(
    frame=generate_frames(),
    separator=st.sampled_from(list(SEPARATORS)),
    decimal=st.sampled_from(".,"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_round_trips_pandas_csv(frame, separator, decimal, line_end, encoding):
    missing_token = "NA" if separator == " " else ""
    text = frame.to_csv(
        index=False, sep=separator, decimal=decimal, lineterminator=line_end, na_rep=missing_token
    )
    table = read_table(text.encode(encoding), "t.csv")
    pd.testing.assert_frame_equal(table.frame, frame, check_exact=True)


@given(st.binary(max_size=60) | st.text('a1,;.\t "\n\r-%/:', max_size=60).map(str.encode))
def test_arbitrary_bytes_give_table_or_input_error(data):
    try:
        frame = read_table(data, "t.csv").frame
    except InputError as error:
        assert str(error).endswith(".")
    else:
        assert len(frame) and frame.columns.is_unique and all(frame.columns)
