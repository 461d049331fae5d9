"""Bagging, pasting and the out-of-bag score."""

from functools import partial

from dashboard.common.bagged_experiment import (
    BaggedExperiment,
    attach_evidence,
    fit_ensemble,
    fit_ensemble_on_grid,
    fit_sweep,
)
from dashboard.common.bagged_summaries import (
    describe_result,
    plot_ensemble_surface,
    plot_score_curve,
)
from dashboard.common.error_analysis import ERROR_VIEW_ALIASES
from dashboard.common.experiments import bags, sweeps
from dashboard.common.experiments.estimator_configs import BaggingConfig
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.common.experiments.voting import predict_voter_slice
from dashboard.common.figures.digits import plot_digit_mistakes
from dashboard.common.figures.prediction_surface import plot_prediction_surface
from dashboard.common.figures.score_curves import plot_left_out_curve, plot_max_samples_sweep
from dashboard.common.figures.votes import plot_oob_vote
from dashboard.common.gestures import Gesture
from dashboard.common.surface import SurfaceSettings, move_probe
from dashboard.lessons.bagging import export, figures, summaries
from dashboard.lessons.bagging import page_controls as controls
from dashboard.lessons.bagging.experiment import (
    get_method_name,
    select_nearby_rows,
)
from dashboard.runtime.scheduler import compute_cached
from dashboard.ui.bagged_views import (
    render_digit_mistakes,
    render_errors,
    render_predictions,
    render_result,
    render_test_sets,
)
from dashboard.ui.controls import (
    get_next_seed,
    render_button,
    select_number,
    select_seed,
)
from dashboard.ui.data_controls import DATA_PARAMETERS, select_data, select_row
from dashboard.ui.errors_view import ERROR_PARAMETERS
from dashboard.ui.evidence_view import SCATTER_VARIANT, render_compare_link
from dashboard.ui.export_menu import render_export_menu
from dashboard.ui.layout import render_formulas, render_header
from dashboard.ui.predict_view import PREDICT_PARAMETERS, PREDICT_VARIANT, reserve_main_controls
from dashboard.ui.presets import render_presets
from dashboard.ui.results import render_cards, render_charts, render_conclusion, render_hint
from dashboard.ui.surface_controls import SURFACE_PARAMETERS, select_surface
from dashboard.ui.views import ViewGroup, select_view

VIEWS: dict[str, str | ViewGroup] = {
    "surface": ViewGroup(
        "The ensemble",
        "Show",
        {"surface": "Scores", "learner": "One learner", **SCATTER_VARIANT, **PREDICT_VARIANT},
    ),
    "draw": ViewGroup("Draw a bag", "Show", {"draw": "Ten rows", "member": "One member"}),
    "bags": ViewGroup("Out of bag", "Show", {"bags": "One row", "left_out": "Share left out"}),
    "sample_size": "Bag size",
    "errors": "Errors",
}
PARAMETERS = (
    *(*DATA_PARAMETERS, *SURFACE_PARAMETERS, "all_rows", "estimator", "max_depth", "random_state"),
    *("disjoint", "max_samples", "n_estimators", "max_features", "bootstrap_features"),
    *("member", "draws", "bag", *ERROR_PARAMETERS, *PREDICT_PARAMETERS),
)
FORMULAS = {
    r"\hat y = \tfrac1M \sum_m f_m(x)": (
        "The mean of the members' probabilities or values. Out of bag (OOB), only those that "
        "never drew the row."
    ),
    r"(1 - \tfrac1n)^d \approx e^{-d/n}": (
        "The chance that d draws with replacement from n rows all miss one row."
    ),
}
LEARNER_MISTAKES = (
    "Only the single learner is wrong: {}",
    "Both are wrong (learner, ensemble): {}",
    "Only the ensemble is wrong: {}",
)
MEMBER_MISTAKES = (
    "Only this member is wrong: {}",
    "Both are wrong (member, ensemble): {}",
    "Only the ensemble is wrong: {}",
)
WHERE_IT_HELPS = frozendict(data="noisy_moons", max_samples=375, n_estimators=100)
WHERE_IT_DOES_NOT = frozendict(estimator="linear", max_samples=375, n_estimators=100)
BAGS_HINT = "Each member learns from its own bag of rows. Rows out of its bag (OOB) can test it."


