"""Random forests."""

from dataclasses import replace
from functools import partial

from dashboard.common.bagged_experiment import (
    BaggedExperiment,
    attach_evidence,
    fit_ensemble,
    fit_ensemble_on_grid,
    fit_sweep,
)
from dashboard.common.bagged_summaries import (
    plot_ensemble_surface,
    plot_score_curve,
)
from dashboard.common.error_analysis import ERROR_VIEW_ALIASES
from dashboard.common.experiments.estimator_configs import ForestConfig
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.common.experiments.tree_nodes import Node
from dashboard.common.export.bagged import BaselineEnsemble
from dashboard.common.figures.tree_gains import describe_node_cuts, plot_node_cuts
from dashboard.common.formatting import join_sentences
from dashboard.common.split_summaries import OOB_CHOICE_WARNINGS
from dashboard.common.surface import SurfaceSettings, move_probe
from dashboard.common.tree_navigation import find_top_node, move_top
from dashboard.lessons.forest import export, figures, summaries
from dashboard.lessons.forest import page_controls as controls
from dashboard.lessons.forest.diversity import create_max_features_sweep, measure_diversity
from dashboard.lessons.forest.experiment import ImportanceJob, search_member_cuts
from dashboard.runtime.scheduler import compute_cached, run_jobs, wait_for_result
from dashboard.ui import model_controls
from dashboard.ui.bagged_views import (
    render_digit_mistakes,
    render_errors,
    render_predictions,
    render_result,
    render_test_sets,
)
from dashboard.ui.controls import select_number
from dashboard.ui.data_controls import DATA_PARAMETERS, require_test_rows, select_data
from dashboard.ui.errors_view import ERROR_PARAMETERS
from dashboard.ui.evidence_view import SCATTER_VARIANT, render_compare_link
from dashboard.ui.layout import render_formulas, render_header
from dashboard.ui.predict_view import PREDICT_PARAMETERS, PREDICT_VARIANT, reserve_main_controls
from dashboard.ui.presets import render_presets
from dashboard.ui.results import render_hint
from dashboard.ui.surface_controls import SURFACE_PARAMETERS, select_surface
from dashboard.ui.tree_controls import select_node_path
from dashboard.ui.views import ViewGroup, select_view

VIEWS: dict[str, str | ViewGroup] = {
    "surface": ViewGroup(
        "The forest",
        "Show",
        {"surface": "Its trees", "curves": "Curves", **SCATTER_VARIANT, **PREDICT_VARIANT},
    ),
    "diversity": "Strength and correlation",
    "tree": "One tree",
    "importance": "Importance",
    "errors": "Errors",
}
PARAMETERS = (
    *DATA_PARAMETERS,
    *SURFACE_PARAMETERS,
    *ERROR_PARAMETERS,
    *PREDICT_PARAMETERS,
    "member",
    "top",
    "bootstrap",
)
FORMULAS = {
    r"\rho \sigma^2 + \frac{1 - \rho}{M} \sigma^2": (
        "The variance of a mean of M trees at one point, where each has variance σ² and two have "
        "correlation ρ over fresh training sets. More trees shrink only the second term."
    ),
}
MISTAKE_LABELS = (
    "Only the single tree is wrong: {}",
    "Both are wrong (tree, forest): {}",
    "Only the forest is wrong: {}",
)
WHERE_IT_HELPS = frozendict(data="digits", n_estimators=50, view="curves")
# Most splits see only noise columns.
WHERE_IT_DOES_NOT = frozendict(data="noisy_moons", max_features=1, view="curves")
FOREST_HINT = "A forest is bagged trees that try a random choice of the features at each split."
EXTRA_TREES_HINT = "Extra-trees try just one random cut on each feature that a split may use."


def render_page() -> None:
    render_header("What does a forest add?", PARAMETERS)
    render_formulas(FORMULAS)
    view = select_view(VIEWS, ERROR_VIEW_ALIASES)
    if view == "predict":
        reserve_main_controls()
    else:
        render_presets(WHERE_IT_HELPS, WHERE_IT_DOES_NOT)
    data = select_data(SplitSettings("breast_cancer"), allow_all_rows=True, shows_oob=True)
    n_estimators = model_controls.select_n_estimators(data.split, "Trees", "tree", default=100)
    config = controls.select_config(data.split, view)
    baseline = BaselineEnsemble(config.to_bagging_config(), "Plain bagging's test")
    title = "Extra-trees" if config.splitter == "random" else "The forest"
    experiment = BaggedExperiment(
        title, data.settings, data.split, config, n_estimators, baseline, single_name="one tree"
    )
    surface = select_surface(data.split)
    render_compare_link()

    match view:
        case "surface" | "curves":
            render_forest(experiment, config, surface, shows_trees=view == "surface")
        case "test_sets":
            render_test_sets(experiment)
        case "diversity":
            render_diversity(experiment, config)
        case "tree":
            render_tree(experiment)
        case "importance":
            render_importance(experiment)
        case "predict":
            render_predictions(experiment)
        case "errors":
            render_errors(experiment, surface)


