"""The subprocess that opens a workbook. It imports nothing from `core`, so that it starts quickly.

stdin: a JSON line with the request, then the workbook. stdout: a JSON line with the sheet names,
a JSON line with the result, then one sheet as CSV. The names are flushed first, in case of a crash.
"""

import contextlib
import csv
import io
import json
import sys
from itertools import islice
from typing import Any
lazy import resource  # Not available on Windows.

import python_calamine as calamine

MIN_NUMERIC_ROWS = 10
SAMPLE_ROWS = 200


def set_memory_limit(max_bytes: int) -> None:
    if sys.platform != "win32":
        # A core dump would write the uploaded data to disk.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(ValueError, OSError):  # A lower limit may already be set.
            resource.setrlimit(resource.RLIMIT_AS, (max_bytes, max_bytes))


def select_default_sheet(workbook: calamine.CalamineWorkbook) -> calamine.CalamineSheet:
    """Return the first numeric or long sheet, or else the one with most cells; visible first."""
    visible = calamine.SheetVisibleEnum.Visible
    cell_counts: dict[str, int] = {}
    for metadata in sorted(
        workbook.sheets_metadata, key=lambda metadata: metadata.visible != visible
    ):
        if metadata.visible != visible and any(cell_counts.values()):
            break
        sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)
        first_rows = islice(sheet.iter_rows(), SAMPLE_ROWS) if sheet.height else ()
        rows = [[str(cell) for cell in row if cell != ""] for row in first_rows]
        wide_rows = [row for row in rows if len(row) > 1]
        numeric_rows = [
            row for row in wide_rows if any(cell.lstrip("-")[:1].isdigit() for cell in row)
        ]
        if len(numeric_rows) >= MIN_NUMERIC_ROWS or len(wide_rows) > SAMPLE_ROWS / 2:
            return sheet
        cell_counts[metadata.name] = sum(map(len, rows))
    return workbook.get_sheet_by_name(
        max(cell_counts, key=cell_counts.__getitem__), load_merged_cells=False
    )


def format_cell(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.value if isinstance(cell, calamine.CellError) else str(cell)


def convert_sheet(data: bytes, request: dict[str, Any]) -> tuple[dict[str, Any], bytes]:
    workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    print(json.dumps({"sheets": workbook.sheet_names}), flush=True)
    name = dict(enumerate(workbook.sheet_names, 1)).get(request["sheet"], request["sheet"])
    if name is None:
        sheet = select_default_sheet(workbook)
    elif name in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    else:
        return {"error": "no sheet"}, b""
    if sheet.height > request["max_rows"] or sheet.height * sheet.width > request["max_cells"]:
        raise MemoryError
    text = io.StringIO()
    writer = csv.writer(text)
    n_characters = 0
    float_columns: set[int] = set()
    for row in sheet.iter_rows(preserve_errors=True) if sheet.height else ():
        n_characters += writer.writerow(map(format_cell, row))
        float_columns.update(
            number for number, cell in enumerate(row, 1) if type(cell) is float and cell % 1
        )
        if n_characters > request["max_characters"]:
            raise MemoryError
    return {"sheet": sheet.name, "float_columns": list(float_columns)}, text.getvalue().encode()


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    set_memory_limit(request["max_memory_bytes"])
    try:
        response, text = convert_sheet(sys.stdin.buffer.read(), request)
    except MemoryError:
        response, text = {"error": "too large"}, b""
    except calamine.PasswordError:
        response, text = {"error": "password"}, b""
    except BaseException:  # A panic in calamine is not an Exception.
        response, text = {"error": "damaged"}, b""
    sys.stdout.buffer.writelines([json.dumps(response).encode(), b"\n", text])


if __name__ == "__main__":
    main()