def render_page() -> None:
    render_header("Why does bagging work?", PARAMETERS)
    render_formulas(FORMULAS)
    view = select_view(VIEWS, ERROR_VIEW_ALIASES)
    if view == "draw":
        render_small_bag()
        return

    if view == "predict":
        reserve_main_controls()
    else:
        render_presets(WHERE_IT_HELPS, WHERE_IT_DOES_NOT)
    data = select_data(SplitSettings("moons"), allow_all_rows=True, shows_oob=True)
    config = controls.select_config(data.split, view)
    n_estimators = controls.select_member_count(data.split, config)
    title = get_method_name(data.split, config)
    experiment = BaggedExperiment(title, data.settings, data.split, config, n_estimators)
    surface = select_surface(data.split)
    render_compare_link()

    match view:
        case "surface" | "learner" if surface.shows_digits:
            render_digits(experiment)
        case "surface" | "learner":
            render_ensemble(experiment, surface, beside_learner=view == "learner")
        case "member":
            render_member(experiment, surface)
        case "test_sets":
            render_test_sets(experiment)
        case "bags":
            render_oob_vote(experiment)
        case "left_out":
            render_left_out(experiment, config)
        case "sample_size":
            render_bag_sizes(experiment, config)
        case "predict":
            render_predictions(experiment)
        case "errors":
            render_errors(experiment, surface)


def render_ensemble(
    experiment: BaggedExperiment, surface: SurfaceSettings, beside_learner: bool
) -> None:
    result, grid_job = fit_ensemble_on_grid(experiment, surface)
    result = attach_evidence(result)
    grid, charts = grid_job.grid, [plot_ensemble_surface(result, grid_job, surface.probe)]
    if not beside_learner:
        charts.append(plot_score_curve(result))
    elif single := result.single:
        title, picture = f"One learner: {single.title}", predict_voter_slice(single, grid)
        charts.append(plot_prediction_surface(title, *picture, predictions=single.predictions))
    render_result(result, describe_result(result), charts, probe=partial(move_probe, grid))
    render_hint(BAGS_HINT, "Press Play, or click the picture.")


def render_digits(experiment: BaggedExperiment) -> None:
    result = attach_evidence(fit_ensemble(experiment))
    render_digit_mistakes(result, describe_result(result), LEARNER_MISTAKES)
    render_hint(BAGS_HINT, "Press Play.")


def render_member(experiment: BaggedExperiment, surface: SurfaceSettings) -> None:
    number = select_number("member", "Member", 1, experiment.n_estimators, default=1)

    if surface.shows_digits:
        result, grid_job = fit_ensemble(experiment), None
    else:
        result, grid_job = fit_ensemble_on_grid(experiment, surface)
    index = min(number, result.stage.size) - 1
    predictions, handlers = result.ensemble.member_predictions[index], {}
    if grid_job:
        counts = bags.compute_draw_counts(result.ensemble, range(index, index + 1))[0]
        title, picture = f"Member {index + 1} and its bag", grid_job.get_member_slice(index)
        charts = [
            plot_prediction_surface(title, *picture, draw_counts=counts),
            plot_ensemble_surface(result, grid_job, surface.probe),
        ]
        handlers["probe"] = partial(move_probe, grid_job.grid)
    else:
        models = {"member": predictions, "ensemble": result.stage.predictions}
        charts = [plot_digit_mistakes(result.split, MEMBER_MISTAKES, models)]

    render_result(
        result,
        summaries.describe_members(result) or describe_result(result),
        charts,
        cards=summaries.create_member_cards(result, index),
        addition=partial(export.add_member, member_index=index),
        predictions={f"member {index + 1}": predictions},
        **handlers,
    )
    render_hint("How does one member differ from the ensemble? Step through a few.")


