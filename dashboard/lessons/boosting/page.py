"""Boosting: AdaBoost for classes, and gradient boosting for classes or a number."""

from dataclasses import replace
from functools import partial

from streamlit.delta_generator import DeltaGenerator

from core.data.split import Split
from dashboard.common.cards import describe_rare_class
from dashboard.common.evidence import gather_evidence
from dashboard.common.experiments.prediction_grid import TREE_RESOLUTION, PredictionGrid
from dashboard.common.experiments.predictors import EnsemblePredictor
from dashboard.common.experiments.scores import get_scored_rows
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.common.experiments.thresholds import ModelOutput
from dashboard.common.export.prediction import ScriptModel
from dashboard.common.figures.digits import plot_digit_predictions
from dashboard.common.gestures import GestureHandler
from dashboard.common.surface import SurfaceSettings, move_probe
from dashboard.lessons.boosting import comparison_figures, export, figures, summaries
from dashboard.lessons.boosting import page_controls as controls
from dashboard.lessons.boosting.digit_figures import plot_residual_digits, plot_weighted_digits
from dashboard.lessons.boosting.early_stopping import request_early_stopping
from dashboard.lessons.boosting.experiment import (
    Baseline,
    BoostingExperiment,
    fit_comparison,
    fit_ensemble,
    get_grid_job,
)
from dashboard.lessons.boosting.next_tree import AdaBoostTree, ClassScoreTree, find_next_tree
from dashboard.runtime.scheduler import compute_cached
from dashboard.ui.controls import (
    Section,
    is_offered,
    render_button_in,
)
from dashboard.ui.data_controls import DATA_PARAMETERS, require_test_rows, select_data
from dashboard.ui.errors_view import (
    ERROR_PARAMETERS,
    ErrorsView,
    render_errors_view,
    select_decision_rule,
)
from dashboard.ui.evidence_view import SCATTER_VARIANT, render_compare_link, render_score_scatter
from dashboard.ui.export_menu import render_export_menu
from dashboard.ui.layout import render_formulas, render_header
from dashboard.ui.predict_view import (
    PREDICT_PARAMETERS,
    PREDICT_VARIANT,
    render_predict_view,
    reserve_main_controls,
)
from dashboard.ui.presets import render_presets
from dashboard.ui.results import render_cards, render_charts, render_conclusion, render_hint
from dashboard.ui.row_editor import select_edited_row
from dashboard.ui.surface_controls import SURFACE_PARAMETERS, select_surface
from dashboard.ui.views import select_view

VIEWS = {
    "stages": "Stage by stage",
    "curves": "Curves",
    **SCATTER_VARIANT,
    "errors": "Errors",
    **PREDICT_VARIANT,
}
PARAMETERS = (
    *(*DATA_PARAMETERS, *SURFACE_PARAMETERS, *ERROR_PARAMETERS, *PREDICT_PARAMETERS),
    *("method", "baseline", "tree_class"),
)
WHERE_IT_HELPS = frozendict(view="curves", data="moons")
WHERE_IT_DOES_NOT = frozendict(view="curves", max_depth=4, learning_rate=0.5)
FORMULAS = {
    r"F_m(x) = F_{m-1}(x) + \eta \, h_m(x)": (
        "Gradient boosting, for a number. The sum F starts as the mean of y. Each tree h is fitted "
        "to the residuals y − F, and is added at the learning rate η."
    ),
    r"r = y - p, \quad p = \frac{1}{1 + e^{-F}}": (
        "Gradient boosting, for two classes. The sum F is a score, the log-odds, and p is its "
        "probability. Each tree is fitted to the residuals r, where y is 1 or 0. With more "
        "classes, each has its own score and its own trees."
    ),
    r"h = \frac{\sum r}{\sum p(1 - p)}": (
        "A leaf turns its rows' residuals into a change of the score. With K > 2 classes, that is "
        "multiplied by (K − 1)/K."
    ),
    r"\alpha = \eta \ln \frac{(1 - e)(K - 1)}{e}": (
        "AdaBoost, for K classes. A tree's say α is how much its vote counts. Its weighted error e "
        "is the share of all weight on the rows that it gets wrong."
    ),
    r"w \leftarrow w \cdot \exp(\alpha)": (
        "Each row that the tree gets wrong becomes heavier. Then all weights are scaled to add up "
        "to 1, so the other rows become lighter."
    ),
}


