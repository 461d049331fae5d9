"""The views that the bagging and forest lessons share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from core.reference import iterate_member_votes
from dashboard.common import error_analysis
from dashboard.common.bagged_experiment import (
    BaggedExperiment,
    BaggedResult,
    decompose_errors,
    fit_ensemble,
    get_decomposition_size,
)
from dashboard.common.bagged_summaries import (
    create_result_cards,
    create_result_table,
    describe_fallbacks,
    plot_score_curve,
)
from dashboard.common.cards import Card
from dashboard.common.evidence import Evidence
from dashboard.common.experiments.learners import LEARNERS
from dashboard.common.experiments.predictors import EnsemblePredictor
from dashboard.common.experiments.thresholds import ModelOutput
from dashboard.common.export import bagged as export
from dashboard.common.export.evidence import add_evidence_step
from dashboard.common.export.prediction import ScriptModel
from dashboard.common.export.script import Script
from dashboard.common.figures.chart import Chart
from dashboard.common.figures.digits import plot_digit_mistakes
from dashboard.common.formatting import join_sentences
from dashboard.common.gestures import GestureHandler
from dashboard.common.surface import SurfaceSettings
from dashboard.runtime.scheduler import compute_cached
from dashboard.ui.data_controls import require_test_rows
from dashboard.ui.errors_view import ErrorsView, render_errors_view, select_decision_rule
from dashboard.ui.evidence_view import render_score_scatter
from dashboard.ui.export_menu import render_export_menu
from dashboard.ui.predict_view import render_predict_view
from dashboard.ui.results import render_cards, render_charts, render_conclusion, render_hint
from dashboard.ui.row_editor import select_edited_row


def render_result(
    result: BaggedResult,
    conclusion: str,
    charts: Sequence[Chart],
    *,
    cards: Sequence[Card] = (),
    addition: export.Addition | None = None,
    predictions: Mapping[str, np.ndarray] = frozendict(),
    **handlers: GestureHandler,
) -> None:
    """Without `cards`, a view gets the scores. `addition` adds its own steps to the script."""
    render_conclusion(conclusion, describe_fallbacks(result))
    render_cards(cards or create_result_cards(result))
    render_charts(*charts, **handlers)
    render_export_menu(
        partial(_write_script, result, addition),
        partial(create_result_table, result, **predictions),
    )


def render_test_sets(experiment: BaggedExperiment) -> None:
    """How the gap to the baseline ensemble, or else to one learner, scatters over test sets."""
    result, pair = fit_ensemble(experiment), experiment.pair_with_baseline

    def write_script(evidence: Evidence) -> str:
        if pair:
            return _write_script(replace(result, baseline_evidence=evidence), None)
        return _write_script(replace(result, evidence=evidence), None)

    render_score_scatter(
        experiment.split,
        pair or experiment.pair_with_single,
        write_script,
        partial(create_result_table, result),
    )


def render_digit_mistakes(
    result: BaggedResult, conclusion: str, labels: Sequence[str], chart: Chart | None = None
) -> None:
    """`labels` each have a {} for a count: only one learner is wrong, both, only the ensemble.

    `chart` replaces the score curve.
    """
    charts, addition = [chart or plot_score_curve(result)], None
    if result.single and result.split.n_test:  # a deep tree has no training mistake to show
        models = {"one learner": result.single.predictions, "ensemble": result.stage.predictions}
        charts.insert(0, plot_digit_mistakes(result.split, labels, models))
        addition = partial(export.add_mistakes, labels=labels)
    render_result(result, conclusion, charts, addition=addition)


def render_errors(experiment: BaggedExperiment, surface: SurfaceSettings) -> None:
    """Bias and variance where the true curve is known, and otherwise the errors on test rows."""
    if experiment.split.dataset.true_function:
        _render_bias_variance(experiment, surface)
        return
    split = experiment.split
    require_test_rows(split)
    rule = select_decision_rule(split)

    result = fit_ensemble(experiment)
    models = [ModelOutput.from_stage(experiment.title, result.ensemble, result.stage)]
    if result.single:
        models.append(ModelOutput.from_prediction("One learner", split, result.single))
    view = ErrorsView(
        split=split,
        models=models,
        variables=(t"model", t"single"),
        write_script=partial(_write_script_with_steps, result),
        create_predictions=partial(create_result_table, result),
        create_regression_cards=partial(create_result_cards, result),
        remark=describe_fallbacks(result),
        is_vote_share=not LEARNERS[experiment.config.estimator].has_probabilities(split),
    )
    render_errors_view(view, rule)


def render_predictions(experiment: BaggedExperiment) -> None:
    split = experiment.split
    selection = select_edited_row(split)

    result = fit_ensemble(experiment)
    script_model = ScriptModel(
        t"model",
        t'print("Votes:", np.concatenate([*{iterate_member_votes}(model, row)]).tolist())',
        split.should_scale(LEARNERS[experiment.config.estimator].needs_scaling),
    )
    render_predict_view(
        compute_cached(EnsemblePredictor, result.ensemble, result.stage.size),
        selection,
        script_model,
        partial(_write_script_with_steps, result),
        partial(create_result_table, result),
        describe_fallbacks(result),
    )


def _write_script_with_steps(result: BaggedResult, add_steps: Callable[[Script], None]) -> str:
    return _write_script(result, lambda script, *_: add_steps(script))


def _write_script(result: BaggedResult, addition: export.Addition | None) -> str:
    def add_steps(script: Script, *_: object) -> None:
        if addition:
            addition(script, result.ensemble, result.stage)
        add_evidence_step(script, result.evidence, t"model", t"single")
        add_evidence_step(script, result.baseline_evidence, t"model", t"baseline", result.evidence)

    experiment = result.experiment
    return export.write_bagged_script(
        experiment.split_settings, result.ensemble, result.stage, experiment.baseline, add_steps
    )


def _render_bias_variance(experiment: BaggedExperiment, surface: SurfaceSettings) -> None:
    grid, size = surface.get_grid(experiment.split), get_decomposition_size(experiment)
    result = fit_ensemble(experiment)
    decompositions = decompose_errors(experiment, grid)
    is_capped = size < experiment.n_estimators
    conclusion = join_sentences(
        error_analysis.describe_decomposition(*decompositions),
        f"To be quick, this view uses only {size} members." if is_capped else "",
    )
    render_result(
        result,
        conclusion,
        [error_analysis.plot_decomposition(grid, each) for each in decompositions],
        cards=error_analysis.create_decomposition_cards(*decompositions),
        addition=export.add_bias_variance,
    )
    render_hint(error_analysis.BIAS_VARIANCE_HINT)
