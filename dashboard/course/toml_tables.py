"""Converts between TOML tables and structs, with errors in a teacher's words."""

import difflib
import json
import re
from collections.abc import Iterable, Mapping

import msgspec

from core.errors import InputError


def convert_table[Result](
    table: object, result_type: type[Result], requirements: Mapping[str, str]
) -> Result:
    """`requirements` describes the valid values of each field."""
    if not isinstance(table, dict):
        raise InputError("Each step must start with a line “[[step]]”, and each table “[[table]]”.")
    if name := next((name for name in table if name not in requirements), None):
        raise InputError(f"“{name}” has no meaning here.{suggest_name(name, requirements)}")
    try:
        return msgspec.convert(table, result_type)
    except msgspec.ValidationError as error:
        match = re.search(r"(?:`\$\.|required field `)(\w+)", str(error))
        if not match:
            raise InputError("A line has no name before its “=”.") from error
        name = match[1]
        if name not in table:
            raise InputError(f"“{name}” is missing. It must be {requirements[name]}.") from error
        raise InputError(f"“{name}” must be {requirements[name]}.") from error


def format_block(header: str, fields: Mapping[str, object]) -> str:
    """JSON's strings, numbers and lists are valid TOML, except for a literal U+007F."""
    lines = (f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in fields.items())
    return "\n".join([f"[[{header}]]", *lines, ""]).replace("\x7f", r"\u007f")


def suggest_name(name: str, candidates: Iterable[str]) -> str:
    matches = difflib.get_close_matches(name, list(candidates), n=1)
    return f" Did you mean “{matches[0]}”?" if matches else ""
