"""One decision tree: how it chooses and predicts, overfits, and depends on its rows."""

from dataclasses import replace
from functools import partial

from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.common.export.tables import create_predictions_table
from dashboard.common.figures.tree_gains import describe_node_cuts, plot_node_cuts
from dashboard.common.figures.tree_layout import BOX_LEVELS
from dashboard.common.formatting import format_plural, join_sentences
from dashboard.common.surface import SurfaceSettings
from dashboard.lessons.tree import export, figures, summaries, tuning_figures, tuning_summaries
from dashboard.lessons.tree import page_controls as controls
from dashboard.lessons.tree.experiment import (
    MAX_DEPTH,
    FittedTree,
    fit_depth_sweep,
    fit_tree,
    measure_prediction_change,
    search_tree_cuts,
)
from dashboard.lessons.tree.my_split import page as my_split
from dashboard.lessons.tree.selection import Selection, create_selection, select_node, select_point
from dashboard.lessons.tree.tuning import list_alphas, list_sweep_depths, tune_tree
from dashboard.runtime.scheduler import wait_for_result
from dashboard.ui.controls import render_button, select_number
from dashboard.ui.data_controls import DATA_PARAMETERS, Data, select_data
from dashboard.ui.export_menu import render_export_menu
from dashboard.ui.layout import is_full_layout, render_formulas, render_header
from dashboard.ui.navigation import render_page_link
from dashboard.ui.results import render_cards, render_charts, render_conclusion, render_hint
from dashboard.ui.state import get_page
from dashboard.ui.surface_controls import SURFACE_PARAMETERS, select_surface
from dashboard.ui.table_session import TABLE_PARAMETERS
from dashboard.ui.views import select_view

VIEWS = {
    "tree": "The tree",
    "my_split": "My split",
    "overfitting": "Overfitting",
    "pruning": "Pruning",
    "resample": "Another bag",
}
PARAMETERS = (*DATA_PARAMETERS, *SURFACE_PARAMETERS, *controls.PARAMETERS, *my_split.PARAMETERS)
FORMULAS = {
    r"G = 1 - \sum_k p_k^2": (
        "Gini impurity: how mixed a node's classes are, where pₖ is the share of class k. "
        "It is 0 if all rows have one class."
    ),
    r"G = -\sum_k p_k \log_2 p_k": "Entropy, in bits: another impurity for classes.",
    r"G = \tfrac1n \sum_i (y_i - \bar y)^2": "For a number, impurity is the variance in the node.",
    r"\frac{n_\text{yes}}{n} G_\text{yes} + \frac{n_\text{no}}{n} G_\text{no}": (
        "Each node asks the question that makes this smallest. It does not look further ahead."
    ),
    r"\sum_\text{leaves} \frac{n_\text{leaf}}{n} G_\text{leaf} + \alpha \cdot \text{leaves}": (
        "Pruning keeps the subtree that makes this smallest. α is ccp_alpha."
    ),
}
# Noise for a deep tree to overfit, and enough test rows to make the loss significant.
DEFAULT_DATA = SplitSettings("moons", n_samples=800, noise=0.4, test_size=0.5)
MAX_BAG = 100


def render_page() -> None:
    render_header("How does a tree decide?", PARAMETERS)
    render_formulas(FORMULAS)
    view = select_view(VIEWS)
    main = ("data",) if view == "my_split" else ("data", "noise")
    data = select_data(DEFAULT_DATA, allow_all_rows=True, splits_tiny_data=True, main=main)
    # Each view has its own selection, so that it opens on its own conclusion.
    surface = select_surface(data.split, probe_scope=("view",), offers_plane=True)

    match view:
        case "tree":
            render_tree(data, surface)
        case "my_split":
            my_split.render_my_split(data, surface)
        case "overfitting":
            render_overfitting(data, surface)
        case "pruning":
            render_pruning(data, surface)
        case "resample":
            render_resampled_tree(data, surface)


