"""The majority page's charts."""

import math
from functools import partial

import numpy as np

from dashboard.common.figures.chart import (
    Chart,
    Spec,
    create_axis,
    create_axisless_figure,
    create_count_axis,
    create_curve_trace,
    create_figure,
    create_legend_entry,
    create_line_legend,
    create_line_trace,
    create_marker_trace,
)
from dashboard.common.figures.palette import BASELINE, INK, TEST, TRAIN, get_translucent_color
from dashboard.common.figures.score_curves import create_score_axis, create_trace_table
from dashboard.common.formatting import format_probability_percent, join_sentences
from dashboard.lessons.majority.experiment import (
    MAX_VOTERS,
    SHARE_EDGES,
    EnsembleResult,
    MeasuredMajority,
    SimulatedVote,
    TheoreticalMajority,
    classify_outcome,
    compute_accuracy_curve,
    compute_share_histograms,
)

MAX_LABELED_BARS, MAX_SPACED_VOTERS = 6, 1_600
PROBABILITY_AXIS_MAXIMA = (0.1, 0.25, 0.5, 0.75, 1.0)
INCORRECT_COLOR, CORRECT_COLOR = get_translucent_color("train", 0.45), INK
OUTCOMES = {
    -1: ("Majority wrong", INCORRECT_COLOR),
    0: ("Tie", TRAIN),
    1: ("Majority right", CORRECT_COLOR),
}


def plot_vote_distribution(majority: TheoreticalMajority) -> Chart:
    """Exact probabilities, so that the winning bars add up to the majority's accuracy."""
    lower_bounds, upper_bounds, probabilities = majority.compute_bins()
    n_voters, sizes = int(upper_bounds[-1]), upper_bounds - lower_bounds + 1
    outcomes = classify_outcome(lower_bounds, n_voters)
    bin_labels = [
        f"{a:,}" if a == b else f"{a:,} to {b:,}"
        for a, b in zip(lower_bounds, upper_bounds, strict=True)
    ]
    trace = {
        "type": "bar",
        "x": (lower_bounds + upper_bounds) / 2,
        "y": probabilities,
        "width": 0.88 * np.maximum(sizes, sizes.max() / 2),  # or a tie would be too thin to see
        "marker": {"color": [OUTCOMES[outcome][1] for outcome in outcomes]},
        "hovertext": bin_labels,
        "hovertemplate": "%{hovertext} right: %{y:.3~%}<extra></extra>",
    }
    x_options: Spec = {"tickformat": ",", "nticks": 5, "tickangle": 0}
    if len(probabilities) <= MAX_LABELED_BARS:
        labels = {
            "text": [format_probability_percent(each) for each in probabilities],
            "textposition": "outside",
        }
        trace, x_options = trace | labels | {"cliponaxis": False}, {"dtick": 1}
    padding = 0.6 + 0.01 * n_voters
    x = create_axis(
        "Voters who are right", (-padding, n_voters + padding), showgrid=False, **x_options
    )
    maximum = next(
        maximum for maximum in PROBABILITY_AXIS_MAXIMA if probabilities.max() <= maximum + 1e-9
    )
    y = create_axis("Chance", (0, 1.08 * maximum), tickformat=".0%")
    legend = [
        create_legend_entry(
            f"{name}: {format_probability_percent(majority.get_outcome_probability(outcome))}",
            color,
        )
        for outcome, (name, color) in OUTCOMES.items()
        if outcome in outcomes
    ]
    note = join_sentences(
        f"A bar joins up to {sizes.max()} outcomes." if sizes.max() > 1 else "",
        "The coin wins half of the ties." if majority.ties == "coin" and 0 in outcomes else "",
    )
    return Chart(
        "All possible votes",
        f"The majority is right with a chance of {format_probability_percent(majority.accuracy)}.",
        create_figure([trace], x, y, showlegend=False),
        note=note,
        legend=legend,
        create_table=lambda: {
            "fewest right": lower_bounds,
            "most right": upper_bounds,
            "chance": probabilities,
        },
    )


def plot_simulated_vote(vote: SimulatedVote, is_correlated: bool) -> Chart:
    """A square for each voter."""
    is_correct, n_voters, n_correct = vote.is_correct, len(vote.is_correct), vote.n_correct
    column_count = n_voters if n_voters <= 5 else math.ceil(math.sqrt(n_voters))
    grid = np.full((math.ceil(n_voters / column_count), column_count), np.nan)
    grid.flat[:n_voters] = is_correct
    gap = 0 if n_voters > MAX_SPACED_VOTERS else 1 if n_voters > 100 else 4
    cells = {
        "type": "heatmap",
        "z": grid,
        **{
            "zmin": 0,
            "zmax": 1,
            "colorscale": [[0, INCORRECT_COLOR], [1, CORRECT_COLOR]],
            "showscale": False,
        },
        **{"xgap": gap, "ygap": gap, "hoverinfo": "skip"},
    }
    spec = create_axisless_figure(
        [cells], (-0.5, column_count - 0.5), (len(grid) - 0.5, -0.5), scaleanchor="x"
    )
    title = {
        -1: "One vote: the majority is wrong",
        0: "One vote: it is a tie",
        1: "One vote: the majority is right",
    }[classify_outcome(n_correct, n_voters)]
    probability = format_probability_percent(vote.probability)
    note = f"On this question, each had a chance of {probability}." if is_correlated else ""
    return Chart(
        title,
        f"{title}. Right: {n_correct:,} of {n_voters:,}.",
        spec,
        note=note,
        legend=[
            create_legend_entry(f"Wrong voters: {vote.n_incorrect:,}", INCORRECT_COLOR),
            create_legend_entry(f"Right voters: {n_correct:,}", CORRECT_COLOR),
        ],
        create_table=lambda: {"voter": np.arange(1, n_voters + 1), "is right": is_correct},
    )


