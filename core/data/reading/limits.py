"""Size limits for files, tables and workbooks."""

from core.data.reading.errors import NoTableError
from core.data.reading.formatting import quote_text

MEGABYTE = 2**20  # "MB" in all limits and messages
MAX_BYTES = 50 * MEGABYTE
MAX_ROWS = 500_000
MAX_COLUMNS = 500
MAX_CELLS = 30_000_000
SIZE_MARGIN = 200  # Extra rows and columns allowed until titles and footnotes are removed.

# A workbook is compressed, so its file size does not bound the cost of opening it.
MAX_UNPACKED_BYTES = 500 * MEGABYTE
MAX_SHEET_CHARACTERS = 150_000_000
WORKBOOK_MEMORY_BYTES = 2048 * MEGABYTE
WORKBOOK_TIMEOUT_SECONDS = 60


def check_bytes(data: bytes, name: str) -> None:
    if not data:
        raise NoTableError(f"{quote_text(name)} is empty.")
    if len(data) > MAX_BYTES:
        raise NoTableError(
            f"The table in {quote_text(name)} is larger than {MAX_BYTES // MEGABYTE} MB. "
            "Keep a part of it."
        )


def check_size(n_rows: int, n_columns: int, *, margin: int = 0) -> None:
    """Raise `NoTableError` if a limit is exceeded by more than `margin` rows or columns."""
    if n_rows - margin > MAX_ROWS:
        raise NoTableError(f"The table has more than {MAX_ROWS:,} rows. Keep a part of it.")
    if n_columns - margin > MAX_COLUMNS:
        raise NoTableError(f"The table has more than {MAX_COLUMNS:,} columns. Keep a part of it.")
    if (n_rows - margin) * n_columns > MAX_CELLS:
        raise NoTableError(f"The table has more than {MAX_CELLS:,} cells. Keep a part of it.")
