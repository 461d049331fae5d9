"""The text form of edits in a link."""

import pytest

from dashboard.lessons.regression.edits import Edit, format_edits, parse_edits


def test_parse_edits_inverts_format_edits():
    text = "move_3_6_-40.5,add_11_4_1e-07,remove_11"
    edits = (Edit("move", 2, 6, -40.5), Edit("add", 10, 4, 1e-7), Edit("remove", 10))
    assert (parse_edits(text, row_count=10), format_edits(edits)) == (edits, text)


@pytest.mark.parametrize(
    "text",
    ["remove_11", "remove_0", "add_3_1_1", "move_3_1", "move_3_nan_1", "move_3_1e99_1", "x_1", "x"],
)
def test_parse_edits_rejects_invalid_edit(text):
    with pytest.raises((ValueError, KeyError)):
        parse_edits(text, row_count=10)
