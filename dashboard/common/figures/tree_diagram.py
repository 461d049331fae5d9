"""A tree diagram: boxes for the top levels, markers for deeper nodes. YES branches go left."""

from collections.abc import Sequence

import numpy as np

from dashboard.common.experiments.tree_nodes import YES, Node
from dashboard.common.figures.chart import (
    Chart,
    Spec,
    create_axisless_figure,
    create_legend_entry,
    create_line_trace,
    create_marker_trace,
    create_text_trace,
    escape_text,
)
from dashboard.common.figures.palette import (
    GRID,
    INK,
    MUTED,
    PANEL,
    PAPER,
    TRAIN,
    get_class_color,
    get_translucent_color,
    parse_hex_color,
)
from dashboard.common.figures.prediction_surface import get_class_labels
from dashboard.common.figures.tree_labels import (
    format_condition,
    format_impurity,
    format_node_impurity,
    format_prediction,
    format_question,
    shorten_distinctly,
)
from dashboard.common.figures.tree_layout import (
    BACK_BUTTON_POSITION,
    BOX_HEIGHT,
    BOX_LEVELS,
    NodePosition,
    compute_layout,
)
from dashboard.common.formatting import format_percent, format_plural, join_sentences

HIGHLIGHT = "var(--accent)"
BAR_HEIGHT = 0.13
MAX_BRANCH_WIDTH = 0.09
MAX_HOVER_CLASSES = 3
MAX_FEATURE_NAME_LENGTH = 36
LINE_LENGTH, PHONE_LINE_LENGTH = 78, 60  # characters that span the diagram


def plot_tree(
    title: str, top: Node, highlighted_path: str | None = None, has_legend: bool = False
) -> Chart:
    """Plot the subtree of `top`. `has_legend` is for a page with no other legend of the classes."""
    positions = compute_layout(top)
    boxes = [position for position in positions.values() if position.is_box]
    deep_nodes = [position for position in positions.values() if not position.is_box]
    highlighted = [
        position
        for path, position in positions.items()
        if highlighted_path is not None and highlighted_path.startswith(path)
    ]
    labels = [_format_box_label(box, is_compact=bool(deep_nodes)) for box in boxes]
    traces = [
        _create_branch_trace(positions, boxes[1:], get_translucent_color("train", 0.45)),
        _create_branch_trace(
            positions,
            [position for position in highlighted[1:] if position.is_box],
            get_translucent_color("accent", 0.8),
        ),
        _create_edge_trace(positions, deep_nodes, TRAIN, 1.3),
        _create_edge_trace(
            positions,
            [position for position in highlighted[1:] if not position.is_box],
            HIGHLIGHT,
            4,
        ),
        _create_box_trace(boxes, labels, highlighted),
        _create_class_share_trace(boxes),
        _create_node_marker_trace(deep_nodes),
        _create_selection_trace([position for position in highlighted[-1:] if not position.is_box]),
        _create_branch_label_trace(boxes[1:]),
    ]
    bottom = max(
        BOX_LEVELS + BOX_HEIGHT / 2, *(position.y + 0.08 for position in positions.values())
    )
    back_button: Spec = {
        "text": "↑ Back up",
        "font": {"size": 16, "color": HIGHLIGHT},
        "bordercolor": HIGHLIGHT,
    }
    back_button |= {
        "x": BACK_BUTTON_POSITION[0],
        "y": BACK_BUTTON_POSITION[1],
        "showarrow": False,
        "borderpad": 8,
    }
    spec = create_axisless_figure(traces, (0, 1), (bottom + 0.02, -BOX_HEIGHT / 2 - 0.02))
    spec["layout"] |= {"annotations": [back_button] if top.path else [], "barmode": "overlay"}
    last_level = max(position.level for position in positions.values())
    is_truncated = any(
        position.level == last_level and not position.node.is_leaf
        for position in positions.values()
    )
    note = join_sentences(
        f"Drawn from depth {len(top.path)} down." if top.path else "",
        f"Nodes below depth {len(top.path) + last_level} are not drawn." if is_truncated else "",
    )
    description = "It is a leaf." if top.is_leaf else f"It asks: {format_question(top)}"
    names = get_class_labels(top.split)[: top.split.n_classes] if has_legend else ()
    return Chart(
        title,
        f"{title}. {description} Yes goes left.",
        spec,
        "wide",
        click="pick_node",
        note=note,
        legend=[
            create_legend_entry(name, get_class_color(class_index))
            for class_index, name in enumerate(names)
        ],
        create_table=lambda: [
            _create_node_record(position.node) for position in positions.values()
        ],
    )


