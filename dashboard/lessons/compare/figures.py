"""The compare page's charts."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from core.data.dataset import AxisRange
from core.data.split import Split
from dashboard.common.experiments.held_out_scores import FRESH_ROW_COUNT
from dashboard.common.figures.chart import (
    Chart,
    create_axis,
    create_figure,
    create_label_axis,
    create_legend_entry,
    create_line_legend,
    create_line_trace,
    create_marker_trace,
    escape_text,
)
from dashboard.common.figures.palette import BASELINE, INK, PAPER, TEST
from dashboard.common.formatting import format_plural, format_score, join_sentences
from dashboard.lessons.compare import summaries
from dashboard.lessons.compare.gains import Gain, has_fresh_rows
from dashboard.lessons.compare.methods import (
    SINGLE_LEARNER,
    Method,
    get_boosting_config,
    get_method_size,
)
from dashboard.lessons.compare.ranking import Entry, Ranking

LABEL_FONT_SIZE = 14  # a dozen labels must fit in Present too


def plot_scores(split: Split, ranking: Ranking) -> Chart:
    entries = list(ranking.entries.values())
    titles = "{metric} on {n} split", "{metric} on the same {n} splits"
    names, indices = [entry.method.title for entry in entries], np.arange(len(entries))
    # Splits get a vertical offset, so that equal scores do not hide each other.
    heights = indices[:, None] + np.linspace(-0.25, 0.25, ranking.n_splits + 2)[1:-1]
    scores = np.concatenate([entry.scores for entry in entries])
    split_trace = create_marker_trace(
        "One split", scores, heights.ravel(), TEST, 7, symbol="diamond", opacity=0.6
    ) | {
        "hovertext": np.repeat([escape_text(name) for name in names], ranking.n_splits),
        "hovertemplate": "%{hovertext}: %{x}<extra></extra>",
    }
    fills = [
        PAPER if ranking.compute_gap(ranking.leader, e).is_significant else INK for e in entries
    ]
    means, outline = [entry.mean for entry in entries], {"color": INK, "width": 2}
    mean_trace = create_marker_trace("Mean", means, indices, fills, 11, line=outline) | {
        "error_x": {
            "array": [entry.standard_deviation for entry in entries],
            "color": INK,
            "width": 0,
        },
        "hovertemplate": "Mean %{x}<extra></extra>",
    }
    baseline_trace = create_line_trace(
        "One learner's mean",
        [ranking.entries[SINGLE_LEARNER].mean] * 2,
        [-1, len(names) + len(ranking.pending_methods)],
        BASELINE,
        "dash",
        2,
    )
    labels = [f"{entry.method.title}  {format_score(entry.mean)}" for entry in entries]
    labels += [f"{method.title}  {summaries.PENDING}" for method in ranking.pending_methods]
    y = create_label_axis("", labels, top_down=True) | {"showgrid": True}
    x = create_axis(ranking.metric.label, _compute_axis_range(entries), tickangle=0, nticks=6)
    spec = create_figure([baseline_trace, split_trace, mean_trace], x, y, showlegend=False)
    spec["layout"]["font"]["size"] = LABEL_FONT_SIZE
    return Chart(
        format_plural(*titles, ranking.n_splits, metric=ranking.metric.label),
        "; ".join(labels),
        spec,
        "wide",
        note=summaries.describe_ranking_conditions(split, ranking),
        legend=[
            create_legend_entry("One split", TEST, "diamond"),
            create_legend_entry("Mean ± standard deviation", INK, "circle"),
            create_legend_entry("Clearly behind", INK, "circle-open"),
            *create_line_legend([baseline_trace]),
        ],
        create_table=lambda: [_create_record(split, ranking, entry) for entry in entries],
    )


def _compute_axis_range(entries: list[Entry]) -> AxisRange:
    ends = [
        end
        for e in entries
        for end in (*e.scores, e.mean - e.standard_deviation, e.mean + e.standard_deviation)
    ]
    return _round_axis_range(ends)


def _round_axis_range(ends: Sequence[float]) -> AxisRange:
    """In steps of 0.05, so that it mostly holds still while a control moves."""
    return math.floor(20 * min(ends)) / 20 - 0.01, math.ceil(20 * max(ends)) / 20 + 0.01


def plot_gains(split: Split, methods: Mapping[str, Method], gains: Sequence[Gain]) -> Chart:
    metric, indices = gains[0].evidence.metric, np.arange(len(gains))
    names = [gain.evidence.pair.name for gain in gains]
    gaps = np.array([gain.result.gap for gain in gains])
    margins = np.nan_to_num([gain.result.margin for gain in gains])
    gap_trace = create_marker_trace("Gap", gaps, indices, INK, 11) | {
        "error_x": {"array": margins, "color": INK, "width": 5},
        "hovertemplate": "Gap %{x}<extra></extra>",
    }
    zero_trace = create_line_trace(
        "Its base learner", [0, 0], [-1, len(gains)], BASELINE, "dash", 2
    )
    axis_range = _round_axis_range([0, *(gaps - margins), *(gaps + margins)])
    x = create_axis("Ensemble minus base learner", axis_range, tickangle=0, nticks=5)
    y = create_label_axis("", names, top_down=True) | {"showgrid": True}
    spec = create_figure([zero_trace, gap_trace], x, y, showlegend=False)
    spec["layout"]["font"]["size"] = LABEL_FONT_SIZE
    title = f"{metric.label} gap on {FRESH_ROW_COUNT:,} fresh rows"
    if not has_fresh_rows(split):
        titles = "{metric} gap on {n} split", "{metric} gap over {n} splits"
        title = format_plural(*titles, len(gains[0].result.test_set_gaps), metric=metric.label)
    return Chart(
        title,
        "; ".join(f"{g.evidence.pair.name} {format_score(g.result.rounded_gap)}" for g in gains),
        spec,
        "wide",
        note=join_sentences(
            summaries.describe_best_member(split, methods, gains),
            summaries.describe_conditions(split, [methods[gain.key] for gain in gains], metric),
        ),
        legend=[
            create_legend_entry("Gap ± margin", INK, "circle"),
            *create_line_legend([zero_trace]),
        ],
        create_table=lambda: [_create_gain_record(methods, gain) for gain in gains],
    )


def _create_gain_record(methods: Mapping[str, Method], gain: Gain) -> dict[str, Any]:
    result = gain.result
    return {
        "method": methods[gain.key].title,
        "base learner": methods[gain.base_key].title,
        "metric": gain.evidence.metric.label,
        "score": result.model.value,
        "base learner's score": result.baseline.value,
        "gap": result.gap,
        "margin": result.margin,
        "wins": result.win_count,
        "losses": result.loss_count,
        "test sets": len(result.test_set_gaps),
    }


def _create_record(split: Split, ranking: Ranking, entry: Entry) -> dict[str, Any]:
    gap, size = ranking.compute_gap(ranking.leader, entry), get_method_size(split, entry.method)
    boosting = get_boosting_config(entry.method)
    rare_rows = {"rare rows": entry.mean_rare_rows, "rare rows found": entry.mean_found_rows}
    scores = zip(ranking.split_indices, entry.scores, strict=True)
    return {
        "method": entry.method.title,
        "members": size.member_count,
        "rows": size.row_count,
        "features": size.feature_count,
        "boosted depth": boosting and boosting.max_depth,
        "learning rate": boosting and boosting.learning_rate,
        "metric": ranking.metric.label,
        "mean": entry.mean,
        "standard deviation": entry.standard_deviation,
        "behind the best": gap.mean,
        "margin": gap.margin,
        "processor time (ms)": 1000 * entry.fit_seconds,
        **(rare_rows if entry.mean_rare_rows else {}),
        **{f"split {index + 1}": score for index, score in scores},
    }
