"""Formatting of numbers, names and the messages that all pages share.

For translation, a message is a whole sentence or label. Its slots take only numbers, names (a
method's title, a column's name) and lists of these.
"""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise, starmap

from core.uncertainty import PairedDifference

TIE_TOLERANCE = 1e-9  # a smaller difference is a rounding error
# Probabilities that lessons and exercises use as a limit: "more than half", "reach 90%".
PROBABILITY_THRESHOLDS = (0, 0.5, 0.75, 0.8, 0.9, 0.95, 0.99, 0.999, 1)
MAX_DECIMALS = 10
# Also matches surrogates and the two noncharacters that XML forbids.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# Keyed by (is significant, is positive). Each value is (one row, several rows, R²).
_COMPARISON_TEMPLATES = {
    (True, True): (
        "{a} beats {b} by {n} test row.",
        "{a} beats {b} by {n} test rows.",
        "{a} beats {b} by {n} in test R².",
    ),
    (True, False): (
        "{a} loses to {b} by {n} test row.",
        "{a} loses to {b} by {n} test rows.",
        "{a} loses to {b} by {n} in test R².",
    ),
    (False, True): (
        "{a} is ahead of {b} by {n} test row, which could be luck.",
        "{a} is ahead of {b} by {n} test rows, which could be luck.",
        "{a} is ahead of {b} by {n} in test R², which could be luck.",
    ),
    (False, False): (
        "{a} is behind {b} by {n} test row, which could be luck.",
        "{a} is behind {b} by {n} test rows, which could be luck.",
        "{a} is behind {b} by {n} in test R², which could be luck.",
    ),
}


def format_number(value: float, decimals: int = 4) -> str:
    """Format `value` to fit a card: large values lose decimals, extreme ones get an exponent."""
    magnitude = abs(value)
    if math.isnan(value):
        return "undefined"
    if magnitude and not 1e-5 <= magnitude < 1e12:
        text = f"{value:.{decimals - 1}e}"
    elif 0 < magnitude < 0.01:
        text = f"{value:.{2 - math.floor(math.log10(magnitude))}f}"
    else:
        whole_digits = len(str(int(magnitude)))
        text = f"{value + 0.0:,.{max(0, min(decimals, decimals + 2 - whole_digits))}f}"
    return text.replace("-", "−")


def format_change(before: float, after: float) -> tuple[str, str]:
    """Like `format_number`, with more decimals if the two values would otherwise look equal."""
    for decimals in range(4, MAX_DECIMALS):
        if (first := format_number(before, decimals)) != (second := format_number(after, decimals)):
            return first, second
    return format_number(before), format_number(after)


def format_compact(value: float) -> str:
    """Format with up to two decimals, or with three significant digits below 1."""
    if abs(value) >= 1 or not value:
        return format_number(value, 2)
    return f"{value:.3g}".replace("-", "−")


def format_score(value: float) -> str:
    """Format an accuracy or R² with three decimals."""
    if math.isnan(value) or abs(value) >= 1000:
        return format_number(value)
    return format_fixed(value, 3)


def format_with_margin(score: float, margin: float) -> str:
    """Format as "0.012 ± 0.004" with no-break spaces. An undefined `margin` is omitted."""
    text = format_score(score)
    return text if math.isnan(margin) else f"{text}\xa0±\xa0{format_score(margin)}"


def subtract_rounded(score: float, other_score: float) -> float:
    """The difference of two scores as `format_score` shows them, so that a reader can check it."""
    return round(round(float(score), 3) - round(float(other_score), 3), 3)


def format_fixed(value: float, decimals: int = 2) -> str:
    return f"{value:z.{decimals}f}".replace("-", "−")


def format_percent(share: float, decimals: int = 0) -> str:
    return f"{share:.{decimals}%}"


def count_decimals(value: float, thresholds: Sequence[float], min_decimals: int) -> int:
    """Return the fewest decimals that round `value` neither onto nor across any of `thresholds`."""

    def compare_to_thresholds(number: float) -> list[int]:
        return [(number > t + TIE_TOLERANCE) - (number < t - TIE_TOLERANCE) for t in limits]

    value, limits = float(value), [*map(float, thresholds)]
    for decimals in range(min_decimals, MAX_DECIMALS):
        if compare_to_thresholds(round(value, decimals)) == compare_to_thresholds(value):
            return decimals
    return MAX_DECIMALS


