"""Limits on bytes, rows and columns."""

import pytest

from core.data.reading import MAX_BYTES, MAX_COLUMNS, MAX_ROWS, limits, read_table
from core.errors import InputError


def test_rejects_too_many_bytes():
    with pytest.raises(InputError, match="larger than 50 MB"):
        read_table(bytes(MAX_BYTES + 1), "t.csv")


def test_rejects_too_many_columns():
    with pytest.raises(InputError, match="more than 500 columns"):
        read_table(b",".join([b"1"] * (MAX_COLUMNS + 1)), "t.csv")


def test_rejects_too_many_rows():
    with pytest.raises(InputError, match="more than 500,000 rows"):
        read_table(b"1,2\n" * (MAX_ROWS + 60_000), "t.csv")


def test_limits_exclude_titles_and_empty_columns(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    monkeypatch.setattr(limits, "MAX_COLUMNS", 2)
    data = b"Title\n\na,b,,\n1,2,,\n3,4,,\n"
    assert read_table(data, "t.csv").frame.shape == (2, 2)
    with pytest.raises(InputError, match="more than 2 rows"):
        read_table(data + b"5,6,,\n", "t.csv")