def _format_row_count(node: Node) -> str:
    return format_plural("{n} row", "{n} rows", node.n_draws)


def _format_box_label(position: NodePosition, is_compact: bool) -> str:
    """`is_compact` prefers a single line.

    On a phone in portrait orientation, a long line breaks at its `<wbr>`.
    """
    node, max_length = position.node, int(position.width * LINE_LENGTH)
    rows, phone_length = _format_row_count(node), position.width * PHONE_LINE_LENGTH
    if position.shows_condition:
        name = shorten_distinctly(
            node.feature,
            node.split.dataset.features.columns,
            min(max_length, MAX_FEATURE_NAME_LENGTH),
        )
        condition = format_condition(node, max_length)
        if len(text := f"{name} {condition}") > max_length:
            return f"<b>{escape_text(name)}<br>{escape_text(condition)}</b>"
        if is_compact and len(text + rows) + 2 > max_length and len(text) > phone_length:
            return f"<b>{escape_text(name)} <wbr>{escape_text(condition)}</b>"
    elif node.is_leaf:
        text = shorten_distinctly(format_prediction(node), node.split.classes, max_length + 1)
    else:
        return rows if is_compact else f"⋯<br>{rows}"
    if not is_compact:
        return f"<b>{escape_text(text)}</b><br>{_format_box_details(node, max_length)}"
    if len(text + rows) + 2 > max_length:
        return f"<b>{escape_text(text)}</b>"
    space = "  <wbr>" if len(text + rows) > phone_length else "  "
    return f"<b>{escape_text(text)}</b>{space}{rows}"


def _format_box_details(node: Node, max_length: int) -> str:
    """The row count, and a question's impurity if it fits. A leaf has its own in the hover text."""
    rows, impurity = _format_row_count(node), format_impurity(node.impurity)
    text = f"{rows}, Gini {impurity}" if node.split.n_classes else f"{rows}, error {impurity}"
    return text if len(text) <= max_length + 2 and not node.is_leaf else rows


def _create_box_trace(
    boxes: Sequence[NodePosition], labels: Sequence[str], highlighted: Sequence[NodePosition]
) -> Spec:
    """Draw boxes as bars: Plotly shrinks a bar's text to fit, and annotations are slow."""
    bar_height = BAR_HEIGHT if boxes[0].node.split.n_classes else 0
    border = {
        "color": [
            HIGHLIGHT if box in highlighted else TRAIN if box.shows_condition else GRID
            for box in boxes
        ],
        "width": np.array([4 if box in highlighted else 1 for box in boxes]),
    }
    return _create_rectangle_trace(
        [
            (box.x - box.width / 2, box.width, box.y - bar_height / 2, BOX_HEIGHT - bar_height)
            for box in boxes
        ],
        {"color": [_get_fill_color(box.node) for box in boxes], "line": border},
        text=labels,
        textposition="inside",
        insidetextanchor="middle",
        textangle=0,
        textfont={"size": 17, "color": INK},
        hovertext=[_format_hover_text(box.node) for box in boxes],
        hoverinfo="text",
    )


def _get_fill_color(node: Node) -> str:
    if not node.is_leaf:
        return PANEL
    if not node.split.n_classes:
        return get_translucent_color("train", 0.35)
    return "rgba({},{},{},0.35)".format(*parse_hex_color(get_class_color(int(node.value.argmax()))))


def _create_class_share_trace(boxes: Sequence[NodePosition]) -> Spec:
    rectangles, colors = [], []
    for box in boxes if boxes[0].node.split.n_classes else ():
        left, y = box.x - box.width / 2, box.y + (BOX_HEIGHT - BAR_HEIGHT) / 2
        for class_index in np.flatnonzero(box.node.value).tolist():
            rectangles.append(
                (left, width := box.width * box.node.value[class_index], y, BAR_HEIGHT)
            )
            colors.append(get_class_color(class_index))
            left += width
    return _create_rectangle_trace(
        rectangles, {"color": colors, "line": {"width": 0}}, hoverinfo="skip"
    )


def _create_rectangle_trace(
    rectangles: Sequence[tuple[float, ...]], marker: Spec, **options: object
) -> Spec:
    """Each of `rectangles` is (left, width, center y, height)."""
    left, width, center_y, height = np.reshape(rectangles, (-1, 4)).round(4).T
    shape = {"base": left, "x": width, "y": center_y, "width": height}
    return {"type": "bar", "orientation": "h", "marker": marker, **shape, **options}


