"""Detect footnotes and total rows below a table, without dropping sparse data rows."""

import re

import numpy as np
import pandas as pd

from core.data.reading.cell_types import RowSample
from core.data.reading.numbers import parse_any_decimal

FOOTNOTE_PATTERN = re.compile(
    r"[*#©†]|```|(?:资料|数据)?来源|[注註][:：]|\(?\d+ rows?\b|end of (?:report|file|data)"
    r"|(?:data |last )?(?:sources?|notes?|quelle|fuente|generated|exported|updated)"
    r"(?: ?:| on | by )",
    re.IGNORECASE,
)
TOTAL_LABEL_PATTERN = re.compile(
    r"(?:grand )?totals?:?|sum|summe|gesamt|[合总總][计計]", re.IGNORECASE
)


def count_footnotes(sample: RowSample) -> int:
    """Return the number of trailing footnote rows. A lack of data alone is not sufficient."""
    filled_counts = sample.filled.sum(axis=1)
    first_columns = sample.filled.argmax(axis=1)
    prefixes = [" ".join(row[:3]).strip() for row in sample.text]
    has_marker = np.array([bool(FOOTNOTE_PATTERN.match(prefix)) for prefix in prefixes])
    is_sparse = (2 * filled_counts <= sample.typical_filled_count) | (
        sample.lengths != sample.typical_length
    )
    matches, mismatches = sample.matches.sum(axis=1), sample.mismatches.sum(axis=1)
    lacks_data = np.where(
        has_marker,
        is_sparse | (mismatches >= matches),
        is_sparse & ((matches == 0) | (mismatches > matches)),
    )
    if lacks_data.all():
        return 0
    end = len(filled_counts) - int(lacks_data[::-1].argmin())
    if any(
        mismatches[index] and first_columns[index] for index in range(end + 1, len(filled_counts))
    ):
        return (
            len(filled_counts) - end
        )  # Text scattered across columns: all these rows are footnotes.
    for index in range(end, len(filled_counts)):
        first_column = first_columns[index]
        max_words = max(len(cell.split()) for cell in sample.text[:end, first_column])
        text = sample.text[index, first_column]
        # Title case suggests a name; more words than any cell above suggests a sentence.
        extra_words = 0 if text.istitle() else len(text.split()) - max_words
        follows_empty_row = sample.rows[index] > sample.rows[index - 1] + 1
        has_no_separator = sample.lengths[index] == 1 and (sample.lengths[:end] > 1).all()
        if (
            (has_marker[index] and not has_marker[:end].any())
            or (
                sample.mismatches[index, first_column]
                and filled_counts[index] < sample.typical_filled_count
            )
            or max(extra_words, 0) + follows_empty_row + has_no_separator + (": " in text) > 1
        ):
            return len(filled_counts) - index
    return 0


def has_total_label(body: pd.DataFrame) -> bool:
    return len(body) > 2 and bool(
        TOTAL_LABEL_PATTERN.fullmatch(next(filter(None, body.iloc[-1]), ""))
    )


def is_total_row(body: pd.DataFrame) -> bool:
    """Return whether the last row is a column sum. The label "Total" alone may be a name."""
    last_row = parse_any_decimal(body.iloc[-1].astype("str"))
    for column in last_row.index[last_row.notna() & (last_row != 0)][:3]:
        for decimal in ".,":
            values = parse_any_decimal(body[column], decimal).clip(-1e100, 1e100)
            if np.isclose(values.iloc[:-1].sum(), values.iloc[-1], rtol=0.005):
                return True
    return False
