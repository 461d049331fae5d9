import math

import pytest

from dashboard.lessons.compare.ranking import Gap
from dashboard.lessons.compare.summaries import format_gap


@pytest.mark.parametrize(
    ("gap", "expected"),
    [
        (Gap(-0.054, 0.046), ("−0.054", "0.046")),
        (Gap(0.0472, 0.0468), ("0.0472", "0.0468")),
        (Gap(0.0002, 0.01), ("0.0002", "0.0100")),
        (Gap(0.01, 0.00004), ("0.01000", "0.00004")),
        (Gap(0.1, math.nan), ("0.100", "")),
    ],
)
def test_format_gap_keeps_gap_margin_and_zero_distinct(gap, expected):
    assert format_gap(gap) == expected
