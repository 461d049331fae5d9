"""The errors of `read_table`, distinguished by whether other options could succeed."""

from core.errors import InputError


class NoTableError(InputError):
    """No option can help: the file is of another format, damaged, empty or too large."""


class ReadingOptionsError(InputError):
    """Other options might read this file. `sheets` lists a workbook's sheets to choose from."""

    def __init__(self, message: str, sheets: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.sheets = sheets
