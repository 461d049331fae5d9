"""Extract the table from a grid: drop titles and footnotes, and name the columns."""

from dataclasses import dataclass

import pandas as pd

from core.data.reading.cell_types import analyze_rows
from core.data.reading.column_names import make_unique_names, merge_header_rows
from core.data.reading.footer import count_footnotes, has_total_label, is_total_row
from core.data.reading.formatting import format_list, quote_text
from core.data.reading.grid import Grid
from core.data.reading.header import count_extra_header_rows, find_header, may_be_title
from core.data.reading.limits import check_size
from core.errors import InputError

SAMPLE_ROWS = 200


@dataclass(frozen=True)
class TableBody:
    cells: pd.DataFrame  # Text, labelled as in the grid.
    names: list[str]
    header_row: int  # 0 if there is none.


def extract_table(
    grid: Grid, header_row: int | None, separator: str | None, notes: list[str]
) -> TableBody:
    cells = grid.cells
    if header_row is None:
        sample = analyze_rows(cells.head(SAMPLE_ROWS), grid.lengths)
        header_index, first_index = find_header(sample)
        if header_index is not None and may_be_title(sample, header_index):
            row, next_row = sample.rows[header_index : header_index + 2]
            notes.append(
                f"Ambiguous header: every cell holds words, so row {row} could be a title. If it "
                f"is, choose row {next_row} as the header."
            )
        first_row = int(cells.index[first_index])
        header_row = 0 if header_index is None else first_row
    elif header_row and header_row not in cells.index:
        raise InputError(f"Row {header_row} is empty or past the end. Choose another header row.")
    else:
        first_row = header_row or 1
    first_data_row = first_row + 1 if header_row else first_row
    above, body = cells.loc[: first_row - 1], cells.loc[first_data_row:]
    if header_row:
        check_size(0, int((cells.loc[header_row] != "").sum()))
    if header_row and len(body):
        sample = analyze_rows(body.head(30), grid.lengths)
        extra_header = body.head(count_extra_header_rows(sample))
        # A lone word above the first column's numbers or dates names them, as pandas writes it.
        names_index = sample.mismatches[:, 0] & (sample.filled.sum(axis=1) == 1)
        index_name_rows = extra_header.index[names_index[: len(extra_header)]]
        names, name_rows = merge_header_rows(grid, header_row, extra_header.index, index_name_rows)
        notes.append(
            f"The column names are joined from rows {format_list(name_rows)}."
            if len(name_rows) > 1
            else f"Row {header_row} holds the column names."
        )
        above, unused = (rows.drop(name_rows, errors="ignore") for rows in (above, extra_header))
        _add_row_note("These further header rows are left out: {}.", unused, notes)
        body = _drop_repeated_header(body.iloc[len(extra_header) :], cells.loc[header_row], notes)
    else:
        names = pd.Series("", cells.columns)
        notes.append("No row is used as column names, so the columns are numbered.")
    _add_row_note("These rows above the table are left out: {}.", above, notes)
    if body.empty:
        raise InputError("The table has column names but no rows of data below them.")
    body = _drop_footer(body, grid, notes)
    if n_empty_rows := grid.last_row - first_row + 1 - len(cells.loc[first_row:]):
        notes.append(f"Empty rows are left out ({n_empty_rows:,} in all).")

    lengths = grid.lengths.loc[body.index]
    width = int(lengths.mode().max())
    if header_row:
        shift = _detect_header_shift(names, int(grid.lengths[header_row]), body, lengths)
        names = names.shift(shift, fill_value="")
        width = int(grid.lengths[name_rows].max()) + shift
    if separator != " ":  # Empty cells keep their separator, so the data rows can widen the table.
        width = max(width if header_row else int(lengths.max()), int(lengths.min()))
    _check_row_lengths(body, lengths, width, separator, notes)
    body = body[[column for column in body if names[column] or (body[column] != "").any()]]
    check_size(*body.shape)
    if lengths.max() > body.shape[1]:
        notes.append("The empty columns that have no name are left out.")
    first_column = body.iloc[:, 0] if header_row else None
    return TableBody(body, make_unique_names(names[body.columns], first_column, notes), header_row)


def _add_row_note(template: str, rows: pd.DataFrame, notes: list[str]) -> None:
    if len(rows):
        examples = [
            f"{number} ({quote_text(' '.join(row))})" for number, row in rows.head(2).iterrows()
        ]
        notes.append(template.format(format_list([*examples, *rows.index[2:]])))


def _drop_repeated_header(body: pd.DataFrame, names: pd.Series, notes: list[str]) -> pd.DataFrame:
    """Drop the headers of concatenated files. Numeric names are skipped: they may be data."""
    if len(names) == 1 or not any(name[:1].isalpha() for name in names):
        return body
    repeats = body
    for column, name in names.items():
        if len(repeats):
            repeats = repeats[repeats[column] == name]
    _add_row_note("These rows repeat the header and are left out: {}.", repeats, notes)
    return body.drop(repeats.index) if len(repeats) else body


def _drop_footer(body: pd.DataFrame, grid: Grid, notes: list[str]) -> pd.DataFrame:
    end = len(body) - count_footnotes(analyze_rows(body.tail(SAMPLE_ROWS), grid.lengths))
    _add_row_note(
        "These rows are notes below the table and are left out: {}.", body.iloc[end:], notes
    )
    body = body.iloc[:end]
    if has_total_label(body):
        if is_total_row(body):
            notes.append(f"Row {body.index[-1]} is the total of the rows above, so it is left out.")
            return body.iloc[:-1]
        notes.append(f"Row {body.index[-1]} is called a total but does not add up, so it is kept.")
    elif body.shape[1] > 2 and (body.iloc[-1] != "").sum() == 1:
        notes.append(f"The last row, {body.index[-1]}, has only one cell filled. It is kept.")
    return body


def _detect_header_shift(
    names: pd.Series, header_length: int, body: pd.DataFrame, lengths: pd.Series
) -> int:
    """Return 1 if the header omits R's row-name column, -1 if it has a prefix such as "#", or 0."""
    is_prefix = names.iloc[0] in ("#", "%") or names.iloc[0].endswith(":")
    if is_prefix and (lengths == header_length - 1).all():
        return -1
    is_one_short = (lengths == header_length + 1).all() and header_length + 1 in body.columns
    return int(is_one_short and (body[header_length + 1] != "").any() and body.iloc[:, 0].is_unique)


def _check_row_lengths(
    body: pd.DataFrame, lengths: pd.Series, width: int, separator: str | None, notes: list[str]
) -> None:
    """Raise `InputError` if a row's cells cannot be aligned with the columns."""
    overflows = (body.loc[:, body.columns > width] != "").any(axis="columns")
    is_short = lengths < min(width, body.columns[-1])
    # With whitespace separators an empty cell is undetectable, so a short row is misaligned too.
    is_shifted = overflows | (is_short & (separator == " "))
    if is_shifted.any():
        row = is_shifted.idxmax()
        raise InputError(
            f"Row {row} has {lengths[row]} cells where the table has {width}, so its values cannot "
            "be matched to the columns. Put quotes around text that contains the separator, write "
            "NA in gaps, or choose another separator or header row."
        )
    if is_short.any():
        rows = format_list(lengths.index[is_short])
        notes.append(f"These rows end early, so their last cells count as missing: {rows}.")
