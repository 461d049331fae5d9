"""The tree lesson's cards and sentences."""

from core.data.split import Split
from dashboard.common.cards import (
    Card,
    create_leading_card,
    describe_rare_class,
    describe_score_baseline,
)
from dashboard.common.experiments.tree_nodes import YES
from dashboard.common.figures.tree_labels import format_impurity, format_prediction, format_question
from dashboard.common.formatting import (
    format_compact,
    format_number,
    format_percent,
    format_plural,
    format_probability_percent,
    join_sentences,
)
from dashboard.lessons.tree.experiment import FittedTree, PredictionChange
from dashboard.lessons.tree.selection import Selection

MAX_LISTED_QUESTIONS = 4


def create_score_cards(tree: FittedTree) -> list[Card]:
    """The training score, and the test score if there are test rows."""
    split = tree.split
    train_line = "On the rows in its bag" if tree.config.bag else "On the rows it learnt from"
    cards = [create_leading_card("Train {}", tree.train, "train", train_line)]
    if test := tree.test:
        line = (
            describe_score_baseline(split, split.test, test) if split.n_classes else "On new rows"
        )
        cards.append(create_leading_card("Test {}", test, "test", line))
    return cards


def create_leaf_card(tree: FittedTree) -> Card:
    details = [f"Questions on the longest path: {tree.depth}"]
    return Card("Leaves", f"{tree.n_leaves:,}", "Each gives one answer", details, tree.n_leaves)


def get_change_label(split: Split) -> str:
    if not split.n_classes:
        return "Mean change in prediction"
    return "Test answers changed" if split.n_test else "Training answers changed"


def create_change_card(previous: FittedTree, change: PredictionChange) -> Card:
    split, bag = previous.split, previous.config.bag
    line = f"Against the tree of bag {bag}" if bag else "Against the tree of all rows"
    details = [f"Test rows with another answer: {change.n_rows:,} of {split.n_test:,}"]
    if not split.n_test:
        details = [f"Training rows with another answer: {change.n_rows:,} of {split.n_train:,}"]
    if split.n_classes:
        format_share = format_probability_percent if 0 < change.mean < 1 else format_percent
        return Card(get_change_label(split), format_share(change.mean), line, details, change.mean)
    details.append(f"Mean absolute difference, in {split.dataset.unit}")
    value = format_number(change.mean, 3)
    return Card(get_change_label(split), value, line, details, change.mean)


def describe_tree(tree: FittedTree) -> str:
    config = tree.config
    is_complete = tree.depth < (config.max_depth or 0) and tree.n_leaves != config.max_leaf_nodes
    return join_sentences(
        describe_rare_class(tree.test),
        "A row follows the questions to a leaf, which answers with its commonest training class."
        if tree.split.n_classes
        else "A row follows the questions to a leaf, which answers with the mean of its "
        "training rows.",
        f"This tree stops at depth {tree.depth}: no leaf can be split further."
        if is_complete
        else "",
        "With a limit on leaves, it makes the cuts that remove most impurity first."
        if tree.n_leaves == config.max_leaf_nodes
        else "",
    )


def describe_change(change: PredictionChange) -> str:
    if not change.n_rows:
        return "The rows changed, but on the scored rows this tree answers just as the last did."
    return (
        "The tree learnt from other rows, and its answers changed. This is called variance. "
        "Bagging averages the trees of many bags, to make it smaller."
    )


def describe_selection(selection: Selection) -> str:
    """The questions that lead to the selected node, or "" if nothing is selected."""
    node = selection.node
    if not (node.path or selection.target):
        return ""
    steps = [
        join_sentences(format_question(ancestor), "Yes." if branch == YES else "No.")
        for ancestor, branch in zip(selection.path_nodes, node.path, strict=False)
    ]
    if (skipped_count := len(steps) - MAX_LISTED_QUESTIONS) > 1:
        steps[MAX_LISTED_QUESTIONS - 1 : -1] = [f"Then come {skipped_count} more questions."]
    if node.is_leaf:
        summary = format_plural(
            "This leaf learnt from {n} row (impurity {impurity}), and says “{answer}”.",
            "This leaf learnt from {n} rows (impurity {impurity}), and says “{answer}”.",
            node.n_draws,
            impurity=format_impurity(node.impurity),
            answer=format_prediction(node),
        )
        return join_sentences(*steps, summary, _describe_selected_row(selection))
    summary = format_plural(
        "This node learnt from {n} row (impurity {impurity}), and asks: {question}",
        "This node learnt from {n} rows (impurity {impurity}), and asks: {question}",
        node.n_draws,
        impurity=format_impurity(node.impurity),
        question=format_question(node),
    )
    hint = "" if node is selection.top else "Click it again to see deeper."
    return join_sentences(*steps, summary, hint)


def _describe_selected_row(selection: Selection) -> str:
    if not selection.target or (index := selection.target.row_index) is None:
        return ""
    split = selection.tree.split
    number, y = split.get_row_numbers(index), split.y[index]
    actual = split.classes[y] if split.n_classes else format_compact(y)
    if index < split.n_train:
        return f"Training row {number:,} is “{actual}”."
    return f"Test row {number:,} is “{actual}”."
