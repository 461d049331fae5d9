"""Shows what was done to keep a table's scores honest, each with a button that reverses it."""

from collections.abc import Iterable

import streamlit as st

from core.data.reading.formatting import quote_text
from core.data.safeguards import Safeguard
from core.data.upload import TableSettings
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.state import get_page, get_session
from dashboard.ui.table_choices import SelectedTable
from dashboard.ui.table_session import get_table_session

# By kind: the button's label while the safeguard is disabled, and while it is enabled.
BUTTON_LABELS: dict[str, tuple[str, ...]] = {
    "leak": ("Leave the leak out", "Show the score with the leak"),
    "repeats": ("Count each row once", "Show the score with the repeats"),
    "id": ("Leave the ids out", "Put the ids back"),
    "codes": ("Take it as missing", "Count it as a number"),
    "possible_codes": ("Take it as missing", "Count it as a number"),
    "possible_id": ("Leave it out", "Put it back"),
    "spellings": ("Merge them", "Keep them apart"),
    "numbers": ("Read as numbers",),
    "perfect": ("Try without", "Put back"),
}
# By kind and `is_enabled`. A lesson collapses these into one line; any other stays visible.
SUMMARIES = {
    ("id", True): "Ids are left out.",
    ("codes", True): "Missing-value codes count as blank.",
    ("spellings", True): "Spellings are merged.",
    ("possible_id", False): "A feature may be an id.",
    ("possible_id", True): "A possible id is left out.",
    ("possible_codes", False): "A value may mean missing.",
    ("possible_codes", True): "A doubtful value counts as blank.",
    ("numbers", False): "Some numbers are read as text.",
}
MAX_TERM_BUTTONS = 8


def render_safeguards(table: SelectedTable, safeguards: Iterable[Safeguard]) -> None:
    fingerprint = table.upload.fingerprint  # a callback must not retain the table

    def update_choices(**values: object) -> None:
        get_session().record_input()
        get_table_session().get_choices(fingerprint).settings.update(**values)

    def render_button(label: str, key: str, settings: TableSettings) -> None:
        st.button(
            escape_markdown(label),
            key=get_page().get_key(key),
            on_click=update_choices,
            kwargs=dict(vars(settings).items() - vars(table.settings).items()),
            size="small",
        )

    for safeguard in safeguards:
        with st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"):
            st.text(safeguard.message, width="stretch")
            if toggled := safeguard.toggled_settings:
                action = "disable" if safeguard.is_enabled else "enable"
                label = BUTTON_LABELS[safeguard.kind][safeguard.is_enabled]
                render_button(label, f"{action}_{safeguard.kind}", toggled)
        if terms := list(safeguard.term_settings.items())[:MAX_TERM_BUTTONS]:
            with st.container(horizontal=True, gap="xxsmall"):
                for index, (name, settings) in enumerate(terms):
                    render_button(f"Put back {quote_text(name)}", f"restore_term_{index}", settings)


def render_compact_safeguards(table: SelectedTable) -> None:
    safeguards = table.list_safeguards()
    minor = [each for each in safeguards if (each.kind, each.is_enabled) in SUMMARIES]
    render_safeguards(table, [each for each in safeguards if each not in minor])
    if minor:
        label = escape_markdown(" ".join(SUMMARIES[each.kind, each.is_enabled] for each in minor))
        with st.popover(label, key=get_page().get_key("safeguards"), type="tertiary", size="small"):
            render_safeguards(table, minor)
