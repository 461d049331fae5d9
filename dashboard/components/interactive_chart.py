"""Plotly charts that redraw in place and report drags and clicks. `st.plotly_chart` does not."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dashboard.common.figures.chart import Chart, Spec, encode_json, find_shared_legend
from dashboard.common.figures.palette import THEME_COLORS
from dashboard.common.formatting import join_sentences
from dashboard.components.assets import PLOTLY_DIRECTORY, mount_component, serve_directory

# What the browser can change without redrawing a whole chart.
MOVABLE_TRACE_KEYS, MOVABLE_LAYOUT_KEYS = ("x", "y"), ("images", "annotations")


def interactive_chart(
    charts: Sequence[Chart],
    key: str,
    status: Mapping[str, object],
    on_event: Callable[[dict[str, Any]], None],
) -> None:
    """`status` holds the remaining fields of `ChartsData` in static/types.d.ts."""
    shared_legend = find_shared_legend(charts)
    data = {
        "charts": [serialize_chart(chart, has_own_legend=not shared_legend) for chart in charts],
        "legend": shared_legend,
        "palette": dict(THEME_COLORS),
        "plotly_url": f"{serve_directory(str(PLOTLY_DIRECTORY))}/plotly.min.js",
        **status,
    }
    mount_component("interactive_chart", key, encode_json(data), on_event)


def serialize_chart(chart: Chart, has_own_legend: bool = True) -> Spec:
    """Each trace and the layout become two JSON texts, so the browser sees which has changed."""
    can_drag = any("drag" in handle for handle in chart.handles)
    traces = [_split_spec(trace, MOVABLE_TRACE_KEYS) for trace in chart.figure["data"]]
    layout = _split_spec(chart.figure["layout"], MOVABLE_LAYOUT_KEYS)
    return vars(chart) | {
        "figure": {"data": traces, "layout": layout},
        "alt": join_sentences(chart.alt, _describe_keyboard_use(chart)),
        "touch_hint": "To drag a point, hold it for a moment first." if can_drag else "",
        "legend": chart.legend if has_own_legend else (),
        "create_table": None,
    }


def _split_spec(spec: Spec, movable_keys: tuple[str, ...]) -> list[str]:
    fixed = {key: value for key, value in spec.items() if key not in movable_keys}
    movable = {key: spec[key] for key in movable_keys if key in spec}
    return [encode_json(fixed).decode(), encode_json(movable).decode()]


def _describe_keyboard_use(chart: Chart) -> str:
    actions = {action for handle in chart.handles for action in handle}
    sentences = {
        "Arrow keys aim.": chart.click or chart.handles,
        "Space goes to the next point.": chart.handles,
        "Enter clicks.": chart.click or "click" in actions,
        "Shift with an arrow key drags.": "drag" in actions,
    }
    return join_sentences(*(sentence for sentence, applies in sentences.items() if applies))
