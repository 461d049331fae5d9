"""Excel and OpenDocument workbooks, including damaged and oversized ones."""

import datetime
import io
import sys
import zipfile

import openpyxl
import pytest

from core.data.reading import ReadingOptionsError, limits, read_table
from core.errors import InputError

requires_memory_limit = pytest.mark.skipif(
    sys.platform != "linux", reason="RLIMIT_AS is tested on Linux only"
)


def make_xlsx(hidden=(), **sheets):
    """Each sheet is a list of rows, or a dict from address to value."""
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, content in sheets.items():
        sheet = workbook.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        if isinstance(content, dict):
            for address, value in content.items():
                sheet[address] = value
        else:
            for row in content:
                sheet.append(row)
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


def make_ods(repeat_rows=1, repeat_columns=1):
    xmlns = "urn:oasis:names:tc:opendocument:xmlns"
    content = f"""<office:document-content xmlns:office="{xmlns}:office:1.0"
      xmlns:table="{xmlns}:table:1.0" xmlns:text="{xmlns}:text:1.0"><office:body><office:spreadsheet
      ><table:table table:name="data"><table:table-row><table:table-cell office:value-type="string"
      ><text:p>x</text:p></table:table-cell></table:table-row><table:table-row
      table:number-rows-repeated="{repeat_rows}"><table:table-cell office:value-type="float"
      office:value="1.5" table:number-columns-repeated="{repeat_columns}"/></table:table-row
      ></table:table></office:spreadsheet></office:body></office:document-content>"""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", content)
    return file.getvalue()


def test_preserves_cell_types_and_row_numbers():
    day = datetime.datetime(2024, 2, 1, 13, 30)
    rows = [
        [],
        [None, "Our survey"],
        [None, "id", 2024, "ok", "when", "typed"],
        [None, "007", 1.234, True, day, "1,5"],
        [None, "012", "#DIV/0!", False, day.date(), 2.125],
    ]
    table = read_table(make_xlsx(data=rows), "t.xlsx")
    assert (table.header_row, table.encoding, table.separator) == (3, None, None)
    assert table.frame.fillna({"2024": -1}).to_dict("list") == {
        "id": ["007", "012"],
        "2024": [1.234, -1],
        "ok": ["TRUE", "FALSE"],
        "when": [day, datetime.datetime(2024, 2, 1)],
        "typed": [1.5, 2.125],
    }


def test_reads_first_visible_table_unless_sheet_is_given():
    sheets = {name: [[name, "y"], [1, 2]] for name in ("old", "first", "second")}
    data = make_xlsx(hidden=["old"], blank=[], cover=[["Welcome"]], **sheets)
    table = read_table(data, "t.xlsx")
    assert (table.sheet, table.sheets) == ("first", ("blank", "cover", "old", "first", "second"))
    assert list(read_table(data, "t.xlsx", sheet="second").frame) == ["second", "y"]
    with pytest.raises(InputError, match="no sheet “third”"):
        read_table(data, "t.xlsx", sheet="third")
    with pytest.raises(InputError, match="every cell is empty"):
        read_table(data, "t.xlsx", sheet="blank")


def test_skips_cover_sheet_and_lists_sheets_in_error():
    cover = [["Homework 3"], ["Name:", "A. Student"]]
    data = make_xlsx(cover=cover, marks=[["x", "y"], *([n, n % 7] for n in range(200))])
    table = read_table(data, "t.xlsx")
    assert (table.sheet, table.sheets, len(table.frame)) == ("marks", ("cover", "marks"), 200)
    with pytest.raises(ReadingOptionsError, match="Row 9 is empty") as error_info:
        read_table(data, "t.xlsx", sheet=1, header_row=9)
    assert error_info.value.sheets == ("cover", "marks")


def test_text_cells_use_their_own_decimal_mark():
    rows = [["a", "b", "c", "d"], ["12.400", "3,5", 1.234, 0.5], ["2.650", "7,25", 2.125, 1.5]]
    frame = read_table(make_xlsx(data=rows), "t.xlsx").frame
    assert frame.to_numpy().tolist() == [[12400, 3.5, 1.234, 0.5], [2650, 7.25, 2.125, 1.5]]


def test_reads_opendocument():
    assert read_table(make_ods(repeat_rows=3), "t.ods").frame.to_dict("list") == {"x": [1.5] * 3}


def test_reads_text_file_with_workbook_extension():
    assert read_table(b"a\tb\n1\t2\n", "export.xls").frame.shape == (1, 2)


@pytest.mark.parametrize(
    "data", [make_ods()[:200], b"\xd0\xcf\x11\xe0" + bytes(600)], ids=["zip", "xls"]
)
def test_rejects_damaged_workbook(data):
    with pytest.raises(InputError, match="damaged"):
        read_table(data, "t.xlsx")


@requires_memory_limit
def test_rejects_oversized_cell_range():
    data = make_xlsx(data={"A1": 1, "XFD1048576": 2}, other=[["x"], [1]])
    with pytest.raises(ReadingOptionsError, match="too large") as error_info:
        read_table(data, "t.xlsx")
    assert error_info.value.sheets == ("data", "other")


@requires_memory_limit
def test_rejects_oversized_row_repetition():
    with pytest.raises(InputError, match="too large"):
        read_table(make_ods(repeat_rows=1_000_000, repeat_columns=16_000), "t.ods")


@pytest.mark.parametrize(
    ("limit", "expected_message"),
    [
        ("MAX_UNPACKED_BYTES", "unpacks to more than"),
        ("MAX_SHEET_CHARACTERS", "too large"),
        ("WORKBOOK_TIMEOUT_SECONDS", "too large"),
    ],
)
def test_enforces_workbook_limit(monkeypatch, limit, expected_message):
    monkeypatch.setattr(limits, limit, 0)
    with pytest.raises(InputError, match=expected_message):
        read_table(make_ods(), "t.ods")
