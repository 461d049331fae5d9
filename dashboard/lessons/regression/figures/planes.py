"""Charts of least squares on several features."""

from collections.abc import Sequence

import numpy as np

from dashboard.common.figures import chart
from dashboard.common.figures.chart import Chart, create_axis, create_figure, create_line_trace
from dashboard.common.figures.palette import INK, TRAIN
from dashboard.common.formatting import format_compact, format_number, join_sentences
from dashboard.lessons.regression.experiment import Plane
from dashboard.lessons.regression.figures.points import Axes, plot_points, plot_residuals

MAX_BARS = 14


def plot_predictions(plane: Plane, line_axes: Axes, shows_residuals: bool) -> Chart:
    """The actual values or the residuals, against the predictions."""
    predicted, target, (low, high) = plane.predicted, line_axes.y_title, line_axes.y_range
    x_range = min(low, float(predicted.min())), max(high, float(predicted.max()))
    axes = Axes(f"Predicted {target}", f"Actual {target}", x_range, (low, high))
    if shows_residuals:
        return plot_residuals(plane, axes)
    perfect = create_line_trace("Perfect", x_range, x_range, INK, width=2)
    return plot_points("Actual against predicted", plane, axes, "none", [perfect], {})


def plot_coefficients(plane: Plane, names: Sequence[str], per: str, unit: str) -> Chart:
    """The bars keep their order, so that a change of `per` shows what the units do to them."""
    order = np.argsort(-np.abs(plane.per_deviation), kind="stable")[:MAX_BARS]
    title, values = "Coefficients per standard deviation", plane.per_deviation
    if per == "unit":
        title = (
            f"Coefficients per unit of each feature; "
            f"the intercept is {format_number(plane.intercept)}"
        )
        values = plane.coefficients
    labels, values = [names[index] for index in order], values[order]
    trace = chart.create_bar_trace(
        "Coefficient", labels, values, TRAIN, text=list(map(format_compact, values))
    )
    low, high = min(0.0, values.min()), max(0.0, values.max())
    padding = 0.22 * (high - low) or 1.0  # for the numbers beside the bars
    x = create_axis(
        f"Change in the prediction ({unit})", (low - padding, high + padding), zeroline=True
    )
    spec = create_figure(
        [trace], x, chart.create_label_axis("", labels, top_down=True), showlegend=False
    )
    table = {
        "feature": labels,
        f"per standard deviation ({unit})": plane.per_deviation[order],
        f"per unit ({unit})": plane.coefficients[order],
    }
    note = "A coefficient does not show a cause."
    if per == "unit":
        note = "A bar's length depends on its feature's unit, so it does not show importance."
    if len(order) < len(names):
        selection = f"The {len(order)} of {len(names)} that are largest per standard deviation."
        note = join_sentences(note, selection)
    alt = f"The longest bar is that of {labels[np.abs(values).argmax()]}."
    return Chart(title, alt, spec, note=note, create_table=lambda: table)
