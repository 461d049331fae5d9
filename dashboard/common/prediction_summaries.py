"""The Predict view's sentences, cards and list of predictions."""

from typing import Any

import numpy as np
import pandas as pd

from core._internal.aggregation import is_tie
from core.data.split import Split
from dashboard.common.cards import Card, shorten_class_name
from dashboard.common.experiments.edited_row import RowPrediction, RowSelection, select_answer
from dashboard.common.experiments.predictors import Predictor
from dashboard.common.formatting import (
    count_decimals,
    format_compact,
    format_fixed,
    format_number,
    format_truncated_list,
    join_sentences,
    shorten_text,
)

BEFORE_LABEL = "Before the edit"
SOURCE_SENTENCES = {
    "known": "",
    "blank": "Rows with a blank target: {:,}. Each gets a prediction.",
    "file": "Rows in the second file: {:,}. Each gets a prediction.",
}
PROBABILITY_HELP = "It is the model's own estimate, which may be too sure or not sure enough."


def get_vote_title(predictor: Predictor) -> str:
    return "Share of the vote" if predictor.is_vote_share else "Probability"


def describe_prediction(split: Split, selection: RowSelection, prediction: RowPrediction) -> str:
    answer = _format_answer(split, prediction.votes)
    original = _format_answer(split, prediction.original_votes)
    if not selection.edits:
        outcome = f"For row {selection.row_number:,}, the ensemble says {answer}."
    elif answer == original:
        outcome = f"With your edit, row {selection.row_number:,} still gets {answer}."
    else:
        outcome = f"Your edit changes row {selection.row_number:,} from {original} to {answer}."
    return join_sentences(
        SOURCE_SENTENCES[selection.source].format(len(selection.rows.features)),
        outcome,
        "It is a tie, which the first class wins." if is_tie(prediction.votes) else "",
        _describe_members(split, prediction),
        "" if split.n_test or selection.actual is None else "The model has learnt from this row.",
    )


def describe_row(selection: RowSelection, prediction: RowPrediction) -> str:
    """The row's values, with the edited ones first."""
    cells = list(prediction.features.iloc[0].items())
    indices = dict.fromkeys([*dict(selection.edits), *range(len(cells))])
    items = [f"{shorten_text(cells[i][0], 24)} = {_format_cell(cells[i][1])}" for i in indices]
    return f"This row: {format_truncated_list(items)}."


def create_prediction_cards(
    predictor: Predictor, selection: RowSelection, prediction: RowPrediction
) -> list[Card]:
    split, votes, original = predictor.split, prediction.votes, prediction.original_votes
    if selection.edits or selection.actual is None:
        actual_line = "The actual value is not known"
    elif split.n_classes:
        actual_line = f"Actual: {shorten_class_name(split, int(selection.actual))}"
    else:
        actual_line = f"Actual: {format_compact(selection.actual)}"
    before_line = "" if selection.edits else "Nothing is edited yet"
    if not split.n_classes:
        details = [split.dataset.target_title]
        return [
            Card("Prediction", format_number(votes[0]), actual_line, details, votes[0]),
            Card(BEFORE_LABEL, format_number(original[0]), before_line, details, original[0]),
        ]
    answer = select_answer(votes, split)
    name = shorten_class_name(split, answer)
    line, details = f"For “{name}”", [] if predictor.is_vote_share else [PROBABILITY_HELP]
    return [
        Card("Prediction", name, actual_line),
        Card(get_vote_title(predictor), _format_share(votes[answer]), line, details, votes[answer]),
        Card(
            BEFORE_LABEL, _format_share(original[answer]), before_line or line, (), original[answer]
        ),
    ]


def list_predictions(
    predictor: Predictor, selection: RowSelection, prediction: RowPrediction
) -> pd.DataFrame:
    """The unedited rows around the selected one, as texts."""
    split, votes = predictor.split, prediction.listed_votes
    numbers = selection.rows.row_numbers[selection.listed_positions]
    table = pd.DataFrame({"Row": [f"{number:,}" for number in numbers]})
    if not split.n_classes:
        return table.assign(Prediction=[*map(format_compact, votes[:, 0])])
    table["Prediction"] = [shorten_class_name(split, i) for i in select_answer(votes, split)]
    table[get_vote_title(predictor)] = [*map(_format_share, votes.max(axis=1))]
    return table


def _describe_members(split: Split, prediction: RowPrediction) -> str:
    members = prediction.members
    if split.n_classes:
        count = int((members.predictions == select_answer(prediction.votes, split)).sum())
        if members.steps is not None:
            return (
                f"Stages that push towards it: {count:,} of {len(members.votes):,}. "
                "The size of each push counts too."
            )
        return f"Members that agree: {count:,} of {len(members.votes):,}."
    if members.steps is not None:
        return f"Together, the stages add {format_compact(members.steps.sum())} to the mean."
    low, high = map(format_compact, (members.predictions.min(), members.predictions.max()))
    return f"The members say from {low} to {high}."


def _format_answer(split: Split, votes: np.ndarray) -> str:
    answer = select_answer(votes, split)
    if split.n_classes:
        return f"“{shorten_class_name(split, answer)}”"
    unit = split.dataset.unit
    return format_compact(answer) if unit == "units" else f"{format_compact(answer)} ({unit})"


def _format_share(share: float) -> str:
    """A narrow lead gets more decimals, so that it does not look like a tie."""
    return format_fixed(share, count_decimals(share, (0.5,), 3))


def _format_cell(value: Any) -> str:
    if isinstance(value, str):
        return shorten_text(value, 24)
    return "(blank)" if np.isnan(value) else format_compact(value)
