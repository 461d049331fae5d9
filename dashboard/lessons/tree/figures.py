"""The tree lesson's charts."""

from dataclasses import replace

from dashboard.common.figures.chart import (
    Chart,
)
from dashboard.common.figures.digits import plot_digit_predictions
from dashboard.common.figures.prediction_surface import plot_prediction_surface
from dashboard.common.figures.tree_diagram import plot_tree
from dashboard.common.formatting import join_sentences
from dashboard.lessons.tree.partition_figures import add_partition
from dashboard.lessons.tree.plane_figures import plot_plane
from dashboard.lessons.tree.selection import Selection

DIGIT_TITLES = {
    "test": ("The first test digits", "The first test digits that reach this node"),
    "train": ("The first training digits", "The first training digits that reach this node"),
}


def plot_diagram(title: str, selection: Selection, is_alone: bool = False) -> Chart:
    """`is_alone` says that no picture of the rows stands beside it, to name the classes."""
    chart = plot_tree(title, selection.top, selection.node.path or None, has_legend=is_alone)
    bag_note = "A row counts as often as it was drawn." if selection.tree.config.bag else ""
    return replace(chart, note=join_sentences(chart.note, bag_note))


def plot_predictions(selection: Selection, shows_digits: bool) -> Chart:
    tree, node = selection.tree, selection.node
    if shows_digits:
        titles = DIGIT_TITLES["test" if tree.split.n_test else "train"]
        title = titles[bool(node.path)]
        return plot_digit_predictions(title, tree.split, tree.predictions, node.rows)
    if not tree.split.n_classes and len(selection.grid.column_indices) == 2:
        return plot_plane(selection.grid, selection.votes, tree.bag_counts)
    return plot_prediction_surface(
        "Its regions" if tree.split.n_classes else "Its prediction",
        selection.grid,
        selection.votes,
        predictions=None if tree.config.bag else tree.predictions,  # a bag has no test rows
        draw_counts=tree.bag_counts,
    )


def plot_partition(selection: Selection, shows_digits: bool) -> Chart:
    chart = plot_predictions(selection, shows_digits)
    return chart if shows_digits else add_partition(chart, selection)
