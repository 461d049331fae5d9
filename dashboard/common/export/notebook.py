"""Converts a script to a Jupyter notebook, with a Markdown cell for each step."""

import ast
import json
import re
from dataclasses import dataclass

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from dashboard.common.export.script import STEP_MARKER

KERNEL = frozendict(name="python3", display_name="Python 3", language="python")


@dataclass(frozen=True)
class Plot:
    """A finished Plotly figure, for the notebook's last cell."""

    heading: str
    sentence: str
    plotly_json: str


def convert_to_notebook(script: str, plot: Plot | None = None) -> str:
    title, *blocks = re.split(r"\n\n+(?=\S)", script.strip("\n"))
    cells = [_create_heading_cell("#", ast.literal_eval(title))]
    for block in blocks:
        if block.startswith(STEP_MARKER):
            heading, _, comment = block.removeprefix(STEP_MARKER).partition("\n")
            sentence = " ".join(line.removeprefix("# ") for line in comment.split("\n"))
            cells.append(_create_heading_cell("##", heading, sentence))
        elif block.startswith(("import ", "from ")) and cells[-1].cell_type == "code":
            cells[-1].source += f"\n\n{block}"  # the second group of imports
        else:
            cells.append(new_code_cell(block))
    if plot:
        cells += [_create_heading_cell("##", plot.heading, plot.sentence), _create_plot_cell(plot)]
    for index, cell in enumerate(cells):
        cell.id = f"cell-{index}"  # not random, so that the same view gives the same file
    return nbformat.writes(new_notebook(cells=cells, metadata={"kernelspec": dict(KERNEL)}))


def _create_plot_cell(plot: Plot) -> nbformat.NotebookNode:
    data = {"application/vnd.plotly.v1+json": json.loads(plot.plotly_json)}
    return new_code_cell(
        f"import plotly.io\n\nplotly.io.from_json({plot.plotly_json!r}).show()",
        metadata={"jupyter": {"source_hidden": True}},
        outputs=[new_output("display_data", data)],
    )


def _create_heading_cell(level: str, heading: str, sentence: str = "") -> nbformat.NotebookNode:
    text = f"{level} {_escape_markdown(heading)}\n\n{_escape_markdown(sentence)}"
    return new_markdown_cell(text.rstrip())


def _escape_markdown(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]<>&#|~]|^[-+]", r"\\\g<0>", " ".join(text.split()))
    # Jupyter looks for formulas after it has parsed the Markdown, so a backslash has no effect.
    return escaped.replace("$", "<span>$</span>")
