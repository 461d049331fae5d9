"""The teacher's tables, which are in every visitor's Data menu.

They are read once, at the start and outside the cache. Their results therefore belong to no
upload: all sessions share them, within the limits for built-in data.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from core.data.dataset import Dataset
from core.data.safeguards import Safeguard
from core.data.upload import resolve_split
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.safeguards import render_compact_safeguards
from dashboard.ui.split_controls import select_strategy
from dashboard.ui.state import get_page
from dashboard.ui.table_choices import SelectedTable


@dataclass(frozen=True)
class SharedTable(SelectedTable):
    title: str
    n_classes: int
    toml_block: str  # declares it in a course file

    def list_safeguards(self) -> tuple[Safeguard, ...]:
        """Without their buttons, since the teacher has made these choices."""
        safeguards = super().list_safeguards()
        return tuple(replace(each, toggled_settings=None, term_settings={}) for each in safeguards)


SHARED_TABLES: dict[str, SharedTable] = {}  # by the value of the query parameter `data`


def list_shared_options(accepts: Callable[[int], bool]) -> dict[str, str]:
    return {
        key: f"Class table: {table.title}"
        for key, table in SHARED_TABLES.items()
        if accepts(table.n_classes)
    }


def select_shared_dataset(key: str) -> Dataset:
    table, page = _select_split(SHARED_TABLES[key]), get_page()
    dataset = table.prepare_dataset()
    if container := page.layout.get_more_settings():
        container.caption(escape_markdown(" ".join([describe_dataset(dataset), *dataset.notes])))
    render_table_summary(table, dataset)
    return dataset


def render_table_summary(table: SelectedTable, dataset: Dataset) -> None:
    """Shows the safeguards, and records the target and the features for exports."""
    page, features = get_page(), ", ".join(dataset.features.columns)
    page.content.settings |= {"Target": dataset.target_name, "Table's features": features}
    with page.layout.footer:
        render_compact_safeguards(table)


def describe_dataset(dataset: Dataset) -> str:
    row_count, feature_count = dataset.features.shape
    return f"Target: “{dataset.target_name}”. Rows: {row_count:,}. Features: {feature_count:,}."


def _select_split(table: SharedTable) -> SharedTable:
    """The teacher's split is the default, and a visitor can compare it with the others."""
    suggested = table.suggestion.split
    if not suggested.columns:
        return table
    split = resolve_split(table.parsed, table.suggestion, table.settings)
    default = split[0] if split else "random"
    strategy = select_strategy(suggested.columns, default, "more", ("data",), suggested.strategy)
    if strategy == default:
        return table
    return replace(table, settings=replace(table.settings, split=strategy, split_column=0))
