"""The Predict view that the ensemble lessons share: edit one row, or predict many.

A lesson adds PREDICT_VARIANT to its views and PREDICT_PARAMETERS to its parameters. It calls
`reserve_main_controls` before its first control, `select_edited_row` before its first job, and then
`render_predict_view`.
"""

from collections.abc import Callable
from functools import partial

import pandas as pd

from core.data.dataset import FeatureRows
from dashboard.common import prediction_summaries as summaries
from dashboard.common.experiments.budget import check_prediction_budget
from dashboard.common.experiments.edited_row import RowSelection, predict_row
from dashboard.common.experiments.predictors import Predictor
from dashboard.common.export.prediction import ScriptModel, add_prediction_steps
from dashboard.common.export.script import Script
from dashboard.common.export.tables import predict_new_rows
from dashboard.common.figures.row_prediction import plot_answer_curve, plot_member_votes
from dashboard.ui.export_menu import render_export_menu
from dashboard.ui.results import (
    render_cards,
    render_charts,
    render_conclusion,
    render_hint,
    render_table,
)
from dashboard.ui.state import get_page

PREDICT_VARIANT = frozendict(predict="Predict")
PREDICT_PARAMETERS = ("rows", "row", "feature", "values")


def reserve_main_controls(*lesson_controls: str) -> None:
    """Move the lesson's controls, except `lesson_controls`, under More settings."""
    get_page().main_names = ("view", "data", *PREDICT_PARAMETERS, *lesson_controls)


def render_predict_view(
    predictor: Predictor,
    selection: RowSelection,
    script_model: ScriptModel,
    write_script: Callable[[Callable[[Script], None]], str],
    create_predictions: Callable[[], pd.DataFrame],
    remark: str = "",
) -> None:
    """`write_script` takes this view's steps, and `remark` qualifies the conclusion."""
    split, rows, is_new = predictor.split, selection.rows, selection.source != "known"
    check_prediction_budget(split, predictor.cost, len(rows.features))
    prediction = predict_row(predictor, selection)
    row_text, vote_title = (
        summaries.describe_row(selection, prediction),
        summaries.get_vote_title(predictor),
    )
    get_page().content.settings["Values"] = row_text

    render_conclusion(summaries.describe_prediction(split, selection, prediction), remark)
    render_cards(summaries.create_prediction_cards(predictor, selection, prediction))
    render_charts(
        plot_member_votes(split, prediction),
        plot_answer_curve(split, prediction, selection.feature_index, vote_title),
    )
    if is_new:
        render_table("Unedited rows", summaries.list_predictions(predictor, selection, prediction))
    render_hint(
        row_text,
        "Change a value, and watch the votes.",
        "Export has every row's prediction, in the Predictions CSV." if is_new else "",
    )

    def create_table() -> pd.DataFrame:
        is_file = selection.source == "file"
        tables = [predict_new_rows(predictor, rows, "new") if is_file else create_predictions()]
        if selection.edits:
            edited_row = FeatureRows(prediction.features, rows.row_numbers[[selection.position]])
            tables.append(predict_new_rows(predictor, edited_row, "edited"))
        return pd.concat(tables, ignore_index=True)

    def add_steps(script: Script) -> None:
        add_prediction_steps(script, script_model, predictor, selection, prediction)

    render_export_menu(partial(write_script, add_steps), create_table)
