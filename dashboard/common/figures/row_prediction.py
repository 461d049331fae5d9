"""The Predict view's charts: the members' votes on one row, and the answer along one feature."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.data.split import Split
from dashboard.common.experiments.edited_row import RowPrediction
from dashboard.common.experiments.predictors import MemberVotes
from dashboard.common.figures.chart import (
    Chart,
    Spec,
    create_axis,
    create_axisless_figure,
    create_figure,
    create_label_axis,
    create_legend_entry,
    create_line_trace,
    create_marker_trace,
)
from dashboard.common.figures.palette import INK, MUTED, get_class_color
from dashboard.common.figures.votes import create_share_columns, plot_class_votes
from dashboard.common.formatting import format_compact, shorten_text

MAX_LEGEND_LENGTH = 20
CAUSE_NOTE = "This need not be a cause."


def plot_member_votes(split: Split, prediction: RowPrediction) -> Chart:
    members, classes = prediction.members, split.classes[: split.n_classes]
    if members.steps is not None:
        return _plot_stage_steps(split, members, members.steps)
    if members.names:
        names, votes = members.names, np.vstack([members.votes, prediction.votes])
        if classes:
            return plot_class_votes("Each member's vote", names, votes, classes)
        return _plot_named_values("Each member's prediction", split, names, votes[:, 0], -1)
    if classes:
        return _plot_vote_grid(members, classes)
    return _plot_member_values(split, members, prediction.votes[0])


def plot_answer_curve(
    split: Split, prediction: RowPrediction, feature_index: int, vote_title: str
) -> Chart:
    """`vote_title` names the ensemble's output for a class."""
    name, current = next(prediction.features.iloc[0, [feature_index]].items())
    values, votes = prediction.curve_values, prediction.curve_votes
    title, classes = f"If only {shorten_text(name, 30)} changes", split.classes[: split.n_classes]
    if isinstance(current, str):
        if classes:
            chart = plot_class_votes(title, values, votes, classes, vote_title)
        else:
            chart = _plot_named_values(title, split, values, votes[:, 0], values.index(current))
        return replace(chart, note=CAUSE_NOTE)
    colors = [get_class_color(index) for index in range(len(classes))] or [INK]
    traces = [
        create_line_trace(label, values, curve, color)
        for label, curve, color in zip(classes or ["Prediction"], votes.T, colors, strict=True)
    ]
    legend = _create_class_legend(classes)
    if not math.isnan(current):
        answer = prediction.votes.max()
        traces.append(create_marker_trace("This row", [current], [answer], INK, 15))
        legend.append(create_legend_entry("This row", INK, "circle"))
    y = create_axis(vote_title, (-0.04, 1.04)) if classes else _create_target_axis(split, votes)
    columns = create_share_columns(classes, votes) or {"prediction": votes[:, 0]}
    return Chart(
        title,
        "The ensemble's output for each value of this feature.",
        create_figure(traces, create_axis(name), y, showlegend=False),
        note=CAUSE_NOTE,
        legend=legend,
        create_table=lambda: {"feature value": values} | columns,
    )


def _plot_vote_grid(members: MemberVotes, classes: Sequence[str]) -> Chart:
    """One cell per member, at a fixed position, so that a changed vote is visible."""
    count, predictions = len(members.votes), members.predictions
    width = math.ceil(math.sqrt(count))
    height = math.ceil(count / width)
    cells = np.append(predictions, [np.nan] * (width * height - count)).reshape(height, width)
    stops = [(i + end) / len(classes) for i in range(len(classes)) for end in (0, 1)]
    trace = {
        "type": "heatmap",
        "z": cells,
        "zmin": -0.5,
        "zmax": len(classes) - 0.5,
        "colorscale": [[stop, get_class_color(i // 2)] for i, stop in enumerate(stops)],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "hoverinfo": "skip",
    }
    figure = create_axisless_figure(
        [trace], (-0.5, width - 0.5), (height - 0.5, -0.5), scaleanchor="x"
    )
    return Chart(
        "Each member's answer",
        "One square for each member, in the colour of its answer.",
        figure,
        note="One square is one member.",
        legend=_create_class_legend(classes),
        create_table=lambda: _list_predictions(members, classes),
    )


def _plot_member_values(split: Split, members: MemberVotes, mean: float) -> Chart:
    numbers = np.arange(1, len(members.votes) + 1)
    traces = [
        create_marker_trace("A member", numbers, members.predictions, MUTED, 7),
        create_line_trace("Their mean", [0.5, len(numbers) + 0.5], [mean] * 2, INK),
    ]
    return Chart(
        "Each member's prediction",
        f"Their mean is {format_compact(mean)}.",
        create_figure(traces, create_axis("Member"), _create_target_axis(split, members.votes)),
        create_table=lambda: _list_predictions(members, ()),
    )


def _plot_stage_steps(split: Split, members: MemberVotes, steps: np.ndarray) -> Chart:
    classes, numbers = split.classes[: split.n_classes], np.arange(1, len(steps) + 1)
    colors = [get_class_color(answer) for answer in members.predictions] if classes else MUTED
    bars = {"type": "bar", "x": numbers, "y": steps, "marker": {"color": colors}, "name": ""}
    y = create_axis("Size of the push" if classes else split.dataset.target_title)
    predictions = _list_predictions(members, classes) if classes else {"member": numbers}
    return Chart(
        "What each stage adds",
        "One bar for each stage.",
        create_figure([bars], create_axis("Stage"), y, showlegend=False, bargap=0.1),
        note="Each stage pushes the answer towards the class of its colour."
        if classes
        else "They add to the mean of the training rows.",
        legend=_create_class_legend(classes),
        create_table=lambda: predictions | {"step": steps},
    )


def _plot_named_values(
    title: str, split: Split, names: Sequence[str], values: np.ndarray, marked_index: int
) -> Chart:
    colors = [MUTED] * len(names)
    colors[marked_index] = INK
    dots = create_marker_trace("", values, list(range(len(names))), colors, 14)
    labels = {"text": [*map(format_compact, values)], "textposition": "top center"}
    trace = dots | labels | {"mode": "markers+text", "hovertemplate": "%{x}<extra></extra>"}
    y = create_label_axis("", names, top_down=True)
    return Chart(
        title,
        f"Predictions from {format_compact(values.min())} to {format_compact(values.max())}.",
        create_figure([trace], _create_target_axis(split, values), y, showlegend=False),
        create_table=lambda: {"name": names, "prediction": values},
    )


def _create_target_axis(split: Split, values: np.ndarray) -> Spec:
    dataset = split.dataset
    limits = np.r_[split.y.min(), split.y.max(), values.ravel()]
    return create_axis(dataset.target_title, dataset.get_axis_range(dataset.target_name, limits))


def _create_class_legend(classes: Sequence[str]) -> list[Spec]:
    return [
        create_legend_entry(shorten_text(name, MAX_LEGEND_LENGTH), get_class_color(index))
        for index, name in enumerate(classes)
    ]


def _list_predictions(members: MemberVotes, classes: Sequence[str]) -> Spec:
    predictions = (
        [classes[index] for index in members.predictions] if classes else members.predictions
    )
    return {"member": np.arange(1, len(predictions) + 1), "prediction": predictions}
