"""The course that this process serves: the built-in one, or a teacher's file and tables."""

import sys
from pathlib import Path

from core.errors import InputError
from dashboard.course.file_format import (
    MAX_FILE_BYTES,
    Course,
    format_table_message,
    list_chapter_warnings,
    parse_course,
)
lazy from dashboard.course.link_validation import validate_links
lazy from dashboard.course.tables import share_declared_table, share_file

BUILT_IN_PATH = Path(__file__).with_name("course.toml")

_course: Course | None = None


def get_course() -> Course:
    global _course
    _course = _course or parse_course(BUILT_IN_PATH.read_bytes())
    return _course


def use_course_file(path: Path) -> None:
    """Raises InputError or OSError, and prints warnings. It needs no running server."""
    global _course
    with path.open("rb") as file:
        course = parse_course(file.read(MAX_FILE_BYTES + 1))
    for number, declaration in enumerate(course.tables, start=1):
        try:
            _print_notes(share_declared_table(declaration, path.parent))
        except (OSError, ValueError) as error:
            raise InputError(format_table_message(number, declaration.key, error)) from error
    for warning in [*list_chapter_warnings(course), *validate_links(course)]:
        print(f"Warning about {path}: {warning}", file=sys.stderr)
    _course = course


def use_data_file(path: Path) -> None:
    """Raises InputError or OSError, and prints how the table was read."""
    _print_notes(share_file(path))


def _print_notes(notes: list[str]) -> None:
    if notes:  # standard error escapes the characters that its encoding lacks
        print("\n  ".join(notes), file=sys.stderr)
