"""A session's table: which file it is, the choices for each file, and their part of a link."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields

import streamlit as st

from core.data.upload import TableSettings, Upload
from core.errors import InputError
from dashboard.runtime.upload_store import STORE, StoredTable, TableReference
from dashboard.runtime.uploads import BROWSER_COOKIE, parse_browser_id
from dashboard.ui.state import PageState, get_session

UPLOAD = "upload"  # in place of a built-in data set's key
TABLE_PARAMETERS = tuple(parameter.name for parameter in fields(TableSettings))
MAX_REMEMBERED_FILES = 20


@dataclass(frozen=True)
class Selection:
    """What the controls last showed for a file. It holds no text from the file."""

    columns_hash: int
    settings: TableSettings
    suggested_target: int
    unticked_features: frozenset[int]  # suggested, but not selected


@dataclass
class TableChoices(PageState):
    selection: Selection | None = None


@dataclass
class TableSession:
    reference: TableReference
    choices: dict[str, TableChoices] = field(default_factory=dict)  # by fingerprint; oldest first
    history: list[str] = field(default_factory=list)  # fingerprints of its tables; newest last
    linked_fingerprint: str = ""  # of the file that the current page's link asks for
    received_count: int = 0  # of files; each gives the uploader a new key, which empties it

    @property
    def fingerprint(self) -> str:
        """Of the file that pages should show, whether or not the server has it."""
        return self.linked_fingerprint or "".join(self.history[-1:])

    @property
    def table(self) -> StoredTable | None:
        table = self.reference.table
        return table if table and table.upload.fingerprint == self.fingerprint else None

    def get_choices(self, fingerprint: str) -> TableChoices:
        self.choices[fingerprint] = self.choices.pop(fingerprint, TableChoices())
        others = [key for key in self.choices if key not in self.history]
        for oldest in others[:-MAX_REMEMBERED_FILES]:
            del self.choices[oldest]
        return self.choices[fingerprint]

    def load_choices(self, fingerprint: str, query: Mapping[str, str]) -> None:
        choices = self.get_choices(fingerprint)
        choices.settings.load_link({n: text for n, text in query.items() if n in TABLE_PARAMETERS})
        choices.link = {}

    def record_table(self, fingerprint: str) -> None:
        self.history = [*self.history[1 - MAX_REMEMBERED_FILES :], fingerprint]
        self.linked_fingerprint = ""

    def attach_table(self, fingerprint: str = "") -> None:
        """Take over a table of this browser's, as a reloaded or duplicated tab does."""
        previous = self.reference.table
        STORE.attach_table(self.reference, fingerprint)
        if (table := self.reference.table) and table is not previous:
            self.record_table(table.upload.fingerprint)
            self.load_choices(table.upload.fingerprint, table.link)

    def offer_file(self, name: str, data: bytes) -> None:
        """The next run reads the file, and only then does it replace the table."""
        try:
            STORE.add_candidate(self.reference, Upload(name, data))
        except InputError as error:
            self.report_read_error(name, error)

    def report_read_error(self, name: str, error: InputError) -> None:
        table = self.reference.table
        kept = f" You still have “{table.upload.name}”." if table else ""
        get_session().table_notice = f"“{name}” was not read. {error}{kept}"


def get_table_session() -> TableSession:
    if "fv_table_session" not in st.session_state:
        reference = TableReference(on_expiry=get_session().release_results)
        reference.browser_id = get_browser_id() or reference.browser_id
        tables = st.session_state["fv_table_session"] = TableSession(reference)
        tables.attach_table()
    return st.session_state["fv_table_session"]


def get_browser_id() -> str:
    return parse_browser_id(st.context.cookies.get(BROWSER_COOKIE))


def keep_table_alive() -> None:
    """Call it in every run. The table then lives until this session disconnects."""
    reference = get_table_session().reference
    _watch_connection(id(reference), reference)
    STORE.mark_connected(reference)
    STORE.release_expired()  # in someone else's app, no timer does it


def load_table_link(query: Mapping[str, str]) -> dict[str, str]:
    """On arrival at a page: take the part of `query` that is about a file, and return the rest."""
    session, tables = get_session(), get_table_session()
    if session.page_name != "data":  # only that page has the options that may read it
        STORE.drop_candidate(tables.reference)
    session.table_notice = tables.linked_fingerprint = ""
    if not (fingerprint := query.get("file", "")):
        return dict(query)
    if fingerprint not in tables.history:
        tables.attach_table(fingerprint)
    table = tables.reference.table
    if table and fingerprint != table.upload.fingerprint and fingerprint in tables.history:
        name = table.upload.name
        session.table_notice = f"This address was for an earlier table. You now have “{name}”."
    else:
        tables.linked_fingerprint = fingerprint
        tables.load_choices(fingerprint, query)
    return {name: text for name, text in query.items() if name not in ("file", *TABLE_PARAMETERS)}


@st.cache_resource(scope="session", on_release=STORE.mark_disconnected, show_spinner=False)
def _watch_connection(reference_id: int, _reference: TableReference) -> TableReference:
    """Streamlit releases a session's cached resources when it disconnects."""
    return _reference