def render_forest(
    experiment: BaggedExperiment, config: ForestConfig, surface: SurfaceSettings, shows_trees: bool
) -> None:
    if surface.shows_digits:
        result = attach_evidence(fit_ensemble(experiment))
        has_mistakes = shows_trees and experiment.split.n_test
        chart = figures.plot_tree_digit_mistakes(result) if has_mistakes else None
        render_digit_mistakes(result, summaries.describe_forest(result), MISTAKE_LABELS, chart)
    else:
        result, grid_job = fit_ensemble_on_grid(experiment, surface)
        result = attach_evidence(result)
        charts = [plot_ensemble_surface(result, grid_job, surface.probe)]
        if shows_trees:
            charts += figures.plot_tree_thumbnails(result, grid_job, surface.probe)
        else:
            charts.append(plot_score_curve(result))
        probe = partial(move_probe, grid_job.grid)
        render_result(result, summaries.describe_forest(result), charts, probe=probe)
    render_hint(
        EXTRA_TREES_HINT if config.splitter == "random" else FOREST_HINT,
        "Rows out of a tree's bag (OOB) can test it." if config.bootstrap else "",
        "Click a point for the votes." if shows_trees and not surface.shows_digits else "",
    )


def render_diversity(experiment: BaggedExperiment, config: ForestConfig) -> None:
    split = experiment.split
    if not config.bootstrap:  # no row is out of bag
        require_test_rows(split)
    sweep = create_max_features_sweep(split, config)
    result, ensembles, size = fit_sweep(replace(experiment, baseline=None), sweep)
    points = [compute_cached(measure_diversity, ensemble, size) for ensemble in ensembles]
    diversity = compute_cached(measure_diversity, result.ensemble, result.stage.size)
    if config.splitter == "random":
        forest = compute_cached(IncrementalEnsemble, split, replace(config, splitter="best"))
        forest_size = run_jobs(split, [forest], result.stage.size)
        best = compute_cached(measure_diversity, forest, forest_size)
        conclusion = summaries.describe_random_cuts(split, best, diversity)
    else:
        conclusion = summaries.describe_diversity(split, points)
    render_result(
        result,
        conclusion,
        figures.plot_diversity(split, points, diversity, size),
        cards=summaries.create_diversity_cards(result, diversity),
        addition=partial(export.add_diversity, member_count=size),
    )
    advice = "Choose a setting out of bag, never by the test curve."
    render_hint(
        "Fewer features, or random cuts, tend to make trees weaker, but their errors less alike.",
        OOB_CHOICE_WARNINGS.get(split.strategy, advice) if config.bootstrap else "",
    )


def render_tree(experiment: BaggedExperiment) -> None:
    number = select_number("member", "Tree", 1, experiment.n_estimators, default=1)
    top_path = select_node_path("top", scope=("data", "member"))

    result = fit_ensemble(experiment)
    index = min(number, result.stage.size) - 1
    root = Node.from_model(experiment.split, result.ensemble.members[index].model)
    top, node = find_top_node(root, top_path), root.follow_path(top_path)[-1]
    cuts = wait_for_result(result.split, search_member_cuts, result.ensemble, index, node.path)
    render_result(
        result,
        join_sentences(describe_node_cuts(node, cuts), "The cards are of the whole forest."),
        [figures.plot_member_tree(index, top, node.path), plot_node_cuts(node, cuts)],
        cards=summaries.create_tree_view_cards(result),
        addition=partial(export.add_tree, member_index=index, node=node),
        pick_node=partial(move_top, top),
    )
    render_hint(
        "Click a box to look inside it. A cut that gains less than the chosen one may have been "
        "hidden too: scikit-learn keeps no record."
    )


def render_importance(experiment: BaggedExperiment) -> None:
    split = experiment.split
    ensemble = compute_cached(IncrementalEnsemble, split, experiment.config)
    job = compute_cached(ImportanceJob, ensemble)
    result = fit_ensemble(experiment, job)
    size = result.stage.size
    render_result(
        result,
        summaries.describe_importances(result, job),
        figures.plot_importances(job, size, as_pixels=experiment.split_settings.data == "digits"),
        cards=summaries.create_forest_cards(result),
        addition=export.add_importance,
    )
    render_hint("Which features matter? Ask what the trees split on, and what shuffling costs.")
