"""A poll's charts: the tally of a question, and the class as an ensemble."""

import textwrap
from collections.abc import Sequence

import numpy as np

from dashboard.common.figures.chart import (
    MAX_LABEL_LENGTH,
    Chart,
    Spec,
    create_axis,
    create_bar_trace,
    create_count_axis,
    create_curve_trace,
    create_figure,
    create_label_axis,
    create_legend_entry,
    create_line_legend,
    create_line_trace,
    create_marker_trace,
    escape_text,
)
from dashboard.common.figures.palette import BASELINE, INK, TEST, TRAIN, get_translucent_color
from dashboard.common.figures.score_curves import create_score_axis
from dashboard.common.formatting import format_percent, format_score, join_sentences
from dashboard.poll.records import Phase, Question
from dashboard.poll.scoring import (
    GROUP_COUNT,
    ChoiceScore,
    Tally,
    compute_independent_accuracy,
    estimate_group_accuracy,
    list_group_sizes,
)
from dashboard.poll.summaries import describe_guesses, list_round_labels

WRONG_COLOR = get_translucent_color("train", 0.45)
OUTCOME_COLORS = {"Majority wrong": WRONG_COLOR, "Tie": TRAIN, "Majority right": INK}
DOT_SPREAD = 0.3  # of a row's height, to each side


def plot_tallies(question: Question) -> list[Chart]:
    """The rounds that have votes. The answer is marked only if it has been revealed."""
    is_revealed = question.phase == Phase.REVEALED
    tallies = {
        label: Tally(question.number, question.step, votes)
        for label, votes in zip(list_round_labels(question), question.rounds, strict=True)
        if votes
    }
    if question.step.choices:
        return [_plot_choices(label, tally, is_revealed) for label, tally in tallies.items()]
    if not tallies:
        return []
    rows = {label: tally.guesses for label, tally in tallies.items()}
    answer = float(question.step.answer) if is_revealed else None
    unit = question.step.unit.strip()
    note = describe_guesses([*tallies.values()][-1]) if len(tallies) == 1 else ""
    return [_plot_dots("The guesses", f"Guess ({unit})" if unit else "Guess", rows, answer, note)]


def plot_guess_errors(tallies: Sequence[Tally]) -> Chart:
    rows = {f"Question {tally.number}": tally.errors for tally in tallies}
    note = tallies[0].step.question if len(tallies) == 1 else ""
    return _plot_dots("How far each guess missed", "Guess minus answer", rows, 0.0, note)


def plot_accuracy_by_students(score: ChoiceScore) -> Chart:
    sizes = list_group_sizes(score)
    measured = [estimate_group_accuracy(score, size) for size in sizes]
    independent = [compute_independent_accuracy(score, size) for size in sizes]
    span = [0.5, 4 * sizes[-1]]
    traces = [
        create_curve_trace("This class", sizes, measured, TEST),
        create_curve_trace("If independent", sizes, independent, INK, "dot"),
        create_line_trace(
            "Average student", span, [score.average_accuracy] * 2, BASELINE, "dash", 2
        ),
        create_line_trace("Best student", span, [score.best_accuracy] * 2, TRAIN, "dash", 2),
    ]
    y = create_score_axis("Accuracy of the majority", (min(trace["y"]) for trace in traces))
    return Chart(
        "As students join",
        f"The accuracy goes from {format_score(measured[0])} to {format_score(measured[-1])}.",
        create_figure(traces, create_count_axis("Students", sizes[-1]), y, showlegend=False),
        note=f"The mean of {GROUP_COUNT:,} random groups of each size.",
        legend=create_line_legend(traces),
    )


