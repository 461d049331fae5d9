"""The code behind the export menu. Each function takes the callable that writes the script."""

import re
from collections.abc import Callable, Sequence

from dashboard.common.export.embedded_table import encode_with_tables, render_without_tables
from dashboard.common.export.notebook import Plot, convert_to_notebook
from dashboard.common.figures.chart import Chart, encode_json, escape_text
from dashboard.common.figures.palette import THEME_COLORS

MAX_TITLE_LENGTH = 120


def create_script_preview(write: Callable[[], str]) -> str:
    """The code to display, with a placeholder for a large table."""
    return render_without_tables(write)


def create_script_file(write: Callable[[], str]) -> bytes:
    return encode_with_tables(write)


def create_notebook_file(write: Callable[[], str], charts: Sequence[Chart]) -> bytes:
    """The script as a notebook, which ends with the first of `charts`, if there is one."""
    plot = _create_plot(charts[0]) if charts else None
    return encode_with_tables(lambda: convert_to_notebook(write(), plot), is_json=True)


def _create_plot(chart: Chart) -> Plot:
    sentence = f"{chart.alt} It is the dashboard's own drawing, and needs Plotly."
    return Plot(chart.title, sentence, _serialize_standalone_figure(chart))


def _serialize_standalone_figure(chart: Chart) -> str:
    """The figure in the light theme, with the title and legend that the page shows as text."""
    traces, layout = chart.figure["data"], dict(chart.figure["layout"])
    if chart.legend:
        traces = [trace | {"showlegend": False} for trace in traces]
        traces += [key["trace"] for key in chart.legend]
        layout["showlegend"] = True
    layout["title"] = {"text": escape_text(chart.title, MAX_TITLE_LENGTH), "x": 0.01, "y": 0.98}
    layout["margin"] = layout["margin"] | {"t": 90}
    text = encode_json({"data": traces, "layout": layout}).decode().replace("<wbr>", "")
    return re.sub(r'(?<=")var\(--(\w+)\)(?=")', lambda match: THEME_COLORS[match[1]][0], text)