def format_probability(value: float, *thresholds: float) -> str:
    """Format as a decimal that stays on its side of `thresholds` and PROBABILITY_THRESHOLDS."""
    if value > 0.9999:
        return "> 0.9999"
    if value < 0.0001:
        return "< 0.0001"
    return format_fixed(value, count_decimals(value, (*PROBABILITY_THRESHOLDS, *thresholds), 3))


def format_probability_percent(share: float, *thresholds: float) -> str:
    """Like `format_probability`, as a percentage."""
    if share > 0.999:
        return "> 99.9%"
    if share < 0.001:
        return "< 0.1%"
    decimals = count_decimals(share, (*PROBABILITY_THRESHOLDS, *thresholds), 3)
    return format_percent(share, decimals - 2)


def format_vote_shares(shares: Sequence[float], decimals: int = 0) -> list[str]:
    """Format each class's share as a percentage, with more decimals if a lead would look tied."""
    leading = sorted(shares)[-2:]
    thresholds = (0.5, sum(leading) / len(leading))
    digits = max(count_decimals(share, thresholds, decimals + 2) for share in leading)
    return [format_percent(share, digits - 2) for share in shares]


def format_plural(singular: str, plural: str, n: int, **slots: object) -> str:
    """Select a template by `n`, like `ngettext`, and fill in `{n}` and `slots`."""
    return (singular if n == 1 else plural).format(n=f"{n:,}", **slots)


def format_list(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def format_truncated_list(items: Sequence[object], max_items: int = 6) -> str:
    text = ", ".join(map(str, items[:max_items]))
    return f"{text} and {len(items) - max_items:,} more" if len(items) > max_items else text


def join_sentences(*parts: str) -> str:
    return " ".join(part for part in parts if part)


def format_comparison(name: str, other: str, difference: PairedDifference | None) -> str:
    """Compare the test scores of `name` and `other`. Only a significant difference "beats"."""
    if difference is None:
        return ""
    if math.isnan(difference.size):
        return f"{name} cannot be ranked against {other}: R² is undefined on these test rows."
    if abs(difference.size) < TIE_TOLERANCE:
        return f"{name} has the same test score as {other}."
    singular, plural, r2_template = _COMPARISON_TEMPLATES[
        difference.is_significant, difference.size > 0
    ]
    if difference.is_row_count:
        return format_plural(singular, plural, round(abs(difference.size)), a=name, b=other)
    return r2_template.format(a=name, b=other, n=f"{abs(difference.size):.2g}")


def shorten_text(text: str, max_length: int) -> str:
    """Elide the middle of `text`, since survey questions often differ only at the end."""
    if len(text) <= max_length:
        return text
    tail_length = (max_length - 1) // 2
    head, tail = text[: max_length - 1 - tail_length], text[len(text) - tail_length :]
    return f"{head.rstrip()}…{tail.lstrip()}"


def shorten_all(names: Sequence[str], max_length: int) -> list[str]:
    """Shorten `names` to `max_length` characters, keeping distinct names distinct.

    Names that would collide show the part where they differ. If that fails, all are numbered.
    """
    groups = defaultdict(list)
    for name in sorted(set(names)):
        groups[shorten_text(name, max_length)].append(name)
    shortened = {}
    for label, group in groups.items():
        if len(group) == 1:
            shortened[group[0]] = label
            continue
        # In sorted order, a name shares its longest prefix with one of its two neighbors.
        lengths = [0, *starmap(_get_common_prefix_length, pairwise(group)), 0]
        for name, neighbor_lengths in zip(group, pairwise(lengths), strict=True):
            shortened[name] = _shorten_around(name, max(neighbor_lengths), max_length)
    labels = [shortened[name] for name in names]
    if len(set(labels)) < len(shortened):
        return [shorten_text(f"{n}. {label}", max_length) for n, label in enumerate(labels, 1)]
    return labels


def replace_control_characters(text: str) -> str:
    """Replace line breaks and tabs with spaces, and other control characters with U+FFFD.

    XML forbids most of them, so one would make an exported SVG unreadable.
    """
    return _CONTROL_CHARACTER.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)


def _shorten_around(name: str, index: int, max_length: int) -> str:
    """Keep the part of `name` around `index`, from the start of its word if that fits."""
    rest = name[max(name.rfind(" ", 0, index) + 1, index - max_length // 2) :]
    return f"…{rest}" if len(rest) < max_length else f"…{rest[: max_length - 2]}…"


def _get_common_prefix_length(first: str, second: str) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))