def plot_accuracy_by_voters(
    majority: TheoreticalMajority, independent: np.ndarray, correlated: np.ndarray | None
) -> Chart:
    """`independent` and `correlated` are results of `compute_accuracy_curve`."""
    n_voters, p, accuracy = majority.n_voters, majority.p, majority.accuracy
    traces = [
        create_curve_trace(
            "Independent",
            independent[:, 0],
            independent[:, 1],
            INK,
            "solid" if correlated is None else "dot",
        )
    ]
    if correlated is not None:
        traces.append(create_curve_trace("Correlated", correlated[:, 0], correlated[:, 1], INK))
    table = partial(
        create_trace_table,
        "voters",
        "accuracy",
        [*traces, _create_constant_series("One voter", traces[0]["x"], p)],
    )
    traces += [
        create_line_trace("One voter", [0.5, 2 * MAX_VOTERS], [p, p], BASELINE, "dash", 2),
        create_marker_trace("", [n_voters], [accuracy], INK, 15),
    ]
    y = create_axis("Chance that the majority is right", (-0.02, 1.03), tickformat=".0%")
    alt = (
        f"With your setting the majority is right "
        f"{format_probability_percent(accuracy)} of the time."
    )
    spec = create_figure(traces, create_count_axis("Voters", MAX_VOTERS), y, showlegend=False)
    note, legend = "Odd numbers only.", create_line_legend(traces[:-1])
    return Chart("As voters join", alt, spec, note=note, legend=legend, create_table=table)


def plot_measured_accuracy(result: EnsembleResult, max_members: int) -> Chart:
    measured, fresh, best = result.measured, result.fresh, result.best_accuracy
    independent, correlated = (
        compute_accuracy_curve(result.theory.n_voters, measured.p, correlation)
        for correlation in (0.0, result.theory.correlation)
    )
    curves = [_create_measured_trace("Measured", measured, "solid")]
    if fresh:
        curves.append(_create_measured_trace("Fresh tables", fresh, "dot"))
    curves += [
        create_curve_trace("If independent", independent[:, 0], independent[:, 1], INK, "dot"),
        create_curve_trace("If correlated", correlated[:, 0], correlated[:, 1], INK),
    ]
    levels = [("One member", measured.p, BASELINE)]
    if best is not None:
        levels.append((f"Best possible {best:.3f}", best, TRAIN))
    lines = [
        create_line_trace(name, [0.5, 2 * max_members], [y] * 2, color, "dash", 2)
        for name, y, color in levels
    ]
    y_axis = create_score_axis("Test accuracy", (min(trace["y"]) for trace in curves + lines))
    exported = curves + [_create_constant_series(name, curves[0]["x"], y) for name, y, _ in levels]
    return Chart(
        "Hard votes against the theory",
        "Measured and predicted accuracy.",
        create_figure(
            curves + lines, create_count_axis("Members", max_members), y_axis, showlegend=False
        ),
        legend=create_line_legend(curves + lines),
        note="The best possible holds in the long run; a small test set can be lucky."
        if best is not None
        else "",
        create_table=partial(create_trace_table, "members", "accuracy", exported),
    )


def plot_row_difficulty(measured: MeasuredMajority, theory: TheoreticalMajority) -> Chart:
    observed, expected = compute_share_histograms(measured, theory)
    centers = (SHARE_EDGES[1:] + SHARE_EDGES[:-1]) / 2
    traces = [
        {"type": "bar", "name": "Measured", "x": centers, "y": observed, "marker": {"color": TEST}},
        create_curve_trace("If correlated", centers, expected, INK),
    ]
    y = create_axis("Share of the test rows", (0, 1.02), tickformat=".0%")
    return Chart(
        "How many members get each test row right",
        "Test rows by share of right votes.",
        create_figure(
            traces, create_axis("Share of members right", (-0.06, 1.06), tickformat=".0%"), y
        ),
        note="Hard rows lie on the left.",
        create_table=partial(
            create_trace_table, "share of members right", "share of test rows", traces
        ),
    )


def _create_measured_trace(name: str, measured: MeasuredMajority, dash: str) -> Spec:
    """Plot odd sizes, which cannot tie, and the last size."""
    sizes = np.arange(1, len(measured.accuracy_curve) + 1)
    is_plotted = (sizes % 2 == 1) | (sizes == sizes[-1])
    return create_curve_trace(
        name, sizes[is_plotted], measured.accuracy_curve[is_plotted], TEST, dash
    )


def _create_constant_series(name: str, x: np.ndarray, y: float) -> Spec:
    return {"name": name, "x": x, "y": y}
