"""The controls for how a file is read, and for what is predicted from what.

The choices belong to the file, not to a page. Columns go by number, so a link holds no names.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from core.data.dataset import MAX_CATEGORIES, Dataset
from core.data.reading import ENCODINGS, ReadingOptionsError
from core.data.safeguards import Safeguard, list_safeguards
from core.data.upload import (
    DECIMAL_MARKS_BY_NAME,
    SEPARATORS_BY_NAME,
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
from dashboard.runtime.scheduler import compute_cached
from dashboard.runtime.upload_store import STORE, StoredTable
from dashboard.ui.controls import (
    Section,
    bind_widget,
    get_container,
    select_flag,
    select_option,
    select_options,
)
from dashboard.ui.split_controls import select_strategy
from dashboard.ui.state import CURRENT_PAGE, Content, PageState, get_page
from dashboard.ui.table_session import Selection, get_table_session

type SectionGetter = Callable[[str], Section]  # by the name of a control

AUTO = {"auto": "Automatic"}
MAX_HEADER_ROW, MAX_CODES_LENGTH = 100, 80
HEADER_ROWS = {"0": "No header"} | {str(row): f"Row {row}" for row in range(1, MAX_HEADER_ROW + 1)}
COLUMN_TYPES = {"as_number": "Read as number", "as_text": "Read as text", "as_date": "Read as date"}
SAFEGUARD_FLAGS = {
    "keep_repeats": "Keep repeated rows",
    "keep_codes": "Keep codes such as -999 as numbers",
    "all_codes": "Take doubtful codes such as 99 as missing",
    "keep_spellings": "Keep spellings apart",
}
SHEET_SCOPE = ("sheet",)
TARGET_SCOPE = (*SHEET_SCOPE, "target")
FORMAT_OPTIONS = ("sheet", "encoding", "separator", "decimal", "header_row")


@dataclass(frozen=True)
class SelectedTable:
    upload: Upload
    parsed: ParsedUpload
    suggestion: Suggestion
    settings: TableSettings

    def prepare_dataset(self) -> Dataset:
        return compute_cached(prepare_dataset, self.parsed, self.suggestion, self.settings)

    def list_safeguards(self) -> tuple[Safeguard, ...]:
        return list_safeguards(self.parsed, self.suggestion, self.settings)

    def compute_signature(self) -> str:
        """Changes only if the rows or the features do."""
        settings, row_count = self.settings, len(self.prepare_dataset().target)
        parts = (settings.sheet, settings.header_row, settings.target, settings.task)
        split = (settings.split, settings.split_column, settings.max_categories)
        text = repr((self.upload.fingerprint, *parts, *split, settings.features, row_count))
        return hashlib.sha256(text.encode()).hexdigest()[:16]


def select_table(
    table: StoredTable, get_section: SectionGetter = lambda name: "hidden"
) -> SelectedTable:
    """Read `table` as its choices say. A candidate that is read becomes the session's table."""
    tables = get_table_session()
    choices = tables.get_choices(table.upload.fingerprint)
    with use_choices(choices):
        reading = _select_reading_settings(table.upload, get_section)
        parsed = compute_cached(read_upload, table.upload, reading)
        if tables.reference.table and table is tables.reference.candidate:
            check_usable(parsed)  # otherwise it must not replace the table
        STORE.keep_parsed(tables.reference, table, parsed)
        suggestion, task, features = _select_problem(parsed, choices.selection, get_section)
        split_settings = _select_split(parsed, suggestion, get_section)
        flags: dict[str, Any] = {
            name: select_flag(name, label, section=get_section(name))
            for name, label in SAFEGUARD_FLAGS.items()
        }
        flags["max_categories"] = select_option(
            "max_categories",
            "Features with many categories",
            {None: "Keep all", MAX_CATEGORIES: f"Merge the rarest, to leave {MAX_CATEGORIES}"},
            default=None,
            section=get_section("max_categories"),
        )
    settings = TableSettings(
        **vars(reading),
        target=suggestion.target,
        task=task,
        features=features,
        **split_settings,
        **flags,
    )
    unticked = frozenset(suggestion.features) - {*features}
    choices.selection = Selection(
        _hash_columns(parsed), settings, parsed.suggested_target, unticked
    )
    return SelectedTable(table.upload, parsed, suggestion, settings)


def inherit_choices(upload: Upload) -> None:
    """Give a new file the current table's choices, if it has the same columns."""
    tables = get_table_session()
    previous = tables.choices.get(tables.fingerprint)
    if upload.fingerprint in tables.choices or not (previous and previous.selection):
        return
    selection = previous.selection
    options: dict[str, Any] = {n: getattr(selection.settings, n) for n in FORMAT_OPTIONS}
    # A corrected file may have been saved in another format, so detection is the fallback.
    for reading, dropped in ((ReadingSettings(**options), ()), (ReadingSettings(), FORMAT_OPTIONS)):
        with suppress(InputError):
            parsed = compute_cached(read_upload, upload, reading)
            if _hash_columns(parsed) == selection.columns_hash:
                link = {name: text for name, text in previous.link.items() if name not in dropped}
                link["target"] = str(selection.settings.target)
                tables.load_choices(upload.fingerprint, link)
                return


def _hash_columns(parsed: ParsedUpload) -> int:
    return hash(tuple(parsed.column_names.values()))


