"""The `[[table]]` blocks of a course file, which came with format 2."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from core.data.dataset import MAX_CATEGORIES
from core.data.reading import ENCODINGS
from core.data.upload import DECIMAL_MARKS_BY_NAME, SEPARATORS_BY_NAME
from core.errors import InputError
from dashboard.course.toml_tables import convert_table, format_block

CHOICES = {
    "encoding": tuple(ENCODINGS),
    "separator": tuple(SEPARATORS_BY_NAME),
    "decimal": tuple(DECIMAL_MARKS_BY_NAME),
    "max_categories": (MAX_CATEGORIES,),
}
# For error messages, by field name.
TABLE_REQUIREMENTS = {
    "key": "text in quotes, of 1 to 60 small letters, digits, _ and -",
    "file": 'a path in quotes, such as "heart.csv"',
    "title": "text in quotes, of 1 to 120 characters",
    "task": '"classification" or "regression"',
    "split": '"random", "time" or "group"',
    "sheet": "a whole number from 1, with no quotes",
    "header_row": "a whole number from 0, with no quotes",
    "missing": 'text in quotes, such as "0, -1"',
    **dict.fromkeys(("target", "split_column"), "a column's name in quotes"),
    **dict.fromkeys(
        ("features", "missing_in", "as_number", "as_text", "as_date"),
        'a list of column names in quotes, such as ["age"]',
    ),
    **dict.fromkeys(("keep_repeats", "keep_codes", "all_codes", "keep_spellings"), "true or false"),
    **{name: " or ".join(map(repr, values)).replace("'", '"') for name, values in CHOICES.items()},
}


class TableDeclaration(Struct, frozen=True, forbid_unknown_fields=True):
    """Beyond `title`, the fields are those of `TableSettings`. None selects the suggestion."""

    key: Annotated[str, Meta(pattern=r"^[\w-]{1,60}\Z")]
    file: Annotated[str, Meta(min_length=1)]
    title: Annotated[str, Meta(min_length=1, max_length=120)] | None = None
    target: str | None = None
    task: Literal["classification", "regression"] | None = None
    features: tuple[str, ...] | None = None
    split: Literal["random", "time", "group"] | None = None
    split_column: str | None = None
    sheet: Annotated[int, Meta(ge=1)] | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: Annotated[int, Meta(ge=0)] | None = None
    missing: str | None = None
    missing_in: tuple[str, ...] | None = None
    as_number: tuple[str, ...] | None = None
    as_text: tuple[str, ...] | None = None
    as_date: tuple[str, ...] | None = None
    keep_repeats: bool | None = None
    keep_codes: bool | None = None
    all_codes: bool | None = None
    keep_spellings: bool | None = None
    max_categories: int | None = None


def parse_declaration(table: object) -> TableDeclaration:
    declaration = convert_table(table, TableDeclaration, TABLE_REQUIREMENTS)
    for name, allowed in (CHOICES | {"key": (declaration.key.lower(),)}).items():
        if getattr(declaration, name) not in (None, *allowed):
            raise InputError(f"“{name}” must be {TABLE_REQUIREMENTS[name]}.")
    return declaration


def format_table_block(declaration: TableDeclaration) -> str:
    fields = msgspec.structs.asdict(declaration)
    return format_block("table", {n: value for n, value in fields.items() if value is not None})