def render_page() -> None:
    layout = render_header("Can trees learn from mistakes?", PARAMETERS)
    render_formulas(FORMULAS)
    view = select_view(VIEWS, {"confusion": "errors"})
    if view == "predict":
        reserve_main_controls("n_estimators")
    else:
        render_presets(WHERE_IT_HELPS, WHERE_IT_DOES_NOT)
    data = select_data(SplitSettings("sine"), allow_all_rows=True)
    config_class = controls.select_method(data.split)
    n_estimators = controls.select_stage_count(data.split, config_class, view)
    button_container = layout.controls.container()
    config = controls.select_config(data.split, config_class, view)
    experiment = BoostingExperiment(data.settings, data.split, config, n_estimators)
    surface = select_surface(data.split)

    match view:
        case "stages":
            render_stages(experiment, surface, button_container)
        case "curves":
            render_curves(experiment, controls.select_baseline(experiment), surface)
        case "test_sets":
            render_test_sets(experiment, controls.select_baseline(experiment))
        case "predict":
            render_predictions(experiment)
        case "errors":
            section: Section = "more" if data.split.n_classes else "main"
            render_errors(experiment, controls.select_baseline(experiment, section))
    render_compare_link()


def render_stages(
    experiment: BoostingExperiment, surface: SurfaceSettings, button_container: DeltaGenerator
) -> None:
    class_index = controls.select_tree_class(experiment)
    split, ensemble = experiment.split, experiment.get_boosting()
    grid = get_grid(split, surface)
    size = fit_ensemble(ensemble, experiment.n_estimators + 1, grid)
    # In a partial result too, the newest tree is the next one, so that both charts stay.
    stage = ensemble.get_stage(max(1, size - 1))
    tree = find_next_tree(ensemble, stage.size, class_index)

    handlers: dict[str, GestureHandler] = {}
    if grid:
        grid_job = get_grid_job(ensemble, grid)
        probe = summaries.describe_probe(grid_job, stage.size, surface.probe)
        charts = [figures.plot_ensemble(grid_job, stage, probe)]
        handlers["probe"] = partial(move_probe, grid)
        if tree:
            tree_grid = SurfaceSettings(*tree.get_axis_keys(grid)).get_grid(split, TREE_RESOLUTION)
            charts.append(figures.plot_next_tree(tree, tree_grid))
    elif isinstance(tree, AdaBoostTree):
        charts = plot_weighted_digits(tree)
    elif isinstance(tree, ClassScoreTree):
        charts = plot_residual_digits(tree)
    else:
        title = figures.format_ensemble_title(ensemble, stage.size)
        charts = [plot_digit_predictions(title, split, stage.predictions, get_scored_rows(split))]

    count = experiment.n_estimators
    has_stopped = ensemble.has_stopped and len(ensemble.members) <= count
    is_last = has_stopped or count >= experiment.max_stages
    changes = {"n_estimators": count + 1}
    if is_offered("n_estimators"):
        render_button_in(button_container, "Add the next tree", "next_tree", changes, is_last)
    render_conclusion(
        describe_rare_class(stage.test),
        summaries.describe_next_tree(tree) if tree else summaries.describe_early_stop(ensemble),
    )
    render_cards(summaries.create_stage_cards(split, stage, tree))
    render_charts(*charts, **handlers)
    render_hint(
        "Boosting adds small trees one by one. Each works on what those before it missed.",
        "More settings shows another class's tree." if experiment.trees_per_stage > 1 else "",
    )
    render_export_menu(
        partial(export.write_stage_script, experiment, stage.size, tree),
        partial(export.create_table, ensemble, stage.size, {"boosting": stage.predictions}),
    )


