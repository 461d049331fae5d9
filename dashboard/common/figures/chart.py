"""The `Chart` record, and the axes, traces and layout that all charts share.

Figures are plain dictionaries in Plotly's schema. Plotly's classes validate every value, which
takes longer than the rest of a page, so only the tests validate figures with them.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import unescape
from typing import Any, Literal
from unicodedata import east_asian_width

import msgspec
import numpy as np

from core.data.dataset import AxisRange
from dashboard.common.figures.palette import GRID, INK, MUTED, PANEL, PAPER
from dashboard.common.formatting import replace_control_characters, shorten_all, shorten_text

Spec = dict[str, Any]

PRESENTATION_SCALE = 1.3
LEGEND_FONT = {"size": 14}
MAX_TRAIN_POINTS, MAX_TEST_POINTS = 500, 250
MAX_LABEL_LENGTH = 26
# HTML tags, hover templates, TeX and CSS variables each need one of these characters.
_ENTITIES = str.maketrans({char: f"&#{ord(char)};" for char in "&<>%$("})

encode_json = msgspec.json.Encoder(enc_hook=lambda array: array.tolist()).encode  # NaN becomes null


@dataclass(frozen=True)
class Chart:
    title: str
    alt: str
    figure: Spec
    size: Literal["normal", "wide", "small"] = "normal"
    click: str = ""  # the name of the event that a click on empty space emits
    handles: Sequence[Spec] = ()  # draggable elements
    note: str = ""  # what the figure omits
    legend: Sequence[Spec] = ()  # rendered outside the figure; see `create_legend_entry`
    # Returns the plotted data as columns or records for a DataFrame. Called only for a download.
    create_table: Callable[[], Any] | None = None

    def __post_init__(self) -> None:
        for name in ("title", "alt", "note"):
            object.__setattr__(self, name, replace_control_characters(getattr(self, name)))


def escape_text(text: str, max_length: int = 60) -> str:
    """Shorten `text` to `max_length` characters and escape it, so Plotly renders it literally."""
    return replace_control_characters(shorten_text(text, max_length)).translate(_ENTITIES)


def create_axis(title: str, axis_range: AxisRange | None = None, **options: Any) -> Spec:
    return {
        "title": {"text": escape_text(title), "standoff": 6, "font": {"size": 16}},
        "type": "linear",
        **({"range": list(axis_range)} if axis_range else {}),
        "gridcolor": GRID,
        "zeroline": False,
        "hoverformat": ",.5~r",
        "exponentformat": "power" if axis_range and max(map(abs, axis_range)) > 1e9 else "B",
        **options,
    }


def create_count_axis(title: str, max_count: int, min_count: int = 1) -> Spec:
    """Create a logarithmic axis, since scores change fastest at small counts."""
    ratio = max_count / min_count
    steps = (1, 3) if ratio <= 600 else (1,)
    stride = 1 if ratio < 10_000 else 2  # 1,000 and 10,000 would overlap in a narrow chart
    ticks = [step * 10**power for power in range(0, 7, stride) for step in steps]
    axis_range = (math.log10(min_count) - 0.05, math.log10(max(max_count, 2 * min_count)) + 0.08)
    return create_axis(title, axis_range, type="log", tickvals=ticks, tickformat=",", tickangle=0)


def create_label_axis(
    title: str, labels: Sequence[str], top_down: bool = False, **options: Any
) -> Spec:
    """Create an axis with `labels` at 0, 1, 2... A category axis would parse some as dates."""
    axis_range = (len(labels) - 0.5, -0.5) if top_down else (-0.5, len(labels) - 0.5)
    tick_labels = [escape_text(label) for label in shorten_all(labels, MAX_LABEL_LENGTH)]
    ticks = {"tickvals": list(range(len(labels))), "ticktext": tick_labels}
    return create_axis(
        title,
        axis_range,
        **ticks,
        showgrid=False,
        automargin=True,
        ticklabelstandoff=6,
        fixedrange=True,
        **options,
    )


def _compute_margins(x: Spec, y: Spec, has_legend: bool) -> Spec:
    """Reserve space for the legend and tick labels; Plotly's automargin renders twice."""
    label_width = max(estimate_text_width(unescape(text)) for text in y.get("ticktext", [""]))
    left = label_width + (50 if y["title"]["text"] else 36)
    top, bottom = 44 if has_legend else 12, 64 if "ticktext" in x else 49
    return {"l": max(60, left), "r": 22, "t": top, "b": bottom}