def _create_branch_trace(
    positions: dict[str, NodePosition], children: Sequence[NodePosition], color: str
) -> Spec:
    """Draw the edge to each of `children` as a band whose width shows its share of the rows."""
    n_draws = next(iter(positions.values())).node.n_draws
    steps = np.linspace(0, 1, 9)
    smoothstep = steps**2 * (3 - 2 * steps)
    xs, ys = [], []
    for child in children:
        parent = positions[child.node.path[:-1]]
        half_width = 0.002 + MAX_BRANCH_WIDTH * child.node.n_draws / n_draws / 2
        start = (parent.x + child.x) / 2
        x = start + smoothstep * (child.x - start)
        y = parent.y + BOX_HEIGHT / 2 + steps * (1 - BOX_HEIGHT)
        xs += [*(x - half_width).round(4), *(x + half_width)[::-1].round(4), None]
        ys += [*y.round(4), *y[::-1].round(4), None]
    return create_line_trace("", xs, ys, color, width=1.5) | {"fill": "toself", "fillcolor": color}


def _create_edge_trace(
    positions: dict[str, NodePosition], children: Sequence[NodePosition], color: str, width: float
) -> Spec:
    xs, ys = [], []
    for child in children:
        parent = positions[child.node.path[:-1]]
        xs += [round(parent.x, 4), round(child.x, 4), None]
        ys += [round(parent.y + parent.height / 2, 4), round(child.y, 4), None]
    return create_line_trace("", xs, ys, color, width=width)


def _create_node_marker_trace(deep_nodes: Sequence[NodePosition]) -> Spec:
    """Draw leaves as large markers in their class's color, and internal nodes as small ones."""
    nodes = [position.node for position in deep_nodes]
    colors = [
        get_class_color(int(node.value.argmax()))
        if node.is_leaf and node.split.n_classes
        else TRAIN
        for node in nodes
    ]
    sizes = np.array([9 if node.is_leaf else 3 for node in nodes])
    xs, ys = np.reshape([(position.x, position.y) for position in deep_nodes], (-1, 2)).round(4).T
    trace = create_marker_trace(
        "", xs, ys, colors, sizes, opacity=1, line={"color": PAPER, "width": 0}
    )
    hover = "%{hovertext}<extra></extra>"
    return trace | {
        "hovertext": [_format_hover_title(node) for node in nodes],
        "hovertemplate": hover,
    }


def _create_selection_trace(positions: Sequence[NodePosition]) -> Spec:
    xs, ys = [position.x for position in positions], [position.y for position in positions]
    trace = create_marker_trace("", xs, ys, HIGHLIGHT, 16, symbol="circle-open", line={"width": 3})
    return trace | {"hoverinfo": "skip", "hovertemplate": ""}


def _create_branch_label_trace(children: Sequence[NodePosition]) -> Spec:
    labeled = [child for child in children if child.level < BOX_LEVELS]
    is_yes = [child.node.path.endswith(YES) for child in labeled]
    xs = [child.x + (-0.05 if yes else 0.045) for child, yes in zip(labeled, is_yes, strict=True)]
    ys = [child.y - BOX_HEIGHT / 2 - 0.17 for child in labeled]
    return create_text_trace(xs, ys, ["yes" if yes else "no" for yes in is_yes], MUTED, 16)


def _format_hover_title(node: Node) -> str:
    text = format_prediction(node) if node.is_leaf else format_question(node)
    details = f"{_format_row_count(node)}<br>{format_node_impurity(node)}"
    return f"<b>{escape_text(text, 240)}</b><br>{details}"


def _format_hover_text(node: Node) -> str:
    if not node.split.n_classes:
        return f"{_format_hover_title(node)}<br>Mean {format_prediction(node)}"
    top_classes = np.argsort(-node.value, kind="stable")[:MAX_HOVER_CLASSES]
    shares = (
        f"{escape_text(node.split.classes[n])}: {format_percent(node.value[n])}"
        for n in top_classes
        if node.value[n]
    )
    return "<br>".join([_format_hover_title(node), *shares])


def _create_node_record(node: Node) -> Spec:
    split = node.split
    record: Spec = {
        "node": node.path or "root",
        "question": None if node.is_leaf else format_question(node),
    }
    names = [f"share of {name}" for name in split.classes[: split.n_classes]] or ["mean"]
    record |= {"rows": node.n_draws, "impurity": node.impurity}
    return record | dict(zip(names, node.value.tolist(), strict=True))
