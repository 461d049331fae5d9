"""The Errors view that the ensemble lessons share: a threshold for classes, or else residuals."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from string.templatelib import Template

import pandas as pd

from core.data.split import Split
from dashboard.common import error_analysis, threshold_summaries
from dashboard.common.cards import Card, shorten_class_name
from dashboard.common.experiments.thresholds import (
    DEFAULT_THRESHOLD,
    DecisionRule,
    ModelOutput,
    evaluate_rule,
    get_default_positive,
)
from dashboard.common.export import errors as export
from dashboard.common.export.script import Script
from dashboard.common.figures.roc_curve import plot_roc_curves, plot_threshold_matrix
from dashboard.ui.controls import select_number, select_option
from dashboard.ui.export_menu import render_export_menu
from dashboard.ui.results import render_cards, render_charts, render_conclusion, render_hint

ERROR_PARAMETERS = ("threshold", "pos_label")


@dataclass(frozen=True, kw_only=True)
class ErrorsView:
    """What a lesson supplies."""

    split: Split
    models: Sequence[ModelOutput]  # the ensemble, then its baseline once that is fitted
    variables: Sequence[Template]  # the script's variable for each of `models`
    write_script: Callable[[Callable[[Script], None]], str]  # takes this view's steps
    create_predictions: Callable[[], pd.DataFrame]
    create_regression_cards: Callable[[], Sequence[Card]]
    remark: str = ""  # qualifies the conclusion
    is_vote_share: bool = False  # the ensemble counts predicted classes, and has no probabilities


def select_decision_rule(split: Split) -> DecisionRule | None:
    """Up to two main controls, and None for a number. `pos_label` is a class index."""
    if not split.n_classes:
        return None
    positive = select_option(
        "pos_label",
        "Positive class",
        dict(enumerate(split.classes[: split.n_classes])),
        default=get_default_positive(split),
        section="main" if split.n_classes > 2 else "more",
        scope=("data",),
    )
    threshold = select_number(
        "threshold",
        "Threshold",
        0.0,
        1.0,
        default=DEFAULT_THRESHOLD,
        step=0.01,
        note=f"Answer “{shorten_class_name(split, positive)}” from this score up",
    )
    return DecisionRule(positive, threshold)


def render_errors_view(view: ErrorsView, rule: DecisionRule | None) -> None:
    if rule:
        _render_threshold(view, rule)
    else:
        _render_residuals(view)


def _render_threshold(view: ErrorsView, rule: DecisionRule) -> None:
    split = view.split
    results = [evaluate_rule(split, model, rule) for model in view.models]
    result, baseline = results[0], next(iter(results[1:]), None)
    charts = [plot_threshold_matrix(result, threshold_summaries.describe_matrix(split, result))]
    if not math.isnan(result.auc):
        note = threshold_summaries.describe_scores(split, result, view.is_vote_share)
        charts.append(plot_roc_curves(results, note))

    conclusion = threshold_summaries.describe_threshold(split, result)
    render_conclusion(conclusion, view.remark, threshold_summaries.THRESHOLD_WARNING)
    render_cards(threshold_summaries.create_threshold_cards(split, result, baseline))
    render_charts(*charts)
    render_hint(
        "A lower threshold finds more positive rows, and raises more false alarms. The ROC "
        "(receiver operating characteristic) curve shows that trade."
    )
    add_steps = partial(export.add_threshold_steps, rule=rule, models=view.variables)
    render_export_menu(
        partial(view.write_script, add_steps),
        lambda: export.add_threshold_columns(view.create_predictions(), split, result),
    )


def _render_residuals(view: ErrorsView) -> None:
    split, model = view.split, view.models[0]
    conclusion = error_analysis.describe_test_errors(model.title, split, model.predictions)
    render_conclusion(conclusion, view.remark)
    render_cards(view.create_regression_cards())
    render_charts(
        *(error_analysis.plot_test_errors(m.title, split, m.predictions) for m in view.models)
    )
    render_hint(error_analysis.get_test_error_hint(split))
    titles = [each.title for each in view.models]
    add_steps = partial(export.add_residual_step, titles=titles, models=view.variables)
    render_export_menu(partial(view.write_script, add_steps), view.create_predictions)