def estimate_text_width(text: str) -> int:
    """Return the approximate width in pixels at font size 15, erring on the high side."""
    return sum(map(_estimate_character_width, text))


def _estimate_character_width(char: str) -> int:
    if east_asian_width(char) in "WF":
        return 15
    return 4 if char in " fijlrt.,:()" else 11 if char in "mwMW" else 9 if char.isupper() else 8


def create_figure(traces: Sequence[Spec], x: Spec, y: Spec, **layout: Any) -> Spec:
    return {
        "data": list(traces),
        "layout": {
            "xaxis": x,
            "yaxis": {"ticklabeloverflow": "allow", **y},  # the overflow check is slow
            "font": {"size": 15, "color": INK, "family": "'Source Sans', sans-serif"},
            "paper_bgcolor": PAPER,
            "plot_bgcolor": PAPER,
            "margin": _compute_margins(x, y, layout.get("showlegend", True)),
            "legend": {
                "orientation": "h",
                "x": 0,
                "y": 1,
                "yanchor": "bottom",
                "font": LEGEND_FONT,
            },
            "showlegend": True,
            "hovermode": "closest",
            "hoverlabel": {"bgcolor": PANEL, "font": {"size": 15, "color": INK}},
            "modebar": {"bgcolor": PANEL, "color": MUTED, "activecolor": INK, "orientation": "v"},
            # Plotly keeps the zoom until an axis title changes.
            "uirevision": x["title"]["text"] + y["title"]["text"],
            **layout,
        },
    }


def create_line_trace(
    name: str, x: Any, y: Any, color: str, dash: str = "solid", width: float = 3
) -> Spec:
    """An empty `name` excludes the trace from the legend and from hover."""
    return {
        "type": "scatter",
        "mode": "lines",
        "name": escape_text(name),
        "x": x,
        "y": y,
        "line": {"color": color, "dash": dash, "width": width},
        **({} if name else {"showlegend": False, "hoverinfo": "skip"}),
    }


def create_curve_trace(
    name: str, x: Any, y: Any, color: str, dash: str = "solid", symbol: str = ""
) -> Spec:
    """Create a line, with markers if `symbol` is given or there is only one point."""
    trace = create_line_trace(name, x, y, color, dash)
    if symbol or len(x) == 1:
        trace |= {"mode": "lines+markers", "marker": {"size": 9, "symbol": symbol or "circle"}}
    return trace


def create_marker_trace(
    name: str, x: Any, y: Any, color: Any, size: Any = 8, **marker: Any
) -> Spec:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": escape_text(name),
        "x": x,
        "y": y,
        "marker": {"color": color, "size": size, **marker},
        "showlegend": bool(name),
        "hovertemplate": "%{x}, %{y} <b>%{fullData.name}</b><extra></extra>",
    }


def create_legend_entry(label: str, color: str, symbol: str = "square") -> Spec:
    """Create an entry that the page renders as HTML; Plotly's own take 2 ms each.

    The entry's trace replaces it in an exported image.
    """
    return {
        "label": replace_control_characters(label),
        "trace": create_marker_trace(label, [None], [None], color, 12, symbol=symbol),
    }


def create_line_legend(traces: Sequence[Spec]) -> list[Spec]:
    """Create a legend entry for each line trace in `traces`."""
    entries = []
    for trace in traces:
        style = trace["line"]
        symbol = "line-ew-open" if style["dash"] == "solid" else "line-ew"
        swatch = {"x": [None], "y": [None], "marker": {"color": style["color"], "symbol": symbol}}
        entries.append(
            {"label": unescape(trace["name"]), "trace": trace | swatch | {"mode": "lines"}}
        )
    return entries


