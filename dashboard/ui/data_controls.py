"""The controls that choose the data, the split, and one row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from core.data.catalog import CATALOG, DataSettings, load_dataset
from core.data.dataset import Dataset
from core.data.split import Split, split_dataset
from core.errors import InputError
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.common.split_summaries import STRATEGY_LABELS, STRATEGY_QUESTION, describe_test_rows
from dashboard.components.live_slider import Slider
from dashboard.runtime.scheduler import compute_cached
from dashboard.ui.controls import (
    Section,
    get_container,
    render_slider,
    select_flag,
    select_number,
    select_option,
    select_seed,
)
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.shared_tables import SHARED_TABLES, list_shared_options, select_shared_dataset
from dashboard.ui.split_controls import select_strategy
from dashboard.ui.state import get_page
from dashboard.ui.table_controls import (
    get_upload_option,
    ignore_settings_of_other_file,
    select_uploaded_dataset,
)
from dashboard.ui.table_session import UPLOAD

MIN_ROWS_TO_SPLIT = 12
DATA_PARAMETERS = (
    *("data", "n_samples", "noise", "data_seed", "drop_capped"),
    *("split", "test_size", "split_seed"),
)


@dataclass(frozen=True)
class Data:
    settings: SplitSettings
    split: Split


def select_data(
    defaults: SplitSettings,
    *,
    accepts: Callable[[int], bool] = lambda n_classes: True,
    allow_all_rows: bool = False,
    shows_oob: bool = False,
    splits_tiny_data: bool = False,
    main: tuple[str, ...] = ("data",),
) -> Data:
    """`accepts` filters data sets by their number of classes, which is 0 for a number target.

    The controls named in `main` are main controls, and the others stand under More settings.
    With `shows_oob`, the note on dates or groups also qualifies the out-of-bag scores.
    With `allow_all_rows`, a tiny data set trains on all rows by default, unless `splits_tiny_data`.
    """

    def get_section(name: str) -> Section:
        return "main" if name in main else "more"

    options = {key: entry.title for key, entry in CATALOG.items() if accepts(entry.n_classes)}
    options = get_upload_option(accepts) | list_shared_options(accepts) | options
    data = select_option("data", "Data", options, default=defaults.data)
    if data == UPLOAD:
        settings, dataset = DataSettings(data), select_uploaded_dataset(accepts)
    elif data in SHARED_TABLES:
        ignore_settings_of_other_file()
        settings, dataset = DataSettings(data), select_shared_dataset(data)
    else:
        ignore_settings_of_other_file()
        settings = _select_data_settings(data, defaults, get_section)
        dataset = compute_cached(load_dataset, settings)
    split_settings = _select_split_settings(
        settings, dataset, defaults, allow_all_rows, splits_tiny_data, get_section
    )
    has_seed = split_settings.test_share and dataset.split_strategy != "time"
    seed = split_settings.split_seed if has_seed else 0
    split = compute_cached(split_dataset, dataset, split_settings.test_share, seed)
    page = get_page()
    if note := describe_test_rows(dataset, bool(split.n_test), shows_oob):
        page.content.settings[STRATEGY_QUESTION] = STRATEGY_LABELS[split.strategy]
        if not page.display.is_preview:
            page.layout.footer.text(note, width="stretch")
    return Data(split_settings, split)


def select_row(label: str, split: Split, rows: slice) -> int:
    """Choose one of `rows` by its number in the file. Returns its index in the split.

    The query parameter `row` is its position among `rows`, from 1.
    """
    return rows.start + select_row_position(label, split.get_row_numbers(rows))


def select_row_position(label: str, numbers: np.ndarray, scope: Sequence[str] = ("data",)) -> int:
    """Choose one of the row `numbers`. Returns its index among them."""
    page = get_page()
    position = select_number(
        "row", label, 1, len(numbers), default=1, section="hidden", scope=scope
    )
    number = int(numbers[position - 1])
    page.content.settings[label] = str(number)

    def find_row(requested: float) -> dict[str, int]:
        """The other set has the numbers in between, so continue in the same direction."""
        offsets = (numbers - requested) * (1 if requested >= number else -1)
        distances = np.where(offsets >= 0, offsets, np.ptp(numbers) - offsets)
        return {"row": int(distances.argmin()) + 1}

    if container := get_container("row", "main"):
        slider = Slider(label, number, int(numbers.min()), int(numbers.max()))
        render_slider(container, "row", slider, find_row)
    return position - 1


def require_test_rows(split: Split) -> None:
    if not split.n_test:
        raise InputError("This view needs test rows. Switch off “Train on all rows”.")


def _select_data_settings(
    data: str, defaults: SplitSettings, get_section: Callable[[str], Section]
) -> DataSettings:
    entry = CATALOG[data]
    if container := get_page().layout.get_more_settings():
        container.caption(escape_markdown(entry.description))
    if "drop_capped" in entry.settings:
        flag = select_flag("drop_capped", "Drop rows capped at 50", default=True, section="more")
        return DataSettings(data, drop_capped=flag)
    if entry.split_strategy != "random":
        strategy = select_strategy([entry.split_strategy], entry.split_strategy, "more", ("data",))
        return DataSettings(
            data, data_seed=select_seed("data_seed", "Data seed", 42), split=strategy
        )
    if "noise" not in entry.settings:
        return DataSettings(data)
    n_samples = select_number(
        "n_samples", "Rows", 20, 2000, default=defaults.n_samples, step=10, section="more"
    )
    noise = select_number(
        "noise", "Noise", 0.0, 1.0, default=defaults.noise, step=0.01, section=get_section("noise")
    )
    return DataSettings(data, n_samples, noise, select_seed("data_seed", "Data seed", 42))


def _select_split_settings(
    settings: DataSettings,
    dataset: Dataset,
    defaults: SplitSettings,
    allow_all_rows: bool,
    splits_tiny_data: bool,
    get_section: Callable[[str], Section],
) -> SplitSettings:
    is_tiny = dataset.origin != "upload" and len(dataset.target) < MIN_ROWS_TO_SPLIT
    if allow_all_rows and select_flag(
        "all_rows",
        "Train on all rows",
        default=is_tiny and not splits_tiny_data,
        section=get_section("all_rows"),
    ):
        return SplitSettings(**vars(settings), all_rows=True)
    test_size = select_number(
        "test_size",
        "Test share",
        0.05,
        0.5,
        default=defaults.test_size,
        step=0.05,
        section=get_section("test_size"),
    )
    section: Section = "hidden" if dataset.split_strategy == "time" else "more"
    split_seed = select_seed("split_seed", "Split seed", defaults.split_seed, section)
    if section == "hidden":  # it stays in the link, but has no effect
        del get_page().content.settings["Split seed"]
    return SplitSettings(**vars(settings), test_size=test_size, split_seed=split_seed)
