"""Build a unique, non-empty name for each column."""

import pandas as pd

from core.data.reading.formatting import format_list, quote_text
from core.data.reading.grid import Grid
from core.data.reading.header import MAX_EXTRA_HEADER_ROWS

ROW_INDEX = "row index"


def merge_header_rows(
    grid: Grid, header_row: int, rows_below: pd.Index, required_rows: pd.Index
) -> tuple[pd.Series, list[int]]:
    """Return the names and their row numbers.

    Adjacent rows are merged if they add unique names, or are among `required_rows`.
    """
    rows_above = []
    for row in range(header_row - 1, header_row - 1 - MAX_EXTRA_HEADER_ROWS, -1):
        if row not in grid.cells.index or not (grid.cells.loc[row].iloc[1:] != "").any():
            break  # A row with text only in the first column is a title.
        rows_above.append(row)
    header_rows, names = [header_row], grid.cells.loc[header_row]
    for row in (*rows_below, *rows_above):
        joined = _join_rows(grid.cells.loc[sorted([*header_rows, row])])
        if row in required_rows or len({*joined} - {""}) > len({*names} - {""}):
            header_rows, names = sorted([*header_rows, row]), joined
    return names, header_rows


def _join_rows(rows: pd.DataFrame) -> pd.Series:
    """Join `rows` per column. Empty cells above a name are merged cells: fill from the left."""
    names = []
    parts = [""] * len(rows)
    for _, cells in rows.items():
        first_filled = next((index for index, cell in enumerate(cells) if cell), 0)
        parts = [*parts[:first_filled], *cells.iloc[first_filled:]]
        names.append(" ".join(dict.fromkeys(filter(None, parts))))
    return pd.Series(names, rows.columns)


def make_unique_names(
    raw_names: pd.Series, first_column: pd.Series | None, notes: list[str]
) -> list[str]:
    """Replace empty and duplicate names. `first_column` is None if the table has no header."""
    normalized = [" ".join(name.split()) for name in raw_names]
    if (
        first_column is not None
        and normalized[0] in ("", "Unnamed: 0")
        and len(normalized) > 1
        and first_column.is_unique
        and not first_column.str.contains(r"^-?\d*[.,]\d*[1-9]\d*$|^$").any()
    ):
        normalized[0] = ROW_INDEX
        notes.append(f"The first column has no name and only labels the rows: it is “{ROW_INDEX}”.")
    names: list[str] = []
    for position, name in enumerate(normalized, 1):
        unique_name = stem = name or f"column {position}"
        occurrence = 1
        while unique_name in names or (unique_name != name and unique_name in normalized):
            occurrence += 1
            unique_name = f"{stem} ({occurrence})"
        names.append(unique_name)
    renamed = [
        quote_text(unique_name)
        for unique_name, name in zip(names, normalized, strict=True)
        if unique_name != name
    ]
    if renamed and first_column is not None:
        notes.append(
            f"Columns with a blank or repeated name are now called {format_list(renamed)}."
        )
    return names
