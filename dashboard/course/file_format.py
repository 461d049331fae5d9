"""The course file, as docs/course-files.md describes it."""

import difflib
import re
import tomllib
from collections.abc import Sequence
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlsplit

import msgspec
from msgspec import Meta, Struct

from core.errors import InputError
from dashboard.course.table_format import TableDeclaration, parse_declaration
from dashboard.course.toml_tables import convert_table, format_block, suggest_name
from dashboard.pages import HOME_PAGE

FORMAT_VERSION = 2
HEADER_DESCRIPTION = f'the two lines “format = {FORMAT_VERSION}” and “title = "My course"”'
MAX_FILE_BYTES = 1_000_000
MAX_QUOTED_LENGTH = 80
TEXT_REQUIREMENT = "text in quotes, of 1 to 1,000 characters"
LINK_REQUIREMENT = 'a link in quotes, such as "/bagging?n_estimators=50"'
# For error messages, by field name.
COURSE_REQUIREMENTS = {
    "format": f"a number from 1 to {FORMAT_VERSION}",
    "title": TEXT_REQUIREMENT,
    "chapters": 'a line “[chapters]”, followed by lines such as "Title" = "One sentence."',
    "step": "a line “[[step]]” above each step",
    "table": "a line “[[table]]” above each table",
}
STEP_REQUIREMENTS = {
    "key": "text in quotes, of 1 to 60 small letters, digits, _ and -",
    "chapter": TEXT_REQUIREMENT,
    "question": TEXT_REQUIREMENT,
    "link": LINK_REQUIREMENT,
    "answer": "a number, or one of the choices in quotes",
    "explanation": TEXT_REQUIREMENT,
    "intro": "text in quotes, of at most 1,000 characters",
    "choices": 'a list of two to six texts, each in quotes, such as ["1", "2"]',
    "unit": 'text in quotes, such as "%"',
    "before": LINK_REQUIREMENT,
    "pictures": "a whole number from 1, with no quotes",
    "controls": 'a list of names in quotes, such as ["noise"]',
}

Text = Annotated[str, Meta(min_length=1, max_length=1000)]


class Step(Struct, frozen=True, forbid_unknown_fields=True):
    key: Annotated[str, Meta(pattern=r"^[a-z0-9_-]{1,60}$")]
    chapter: Text
    question: Text
    link: str
    answer: str | Annotated[float, Meta(gt=-1e300, lt=1e300)]
    explanation: Text
    intro: Annotated[str, Meta(max_length=1000)] = ""
    choices: Annotated[tuple[Text, ...], Meta(max_length=6)] = ()
    unit: str = ""
    before: str = ""
    pictures: Annotated[int, Meta(ge=1)] | None = None
    controls: tuple[str, ...] = ()


class Course(Struct, frozen=True, forbid_unknown_fields=True):
    format: int
    title: Text
    steps: tuple[Step, ...] = msgspec.field(name="step")
    summaries: dict[str, str] = msgspec.field(default_factory=dict, name="chapters")
    tables: tuple[TableDeclaration, ...] = msgspec.field(default=(), name="table")

    @property
    def chapters(self) -> dict[str, list[Step]]:
        return {
            title: [step for step in self.steps if step.chapter == title]
            for title in dict.fromkeys(step.chapter for step in self.steps)
        }


def parse_course(data: bytes) -> Course:
    """Raises InputError, which names the step if the error is in one."""
    text = _decode_file(data)
    document = _parse_toml(text)
    if document.get("format") not in range(1, FORMAT_VERSION + 1):
        raise InputError(f"This version reads course files that start with {HEADER_DESCRIPTION}.")
    _check_table_headers(text, document)
    _validate_declarations(document)
    if not (isinstance(tables := document.get("step"), list) and tables):
        raise InputError("The file has no step. Each starts with a line “[[step]]”.")
    steps: list[Step] = []
    for number, table in enumerate(tables, start=1):
        try:
            step = convert_table(table, Step, STEP_REQUIREMENTS)
            _validate_step(step, steps)
        except InputError as error:
            raise InputError(format_step_message(number, _get_key(table), error)) from error
        steps.append(step)
    try:
        course = convert_table(document, Course, COURSE_REQUIREMENTS)
    except InputError as error:
        raise InputError(f"Above the first step: {error}") from error
    if course.format > 1 and (warnings := list_chapter_warnings(course)):
        raise InputError(warnings[0])
    return course


