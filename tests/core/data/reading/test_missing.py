"""The user's list of missing-value codes."""

import pytest

from core.data.reading.missing import split_codes


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, ["0", "-1"]) for text in ("0, -1", "0,-1", "0 -1", " 0; -1;", "0, -1,")),
        ("7,8,9", ["7", "8", "9"]),
        ("-200,0", ["-200,0"]),
        ("9,5, -1", ["9,5", "-1"]),
        ("absent, 99", ["absent", "99"]),
        ("no, thanks; under 5", ["no, thanks", "under 5"]),
        (" ", []),
    ],
)
def test_split_codes_separates_lists_but_not_numbers_or_labels(text, expected):
    assert split_codes(text) == expected
