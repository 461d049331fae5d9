"""The regression page's controls: the data, the edits, and the values in the target's unit."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

from core.data.split import Split
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.lessons.regression.edits import Edit, format_edits, parse_edits
from dashboard.lessons.regression.experiment import LineExperiment
from dashboard.lessons.regression.gestures import PointEditor
from dashboard.lessons.regression.ranges import compute_slider_ranges
from dashboard.lessons.regression.six_points import DEFAULT_POINTS, Coordinates, parse_points
from dashboard.lessons.regression.split_variance import MIN_SPLITS, get_max_splits
from dashboard.lessons.regression.summaries import describe_ignored_edits
from dashboard.ui.controls import (
    Section,
    get_next_seed,
    is_offered,
    select_number,
    select_option,
    select_options,
)
from dashboard.ui.data_controls import select_data
from dashboard.ui.state import create_updater, get_page
from dashboard.ui.surface_controls import list_column_options

DEFAULT_DATA = SplitSettings("boston", n_samples=100, test_size=0.2, split_seed=666)
EDITS_SCOPE = ("data", "feature", "n_samples", "drop_capped")
AXES_SCOPE = ("data", "feature", "unit")
SLIDER_LABELS = {
    "slope": "My slope",
    "intercept": "My intercept",
    "outlier": "Raise one test row by",
}
LABELS = {"feature": "Feature", "unit": "Target unit", **SLIDER_LABELS}
MAX_FEATURE_BUTTONS = 16


def select_experiment(
    *, main: tuple[str, ...] = ("data", "feature"), unused: Collection[str] = ()
) -> LineExperiment:
    """The controls named in `main` are main controls. Those in `unused` only stay in the link."""

    def get_section(name: str) -> Section:
        return "hidden" if name in unused else "main" if name in main else "more"

    data = select_data(
        DEFAULT_DATA, accepts=lambda n_classes: not n_classes, allow_all_rows=True, main=main
    )
    split, units = data.split, data.split.dataset.units
    feature = select_option(
        "feature",
        LABELS["feature"],
        list_column_options(split),
        default=split.ranked_column_keys[0],
        section=get_section("feature"),
        scope=("data",),
    )
    unit = select_option(
        "unit",
        LABELS["unit"],
        {name: name for name in units},
        default=split.dataset.unit,
        buttons=True,
        section=get_section("unit") if len(units) > 1 else "hidden",
        scope=("data",),
    )
    parse = partial(parse_edits, row_count=len(split.y))
    no_edits: tuple[Edit, ...] = ()
    edits = get_page().settings.read(
        "edits", no_edits, parse, scope=EDITS_SCOPE, serialize=format_edits
    )
    experiment = LineExperiment(data.settings, split, feature, unit, edits)
    if edits:
        get_page().content.settings["Edits to the points"] = str(len(edits))

    # The link keeps what was dragged in other views, so that Back does too.
    read_six_points()
    for name in [name for name in SLIDER_LABELS if name not in main]:
        select_target_value(experiment, name, "hidden")
    for name in {*unused, *SLIDER_LABELS} - {*main}:  # they have no effect on what is drawn
        get_page().content.settings.pop(LABELS[name])
    return experiment


def read_six_points() -> Coordinates:
    return get_page().settings.read("points", DEFAULT_POINTS, parse_points)


def select_target_value(experiment: LineExperiment, name: str, section: Section = "main") -> float:
    """A slider in the target's unit. A change of unit converts its value."""

    def convert_value(text: str, old_factor: float) -> float:
        return float(f"{float(text) * experiment.unit_factor / old_factor:.12g}")

    for unit, factor in experiment.split.dataset.units.items():
        if unit != experiment.unit:
            convert = partial(convert_value, old_factor=factor)
            get_page().settings.convert_stored(name, AXES_SCOPE, convert, unit=unit)
    limits = compute_slider_ranges(experiment)[name]
    return select_number(
        name,
        SLIDER_LABELS[name],
        limits.minimum,
        limits.maximum,
        default=limits.default,
        step=limits.step,
        section=section,
        scope=AXES_SCOPE,
    )


def select_residuals(section: Section = "main") -> str:
    options = {"none": "Hide", "lines": "Lines", "squares": "Squares"}
    return select_option(
        "residuals", "Residuals", options, default="lines", buttons=True, section=section
    )


def select_tool() -> str:
    options = {"move": "Move", "add": "Add", "remove": "Remove"}
    help = "Drag to move. Click to add or remove."
    return select_option("tool", "Edit points", options, default="move", buttons=True, help=help)


def select_split_count(split: Split) -> int:
    maximum = get_max_splits(split)
    stops = [*(stop for stop in (MIN_SPLITS, 10, 30, 100, 300) if stop < maximum), maximum]
    return select_number(
        "n_splits", "Splits", MIN_SPLITS, maximum, default=maximum, stops=stops, scope=("data",)
    )


def select_columns(split: Split) -> tuple[str, ...]:
    # A text feature's first category is implied by its others.
    independent = tuple(column.key for column in split.columns if not column.is_first_category)
    return select_options(
        "columns",
        "Features",
        list_column_options(split),
        default=independent,
        buttons=len(split.columns) <= MAX_FEATURE_BUTTONS,
        scope=("data",),
    )


def keep_unread_parameters() -> None:
    """For a view without data: its link keeps the data and the edits, so that Back does too."""
    page = get_page()
    settings = page.settings
    linked = {name: text for name, text in settings.unread.items() if name in page.view_parameters}
    for name, text in (page.state.link | linked).items():
        if name not in settings.identities:
            settings.link[name] = text


def render_buttons(
    experiment: LineExperiment, *, is_editable: bool = False, uses_edits: bool = True
) -> PointEditor:
    """New split, Undo and Undo all. They precede the fit, which the edits can make impossible.

    If the view `is_editable`, Undo is there before the first edit, which then moves nothing.
    """
    page, editor, update_settings = get_page(), PointEditor(experiment), create_updater()
    row = page.layout.controls.container(
        key=page.get_key("fv_buttons"), horizontal=True, wrap=False, gap="xxsmall"
    )

    def render_button(
        label: str, key: str, get_changes: Callable[[], Mapping[str, Any]], disabled: bool = False
    ) -> None:
        get_current_changes = page.workload.wrap_callback(get_changes, frozendict())
        row.button(
            label,
            key=page.get_key(key),
            on_click=lambda: update_settings(**get_current_changes()),
            disabled=disabled,
            size="small",
        )

    settings = DEFAULT_DATA if experiment.split_settings.all_rows else experiment.split_settings
    new_split = {"all_rows": False, "split_seed": get_next_seed(settings.split_seed)}
    has_seed = experiment.split.strategy != "time" or not experiment.split.n_test
    if has_seed and is_offered("split_seed"):
        render_button("New split", "new_split", lambda: new_split)
    if is_editable or experiment.edits:
        render_button("Undo", "undo", editor.undo_edit, disabled=not experiment.edits)
        render_button("Undo all", "undo_all", editor.undo_all_edits, disabled=not experiment.edits)
    if experiment.edits and not uses_edits:
        page.layout.controls.caption(describe_ignored_edits(len(experiment.edits)))
    return editor
