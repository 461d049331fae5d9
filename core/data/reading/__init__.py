"""Parse a spreadsheet or text file into a typed table, with notes on each decision.

bytes → a grid of text cells (`formats`, `decoding`, `separators`, `workbook`, `arff`, `grid`)
      → named columns (`cell_types`, `header`, `footer`, `column_names`, `layout`)
      → numbers, dates and text (`columns`, `numbers`, `suffixes`, `dates`, `missing`)
"""

from core.data.reading.columns import COLUMN_TYPES
from core.data.reading.decoding import ENCODINGS
from core.data.reading.errors import NoTableError, ReadingOptionsError
from core.data.reading.limits import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, MEGABYTE
from core.data.reading.separators import SEPARATORS
from core.data.reading.table import Table, read_table

__all__ = [
    "COLUMN_TYPES",
    "ENCODINGS",
    "MAX_BYTES",
    "MAX_CELLS",
    "MAX_COLUMNS",
    "MAX_ROWS",
    "MEGABYTE",
    "SEPARATORS",
    "NoTableError",
    "ReadingOptionsError",
    "Table",
    "read_table",
]
