"""Charts of the members' votes, and the confusion matrix."""

from collections.abc import Sequence

import numpy as np

from core._internal.aggregation import is_tie
from core.data.split import Split
from dashboard.common.experiments.bags import OutOfBagVote
from dashboard.common.experiments.scores import ConfusionMatrix
from dashboard.common.figures.chart import (
    MAX_LABEL_LENGTH,
    Chart,
    Spec,
    create_axis,
    create_bar_trace,
    create_figure,
    create_label_axis,
    create_line_trace,
)
from dashboard.common.figures.palette import (
    INK,
    TEST,
    get_class_color,
    get_contrast_color,
    get_translucent_color,
)
from dashboard.common.formatting import (
    format_compact,
    format_vote_shares,
    join_sentences,
    shorten_all,
)

MIN_PLOTTED_SHARE, MIN_LABELED_SHARE = 0.005, 0.12
MAX_SMALL_MATRIX_CLASSES = 5
LABEL_PADDING = 0.15  # of the axis range, for the text at the end of a bar


def plot_class_votes(
    title: str,
    names: Sequence[str],
    votes: np.ndarray,
    classes: Sequence[str],
    axis_title: str = "Share of the vote",
) -> Chart:
    """Plot one bar per voter, stacked by class. `votes` has shape (voters, classes)."""
    traces, labels = [], shorten_all(classes, MAX_LABEL_LENGTH)
    share_texts = [format_vote_shares(vote, 1) for vote in votes.tolist()]
    for class_index, shares in enumerate(votes.T):
        if votes.shape[1] > 3 and shares.max() < MIN_PLOTTED_SHARE:
            continue
        text = [
            texts[class_index].replace(".0%", "%") if share > MIN_LABELED_SHARE else ""
            for share, texts in zip(shares, share_texts, strict=True)
        ]
        style: Spec = {"text": text, "textposition": "inside", "insidetextanchor": "middle"}
        style["textfont"] = {"color": get_contrast_color(get_class_color(class_index))}
        traces.append(
            create_bar_trace(
                labels[class_index], names, shares, get_class_color(class_index), **style
            )
        )
    x = create_axis(axis_title, (0, 1.02), tickformat=".0%")
    spec = create_figure(traces, x, create_label_axis("", names, top_down=True), barmode="stack")
    spec["layout"]["legend"]["traceorder"] = "normal"
    top_classes = (
        f"{name}: a tie" if is_tie(vote) else f"{name}: {classes[vote.argmax()]}"
        for name, vote in zip(names, votes, strict=True)
    )
    return Chart(
        title,
        "; ".join(top_classes),
        spec,
        create_table=lambda: {"voter": names} | create_share_columns(classes, votes),
    )


def create_share_columns(classes: Sequence[str], votes: np.ndarray) -> Spec:
    """Create table columns. `votes` has no column for a class that occurs only in test rows."""
    return {f"share for {name}": shares for name, shares in zip(classes, votes.T, strict=False)}


def plot_regression_votes(
    title: str, names: Sequence[str], predictions: np.ndarray, split: Split, row: int
) -> Chart:
    """Plot `predictions` for the row at index `row`. The last is the ensemble's."""
    actual, limits = split.y[row], np.r_[0, split.target_axis_range, predictions]
    low, high = limits.min(), limits.max()
    padding = LABEL_PADDING * (high - low)
    axis_range = (low - padding if low < 0 else 0, high + padding if high > 0 else 0)
    colors = [get_translucent_color("baseline", 0.55)] * (len(names) - 1)
    colors.append(get_translucent_color("train", 0.9))
    bars = create_bar_trace(
        "Prediction",
        names,
        predictions,
        colors,
        text=[format_compact(value) for value in predictions],
    )
    actual_line = create_line_trace("Actual", [actual] * 2, [-1, len(names)], TEST, "dash")
    spec = create_figure(
        [bars | {"showlegend": False}, actual_line],
        create_axis(split.dataset.target_title, axis_range),
        create_label_axis("", names, top_down=True),
    )
    alt = f"The actual value is {format_compact(actual)}."
    return Chart(
        title,
        alt,
        spec,
        create_table=lambda: {"voter": names, "prediction": predictions, "actual": actual},
    )


def plot_oob_vote(title: str, vote: OutOfBagVote, split: Split, row: int) -> Chart:
    """Plot the votes on `row` of the members that never drew it."""
    actual, classes = split.y[row], split.classes[: split.n_classes]
    members = {"member": vote.member_indices + 1}
    if classes:
        names = [
            f"{name} ✓" if class_index == actual else name
            for class_index, name in enumerate(classes)
        ]
        colors = [get_class_color(class_index) for class_index in range(len(classes))]
        shares = format_vote_shares(vote.mean.tolist(), 1)
        trace = create_bar_trace("Mean probability", names, vote.mean, colors, text=shares)
        outcome = "The longest bar wins." if len(vote.votes) else "No member may vote."
        x = create_axis("Mean probability", (0, 1.25), tickformat=".0%", dtick=0.5)
        return Chart(
            title,
            f"Mean probability by class: {', '.join(shares)}.",
            create_figure(
                [trace], x, create_label_axis("", names, top_down=True), showlegend=False
            ),
            note=join_sentences(outcome, "✓ marks the actual class."),
            create_table=lambda: {"class": classes, "mean probability": vote.mean},
        )
    predictions, axis_range = vote.votes[:, 0], split.target_axis_range
    counts, edges = np.histogram(predictions.clip(*axis_range), 24, axis_range)
    histogram = {"type": "bar", "name": "Members", "x": (edges[1:] + edges[:-1]) / 2, "y": counts}
    y_range = [0, max(1, counts.max())]
    traces = [
        histogram | {"marker": {"color": get_translucent_color("oob", 1)}},
        create_line_trace("Actual", [actual] * 2, y_range, INK, "dash"),
    ]
    if len(predictions):
        traces.append(create_line_trace("Their mean", vote.mean.repeat(2), y_range, INK))
    return Chart(
        title,
        f"Their predictions, beside the actual {format_compact(actual)}.",
        create_figure(traces, create_axis(split.dataset.target_title), create_axis("Members")),
        create_table=lambda: members | {"prediction": predictions, "actual": actual},
    )


def plot_confusion_matrix(title: str, matrix: ConfusionMatrix) -> Chart:
    counts, classes = matrix.counts, matrix.classes
    is_small = len(classes) <= MAX_SMALL_MATRIX_CLASSES
    cells = {
        "type": "heatmap",
        "z": counts,
        "zmin": 0,
        "colorscale": [
            [0, get_translucent_color("test", 0.04)],
            [1, get_translucent_color("test", 0.6)],
        ],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "text": np.where(is_small | (counts > 0), counts.astype(str), ""),
        "texttemplate": "%{text}",
        "textfont": {"color": INK, "size": 22 if is_small else 13},
        "hovertemplate": "Rows: %{z}<extra></extra>",
    }
    x = create_label_axis("Predicted", classes)
    y = create_label_axis("Actual", classes, top_down=True)
    alt = f"Rows on the diagonal: {matrix.n_correct}. Rows off it: {matrix.n_incorrect}."
    return Chart(
        title,
        alt,
        create_figure([cells], x, y, showlegend=False),
        create_table=lambda: (
            {"actual": classes}
            | {f"predicted {name}": column for name, column in zip(classes, counts.T, strict=True)}
        ),
    )