def render_curves(
    experiment: BoostingExperiment, baseline: Baseline, surface: SurfaceSettings
) -> None:
    split = experiment.split
    comparison = fit_comparison(experiment, baseline, get_grid(split, surface))
    boosting, other = comparison.boosting, comparison.baseline_ensemble
    curve_size = fit_ensemble(boosting, experiment.curve_size)
    last = boosting.get_stage(curve_size)
    baseline_last = other.get_stage(fit_ensemble(other, baseline.get_size(last.size)))
    has_stopped = last.size < curve_size
    evidence = gather_evidence(split, comparison.pair)
    stopping = None if has_stopped else request_early_stopping(experiment)

    charts = [comparison_figures.plot_error_curves(comparison, last, baseline_last, stopping)]
    sizes = {"Boosting": comparison.stage.size, baseline.title: comparison.baseline_stage.size}
    for (name, size), grid_job in zip(sizes.items(), comparison.grid_jobs, strict=False):
        charts.append(comparison_figures.plot_small_surface(name, grid_job, size))
    if has_stopped:
        remark = summaries.format_stop_stage(last)
        charts[0] = replace(charts[0], note=summaries.describe_early_stop(boosting))
    else:
        remark = summaries.describe_best_size(boosting, stopping, last)
    render_conclusion(summaries.describe_comparison(comparison, evidence), remark)
    render_cards(summaries.create_comparison_cards(comparison, evidence))
    render_charts(*charts)
    render_hint(
        baseline.description,
        "Cross-validation scores each stage on training rows that it holds out in turn.",
    )
    addition = partial(
        export.add_error_curves, split=split, stage_count=last.size, stopping=stopping
    )
    render_export_menu(
        partial(export.write_comparison_script, comparison, evidence, addition),
        partial(export.create_comparison_table, comparison),
    )


def render_test_sets(experiment: BoostingExperiment, baseline: Baseline) -> None:
    comparison = fit_comparison(experiment, baseline, wait=True)
    render_score_scatter(
        experiment.split,
        comparison.pair,
        partial(export.write_comparison_script, comparison),
        partial(export.create_comparison_table, comparison),
    )


def render_predictions(experiment: BoostingExperiment) -> None:
    selection, ensemble = select_edited_row(experiment.split), experiment.get_boosting()
    stage = ensemble.get_stage(fit_ensemble(ensemble, experiment.n_estimators))
    print_stages = t'print("By stage:", np.ravel([*model.staged_predict(row)]).tolist())'
    render_predict_view(
        compute_cached(EnsemblePredictor, ensemble, stage.size, "boosting"),
        selection,
        ScriptModel(t"model", print_stages, experiment.split.should_scale(needs_scaling=False)),
        partial(export.write_prediction_script, experiment, stage.size),
        partial(export.create_table, ensemble, stage.size, {"boosting": stage.predictions}),
    )


def render_errors(experiment: BoostingExperiment, baseline: Baseline) -> None:
    split, rule = experiment.split, select_decision_rule(experiment.split)
    require_test_rows(split)

    comparison = fit_comparison(experiment, baseline)
    boosting, stage = comparison.boosting, comparison.stage
    has_stopped = boosting.has_stopped and len(boosting.members) < experiment.n_estimators
    view = ErrorsView(
        split=split,
        models=[
            ModelOutput.from_stage(experiment.config.title, boosting, stage),
            ModelOutput.from_stage(
                baseline.title, comparison.baseline_ensemble, comparison.baseline_stage
            ),
        ],
        variables=(t"model", t"baseline"),
        write_script=partial(export.write_comparison_script, comparison, None),
        create_predictions=partial(export.create_comparison_table, comparison),
        create_regression_cards=partial(summaries.create_comparison_cards, comparison),
        remark=summaries.format_stop_stage(stage) if has_stopped else "",
    )
    render_errors_view(view, rule)


def get_grid(split: Split, surface: SurfaceSettings) -> PredictionGrid | None:
    """None if digit images replace the surface, so that no slice is computed."""
    return None if surface.shows_digits else surface.get_grid(split, TREE_RESOLUTION)
