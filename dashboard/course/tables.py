"""Reads a teacher's tables as uploads are read, and declares an upload for a course file."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import msgspec

from core.data.catalog import CATALOG
from core.data.reading import MAX_BYTES, MEGABYTE
from core.data.reading.formatting import format_list, quote_text
from core.data.split import split_dataset
from core.data.upload import (
    ParsedUpload,
    ReadingSettings,
    Suggestion,
    TableSettings,
    Upload,
    check_usable,
    prepare_dataset,
    read_upload,
    suggest_settings,
)
from core.errors import InputError
from dashboard.common.experiments.split_settings import SplitSettings, extract_settings
from dashboard.common.split_summaries import describe_test_rows
from dashboard.course.table_format import TableDeclaration, format_table_block
from dashboard.course.toml_tables import suggest_name
from dashboard.runtime.upload_store import MAX_TOTAL_BYTES
from dashboard.ui.shared_tables import SHARED_TABLES, SharedTable, describe_dataset
from dashboard.ui.table_choices import SelectedTable
from dashboard.ui.table_session import TABLE_PARAMETERS, UPLOAD

MAX_TABLE_COUNT = 20
MAX_STEM_LENGTH = 50
# A course file gives columns by name, and `TableSettings` by number.
READING_COLUMN_FIELDS = ("missing_in", "as_number", "as_text", "as_date")
COLUMN_FIELDS = (*READING_COLUMN_FIELDS, "target", "features", "split_column")
NUMBER_OR_AUTO_FIELDS = ("sheet", "header_row")


def share_file(path: Path) -> list[str]:
    """Share `path` with the suggested settings, under a key that depends only on its name."""
    key = _create_key(path.name)
    key = f"{key}_table" if _is_reserved(key) else key
    return _share_table(TableDeclaration(key, path.name), path)


def share_declared_table(declaration: TableDeclaration, directory: Path) -> list[str]:
    """`directory` holds the course file, which must not publish a file from outside it."""
    path = (directory / declaration.file).resolve()
    if PurePath(declaration.file).anchor or not path.is_relative_to(directory.resolve()):
        raise InputError(
            "“file” must be a relative path that stays within the course file's directory."
        )
    if _is_reserved(declaration.key):
        raise InputError("Built-in data have that key. Choose another.")
    return _share_table(declaration, path)


def declare_upload(table: SelectedTable) -> TableDeclaration:
    """The key depends on the file and its settings, so that blocks with one key are equal."""
    names, defaults = table.parsed.column_names, TableSettings()
    values = {
        n: value for n, value in vars(table.settings).items() if value != getattr(defaults, n)
    }
    for name, value in values.items():
        if name in COLUMN_FIELDS:
            values[name] = names[value] if isinstance(value, int) else tuple(map(names.get, value))
        elif name in NUMBER_OR_AUTO_FIELDS:
            values[name] = int(value)
    digest = hashlib.sha256(repr((table.upload.fingerprint, values)).encode()).hexdigest()
    key = f"{_create_key(table.upload.name)}_{digest[:6]}"
    return TableDeclaration(key, table.upload.name, **values)


def _share_table(declaration: TableDeclaration, path: Path) -> list[str]:
    """Returns what a visitor would be told about the upload. Raises InputError or OSError."""
    upload, block = _read_file(path), format_table_block(declaration)
    if other := SHARED_TABLES.get(declaration.key):
        if (other.toml_block, other.upload.data) == (block, upload.data):
            return []  # each copied step brings its table's block
        raise InputError(f"Another table has the key “{declaration.key}”. Rename one of them.")
    if len(SHARED_TABLES) >= MAX_TABLE_COUNT:
        raise InputError(f"A class may have {MAX_TABLE_COUNT} tables at most.")
    parsed, settings = _parse_upload(upload, declaration)
    tables = [(upload, parsed), *((each.upload, each.parsed) for each in SHARED_TABLES.values())]
    if sum(len(file.data) + cells.nbytes for file, cells in tables) > MAX_TOTAL_BYTES:
        raise InputError(f"A class's tables may take {MAX_TOTAL_BYTES // MEGABYTE} MB in all.")
    suggestion = suggest_settings(parsed, settings.target)
    _check_problem(parsed, suggestion, settings)
    dataset = prepare_dataset(parsed, suggestion, settings)
    split_dataset(dataset, SplitSettings.test_size, SplitSettings.split_seed)  # it may refuse
    title = declaration.title or upload.name
    if any(title == each.title for each in SHARED_TABLES.values()):
        title = f"{title} ({declaration.key})"
    table = SharedTable(upload, parsed, suggestion, settings, title, dataset.n_classes, block)
    SHARED_TABLES[declaration.key] = table
    notes = [
        f"“{title}” is in the Data menu, and data={declaration.key} in links.",
        describe_dataset(dataset),
        *parsed.table.notes,
        *dataset.notes,
        *(safeguard.message for safeguard in table.list_safeguards()),
        describe_test_rows(dataset, True, False),
    ]
    return [note for note in notes if note]


def _read_file(path: Path) -> Upload:
    if not path.is_file():
        raise InputError(f"There is no file at {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"A table may have {MAX_BYTES // MEGABYTE} MB at most.")
    return Upload(path.name, path.read_bytes())


def _parse_upload(
    upload: Upload, declaration: TableDeclaration
) -> tuple[ParsedUpload, TableSettings]:
    values: dict[str, Any] = {
        name: str(value) if name in NUMBER_OR_AUTO_FIELDS else value
        for name, value in msgspec.structs.asdict(declaration).items()
        if name in TABLE_PARAMETERS and value is not None
    }
    columns = {name: values.pop(name) for name in COLUMN_FIELDS if name in values}
    settings = TableSettings(**values)
    parsed = read_upload(upload, extract_settings(settings, ReadingSettings))
    settings = replace(settings, **_find_column_numbers(columns, parsed))
    if not columns.keys().isdisjoint(READING_COLUMN_FIELDS):
        parsed = read_upload(upload, extract_settings(settings, ReadingSettings))
    check_usable(parsed)
    return parsed, settings


def _find_column_numbers(
    columns: Mapping[str, str | tuple[str, ...]], parsed: ParsedUpload
) -> dict[str, Any]:
    numbers = {name: number for number, name in parsed.column_names.items()}

    def find_number(name: str) -> int:
        if name not in numbers:
            hint = (
                suggest_name(name, numbers) or f" It has {format_list(map(quote_text, numbers))}."
            )
            raise InputError(f"The table has no column “{name}”.{hint}")
        return numbers[name]

    return {
        field: find_number(value) if isinstance(value, str) else tuple(map(find_number, value))
        for field, value in columns.items()
    }


def _check_problem(parsed: ParsedUpload, suggestion: Suggestion, settings: TableSettings) -> None:
    """Refuses what the controls of an upload do not offer, and `prepare_dataset` would ignore."""
    if suggestion.target in (settings.features or ()):
        target = parsed.column_names[suggestion.target]
        raise InputError(f"“{target}” is the target, so it cannot be one of the features.")
    if settings.split not in ("time", "group"):
        if settings.split_column:
            raise InputError('“split_column” needs split = "time" or split = "group".')
    elif not (usable := suggestion.split.columns.get(settings.split)):
        raise InputError(f'No column of the table allows split = "{settings.split}".')
    elif settings.split_column and parsed.column_names[settings.split_column] not in usable:
        raise InputError(f"“split_column” must be one of these: {', '.join(usable)}.")


def _create_key(file_name: str) -> str:
    return re.sub(r"[^\w-]+", "_", PurePath(file_name).stem.lower())[:MAX_STEM_LENGTH] or "table"


def _is_reserved(key: str) -> bool:
    return key == UPLOAD or key in CATALOG
