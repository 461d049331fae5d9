import random
from unittest.mock import Mock

import numpy as np
import pytest

from core.uncertainty import compute_paired_difference
from dashboard.common import formatting
from dashboard.common.formatting import format_comparison, format_probability, shorten_all


@pytest.mark.parametrize(
    ("win_count", "loss_count", "expected"),
    [
        (0, 0, "A has the same test score as B."),
        (1, 0, "A is ahead of B by 1 test row, which could be luck."),
        (20, 30, "A is behind B by 10 test rows, which could be luck."),
        (6, 0, "A beats B by 6 test rows."),
        (0, 6, "A loses to B by 6 test rows."),
    ],
)
def test_format_comparison_reports_significance(win_count, loss_count, expected):
    counts = [win_count, loss_count, 50]
    y = np.ones(sum(counts), dtype=int)
    first, second = np.repeat([1, 0, 1], counts), np.repeat([0, 1, 1], counts)
    assert format_comparison("A", "B", compute_paired_difference(y, first, second, 2)) == expected


def test_format_probability_does_not_round_to_certainty():
    texts = [format_probability(value) for value in (0.99999, 0.672897, 0.648, 1e-9)]
    assert texts == ["> 0.9999", "0.673", "0.648", "< 0.0001"]


@pytest.mark.parametrize("threshold", [*formatting.PROBABILITY_THRESHOLDS, 0.505])
def test_probability_is_not_rounded_onto_or_across_threshold(threshold):
    generator = random.Random(0)
    for _ in range(200):
        value = threshold + generator.choice([-1, 1]) * 10 ** generator.uniform(-8, -2)
        decimal = format_probability(value, 0.505)
        percent = formatting.format_probability_percent(value, 0.505)
        for text, scale in ((decimal, 1), (percent.removesuffix("%"), 100)):
            if text[0] not in "<>":
                assert np.sign(round(float(text) / scale - threshold, 12)) == np.sign(
                    value - threshold
                )


@pytest.mark.parametrize(
    ("shares", "expected"),
    [
        ([0.5, 0.5], ["50%", "50%"]),
        ([0.4996, 0.5004], ["49.96%", "50.04%"]),
        ([0.402, 0.398, 0.2], ["40.2%", "39.8%", "20.0%"]),
        ([0.25, 0.75], ["25%", "75%"]),
    ],
)
def test_format_vote_shares_shows_tie_only_for_tie(shares, expected):
    assert formatting.format_vote_shares(shares) == expected


@pytest.mark.parametrize("seed", range(20))
def test_shorten_all_keeps_distinct_names_distinct(seed):
    generator = random.Random(seed)
    words = ["How satisfied are you with", "the bus", "the train", "in the last year", "x" * 30]
    names = [" ".join(generator.choices(words, k=generator.randint(1, 5))) for _ in range(12)]
    names, max_length = list(dict.fromkeys(names)), generator.randint(12, 40)
    labels = shorten_all(names, max_length)
    assert len(set(labels)) == len(names)
    assert max(map(len, labels)) <= max_length


def test_shorten_all_shows_where_names_differ_in_input_order():
    template = "How good was the {} that you used last year?"
    names = [template.format(word) for word in ("tram", "bus", "train", "bus")]
    expected = ["…tram that you…", "…bus that you …", "…train that yo…", "…bus that you …"]
    assert shorten_all([*names, "Age"], 15) == [*expected, "Age"]


def test_shorten_all_compares_each_name_only_with_its_neighbors(monkeypatch):
    spy = Mock(wraps=formatting._get_common_prefix_length)
    monkeypatch.setattr(formatting, "_get_common_prefix_length", spy)
    names = [f"{'a' * 87} {index:04} {'b' * 87}" for index in range(490)]
    labels = shorten_all(names, 26)
    assert all(label.startswith(f"…{index:04} ") for index, label in enumerate(labels))
    assert spy.call_count < len(names)


def test_subtract_rounded_matches_formatted_scores():
    for pair in np.random.default_rng(0).uniform(-1, 1, (200, 2)).round(4):
        first, second, gap = (
            float(formatting.format_score(value).replace("−", "-"))
            for value in (*pair, formatting.subtract_rounded(*pair))
        )
        assert gap == pytest.approx(first - second)


def test_format_change_adds_decimals_only_to_show_difference():
    assert formatting.format_change(0.072812, 0.072806) == ("0.072812", "0.072806")
    assert formatting.format_change(0.1652, 0.15291) == ("0.1652", "0.1529")
    assert formatting.format_change(0.1652, 0.1652) == ("0.1652", "0.1652")