def render_tree(data: Data, surface: SurfaceSettings) -> None:
    config = controls.select_config(controls.select_depth(BOX_LEVELS), main="max_leaf_nodes")
    panel, paths = controls.select_panel("regions", "cuts"), controls.select_paths()

    tree = wait_for_result(data.split, fit_tree, data.split, config)
    selection = create_selection(tree, surface, *paths)

    render_cards([*summaries.create_score_cards(tree), summaries.create_leaf_card(tree)])
    conclusion = summaries.describe_tree(tree)
    additions = render_diagram("The tree", conclusion, selection, surface, panel)
    render_hint(
        "Each question cuts the rows in two.",
        "Bars show the class shares." if tree.split.n_classes else "",
        "Press Play, then click a box."
        if surface.shows_digits or panel == "cuts"
        else "Press Play, then click a box or a point.",
    )
    render_tree_exports(data, tree, *additions)


def render_overfitting(data: Data, surface: SurfaceSettings) -> None:
    split, depth = data.split, controls.select_depth(MAX_DEPTH)
    config = controls.select_config(depth, main="min_samples_leaf")
    paths = controls.select_paths()

    tree = wait_for_result(split, fit_tree, split, config)
    depths = list_sweep_depths(split, depth)
    trees, tuning = fit_depth_sweep(tree, depths), tune_tree(split, config, "max_depth", depths)

    render_conclusion(tuning_summaries.describe_depths(tuning, depth))
    train_card, *test_cards = summaries.create_score_cards(tree)
    render_cards(
        [train_card, *tuning_summaries.create_validation_cards(tuning, depth), *test_cards]
    )
    picture = figures.plot_predictions(
        create_selection(tree, surface, *paths), surface.shows_digits
    )
    render_charts(
        tuning_figures.plot_depth_curve(trees, tuning, depth),
        replace(picture, note=join_sentences(f"Leaves: {tree.n_leaves:,}.", picture.note)),
        pick_depth=lambda click: {"max_depth": round(click.x)},
    )
    render_hint(
        "Cross-validation holds out each fifth of the training rows in turn. Choose the depth by "
        "it, and keep the test rows for the final score."
    )
    render_tree_exports(
        data,
        tree,
        partial(export.add_depth_sweep, split=split, depths=depths),
        partial(export.add_tuning, tuning=tuning, selected=depth),
    )


def render_pruning(data: Data, surface: SurfaceSettings) -> None:
    split, stops = data.split, list_alphas(data.split)
    requested, render_alpha_slider = controls.read_ccp_alpha(stops)
    config = controls.select_config(None, main="max_leaf_nodes")
    panel, paths = controls.select_panel("regions", "tree"), controls.select_paths()

    alphas = sorted({*stops, requested or 0.0}, reverse=True)
    tuning = tune_tree(split, config, "ccp_alpha", alphas)
    alpha = (tuning.best or 0.0) if requested is None else requested
    render_alpha_slider(alpha)
    tree = wait_for_result(split, fit_tree, split, replace(config, ccp_alpha=alpha))
    unpruned = wait_for_result(split, fit_tree, split, config)
    selection = create_selection(tree, surface, *paths)

    conclusion = tuning_summaries.describe_pruning(tuning, tree, unpruned)
    render_conclusion(summaries.describe_selection(selection) or conclusion)
    validation_cards = tuning_summaries.create_validation_cards(tuning, alpha)
    last_score_card = summaries.create_score_cards(tree)[-1]
    render_cards([summaries.create_leaf_card(tree), *validation_cards, last_score_card])
    render_charts(
        tuning_figures.plot_alpha_curve(split, tuning, alpha),
        figures.plot_diagram("The pruned tree", selection, is_alone=True)
        if panel == "tree"
        else figures.plot_partition(selection, surface.shows_digits),
        pick_alpha=lambda click: {"ccp_alpha": tuning_figures.find_alpha_at(tuning, click.x)},
        pick_node=partial(select_node, selection),
        probe=partial(select_point, selection),
    )
    render_hint(
        "Pruning grows a large tree, and then takes back each branch that removes less impurity "
        "than its extra leaves cost. Click the curve."
    )
    tuning_step = partial(export.add_tuning, tuning=tuning, selected=alpha)
    render_tree_exports(data, tree, export.add_unpruned_tree, tuning_step)


