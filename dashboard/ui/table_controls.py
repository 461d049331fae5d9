"""What a lesson needs to show a visitor's own table."""

from collections.abc import Callable
from contextlib import suppress

from core.data.dataset import Dataset
from core.errors import InputError
from dashboard.runtime.executors import get_table_executor
from dashboard.ui.controls import Section
from dashboard.ui.navigation import render_page_link
from dashboard.ui.shared_tables import SHARED_TABLES, render_table_summary
from dashboard.ui.state import get_page
from dashboard.ui.table_choices import select_table
from dashboard.ui.table_session import TABLE_PARAMETERS, UPLOAD, get_table_session
from dashboard.ui.uploader import read_candidate, render_missing_file, render_table_notice


def get_upload_option(accepts: Callable[[int], bool]) -> dict[str, str]:
    """The Data menu's entry for the session's table, if it has one or the link asks for one.

    Call it before `data` is read: a lesson whose data was never chosen opens on the table.
    """
    page, tables = get_page(), get_table_session()
    read_candidate()
    chosen_data = page.settings.peek("data")
    if not (table := tables.table):
        return {UPLOAD: "Your table"} if chosen_data == UPLOAD or tables.reference.table else {}
    if page.state.prefers_upload and not chosen_data:
        with suppress(InputError):
            if accepts(select_table(table).prepare_dataset().n_classes):
                page.settings.update(data=UPLOAD)
    page.state.prefers_upload = False
    return {UPLOAD: f"Your table: {table.upload.name}"}


def select_uploaded_dataset(accepts: Callable[[int], bool]) -> Dataset:
    page, tables = get_page(), get_table_session()
    ignore_settings_of_other_file(tables.fingerprint)
    with page.layout.conclusion:
        render_table_notice()
    try:
        if not (stored_table := tables.table):
            with page.layout.results.container():
                error = render_missing_file()
            raise error
        table = select_table(stored_table, _get_lesson_section)
        dataset = table.prepare_dataset()
        _check_target(dataset, accepts)
    except InputError:
        with page.layout.controls:
            render_page_link("Your data →", "data")
        raise
    finally:
        add_table_to_link()
    page.settings.identities["data"] = table.compute_signature()
    render_table_summary(table, dataset)
    return dataset


def ignore_settings_of_other_file(fingerprint: str = "") -> None:
    """A link's rows, columns and edits hold only for the file that the link was made with."""
    state = get_page().state
    if state.linked_fingerprint not in ("", fingerprint):
        state.settings.ignored_scopes.add("data")


def add_table_to_link() -> None:
    settings, tables = get_page().settings, get_table_session()
    if fingerprint := tables.fingerprint:
        choices = tables.get_choices(fingerprint)
        link = choices.link | choices.settings.unread
        settings.link |= {"file": fingerprint} | link
        # As if the page had read them, so that an error does not restore their earlier values.
        settings.identities |= {name: link.get(name, "") for name in TABLE_PARAMETERS}
        settings.rejected += choices.settings.rejected
        choices.settings.rejected = []
        if table := tables.table:
            table.link = link


def wrap_download(create_file: Callable[[], bytes]) -> Callable[[], bytes]:
    """Files of large tables are created one at a time, and no button retains an expired table."""
    page, table = get_page(), get_table_session().table
    create_file = page.workload.wrap_callback(create_file, b"")
    if shared_table := SHARED_TABLES.get(page.settings.link.get("data", "")):
        executor = get_table_executor(shared_table.parsed.nbytes)
    elif table and "file" in page.settings.link:
        executor = get_table_executor(table.parsed_bytes)
    else:
        return create_file
    return lambda: executor.submit(create_file).result()


def _get_lesson_section(name: str) -> Section:
    return "more" if name in ("split", "split_column") else "hidden"


def _check_target(dataset: Dataset, accepts: Callable[[int], bool]) -> None:
    if not accepts(dataset.n_classes):
        raise InputError(
            f"Your table predicts {dataset.n_classes} classes, which this page cannot show. "
            "Choose other data here, or another target on the Your data page."
            if dataset.n_classes
            else "Your table predicts a number, which this page cannot show. "
            "Choose other data here, or another target on the Your data page."
        )
