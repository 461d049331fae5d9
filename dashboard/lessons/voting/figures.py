"""The voting page's charts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from core._internal.aggregation import is_tie
from core.data.split import Split
from dashboard.common.experiments.prediction_grid import PredictionGrid
from dashboard.common.experiments.scores import get_rare_score
from dashboard.common.experiments.voting import (
    Prediction,
    Voter,
    apply_voting_rule,
    predict_voter_slice,
)
from dashboard.common.figures.chart import (
    Chart,
    create_axis,
    create_bar_trace,
    create_figure,
    create_label_axis,
    create_legend_entry,
)
from dashboard.common.figures.digits import plot_digit_mistakes, plot_member_digit_mistakes
from dashboard.common.figures.palette import OOB, TRAIN
from dashboard.common.figures.prediction_surface import (
    Probe,
    get_class_labels,
    plot_prediction_surface,
    plot_thumbnail,
)
from dashboard.common.figures.votes import plot_class_votes, plot_regression_votes
from dashboard.common.formatting import (
    format_compact,
    format_fixed,
    format_score,
    format_truncated_list,
    format_vote_shares,
)
from dashboard.common.surface import describe_probe_target, locate_probe
from dashboard.lessons.voting.experiment import VotingResult, WorkedExample

MISTAKE_LABELS = (
    "Only the best member is wrong: {}",
    "Both are wrong (member, vote): {}",
    "Only the vote is wrong: {}",
)
WEIGHT_SERIES = {
    "stacking": ("From cross-validated predictions", OOB),
    "leaky": ("From training predictions", TRAIN),
}
WEIGHT_COLUMNS = {
    "stacking": ("weight", "cross-validated score"),
    "leaky": ("leaky weight", "training score"),
}
# By the number of classes, up to 3.
WEIGHT_NOTES = {
    0: "Coefficients of a linear regression, none below 0. In brackets: the member's R².",
    2: "Coefficients of a logistic regression. In brackets: the member's accuracy.",
    3: "Coefficients of a logistic regression, averaged over the classes. In brackets: the "
    "member's accuracy.",
}
WEIGHT_LABEL_PADDING = 0.45  # of the axis range, for the text at the end of a bar
EXAMPLE_TITLES = {"hard": "Hard: one whole vote each", "soft": "Soft: each gives its probabilities"}


def plot_vote_surface(
    result: VotingResult,
    grid: PredictionGrid,
    member_votes: Sequence[np.ndarray],
    probe: tuple[float, ...],
    highlighted_row: int | None = None,
) -> Chart:
    """`member_votes` are the members' votes on `grid`."""
    votes = result.combine(member_votes, result.config.rule)
    return plot_prediction_surface(
        _format_title(result.selected.title, result.selected),
        grid,
        votes,
        predictions=result.selected.predictions,
        members=member_votes,
        probe=_create_probe(result, grid, [*member_votes, votes], probe) if probe else None,
        highlighted_row=highlighted_row,
    )


def plot_thumbnails(
    result: VotingResult, grid: PredictionGrid, member_votes: Sequence[np.ndarray]
) -> list[Chart]:
    charts = [
        plot_thumbnail(
            _format_title(label, voter),
            *predict_voter_slice(voter, grid),
            predictions=voter.predictions,
        )
        for label, voter in zip(result.voter_labels, result.voters, strict=True)
    ]
    if len(result.by_rule) == 2:
        hard, soft = (result.combine(member_votes, rule) for rule in result.by_rule)
        charts.append(plot_thumbnail("Where hard and soft differ", grid, hard, soft))
    return charts


def plot_digit_galleries(result: VotingResult, best_voter: Voter | None) -> list[Chart]:
    members = {voter.title: voter.predictions for voter in result.voters}
    if not best_voter:
        members[result.selected.title] = result.selected.predictions
        return [plot_member_digit_mistakes(result.split, members)]
    models = {"best member": best_voter.predictions, "vote": result.selected.predictions}
    return [
        plot_digit_mistakes(result.split, MISTAKE_LABELS, models),
        plot_member_digit_mistakes(result.split, members),
    ]