def find_shared_legend(charts: Sequence[Chart]) -> Sequence[Spec]:
    """The longest legend, if there are several and it holds the entries of all."""
    legends = [chart.legend for chart in charts if chart.legend]
    longest = max(legends, key=len, default=())
    is_shared = len(legends) > 1 and all(entry in longest for each in legends for entry in each)
    return longest if is_shared else ()


def create_axisless_figure(
    traces: Sequence[Spec], xs: AxisRange, ys: AxisRange, **y_options: Any
) -> Spec:
    """Create a figure with hidden, fixed axes that span `xs` and `ys`."""
    hidden = {"visible": False, "fixedrange": True}
    x, y = create_axis("", xs, **hidden), create_axis("", ys, **hidden, **y_options)
    return create_figure(traces, x, y, showlegend=False, margin=dict.fromkeys("lrtb", 6))


def create_text_trace(
    x: Any, y: Any, text: Sequence[str], color: Any = INK, size: int = 15
) -> Spec:
    style = {"mode": "text", "textfont": {"color": color, "size": size}, "hoverinfo": "skip"}
    return {
        "type": "scatter",
        "x": x,
        "y": y,
        "text": [escape_text(item) for item in text],
        **style,
    }


def create_text_trace_from_items(
    items: Sequence[tuple[float, float, str]], color: str = INK, size: int = 15
) -> Spec:
    """Each item is (x, y, text)."""
    xs, ys, texts = zip(*items, strict=True) if items else ((), (), ())
    return create_text_trace(xs, ys, texts, color, size)


def create_bar_trace(
    name: str, labels: Sequence[str], values: Any, color: Any, **options: Any
) -> Spec:
    """Create horizontal bars for an axis from `create_label_axis`."""
    return {
        "type": "bar",
        "orientation": "h",
        "name": escape_text(name),
        "x": values,
        "y": list(range(len(labels))),
        "hovertext": [escape_text(label, 200) for label in labels],
        "hoverinfo": "text+x+name",
        "marker": {"color": color},
        "textposition": "outside",
        "textfont": {"color": INK},
        "cliponaxis": False,
        **options,
    }


def create_callout(x: float, y: float, text: str, is_low: bool) -> list[Spec]:
    """Create a marker at (`x`, `y`), and `text` in a corner: the top one if `is_low`.

    `text` is Plotly markup, so the caller escapes it.
    """
    corner = {"xref": "paper", "yref": "paper", "x": 0, "y": int(is_low), "showarrow": False}
    box = {"align": "left", "bgcolor": PAPER, "bordercolor": INK, "borderpad": 4}
    marker = {
        "text": "✚",
        "showarrow": False,
        "font": {"size": 18},
        "bgcolor": PAPER,
        "borderpad": 0,
    }
    return [{**corner, **box, "text": text}, {"x": x, "y": y, **marker}]


def select_plotted_rows(is_test: np.ndarray) -> np.ndarray:
    """Return the indices of at most MAX_TRAIN_POINTS training and MAX_TEST_POINTS test rows."""
    train, test = np.flatnonzero(~is_test), np.flatnonzero(is_test)
    # Stride from the end, so that points the user appended are included.
    stride = 1 if len(test) else max(1, len(train) // MAX_TRAIN_POINTS)
    return np.r_[train[::-stride][:MAX_TRAIN_POINTS][::-1], test[:MAX_TEST_POINTS]]


def format_sample_note(n_plotted: int, n_rows: int) -> str:
    return f"{n_plotted:,} of {n_rows:,} rows are drawn." if n_plotted < n_rows else ""


def scale_for_presentation(spec: Any, name: str = "", parent: str = "") -> Any:
    """Return a copy of `spec` with larger text, markers, lines and margins.

    `name` and `parent` are the keys of `spec` and of its container in the recursion.
    """
    if name == "legend":  # at full scale it would wrap and displace a narrow chart
        return spec | {"font": {"size": spec["font"]["size"] + 2}}
    if isinstance(spec, dict):
        return {key: scale_for_presentation(value, key, name) for key, value in spec.items()}
    if name in ("data", "annotations", "shapes"):
        return [scale_for_presentation(item) for item in spec]
    should_scale = name == "size" or parent == "margin" or (parent, name) == ("line", "width")
    return spec * PRESENTATION_SCALE if should_scale else spec