def render_resampled_tree(data: Data, surface: SurfaceSettings) -> None:
    split, config = data.split, controls.select_config(controls.select_depth(MAX_DEPTH))
    bag = select_number("bag", "Bag", 1, MAX_BAG, default=1)
    render_button("Resample", "resample", bag=bag % MAX_BAG + 1, node="", top="")
    panel, paths = controls.select_panel("regions", "cuts"), controls.select_paths()

    tree = wait_for_result(split, fit_tree, split, replace(config, bag=bag))
    previous = wait_for_result(split, fit_tree, split, replace(config, bag=bag - 1))
    selection = create_selection(tree, surface, *paths)
    change = measure_prediction_change(previous, tree)

    render_cards(
        [summaries.create_change_card(previous, change), *summaries.create_score_cards(tree)]
    )
    title = format_plural(
        "The tree of bag {bag}: {n} leaf",
        "The tree of bag {bag}: {n} leaves",
        tree.n_leaves,
        bag=bag,
    )
    additions = render_diagram(title, summaries.describe_change(change), selection, surface, panel)
    render_hint(
        "A bag is a random draw of the training rows, in which a row can come twice or never."
    )
    render_bagging_link(data.settings, split.n_train)
    additions.append(partial(export.add_previous_tree, split=split, bag=bag - 1))
    predictions = {"tree": tree.predictions, "tree before": previous.predictions}
    render_export_menu(
        partial(export.write_tree_script, data.settings, tree, *additions),
        partial(create_predictions_table, split, predictions),
    )


def render_diagram(
    title: str, conclusion: str, selection: Selection, surface: SurfaceSettings, panel: str
) -> list[export.Addition]:
    """With the chart beside it. `conclusion` is for no selection. Returns steps for the script."""
    tree, node = selection.tree, selection.node
    additions: list[export.Addition] = []
    if panel == "cuts":
        cuts = wait_for_result(tree.split, search_tree_cuts, tree, node.path)
        conclusion, chart = describe_node_cuts(node, cuts), plot_node_cuts(node, cuts)
        additions.append(partial(export.add_node_cuts, tree=tree, node=node))
    else:
        conclusion = summaries.describe_selection(selection) or conclusion
        chart = figures.plot_partition(selection, surface.shows_digits)
    render_conclusion(conclusion)
    render_charts(
        figures.plot_diagram(title, selection, is_alone=panel == "cuts"),
        chart,
        pick_node=partial(select_node, selection),
        probe=partial(select_point, selection),
    )
    return additions


def render_tree_exports(data: Data, tree: FittedTree, *additions: export.Addition) -> None:
    render_export_menu(
        partial(export.write_tree_script, data.settings, tree, *additions),
        partial(create_predictions_table, tree.split, {"tree": tree.predictions}),
    )


def render_bagging_link(settings: SplitSettings, max_samples: int) -> None:
    """It keeps the rows and the depth. That page has other defaults, so all values are given."""
    if not is_full_layout():
        return
    page = get_page()
    values = page.settings.identities
    query = {name: values[name] for name in (*DATA_PARAMETERS, "max_depth") if values.get(name)}
    query["data"] = settings.data  # an upload's identity is its signature
    query |= {n: text for n, text in page.settings.link.items() if n in ("file", *TABLE_PARAMETERS)}
    with page.layout.controls:
        render_page_link(
            "Average many trees: Bagging →",
            "bagging",
            **query,
            all_rows=settings.all_rows,
            max_samples=max_samples,
        )
