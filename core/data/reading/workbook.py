"""Get one sheet of an .xlsx, .xls or .ods workbook as comma-separated text.

A workbook of a few kilobytes can describe billions of cells, and calamine aborts the process
if it cannot allocate them. It therefore runs in a subprocess with a memory limit and a timeout.
"""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.data.reading import limits
from core.data.reading.errors import NoTableError, ReadingOptionsError
from core.data.reading.formatting import format_list, quote_text

WORKER_PATH = Path(__file__).with_name("workbook_worker.py")
ERROR_MESSAGES = {
    "too large": f"The workbook is too large (over {limits.MAX_ROWS:,} rows or "
    f"{limits.MAX_CELLS:,} cells) or damaged. Delete any cells far from the table, or save a part "
    "of the table as CSV.",
    # calamine reports some oversized sheets as an unknown format.
    "damaged": "The file is damaged, not a workbook, or too large because of cells far from the "
    "table. Save just the table as CSV.",
    "no sheet": "The workbook has no sheet {}. Its sheets are {}.",
    "password": "The workbook has a password. Save a copy without one.",
}


@dataclass(frozen=True)
class Sheet:
    name: str
    sheet_names: tuple[str, ...]
    text: str
    float_columns: list[int]  # 1-based columns that contain natively stored non-integers.


def read_sheet(data: bytes, name: str | int | None) -> Sheet:
    request = {
        "sheet": name,
        "max_memory_bytes": limits.WORKBOOK_MEMORY_BYTES,
        "max_rows": limits.MAX_ROWS + limits.SIZE_MARGIN,
        "max_cells": limits.MAX_CELLS,
        "max_characters": limits.MAX_SHEET_CHARACTERS,
    }
    try:
        output = subprocess.run(
            [sys.executable, "-P", WORKER_PATH],  # -P: our numbers.py must not shadow the stdlib's.
            input=json.dumps(request).encode() + b"\n" + data,
            capture_output=True,
            timeout=limits.WORKBOOK_TIMEOUT_SECONDS,
            check=True,
        ).stdout
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        output = (error.stdout or b"").partition(b"\n")[0] or b"{}"
        output += b'\n{"error": "too large"}'
    response: dict[str, Any] = {"sheets": ()}
    while not response.keys() & {"sheet", "error"}:
        line, _, output = output.partition(b"\n")
        response |= json.loads(line)
    sheets = tuple(response["sheets"])
    if "error" not in response:
        return Sheet(response["sheet"], sheets, output.decode(), response["float_columns"])
    message = ERROR_MESSAGES[response["error"]].format(
        quote_text(str(name)), format_list(map(quote_text, sheets))
    )
    has_other_sheets = len(sheets) > 1 or response["error"] == "no sheet"
    raise ReadingOptionsError(message, sheets) if has_other_sheets else NoTableError(message)
