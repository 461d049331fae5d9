"""How a regression is scored: MSE, RMSE, MAE and R²."""

from dataclasses import replace
from functools import partial

from core.errors import InputError
from dashboard.lessons.regression import export, gestures, summaries, tables
from dashboard.lessons.regression import page_controls as controls
from dashboard.lessons.regression.experiment import (
    LineExperiment,
    fit_line,
    fit_plane,
    move_outlier,
    score_line,
)
from dashboard.lessons.regression.figures import lines, planes
from dashboard.lessons.regression.figures.mean_squares import plot_r2
from dashboard.lessons.regression.figures.points import create_axes
from dashboard.lessons.regression.figures.split_variance import plot_split_scores
from dashboard.lessons.regression.ranges import get_max_outlier_shift
from dashboard.lessons.regression.six_points import compute_worksheet
from dashboard.lessons.regression.split_variance import RepeatedSplitJob
from dashboard.runtime.scheduler import compute_cached, run_jobs, wait_for_result
from dashboard.ui.controls import select_flag, select_option
from dashboard.ui.data_controls import DATA_PARAMETERS
from dashboard.ui.export_menu import render_export_menu
from dashboard.ui.layout import is_full_layout, render_formulas, render_header
from dashboard.ui.navigation import NAVIGATION_PAGES, render_page_link
from dashboard.ui.results import (
    render_cards,
    render_charts,
    render_conclusion,
    render_hint,
    render_table,
)
from dashboard.ui.state import get_page
from dashboard.ui.views import ViewGroup, select_view

VIEWS: dict[str, str | ViewGroup] = {
    "line": "The line",
    "by_hand": "By hand",
    "my_line": "My line",
    "r2": ViewGroup("Scores", "Show", {"r2": "R²", "outlier": "Outlier", "splits": "Many splits"}),
    "several": "Several features",
}
VIEW_ALIASES = {"coefficients": "several"}
PARAMETERS = (
    *(*DATA_PARAMETERS, "all_rows", "feature", "columns", "unit", "residuals", "tool", "edits"),
    *("slope", "intercept", "least_squares", "outlier", "points", "n_splits", "per", "plot"),
)
FORMULAS = {
    r"\mathrm{MSE} = \tfrac1n \sum (y - \hat y)^2": (
        "Mean squared error. y − ŷ is a row's residual: actual minus predicted. "
        "RMSE is the square root of MSE."
    ),
    r"\mathrm{MAE} = \tfrac1n \sum |y - \hat y|": (
        "Mean absolute error: the mean length of the residuals. It is never above RMSE."
    ),
    r"R^2 = 1 - \frac{\mathrm{MSE}}{\mathrm{Var}(y)}": (
        "1 is perfect, 0 is as good as the scored rows' own mean, and below 0 is worse. "
        "Var(y) divides by n, as MSE does."
    ),
    r"b = \frac{\sum (x - \bar x)(y - \bar y)}{\sum (x - \bar x)^2}": (
        "The least-squares slope, from the training rows. The line passes through their means."
    ),
}
INTRODUCTION = "Fit & Vote shows how a model is scored, and why many models can beat one."


def render_page() -> None:
    render_header("How is a line scored?", PARAMETERS)
    render_formulas(FORMULAS)
    match select_view(VIEWS, VIEW_ALIASES):
        case "line":
            render_line()
        case "by_hand":
            render_six_points()
        case "my_line":
            render_my_line()
        case "r2":
            render_r2()
        case "outlier":
            render_outlier()
        case "splits":
            render_many_splits()
        case "several":
            render_several_features()
    render_introduction()


def render_introduction() -> None:
    """For a first visit. It stands beside the charts, so they stay still when it goes."""
    page = get_page()
    is_own_page = NAVIGATION_PAGES.get() and not page.display.key_suffix
    has_defaults = page.display.controls is None and not page.settings.link
    if is_own_page and has_defaults and is_full_layout():
        container = page.layout.links.container(key="fv_introduction", border=True, gap="xxsmall")
        container.caption(INTRODUCTION)
        with container:
            render_page_link("Start the course →", "course")


def render_edited_conclusion(experiment: LineExperiment, conclusion: str) -> None:
    render_conclusion(summaries.describe_edits(len(experiment.edits)), conclusion)


def render_line() -> None:
    experiment = controls.select_experiment()
    residuals, tool = controls.select_residuals(), controls.select_tool()
    editor = controls.render_buttons(experiment, is_editable=True)

    line = fit_line(experiment)

    conclusion = summaries.describe_line(line, experiment)
    render_edited_conclusion(experiment, conclusion)
    render_cards(summaries.create_fit_cards(line, experiment.unit))
    title = lines.format_equation(line, experiment.feature_name)
    charts = lines.plot_line(line, create_axes(experiment), residuals, title, tool)
    render_charts(*charts, **editor.handlers)
    render_hint(
        "A residual is actual minus predicted. Least squares makes the training rows' squared "
        "residuals smallest. Drag a point, and watch the scores."
    )
    render_export_menu(
        partial(export.write_line_script, experiment, line),
        partial(tables.create_predictions_table, experiment, line),
    )


def render_six_points() -> None:
    residuals = controls.select_residuals()
    points = controls.read_six_points()
    controls.keep_unread_parameters()

    worksheet = compute_worksheet(points)

    render_conclusion(summaries.describe_worksheet(worksheet))
    render_cards(summaries.create_worksheet_cards(worksheet))
    render_charts(
        lines.plot_six_points(worksheet, residuals),
        move_point=partial(gestures.move_grid_point, points),
    )
    render_table("Each point's residual", tables.format_worksheet_table(worksheet))
    render_hint(
        "Drag a point, and check the table. For easy sums, the slope is rounded to one decimal, "
        "and so is the best intercept for that slope."
    )
    render_export_menu(
        partial(export.write_worksheet_script, worksheet),
        partial(tables.create_worksheet_table, worksheet),
    )