@contextmanager
def use_choices(choices: PageState) -> Iterator[None]:
    """Within it, the control functions read and change a file's choices instead of the page's."""
    page, settings = get_page(), choices.settings
    display = replace(page.display, controls=None)
    settings.start_run()
    with CURRENT_PAGE.set(
        replace(page, state=choices, display=display, content=Content(), main_controls=[])
    ):
        try:
            yield
        except InputError:
            choices.keep_unread_link()
            raise
    choices.link, settings.unread = dict(settings.link), {}


def _select_reading_settings(upload: Upload, get_section: SectionGetter) -> ReadingSettings:
    def select(name: str, label: str, options: Mapping[str, str], *scope: str) -> str:
        options, section = {**AUTO, **options}, get_section(name)
        return select_option(name, label, options, default="auto", section=section, scope=scope)

    values: dict[str, Any] = {}
    sheets = _list_sheets(upload)
    if len(sheets) > 1:
        titles = {str(number): title for number, title in enumerate(sheets, start=1)}
        values["sheet"] = select("sheet", "Sheet", titles)
    if not sheets:
        values["encoding"] = select("encoding", "Encoding", ENCODINGS)
        values["separator"] = select("separator", "Separator", {n: n for n in SEPARATORS_BY_NAME})
    values["decimal"] = select("decimal", "Decimal mark", {n: n for n in DECIMAL_MARKS_BY_NAME})
    values["header_row"] = select("header_row", "Header", HEADER_ROWS, *SHEET_SCOPE)
    values["missing"] = _select_missing_codes(get_section("missing"))
    return _select_column_options(upload, ReadingSettings(**values), get_section)


def _list_sheets(upload: Upload) -> tuple[str, ...]:
    """Empty for a text file."""
    try:
        return compute_cached(read_upload, upload, ReadingSettings()).table.sheets
    except ReadingOptionsError as error:
        return error.sheets


def _select_missing_codes(section: Section) -> str:
    codes = get_page().settings.read("missing", "", lambda text: text[:MAX_CODES_LENGTH])
    if container := get_container("missing", section):
        container.text_input(
            "Codes for missing",
            max_chars=MAX_CODES_LENGTH,
            help="Such as -200, or a list: 0, -1",
            **bind_widget("missing", codes),
        )
    return codes


def _select_column_options(
    upload: Upload, reading: ReadingSettings, get_section: SectionGetter
) -> ReadingSettings:
    def select(name: str, label: str, options: Mapping[int, str]) -> tuple[int, ...]:
        section = get_section(name)
        return select_options(name, label, options, default=(), section=section, scope=SHEET_SCOPE)

    names = compute_cached(read_upload, upload, reading).column_names
    values: dict[str, Any] = {}
    if reading.missing:
        values["missing_in"] = select("missing_in", "Which columns have these codes?", names)
    for name, label in COLUMN_TYPES.items():
        values[name] = select(name, label, names)
        names = {number: text for number, text in names.items() if number not in values[name]}
    return replace(reading, **values)


def _select_problem(
    parsed: ParsedUpload, previous: Selection | None, get_section: SectionGetter
) -> tuple[Suggestion, str, tuple[int, ...]]:
    """The suggestion for the selected target, the task, and the features."""
    settings, suggested_target = get_page().settings, compute_cached(_suggest_target, parsed)
    if previous and previous.columns_hash != _hash_columns(parsed):
        previous = None
    if previous and previous.suggested_target != suggested_target:
        # A reading option, such as a code for missing, must not change the target.
        settings.store("target", str(previous.settings.target), SHEET_SCOPE)
    target = select_option(
        "target",
        "Target: the column to predict",
        parsed.column_names,
        default=suggested_target,
        section=get_section("target"),
        scope=SHEET_SCOPE,
    )
    suggestion = compute_cached(suggest_settings, parsed, target)
    tasks = {"classification": "A class", "regression": "A number"}
    suggested = {"classification": "A class (suggested)", "regression": "A number (suggested)"}
    task = select_option(
        "task",
        "Predict",
        tasks | {suggestion.task: suggested[suggestion.task]},
        default=suggestion.task,
        section=get_section("task"),
        scope=TARGET_SCOPE,
    )
    if previous and previous.settings.target != target:
        # Another target has other leaks, so only the user's own exclusions carry over.
        kept = [n for n in suggestion.features if n not in previous.unticked_features]
        settings.convert_stored(
            "features",
            TARGET_SCOPE,
            lambda text: kept or suggestion.features,
            target=str(previous.settings.target),
        )
    features = select_options(
        "features",
        "Features",
        {number: name for number, name in parsed.column_names.items() if number != target},
        default=suggestion.features,
        section=get_section("features"),
        scope=TARGET_SCOPE,
    )
    return suggestion, task, tuple(sorted(features))


def _select_split(
    parsed: ParsedUpload, suggestion: Suggestion, get_section: SectionGetter
) -> dict[str, Any]:
    """The values of `split` and `split_column`."""
    columns = suggestion.split.columns
    strategy = select_strategy(
        columns, suggestion.split.strategy, get_section("split"), TARGET_SCOPE
    )
    if strategy == "random":
        return {"split": strategy}
    numbers = {name: number for number, name in parsed.column_names.items()}
    number = select_option(
        "split_column",
        "The dates are in" if strategy == "time" else "The groups are in",
        {numbers[name]: name for name in columns[strategy]},
        default=numbers[columns[strategy][0]],
        section=get_section("split_column"),
        scope=(*TARGET_SCOPE, "split"),
    )
    return {"split": strategy, "split_column": number}


def _suggest_target(parsed: ParsedUpload) -> int:
    """A function, so that a large table's suggestion waits for its turn in the executor."""
    return parsed.suggested_target