def list_chapter_warnings(course: Course) -> list[str]:
    """Likely misspellings. Format 1 allows them, and later formats refuse them."""
    titles = list(course.chapters)
    warnings = [
        f"No step has the chapter “{title}” of [chapters].{suggest_name(title, titles)}"
        for title in course.summaries
        if title not in titles
    ]
    for index, title in enumerate(titles):
        # "Week 1" and "Week 2" are similar on purpose.
        others = [t for t in titles[:index] if re.findall(r"\d+", t) == re.findall(r"\d+", title)]
        for other in difflib.get_close_matches(title, others, n=1, cutoff=0.8):
            if not {title, other} <= course.summaries.keys():
                message = (
                    f"“{other}” and “{title}” are two chapters. Is one misspelt? "
                    "If not, list both under [chapters]."
                )
                number, step = next(
                    pair for pair in enumerate(course.steps, start=1) if pair[1].chapter == title
                )
                warnings.append(format_step_message(number, step.key, message))
    return warnings


def format_step_message(number: int, key: object, message: object) -> str:
    return f"Step {number} (“{key}”): {message}" if key else f"Step {number}: {message}"


def format_table_message(number: int, key: object, message: object) -> str:
    return f"Table {number} (“{key}”): {message}" if key else f"Table {number}: {message}"


def parse_link(link: str) -> tuple[str, dict[str, str]]:
    """The page's name and the query parameters. Any host and base path are ignored."""
    parts = urlsplit(link)
    query = dict(parse_qsl(parts.query, keep_blank_values=True))
    query.pop("present", None)
    return parts.path.rpartition("/")[2] or HOME_PAGE, query


def format_step_template(key: str, chapter: str, link: str, controls: Sequence[str]) -> str:
    """A step to paste into a course file, with placeholder texts."""
    fields = {
        "key": key,
        "chapter": chapter,
        "intro": "What a student must know first.",
        "question": "What will happen?",
        "choices": ["This", "That"],
        "answer": "This",
        "explanation": "Why it happens.",
        "link": link,
        "controls": controls,
    }
    return format_block("step", fields)


def _decode_file(data: bytes) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"A course file may have {MAX_FILE_BYTES:,} bytes at most.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError("A course file must be saved as UTF-8.") from error


def _parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        lines = text.rstrip().split("\n")[: error.lineno]
        advice = 'Write name = "text", with straight quotes, and close each quote and bracket.'
        if error.msg.startswith("Cannot"):  # overwrite a value, or declare a table twice
            advice = "It repeats a name. Each step must start with a line “[[step]]”."
        elif "\\" in lines[-1]:
            advice += " Write a backslash twice."
        quoted = lines[-1].strip()[:MAX_QUOTED_LENGTH]
        message = f"Line {len(lines)} is not valid TOML: “{quoted}”. {advice}"
        headers = [line.strip() for line in lines if line.strip().startswith("[[")]
        if headers and headers[-1].startswith("[[step]"):
            number = sum(header.startswith("[[step]") for header in headers)
            message = format_step_message(number, None, message)
        raise InputError(message) from error


def _check_table_headers(text: str, document: dict[str, Any]) -> None:
    invalid_names = document.keys() - COURSE_REQUIREMENTS.keys()
    invalid_names |= {name for name in ("step", "table") if isinstance(document.get(name), dict)}
    for number, line in enumerate(text.split("\n"), start=1):
        if (header := re.match(r"\s*(\[+\s*([\w-]+)\s*\]+)", line)) and header[2] in invalid_names:
            raise InputError(
                f"Line {number} has “{header[1]}”. Each step starts with “[[step]]”, each table "
                "with “[[table]]”, and the chapters' sentences with “[chapters]”."
            )


def _validate_declarations(document: dict[str, Any]) -> None:
    tables = document.get("table")
    if tables is not None and document["format"] == 1:
        raise InputError("A file with “[[table]]” must start with “format = 2”.")
    for number, table in enumerate(tables if isinstance(tables, list) else (), start=1):
        try:
            parse_declaration(table)
        except InputError as error:
            raise InputError(format_table_message(number, _get_key(table), error)) from error


def _get_key(table: object) -> object:
    return table.get("key") if isinstance(table, dict) else None


def _validate_step(step: Step, previous_steps: list[Step]) -> None:
    if any(step.key == other.key for other in previous_steps):
        raise InputError("An earlier step has the same key.")
    chapters = [other.chapter for other in previous_steps]
    if step.chapter in chapters and step.chapter != chapters[-1]:
        raise InputError(
            "The steps of one chapter must stand together. "
            f"This one has “{step.chapter}”, and the one above has “{chapters[-1]}”."
        )
    if step.choices and (len(set(step.choices)) < 2 or step.answer not in step.choices):
        raise InputError("There must be two or more choices, and the answer must be one of them.")
    if not step.choices and isinstance(step.answer, str):
        raise InputError("Without choices, the answer must be a number, with no quotes.")
    if step.pictures and not step.before:
        raise InputError("“pictures” needs a “before” link to take them from.")
