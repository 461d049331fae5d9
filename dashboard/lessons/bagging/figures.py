"""Who drew which row: one small bag, and the members × rows picture of draw counts."""

import numpy as np

from dashboard.common.experiments.bags import SMALL_TABLE_ROWS, SmallBag
from dashboard.common.figures.chart import (
    Chart,
    Spec,
    create_axis,
    create_axisless_figure,
    create_figure,
    create_legend_entry,
    create_text_trace,
)
from dashboard.common.figures.palette import (
    INK,
    MUTED,
    OOB,
    PANEL,
    PAPER,
    TRAIN,
    get_translucent_color,
)

MEMBERS_PER_PAGE, ROWS_PER_PAGE = 20, 50
DRAW_COUNT_COLORS = {
    "Out of bag": get_translucent_color("oob", 0.22),
    "Drawn once": TRAIN,
    "Twice": MUTED,
    "3 or more": INK,
}


def plot_small_bag(bag: SmallBag) -> Chart:
    """The table's rows in a line, and above each its copies in the bag."""
    drawn_rows, rows = bag.rows, np.arange(SMALL_TABLE_ROWS)
    copies = np.array(
        [np.count_nonzero(drawn_rows[:n] == row) for n, row in enumerate(drawn_rows)], int
    )
    is_left_out = np.isin(rows, bag.left_out) & bag.is_full
    is_newest = (np.arange(len(drawn_rows)) == len(drawn_rows) - 1) & (not bag.is_full)
    xs, bottoms = np.r_[rows, drawn_rows], np.r_[np.full(SMALL_TABLE_ROWS, -1.5), copies]
    fills = np.r_[np.where(is_left_out, OOB, PANEL), np.where(is_newest, INK, MUTED)]
    tiles = {
        "type": "bar",
        "x": xs,
        "y": np.full(len(xs), 0.9),
        "base": bottoms,
        "width": 0.88,
        "marker": {"color": fills, "cornerradius": 8, "line": {"color": TRAIN, "width": 1}},
        "hoverinfo": "skip",
    }
    numbers = create_text_trace(
        xs, bottoms + 0.45, [f"{x + 1}" for x in xs], np.where(fills == PANEL, INK, PAPER), 24
    )
    top = max(3, bag.max_draw_count)
    headings = create_text_trace(
        [-0.45] * 2, [top + 0.15, -0.38], ["The bag", "The table"], INK, 17
    )
    traces = [tiles, numbers, headings | {"textposition": "middle right"}]
    spec = create_axisless_figure(traces, (-0.5, SMALL_TABLE_ROWS - 0.5), (-1.55, top + 0.4))
    legend = [
        create_legend_entry("In the bag", MUTED),
        create_legend_entry("Just drawn", INK),
        create_legend_entry("Left out (out of bag)", OOB),
    ]
    order = ", ".join(f"{row + 1}" for row in drawn_rows)
    return Chart(
        f"Rows drawn, in order: {order}" if order else "No row is drawn yet",
        "Ten numbered rows. Each draw puts a copy of one on its stack in the bag.",
        spec,
        legend=legend,
        create_table=lambda: {
            "row": rows + 1,
            "draws": np.bincount(drawn_rows, minlength=SMALL_TABLE_ROWS),
        },
    )


def get_page_range(index: int, page_size: int, count: int) -> range:
    """The page of `page_size` indices that holds `index`."""
    start = index // page_size * page_size
    return range(start, min(count, start + page_size))


def plot_draw_counts(
    counts: np.ndarray, members: range, row_numbers: np.ndarray, member_index: int, row_number: int
) -> Chart:
    """`counts` has a line for each of `members`, and a column for each of `row_numbers`.

    A cell's x is its column's index, and its y is the member's number.
    """
    max_count = len(DRAW_COUNT_COLORS) - 1
    cells = {
        "type": "heatmap",
        "z": counts,
        "y0": members.start + 1,
        "zmin": 0,
        "zmax": max_count,
        "colorscale": [[n / max_count, c] for n, c in enumerate(DRAW_COUNT_COLORS.values())],
        "showscale": False,
        "xgap": 1,
        "ygap": 1,
        "customdata": np.broadcast_to(row_numbers, counts.shape),
        "hovertemplate": "Member %{y} drew row %{customdata}: %{z}×<extra></extra>",
    }
    x_range, y_range = (-0.5, len(row_numbers) - 0.5), (members.start + 0.5, members.stop + 0.5)
    column = int(np.flatnonzero(row_numbers == row_number)[0])
    ticks = np.arange(0, len(row_numbers), 7)
    figure = create_figure(
        [cells],
        create_axis(
            "Training row",
            x_range,
            showgrid=False,
            tickvals=ticks,
            ticktext=[f"{number:,}" for number in row_numbers[ticks]],
        ),
        create_axis("Member", y_range[::-1], showgrid=False, dtick=1 if len(members) < 8 else 5),
        shapes=[
            _create_outline(x_range, (member_index + 0.5, member_index + 1.5)),
            _create_outline((column - 0.5, column + 0.5), y_range),
        ],
        showlegend=False,
    )

    def create_table() -> Spec:
        member_numbers, rows = np.meshgrid(np.add(members, 1), row_numbers, indexing="ij")
        columns = {"member": member_numbers, "training row": rows, "draws": counts}
        return {name: values.ravel() for name, values in columns.items()}

    title = f"Who drew what: members {members.start + 1} to {members.stop}"
    return Chart(
        title,
        f"{title}. Out-of-bag cells are marked.",
        figure,
        size="wide",
        click="select_cell",
        note=f"The training rows among rows {row_numbers[0]:,} to {row_numbers[-1]:,}.",
        legend=[create_legend_entry(name, color) for name, color in DRAW_COUNT_COLORS.items()],
        create_table=create_table,
    )


def _create_outline(x_range: tuple[float, float], y_range: tuple[float, float]) -> Spec:
    corners = {"x0": x_range[0], "x1": x_range[1], "y0": y_range[0], "y1": y_range[1]}
    return {"type": "rect", **corners, "line": {"color": INK, "width": 2}}
