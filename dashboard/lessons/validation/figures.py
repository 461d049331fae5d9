"""The validation lesson's charts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from html import unescape
from typing import Any

import numpy as np

from core.data.splitters import IndexPair
from dashboard.common.experiments.metrics import get_leading_metric
from dashboard.common.figures.chart import (
    Chart,
    Spec,
    create_axis,
    create_curve_trace,
    create_figure,
    create_label_axis,
    create_legend_entry,
    create_line_legend,
    create_line_trace,
    create_marker_trace,
)
from dashboard.common.figures.palette import INK, OOB, PAPER, TEST, TRAIN, get_translucent_color
from dashboard.common.figures.score_curves import (
    compute_score_floor,
    create_score_axis,
    create_trace_table,
)
from dashboard.common.formatting import format_fixed, format_score, join_sentences
from dashboard.lessons.validation.experiment import Curve, Experiment, HeldOutResult
from dashboard.lessons.validation.optimism import Optimism, has_fresh_rows

ROW_AXIS_TITLES = {
    "random": "Rows, sorted by fold",
    "group": "Rows, sorted by fold. A group's rows stay together",
    "time": "Rows, from the earliest to the latest",
}
SAMPLE_NOTES = {
    "random": "",
    "group": "The rows are sampled from the same groups, so new groups may help more.",
    "time": "The rows are sampled from the same period, so the history does not grow.",
}
PENDING_OPACITY = 0.2  # of the folds after the selected one
MAX_MARKED_POINTS, MAX_LABELED_VALUE = 30, 12


def plot_folds(experiment: Experiment, folds: Sequence[IndexPair], scores: np.ndarray) -> Chart:
    """One line of blocks for each fold. `scores` ends at the selected fold."""
    split = experiment.split
    sizes = [len(validation) for _, validation in folds]
    unvalidated_count = split.n_train - sum(sizes)  # the first period of time folds
    starts = unvalidated_count + np.cumsum([0, *sizes[:-1]])
    train, validation, test = [], [], []
    for index, (train_rows, _) in enumerate(folds):
        text = format_score(scores[index]) if index < len(scores) else ""
        validation.append((index, starts[index], sizes[index], text))
        test.append((index, split.n_train, split.n_test, "not used"))
        if unvalidated_count:
            train.append((index, 0, unvalidated_count, ""))
        is_learnt = np.isin([rows[0] for _, rows in folds], train_rows)
        train += [(index, starts[other], sizes[other], "") for other in np.flatnonzero(is_learnt)]
    create_trace = partial(_create_block_trace, done_count=len(scores))
    traces = [
        create_trace("Learns from these", train, get_translucent_color("train", 0.45), INK),
        create_trace("Scored on these (validation)", validation, OOB, PAPER),
        create_trace("Test rows", test, get_translucent_color("test", 0.3), INK),
    ]
    x = create_axis(ROW_AXIS_TITLES[split.strategy], (0, len(split.y)), showgrid=False)
    y = create_label_axis("", [f"Fold {n + 1}" for n in range(len(folds))], top_down=True)
    table = {
        "fold": range(1, len(scores) + 1),
        "rows learnt from": [len(rows) for rows, _ in folds[: len(scores)]],
        "validation rows": sizes[: len(scores)],
        get_leading_metric(split).label: scores,
    }
    return Chart(
        f"Cross-validation with {len(folds)} folds",
        f"The validation block moves along. Scores: {', '.join(map(format_score, scores))}.",
        create_figure(traces, x, y, showlegend=False, barmode="overlay", bargap=0.22),
        size="wide",
        note=experiment.sweep.model_note,
        legend=[create_legend_entry(t["name"], t["marker"]["color"]) for t in traces],
        create_table=table.copy,
    )


def plot_validation_curve(
    experiment: Experiment, curve: Curve, result: HeldOutResult | None
) -> Chart:
    sweep, value = experiment.sweep, experiment.value
    means, best = curve.validation.means, curve.validation.best_index or 0
    markers = [
        create_marker_trace("Peak", [curve.x[best]], [means[best]], OOB, 17, symbol="circle"),
        _create_ring_trace("Your value", value, [means[curve.index]]),
    ]
    if result:
        markers.append(
            create_marker_trace("Test", [value], [result.score], TEST, 18, symbol="diamond")
        )
    padding = 0.03 * (curve.x[-1] - 1)
    ticks = curve.x if curve.x[-1] <= MAX_LABELED_VALUE else None
    x = create_axis(
        f"{sweep.label} ({sweep.parameter})", (1 - padding, curve.x[-1] + padding), tickvals=ticks
    )
    title = "Validation curve: which value does best on rows that were left out?"
    alt = f"The validation score peaks at {curve.x[best]}, with {format_score(means[best])}."
    return _plot_curve(experiment, curve, title, alt, x, markers)


def plot_learning_curve(experiment: Experiment, curve: Curve) -> Chart:
    x = create_axis("Rows that each fold's model learns from", (0, 1.03 * curve.x[-1]))
    first, last = map(format_score, curve.validation.means[[0, -1]])
    alt = f"As the rows grow to {curve.x[-1]:,}, the validation score goes from {first} to {last}."
    chart = _plot_curve(experiment, curve, "Learning curve: do more rows help?", alt, x)
    return replace(chart, note=join_sentences(chart.note, SAMPLE_NOTES[experiment.split.strategy]))


def plot_optimism(result: Optimism) -> Chart:
    means, is_fresh = result.scores.mean(axis=0), has_fresh_rows(result.split)
    counts, (shown, true, validated) = np.arange(1, len(means) + 1), means.T
    true_name = "That tree on fresh rows" if is_fresh else "That tree on the other half"
    validated_name = (
        "Cross-validation's tree on fresh rows" if is_fresh else "Cross-validation's tree"
    )
    curves = [
        create_curve_trace("Best test score", counts, shown, TEST),
        create_curve_trace(true_name, counts, true, INK)
        | {"fill": "tonexty", "fillcolor": get_translucent_color("test", 0.18)},
        create_curve_trace(validated_name, counts, validated, OOB, "dash"),
    ]
    selected, metric = means[result.n_tried - 1], get_leading_metric(result.split).label
    markers = [
        create_line_trace("", [result.n_tried] * 2, selected[:2], TEST, width=6),
        _create_ring_trace("", result.n_tried, selected[:2]),
    ]
    padding = max(0.005, 0.1 * np.ptp(means))
    x = create_axis("Trees tried", (0.4, len(means) + 0.6), tickvals=[1, *counts[4::5]])
    y = create_axis(metric, (means.min() - padding, means.max() + padding))
    return Chart(
        "The shaded gap is luck that the best test score counts as skill",
        f"Of {len(means)} trees, the best test score is {format_score(shown[-1])}, and that tree "
        f"scores {format_score(true[-1])} on other rows.",
        create_figure([*curves, *markers], x, y, showlegend=False),
        size="wide",
        click="pick_value",
        note=join_sentences(
            "The trees differ in depth and leaf size.",
            f"Fresh tables in the mean: {len(result.scores)}."
            if is_fresh
            else f"Splits of the whole table in the mean: {len(result.scores)}.",
            "" if is_fresh else "A whole test set tends to show less optimism.",
        ),
        legend=create_line_legend(curves),
        create_table=partial(create_trace_table, "trees tried", metric, curves),
    )


def _plot_curve(
    experiment: Experiment,
    curve: Curve,
    title: str,
    alt: str,
    x: Spec,
    markers: Sequence[Spec] = (),
) -> Chart:
    """Training and validation scores, with a band. A chart with `markers` can be clicked."""
    metric = get_leading_metric(experiment.split).label
    train, means = curve.train.means, curve.validation.means
    errors = curve.validation.standard_errors
    symbols = ("circle", "square") if len(curve.x) <= MAX_MARKED_POINTS else ("", "")
    band_color = get_translucent_color("oob", 0.2)
    band = [
        create_line_trace("", curve.x, means - errors, OOB, width=0),
        create_line_trace("", curve.x, means + errors, OOB, width=0)
        | {"fill": "tonexty", "fillcolor": band_color},
    ]
    curves = [
        create_curve_trace("Train", curve.x, train, TRAIN, symbol=symbols[0]),
        create_curve_trace("Validation", curve.x, means, OOB, symbol=symbols[1]),
    ]
    # A high degree can score −1000, which would flatten the peak.
    floor = compute_score_floor([np.nanmax(means)])
    values = np.r_[train, means, means - errors, *(marker["y"] for marker in markers)].clip(floor)
    is_clipped = (means < floor).any() or any(marker["y"][0] < floor for marker in markers)
    table = {
        unescape(x["title"]["text"]): curve.x,
        f"Train: {metric}": train,
        f"Validation: {metric}": means,
        "Validation: standard error": errors,
    }
    for marker in markers:
        table[f"{marker['name']}: {metric}"] = np.where(
            np.equal(curve.x, marker["x"]), marker["y"], np.nan
        )
    return Chart(
        title,
        alt,
        create_figure(
            [*band, *curves, *markers], x, create_score_axis(metric, values), showlegend=False
        ),
        size="wide",
        click="pick_value" if markers else "",
        note=join_sentences(
            experiment.sweep.model_note,
            f"Scores below {format_fixed(floor, 0)} are off the chart." if is_clipped else "",
        ),
        legend=[
            *create_line_legend(curves),
            create_legend_entry("± 1 standard error", band_color),
            *(
                create_legend_entry(each["name"], each["marker"]["color"], each["marker"]["symbol"])
                for each in markers
            ),
        ],
        create_table=table.copy,
    )


def _create_ring_trace(name: str, x: int, scores: Any) -> Spec:
    style = {"symbol": "circle-open", "line": {"width": 3}}
    return create_marker_trace(name, [x] * len(scores), scores, INK, 26, **style) | {
        "cliponaxis": False
    }


def _create_block_trace(
    name: str, blocks: Sequence[tuple], color: str, text_color: str, done_count: int
) -> Spec:
    """Each block is (fold index, first row, row count, text)."""
    indices, starts, sizes, texts = map(list, zip(*blocks, strict=True))
    return {
        "type": "bar",
        "orientation": "h",
        "name": name,
        "y": indices,
        "base": starts,
        "x": sizes,
        "text": texts,
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "textfont": {"color": text_color, "size": 19},
        "hoverinfo": "name",
        "hoverlabel": {"namelength": -1},
        "marker": {
            "color": color,
            "opacity": [1 if index < done_count else PENDING_OPACITY for index in indices],
            "line": {"color": PAPER, "width": 3},
        },
    }