def render_my_line() -> None:
    experiment = controls.select_experiment(main=("data", "feature", "slope", "intercept"))
    slope = controls.select_target_value(experiment, "slope")
    intercept = controls.select_target_value(experiment, "intercept")
    shows_least_squares = select_flag("least_squares", "Show least squares")
    residuals = controls.select_residuals("more")
    controls.render_buttons(experiment)

    fitted = fit_line(experiment)
    my_line = score_line(fitted.points, slope, intercept)
    least_squares = fitted if shows_least_squares else None

    conclusion = summaries.describe_my_line(my_line, least_squares, experiment.split)
    render_edited_conclusion(experiment, conclusion)
    render_cards(summaries.create_my_line_cards(my_line, least_squares, experiment.unit))
    title = f"My line: {lines.format_equation(my_line, experiment.feature_name)}"
    render_charts(
        lines.plot_my_line(my_line, least_squares, create_axes(experiment), residuals, title),
        drag_handle=partial(gestures.drag_line_handle, experiment, slope, intercept),
    )
    render_hint("Drag the two handles, or use the sliders. How low can you get the training MSE?")
    render_export_menu(
        partial(export.write_line_script, experiment, my_line, is_my_line=True),
        partial(tables.create_predictions_table, experiment, my_line, least_squares),
    )


def render_r2() -> None:
    experiment = controls.select_experiment(main=("data", "feature", "unit"))
    residuals = controls.select_residuals()
    editor = controls.render_buttons(experiment, is_editable=True)

    line = fit_line(experiment)
    baseline = score_line(line.points, 0.0, line.scored.mean)

    render_edited_conclusion(experiment, summaries.describe_r2_formula(line))
    render_cards(summaries.create_r2_cards(line, experiment.unit))
    render_charts(*plot_r2(line, baseline, create_axes(experiment), residuals), **editor.handlers)
    render_hint("R² compares the line's squared residuals with those of always guessing the mean.")
    render_export_menu(
        partial(export.write_line_script, experiment, line),
        partial(tables.create_predictions_table, experiment, line),
    )


def render_outlier() -> None:
    experiment = controls.select_experiment(main=("data", "feature", "outlier"))
    shift = controls.select_target_value(experiment, "outlier")
    residuals = controls.select_residuals()
    controls.render_buttons(experiment)

    line, max_shift = fit_line(experiment), get_max_outlier_shift(experiment)
    outlier = move_outlier(line, shift, max_shift)

    render_edited_conclusion(experiment, summaries.describe_outlier(outlier, shift))
    render_cards(summaries.create_fit_cards(outlier.line, experiment.unit))
    axes = create_axes(experiment)
    axes = replace(axes, y_range=(axes.y_range[0], axes.y_range[1] + max_shift))
    original_y = float(line.points.y[outlier.outlier_index])
    render_charts(
        *lines.plot_outlier(outlier, shift, axes, residuals, experiment.unit),
        drag_outlier=partial(gestures.drag_outlier, experiment, original_y),
    )
    render_hint("Squaring gives a large residual more weight. Which grows more, RMSE or MAE?")
    render_export_menu(
        partial(export.write_line_script, experiment, outlier.line, outlier=outlier, shift=shift),
        partial(tables.create_predictions_table, experiment, outlier.line),
    )


def render_many_splits() -> None:
    experiment = controls.select_experiment(main=("data", "feature", "test_size"), unused=["unit"])
    split = experiment.split
    split_count = controls.select_split_count(split)
    controls.render_buttons(experiment, uses_edits=False)

    job = compute_cached(RepeatedSplitJob, split, experiment.feature)
    scores = job.get_scores(run_jobs(split, [job], split_count))

    render_conclusion(summaries.describe_splits(scores))
    render_cards(summaries.create_split_cards(scores))
    render_charts(*plot_split_scores(scores, split.seed))
    render_hint("A split decides which rows train the line and which test it. Each gets a new fit.")
    render_export_menu(partial(export.write_splits_script, experiment, scores.split_count))


def render_several_features() -> None:
    experiment = controls.select_experiment(main=("data",), unused=["feature"])
    split, unit = experiment.split, experiment.unit
    keys = controls.select_columns(split)
    plots = {"actual": "Actual values", "residuals": "Residuals"}
    plot = select_option("plot", "Against the predictions", plots, default="actual", buttons=True)
    steps = {"deviation": "Standard deviation", "unit": "Unit"}
    per = select_option("per", "Coefficients per", steps, default="deviation", buttons=True)
    controls.render_buttons(experiment, uses_edits=False)
    if not keys:
        raise InputError("Choose at least one feature.")

    plane = wait_for_result(split, fit_plane, split, keys, unit)

    names = [split.columns[split.get_column_index(key)].name for key in keys]
    render_conclusion(summaries.describe_plane(plane, names, per, unit))
    render_cards(summaries.create_fit_cards(plane, unit))
    render_charts(
        planes.plot_predictions(plane, create_axes(experiment), plot == "residuals"),
        planes.plot_coefficients(plane, names, per, unit),
    )
    render_hint("Each bar shows how the prediction changes when only that feature rises.")
    render_export_menu(
        partial(export.write_plane_script, experiment, keys, plane),
        partial(tables.create_predictions_table, experiment, plane),
    )
