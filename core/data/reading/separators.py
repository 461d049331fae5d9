"""Detect the separator by scoring how consistently each candidate splits the first rows."""

import contextlib
import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain, islice

import pandas as pd

from core.data.reading.cell_types import MISSING_VALUE, NUMBER, TEXT, classify_cells
from core.data.reading.grid import split_rows
from core.data.reading.suffixes import NUMBER_WITH_UNIT_PATTERN

# In order of priority: commas and spaces also occur inside numbers and sentences.
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "vertical bar", ",": "comma", " ": "spaces"}
EXCEL_HINT = re.compile(r'"?sep=([,;|\t ])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
SAMPLE_ROWS = 200
SAMPLE_CELLS = 10_000
SAMPLE_CHARACTERS = 200_000
TOP_ROWS = 10


@dataclass(frozen=True)
class SeparatorScore:
    separator: str
    # From 0 to 2: the share of rows with the typical length, overall plus in the top rows.
    consistency: float
    parsed_digit_share: float  # Share of all digits that are in numeric or date cells.


def find_separator(text: str) -> str | None:
    """Return the best separator, or None if the file has one column."""
    sample = text[:SAMPLE_CHARACTERS].replace("\0", "")
    if _is_single_value_column(sample):
        return None
    scores = [score for separator in SEPARATORS if (score := _score_separator(sample, separator))]
    delimiter_scores = [score for score in scores if score.separator != " "]
    if delimiter_scores and scores[-1].separator == " ":
        # Spaces also occur in text, so they must yield clearly more numeric cells.
        best_share = max(score.parsed_digit_share for score in delimiter_scores)
        best_consistency = max(score.consistency for score in delimiter_scores)
        gain = scores[-1].parsed_digit_share - best_share
        min_gain = 0 if scores[-1].consistency > best_consistency else 0.3
        if gain <= min_gain or (delimiter_scores[0].separator == "\t" and "  " not in sample):
            scores = delimiter_scores
    best = max(
        scores, key=lambda score: score.consistency + score.parsed_digit_share / 11, default=None
    )
    return best.separator if best else None


def _split_sample(sample: str, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with contextlib.suppress(csv.Error):  # `make_grid` reports the error with its row number.
        for row in islice(split_rows(sample, separator), SAMPLE_ROWS):
            rows.append([cell.strip() for cell in row])
    return rows


def _is_single_value_column(sample: str) -> bool:
    """Return True for a single column whose values contain separators: 1,5 or January 3, 2016."""
    lines = [row[0] for row in _split_sample(sample, "\0") if any(row)]
    if len(lines) < 2 or '",' in sample:
        return False
    cell_types, _ = classify_cells(pd.Series(lines, dtype="str"))
    first_value_index = int((cell_types != TEXT).argmax())
    if first_value_index == 0:  # Without a header, 1,5 is treated as two columns.
        return bool((cell_types > NUMBER).all())
    # "x,y" above "1,5" names two columns, and so does "x y" above "1 500".
    separator = "," if any("," in line for line in lines[first_value_index:]) else " "
    has_multiple_names = separator in lines[first_value_index - 1] and all(
        separator in line for line in lines[first_value_index : first_value_index + 5]
    )
    has_multiple_names |= bool(re.search(r"[\t;|]|,\S", lines[first_value_index - 1]))
    # Stripping makes a row with empty last cells look like one value, if tabs separate them.
    has_multiple_names |= "\t" in lines[0] and "\t" in lines[1]
    return not has_multiple_names and bool(
        (cell_types[first_value_index:] != TEXT).mean() > 0.8 and cell_types.max() > MISSING_VALUE
    )


def _score_separator(sample: str, separator: str) -> SeparatorScore | None:
    rows = _split_sample(sample, separator)
    # Ignore title rows above an empty row.
    empty_indices = [
        index for index, row in enumerate(rows[: min(TOP_ROWS, len(rows) // 2)]) if not any(row)
    ]
    rows = [row for row in rows[max(empty_indices, default=0) :] if any(row)] or rows
    lengths = [len(row) for row in rows]
    length_counts = Counter(length for length in lengths if length > 1)
    if not length_counts:
        return None
    typical_length, count = length_counts.most_common(1)[0]
    typical_row_cells = chain.from_iterable(row for row in rows if len(row) == typical_length)
    cells = pd.Series(islice(typical_row_cells, SAMPLE_CELLS), dtype="str")
    digit_counts = cells.str.count("[0-9]")
    cell_types, _ = classify_cells(cells)
    is_value = cell_types > TEXT
    parsed_digit_share = float(
        digit_counts[is_value | cells.str.fullmatch(NUMBER_WITH_UNIT_PATTERN)].sum()
        / max(digit_counts.sum(), 1)
    )

    if separator == " ":
        is_consistent = count == len(rows) and (
            typical_length > 2 or "  " in sample or '" "' in sample
        )
        first_is_name = lengths[0] == 1 and 1 not in lengths[1:]  # As "room" above "Hall 1".
        share = count / len(rows)
        value_share = is_value.sum() / max((cell_types != MISSING_VALUE).sum(), 1)
        has_values = share > 0.7 and value_share > 0.1 and not first_is_name
        is_table = is_consistent or has_values or (share > 0.25 and value_share > 0.6)
    else:
        is_prose = separator == "," and sample.count(",") == sample.count(", ") and lengths[0] == 1
        is_common = 2 * length_counts.total() > len(rows) and not is_prose
        is_table = is_common or (count > 1 and parsed_digit_share > 0.5) or lengths[0] > 2
    top_lengths = lengths[:TOP_ROWS]
    consistency = count / len(rows) + top_lengths.count(typical_length) / len(top_lengths)
    return SeparatorScore(separator, consistency, parsed_digit_share) if is_table else None
