"""The regression lesson's tables: the predictions, and the worksheet of the six points."""

import pandas as pd

from dashboard.common.export.tables import add_row_columns
from dashboard.common.formatting import format_fixed
from dashboard.lessons.regression.experiment import Fit, Line, LineExperiment
from dashboard.lessons.regression.figures.points import get_edit_labels, get_row_numbers
from dashboard.lessons.regression.six_points import Worksheet

WORKSHEET_DECIMALS = {"Point": 0, "x": 0, "y": 0, "ŷ": 1, "e": 1, "|e|": 1, "e²": 2}


def create_predictions_table(
    experiment: LineExperiment, fit: Fit, least_squares: Line | None = None
) -> pd.DataFrame:
    """`least_squares` is the line that `fit` is compared with, if it is."""
    points = fit.points
    columns = {"actual": points.y, "predicted": fit.predicted, "residual": fit.residuals}
    table = pd.DataFrame(({"x": points.x} if isinstance(fit, Line) else {}) | columns)
    if least_squares:
        table["least squares"] = least_squares.predicted
    if experiment.split.dataset.target_scale != 1:  # the values may differ from the file's
        table["unit"] = experiment.unit
    if points.is_edited.any():
        table["edit"] = get_edit_labels(points)
    return add_row_columns(table, get_row_numbers(points), points.is_test)


def create_worksheet_table(worksheet: Worksheet) -> pd.DataFrame:
    line, points = worksheet.line, worksheet.line.points
    given = points.numbers, points.x, points.y
    columns = (*given, line.predicted, line.residuals, worksheet.distances, worksheet.squares)
    table = pd.DataFrame(dict(zip(WORKSHEET_DECIMALS, columns, strict=True)))
    return table.round(WORKSHEET_DECIMALS)


def format_worksheet_sums(worksheet: Worksheet) -> list[str]:
    """Of e, of |e| and of e²."""
    return list(map(format_fixed, worksheet.sums, (1, 1, 2), strict=True))


def format_worksheet_table(worksheet: Worksheet) -> pd.DataFrame:
    """As texts, with a last row of sums."""
    values, decimals = create_worksheet_table(worksheet).to_numpy(), WORKSHEET_DECIMALS.values()
    rows = [list(map(format_fixed, row, decimals, strict=True)) for row in values]
    rows.append(["Sum", "", "", "", *format_worksheet_sums(worksheet)])
    return pd.DataFrame(rows, columns=list(WORKSHEET_DECIMALS)).rename(columns={"e": "e = y − ŷ"})