def plot_question_shares(score: ChoiceScore) -> Chart:
    outcomes = [
        {0: "Majority wrong", 1: "Majority right"}.get(credit, "Tie")
        for credit in score.majority_credits.tolist()
    ]
    labels = [str(tally.number) for tally in score.tallies]
    bars = {
        "type": "bar",
        "x": list(range(len(labels))),
        "y": score.correct_shares,
        "marker": {"color": [OUTCOME_COLORS[outcome] for outcome in outcomes]},
        "hovertext": [f"Answers: {len(tally.votes)}" for tally in score.tallies],
        "hovertemplate": "%{y:.0%}<br>%{hovertext}<extra></extra>",
    }
    y = create_axis("Right answers", (0, 1.03), tickformat=".0%")
    return Chart(
        "Each question",
        "The share of right answers to each question.",
        create_figure([bars], create_label_axis("Question", labels), y, showlegend=False),
        legend=[
            create_legend_entry(name, color)
            for name, color in OUTCOME_COLORS.items()
            if name in outcomes
        ],
    )


def _plot_choices(title: str, tally: Tally, is_revealed: bool) -> Chart:
    """Shares, so that two rounds with different numbers of votes have one scale."""
    shares, is_marked = tally.counts / len(tally.votes), tally.is_correct_choice & is_revealed
    texts = [
        join_sentences(f"{count} ({format_percent(share)})", "✓" if has_mark else "")
        for count, share, has_mark in zip(tally.counts, shares, is_marked, strict=True)
    ]
    other_color = WRONG_COLOR if is_revealed else TRAIN
    colors = [INK if has_mark else other_color for has_mark in is_marked]
    choices = tally.step.choices
    bars = create_bar_trace("", choices, shares, colors, text=texts)
    ticks = {"tickvals": [0, 0.5, 1], "ticktext": ["0%", "50%", "100%"]}
    x = create_axis("Share of the votes", (0, 1.35), **ticks)
    # Wrapped, since an axis would shorten a choice that is a sentence.
    labels = [
        textwrap.wrap(choice, MAX_LABEL_LENGTH, max_lines=3, placeholder="…") for choice in choices
    ]
    y = create_label_axis("", [max(lines, key=len, default="") for lines in labels], top_down=True)
    figure = create_figure([bars], x, y, showlegend=False)  # its margin fits the longest line
    figure["layout"]["yaxis"]["ticktext"] = ["<br>".join(map(escape_text, each)) for each in labels]
    return Chart(
        title,
        "; ".join(f"{choice}: {text}" for choice, text in zip(choices, texts, strict=True)),
        figure,
        note=f"Answers: {len(tally.votes)}",
    )


def _plot_dots(
    title: str, axis_title: str, rows: dict[str, np.ndarray], answer: float | None, note: str
) -> Chart:
    """A row of dots for each entry of `rows`, with its mean."""
    heights = [index + _spread_equal_values(values) for index, values in enumerate(rows.values())]
    means = [float(values.mean()) for values in rows.values()]
    values = np.concatenate([*rows.values()])
    traces: list[Spec] = [
        create_marker_trace("One guess", values, np.concatenate(heights), TRAIN, 11, opacity=0.8),
        create_marker_trace("Mean guess", means, [*range(len(rows))], TEST, 20, symbol="diamond"),
    ]
    traces = [trace | {"hovertemplate": "%{x}<extra></extra>"} for trace in traces]
    legend = [
        create_legend_entry("One guess", TRAIN, "circle"),
        create_legend_entry("Mean guess", TEST, "diamond"),
    ]
    if answer is not None:
        traces.insert(0, create_line_trace("The answer", [answer] * 2, [-1, len(rows)], INK))
        legend += create_line_legend(traces[:1])
    y = create_label_axis("", [*rows], top_down=True)
    figure = create_figure(traces, create_axis(axis_title), y, showlegend=False)
    return Chart(title, "A dot for each guess, and their mean.", figure, note=note, legend=legend)


def _spread_equal_values(values: np.ndarray) -> np.ndarray:
    """Vertical offsets that put equal `values` in a column, so that none hides another."""
    unique_values, counts = np.unique(values, return_counts=True)
    offsets, spacing = np.zeros(len(values)), 2 * DOT_SPREAD / max(int(counts.max()), 8)
    for value, count in zip(unique_values, counts, strict=True):
        offsets[values == value] = spacing * (np.arange(count) - (count - 1) / 2)
    return offsets
