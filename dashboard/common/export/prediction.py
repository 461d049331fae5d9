"""The Predict view's part of a script."""

import json
from dataclasses import dataclass
from string.templatelib import Template

import pandas as pd

from core.data.encoding import create_encoder
from core.data.new_rows import RowEncoder
from dashboard.common.experiments.edited_row import RowPrediction, RowSelection
from dashboard.common.experiments.predictors import Predictor
from dashboard.common.export.embedded_table import create_table_literal
from dashboard.common.export.script import Script
from dashboard.common.export.snippets import predict_probabilities
from dashboard.common.prediction_summaries import BEFORE_LABEL, get_vote_title


@dataclass(frozen=True)
class ScriptModel:
    """The fitted ensemble in a lesson's script."""

    variable: Template
    print_members: Template  # a statement that prints the members' output for `row`
    uses_scaler: bool  # False if the model scales its own input, or needs no scaling


def add_prediction_steps(
    script: Script,
    model: ScriptModel,
    predictor: Predictor,
    selection: RowSelection,
    prediction: RowPrediction,
) -> None:
    split, variable, features = predictor.split, model.variable, selection.rows.features
    position = selection.position
    if selection.source == "known":
        features, position = features.iloc[[position]], 0
    table = pd.concat([features, prediction.features])
    script.add_step(
        "The rows to predict",
        f"The last is row {selection.row_number} with your edits. All are prepared as the "
        "training rows were.",
    )
    statements = [
        t"NEW_ROWS = {create_table_literal(dict(table.items()))}",
        t"X_new = {load_rows}(NEW_ROWS)",
    ]
    if create_encoder(split.dataset):
        statements.append(t"X_new = encoder.transform(X_new)")
    elif table.isna().to_numpy().any():
        medians = dict(zip(table.columns, RowEncoder(split).medians, strict=True))
        statements += [t"medians = {medians}", t"X_new = X_new.fillna(medians).to_numpy()"]
    else:
        statements.append(t"X_new = X_new.to_numpy()")
    if model.uses_scaler:
        statements.append(t"X_new = scaler.transform(X_new)")
    script.add_code(*statements)

    script.add_step("The predictions", "The ensemble's answers, and what its members say.")
    if split.n_classes:
        script.add_code(
            t"class_names = {list(split.classes[: split.n_classes])}",
            t"probabilities = {predict_probabilities}({variable}, X_new)",
            t"predictions = [class_names[index] for index in probabilities.argmax(axis=1)]",
            t"answer = probabilities[-1].argmax()",
            t"print({f'{get_vote_title(predictor)}:'}, probabilities[-1, answer])",
            t"print({f'{BEFORE_LABEL}:'}, probabilities[{position}, answer])",
        )
    else:
        script.add_code(
            t"predictions = {variable}.predict(X_new).tolist()",
            t"print({f'{BEFORE_LABEL}:'}, predictions[{position}])",
        )
    script.add_code(
        t'print("Prediction:", predictions[-1])',
        t'print("Unedited rows:", predictions[:-1])',
        t"row = X_new[-1:]",
        model.print_members,
    )


def load_rows(text: str) -> pd.DataFrame:
    return pd.DataFrame(json.loads(text))
