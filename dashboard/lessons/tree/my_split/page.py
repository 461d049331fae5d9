"""The page of "My split": the student chooses each cut, and sees what it gains."""

from functools import partial

from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.common.experiments.tree_nodes import NO, YES
from dashboard.common.surface import SurfaceSettings
from dashboard.lessons.tree.my_split import export, figures, gestures, summaries
from dashboard.lessons.tree.my_split.experiment import (
    Cut,
    Sample,
    SampleTree,
    Trial,
    count_threshold_decimals,
    draw_sample,
    get_default_threshold,
)
from dashboard.ui.controls import (
    Section,
    get_next_seed,
    is_offered,
    render_button_in,
    select_number,
    select_option,
    select_seed,
)
from dashboard.ui.data_controls import Data
from dashboard.ui.export_menu import render_export_menu
from dashboard.ui.results import (
    render_cards,
    render_charts,
    render_conclusion,
    render_hint,
    render_table,
)
from dashboard.ui.state import get_page

PARAMETERS = ("sample_seed", "criterion", "show", "cuts", "leaf", "feature", "threshold")
DISPLAYS = {"table": "Table", "gain": "All cuts", "greedy": "Greedy tree"}
SAMPLE_SCOPE = ("data", "x_axis", "y_axis", "sample_seed")


def render_my_split(data: Data, surface: SurfaceSettings) -> None:
    seed = select_seed("sample_seed", "Sample seed", 0)
    sample = draw_sample(surface.get_grid(data.split), seed)
    criterion = select_criterion(sample)
    show = select_option("show", "Show", DISPLAYS, default="table", buttons=True)
    tree = SampleTree(sample, read_cuts(sample), criterion)
    compares_kept_cuts = show == "greedy" and bool(tree.cuts)
    trial = select_trial(tree, "hidden" if compares_kept_cuts else "main")
    render_buttons(trial, seed, can_keep=show != "greedy")

    if show == "greedy":
        render_comparison(data.settings, tree if compares_kept_cuts else trial.extended_tree)
    else:
        render_trial(data.settings, trial, shows_curve=show == "gain")


def select_criterion(sample: Sample) -> str:
    keys = ("gini", "entropy") if sample.grid.split.n_classes else ("squared_error",)
    return select_option(
        "criterion",
        "Impurity",
        {key: summaries.CRITERION_NAMES[key] for key in keys},
        default="gini",
        buttons=True,
        section="main" if len(keys) > 1 else "hidden",
    )


def read_cuts(sample: Sample) -> tuple[Cut, ...]:
    parse = partial(gestures.parse_cuts, sample)
    settings = get_page().settings
    return settings.read("cuts", (), parse, scope=SAMPLE_SCOPE, serialize=gestures.format_cuts)


def select_trial(tree: SampleTree, section: Section) -> Trial:
    """Each leaf remembers where its cut was, on each feature."""
    sample, grid = tree.sample, tree.sample.grid
    paths, scope = {path: path for path in tree.leaf_predictions}, (*SAMPLE_SCOPE, "cuts")
    path = get_page().settings.read("leaf", max(paths), paths.__getitem__, scope=scope)
    columns = [grid.split.columns[index] for index in grid.column_indices]
    names = {column.key: column.name for column in columns}
    key = select_option(
        "feature",
        "Cut on",
        names,
        default=columns[0].key,
        section=section if len(names) > 1 else "hidden",
        scope=("data",),
    )
    axis = list(names).index(key)
    decimals, (low, high) = count_threshold_decimals(sample, axis), tree.get_bounds(path)[axis]
    default = get_default_threshold(sample.select_leaf(tree.cuts, path), axis)
    threshold = select_number(
        "threshold",
        "Threshold",
        min(default, round(float(low), decimals)),
        max(default, round(float(high), decimals)),
        default=default,
        step=float(f"1e{-decimals}"),
        section=section,
        scope=(*scope, "leaf", "feature"),
    )
    return Trial(tree, Cut(path, axis, threshold))


def render_buttons(trial: Trial, seed: int, can_keep: bool) -> None:
    page = get_page()
    if not is_offered("cuts"):
        return
    row = page.layout.controls.container(horizontal=True, gap="xxsmall")
    buttons = (("Keep, go to yes", "keep_yes", YES), ("Keep, go to no", "keep_no", NO))
    for label, key, branch in buttons if can_keep else ():
        changes = gestures.keep_cut(trial, branch)
        render_button_in(row, label, key, changes, disabled=not trial.divides_rows)
    render_button_in(row, "Undo", "undo", gestures.undo_cut(trial), disabled=not trial.tree.cuts)
    if is_offered("sample_seed"):
        render_button_in(row, "Other rows", "other_rows", {"sample_seed": get_next_seed(seed)})


def render_trial(settings: SplitSettings, trial: Trial, shows_curve: bool) -> None:
    best = trial.find_best() if shows_curve else None
    charts = [figures.plot_trial(trial, best)]
    if shows_curve:
        charts.append(figures.plot_gain_curve(trial, best))

    render_conclusion(summaries.describe_trial(trial, best))
    render_cards(summaries.create_trial_cards(trial, best))
    render_charts(
        *charts,
        drag_cut=partial(gestures.drag_cut, trial),
        click_leaf=partial(gestures.click_leaf, trial),
        pick_cut=lambda click: gestures.move_cut(trial, click.x),
    )
    if not shows_curve:
        render_table("The gain, worked out", summaries.create_worked_table(trial))
    render_hint(
        "Drag the ring. Keep a cut to go on in one of its sides, and click any other leaf to cut "
        "it instead."
    )
    render_export_menu(
        partial(export.write_trial_script, settings, trial),
        partial(export.create_predictions, {"my tree": trial.extended_tree}),
    )


def render_comparison(settings: SplitSettings, mine: SampleTree) -> None:
    greedy = mine.fit_greedy_tree()

    render_conclusion(summaries.describe_comparison(mine, greedy))
    render_cards(summaries.create_comparison_cards(mine, greedy))
    render_charts(
        figures.plot_sample_tree("My tree", mine),
        figures.plot_sample_tree("scikit-learn's greedy tree", greedy),
    )
    render_hint("It may make as many cuts as you did. With two or more, can you beat it?")
    render_export_menu(
        partial(export.write_comparison_script, settings, mine),
        partial(export.create_predictions, {"my tree": mine, "greedy tree": greedy}),
    )
