"""The chart and the sentences that compare a node's cut with the best cut of each feature."""

from core.data.split import Split
from dashboard.common.experiments.tree_cuts import BestCut, NodeCuts
from dashboard.common.experiments.tree_nodes import Node
from dashboard.common.figures.chart import (
    Chart,
    create_axis,
    create_bar_trace,
    create_figure,
    create_label_axis,
    create_legend_entry,
)
from dashboard.common.figures.palette import BASELINE, INK, TRAIN
from dashboard.common.figures.tree_labels import format_cut, format_impurity, format_node_impurity
from dashboard.common.formatting import format_plural, join_sentences

MAX_BARS = 8
MAX_CUT_LENGTH = 26


def plot_node_cuts(node: Node, result: NodeCuts) -> Chart:
    """One bar for each feature's best cut. The node's own cut is always among them."""
    split, chosen, cuts = node.split, result.chosen, _list_cuts(result)
    shown = cuts[:MAX_BARS]
    if chosen and chosen not in shown:
        shown[-1] = chosen
    labels = [format_cut(split, cut.column, cut.threshold, MAX_CUT_LENGTH) for cut in shown]
    roles = [_get_role(cut, result) for cut in shown]
    gains = [cut.gain for cut in shown]
    bars = create_bar_trace(
        "",
        [format_cut(split, cut.column, cut.threshold) for cut in shown],
        gains,
        [color for _, color in roles],
        text=[*map(format_impurity, gains)],
        width=min(0.7, 0.15 * max(1, len(shown))),
    )
    x = create_axis("Gain: impurity removed", (0, 1.4 * max(gains, default=0) or 1), nticks=4)
    return Chart(
        "Each feature's best cut",
        f"The gains run from {format_impurity(gains[0])} to {format_impurity(gains[-1])}."
        if gains
        else "No cut is possible here.",
        create_figure([bars], x, create_label_axis("", labels or [""], True), showlegend=False),
        note=join_sentences(
            f"{format_node_impurity(node)}.",
            f"{len(shown)} of {len(cuts):,} are drawn." if len(shown) < len(cuts) else "",
            "" if cuts else "No cut is possible here.",
        ),
        legend=[create_legend_entry(*role) for role in dict.fromkeys(roles)],
        create_table=lambda: [_create_record(split, cut, result) for cut in cuts],
    )


def describe_node_cuts(node: Node, result: NodeCuts) -> str:
    if not (chosen := result.chosen):
        if not node.impurity:
            return "This leaf is pure: its impurity is 0, so no cut can gain anything."
        if result.cuts:
            return "This leaf could be cut again, but the tree's settings stopped it."
        return "This leaf cannot be cut: its rows are too few, or too alike."
    gain, impurity = format_impurity(chosen.gain), format_impurity(node.impurity)
    summary = f"This node's cut lowers its impurity of {impurity} by {gain}."
    if not result.better and (min_rows := result.min_samples_leaf) > 1:
        return join_sentences(summary, f"No cut with {min_rows}+ rows a side gains more.")
    if not result.better:
        return join_sentences(summary, "No cut on any feature gains more.")
    best_gain = format_impurity(result.better[0].gain)
    if result.is_random:
        return join_sentences(summary, f"It was drawn at random; the best cut gains {best_gain}.")
    comparison = format_plural(
        "{n} feature would gain more ({gain}), so it must have been hidden.",
        "{n} features would gain more (up to {gain}), so they must have been hidden.",
        len(result.hidden),
        gain=best_gain,
    )
    return join_sentences(summary, comparison)


def _list_cuts(result: NodeCuts) -> list[BestCut]:
    """The node's own cut replaces the best on its feature, unless it is worse."""
    if not (chosen := result.chosen):
        return [*result.cuts]
    others = [c for c in result.cuts if c not in result.better and c.column != chosen.column]
    return [*result.better, chosen, *others]


def _get_role(cut: BestCut, result: NodeCuts) -> tuple[str, str]:
    """The legend's label and color."""
    if cut is result.chosen:
        return "Chosen", INK
    if cut in result.hidden:
        return "Better, so hidden", BASELINE
    return "Not chosen", TRAIN


def _create_record(split: Split, cut: BestCut, result: NodeCuts) -> dict[str, object]:
    return {
        "feature": split.columns[cut.column].name,
        "threshold": cut.threshold,
        "gain": cut.gain,
        "role": _get_role(cut, result)[0],
    }