def plot_stack_weights(result: VotingResult) -> Chart:
    """One bar for each member and stack, labelled with the score that earned the weight."""
    split, names = result.split, [voter.title for voter in result.voters]
    traces, legend, columns = [], [], dict[str, Any](member=names)
    for rule, stack in result.stacks.items():
        label, color = WEIGHT_SERIES[rule]
        pairs = zip(stack.weights, stack.member_scores, strict=True)
        text = [f"{format_fixed(weight)} ({format_score(score)})" for weight, score in pairs]
        traces.append(create_bar_trace(label, names, stack.weights, color, text=text))
        legend.append(create_legend_entry(label, color))
        columns |= dict(
            zip(WEIGHT_COLUMNS[rule], (stack.weights, stack.member_scores), strict=True)
        )
    weights = np.concatenate([stack.weights for stack in result.stacks.values()])
    low, high = min(0, weights.min()), max(1, weights.max())
    padding = WEIGHT_LABEL_PADDING * (high - low)
    x = create_axis("Weight", (low - padding if low < 0 else 0, high + padding), zeroline=True)
    y = create_label_axis("", names, top_down=True)
    selected = result.stacks[result.config.rule].weights
    return Chart(
        "The learnt weights",
        "; ".join(f"{name}: {format_fixed(w)}" for name, w in zip(names, selected, strict=True)),
        create_figure(traces, x, y, showlegend=False),
        note=WEIGHT_NOTES[min(split.n_classes, 3)],
        legend=legend,
        create_table=lambda: columns,
    )


def plot_ballots(result: VotingResult, row_index: int) -> Chart:
    split, rules = result.split, result.by_rule.values()
    template = "Ballots on test row {:,}" if split.n_test else "Ballots on training row {:,}"
    title = template.format(split.get_row_numbers(row_index))
    names = [*result.voter_labels, *(rule.title for rule in rules)]
    votes = np.array([each.votes[row_index] for each in (*result.voters, *rules)])
    if not split.n_classes:
        return plot_regression_votes(title, names, votes[:, 0], split, row_index)
    chart = plot_class_votes(title, names, votes, split.classes)
    if numbers := result.find_disputed_rows():
        note = (
            "Test rows where the rules differ: {}."
            if split.n_test
            else "The rules differ on rows {}."
        )
        return replace(chart, note=note.format(format_truncated_list(numbers)))
    return chart


def plot_worked_example(example: WorkedExample) -> list[Chart]:
    names = [*(f"Voter {index + 1}" for index in range(len(example.probabilities))), "Result"]
    return [
        plot_class_votes(
            EXAMPLE_TITLES[rule],
            names,
            np.r_[apply_voting_rule(example.probabilities, rule), [mean_vote]],
            "AB",
        )
        for rule, mean_vote in example.by_rule.items()
    ]


def _format_title(label: str, prediction: Prediction) -> str:
    if rare := get_rare_score(prediction.test):
        return f"{label}: AUC {format_score(rare.auc)}"
    return f"{label} {format_score(prediction.test.value)}" if prediction.test else label


def _create_probe(
    result: VotingResult,
    grid: PredictionGrid,
    grid_votes: Sequence[np.ndarray],
    probe: tuple[float, ...],
) -> Probe:
    """`grid_votes` are the members' votes on `grid`, and then the ensemble's."""
    target = locate_probe(grid, probe, grid_votes[-1])
    if target.row_index is None:
        ballots = [votes[grid.find_nearest_point(probe)] for votes in grid_votes]
    else:
        ballots = [each.votes[target.row_index] for each in (*result.voters, result.selected)]
    names = [*result.voter_labels, result.selected.title]
    lines = [_describe_ballot(result.split, *pair) for pair in zip(names, ballots, strict=True)]
    heading = describe_probe_target(result.split, target) or ["At ✚, where no row is drawn"]
    return target.position, [*heading, *lines]


def _describe_ballot(split: Split, name: str, ballot: np.ndarray) -> str:
    if not split.n_classes:
        return f"{name}: {format_compact(ballot[0])}"
    index = ballot.argmax()
    template = "{}: {} ({}), a tie" if is_tie(ballot) else "{}: {} ({})"
    share = format_vote_shares(ballot.tolist())[index]
    return template.format(name, get_class_labels(split)[index], share)