def render_small_bag() -> None:
    row_count = bags.SMALL_TABLE_ROWS
    draw_count = select_number("draws", "Draws so far", 0, row_count, default=row_count, play=True)
    bootstrap = controls.select_bootstrap()
    seed = select_seed("bag", "Bag seed", 1, section="main")
    render_button("New bag", "new_bag", bag=get_next_seed(seed))

    bag = bags.sample_small_bag(draw_count, bootstrap, seed)

    render_conclusion(summaries.describe_small_bag(bag, bootstrap))
    render_cards(summaries.create_small_bag_cards(bag))
    render_charts(figures.plot_small_bag(bag))
    render_hint("Ten rows, ten draws. Press Play to draw them one at a time.")
    render_export_menu(partial(export.write_small_bag_script, draw_count, bootstrap, seed))


def render_oob_vote(experiment: BaggedExperiment) -> None:
    split = experiment.split
    row_index = select_row("Training row", split, split.train)
    number = select_number(
        "member", "Member", 1, experiment.n_estimators, default=1, section="more"
    )

    result = fit_ensemble(experiment)
    size, row_number = result.stage.size, int(split.get_row_numbers(row_index))
    member_index = min(number, size) - 1
    members = figures.get_page_range(member_index, figures.MEMBERS_PER_PAGE, size)
    rows = select_nearby_rows(split, row_index, figures.ROWS_PER_PAGE)
    counts = bags.compute_draw_counts(result.ensemble, members)[:, rows]
    vote = compute_cached(bags.compute_oob_vote, result.ensemble, size, row_index)

    def select_cell(click: Gesture) -> dict[str, int]:
        return {"row": int(rows.take(round(click.x), mode="clip")) + 1, "member": round(click.y)}

    row_numbers = split.get_row_numbers(rows)
    render_result(
        result,
        summaries.describe_oob_vote(split, vote, row_index),
        [
            figures.plot_draw_counts(counts, members, row_numbers, member_index, row_number),
            plot_oob_vote(f"The out-of-bag vote on row {row_number:,}", vote, split, row_index),
        ],
        cards=summaries.create_oob_vote_cards(result, vote, row_index, member_index),
        addition=partial(export.add_bag, member_index=member_index, row_index=row_index),
        select_cell=select_cell,
    )
    render_hint("A row is out of bag (OOB) for the members that never drew it. Click a cell.")


def render_left_out(experiment: BaggedExperiment, config: BaggingConfig) -> None:
    result, row_count = fit_ensemble(experiment), experiment.split.n_train
    bag_size = config.max_samples or row_count
    summary = bags.summarize_left_out(result.ensemble, result.stage.size)
    curve = compute_cached(
        bags.compute_left_out_curve, row_count, config.bootstrap, config.random_state
    )
    render_result(
        result,
        summaries.describe_left_out(summary, bag_size),
        [plot_left_out_curve(row_count, curve, bag_size, summary.observed)],
        cards=summaries.create_left_out_cards(result, summary),
        addition=export.add_left_out,
    )
    render_hint("How many rows does one member never see? Change the rows per member.")


def render_bag_sizes(experiment: BaggedExperiment, config: BaggingConfig) -> None:
    split = experiment.split
    configs = sweeps.create_max_samples_sweep(split, config)
    result, ensembles, size = fit_sweep(experiment, configs)
    points = [(e.config.max_samples, e.config.bootstrap, e.get_stage(size)) for e in ensembles]
    best = sweeps.find_sweep_best(ensembles, size) if len(ensembles) == len(configs) else None
    render_result(
        result,
        summaries.describe_best_bag_size(result, best),
        [plot_max_samples_sweep(split, points, config.max_samples or split.n_train, size)],
        cards=summaries.create_bag_size_cards(result, best),
        addition=partial(export.add_bag_size_sweep, member_count=size),
    )
    render_hint("Smaller bags tend to make members weaker, but less alike. Does it matter here?")
