import tracemalloc

import nbformat
import numpy as np
import pandas as pd
import pytest
from bagged_scripts import create_upload, fit_ensemble
from exported_scripts import run_script

from dashboard.common.experiments.estimator_configs import BaggingConfig
from dashboard.common.export.files import (
    create_notebook_file,
    create_script_file,
    create_script_preview,
)
from dashboard.common.export.notebook import convert_to_notebook
from dashboard.common.export.script import Script
from dashboard.common.export.steps import add_data_step
from dashboard.common.figures.chart import Chart, create_axis, create_figure
from dashboard.common.figures.palette import TEST

UNSAFE_TEXT = "![x](x.png) <b>x</b> $a$\n1/0\r1/0\0"


def read_cells(file):
    notebook = nbformat.reads(file.decode(), as_version=4)
    nbformat.validate(notebook)
    return notebook.cells


def create_table_writer(row_count, names):
    values = np.random.RandomState(0).rand(row_count, len(names))
    dataset = create_upload(pd.DataFrame(values, columns=names), is_classification=False)

    def write():
        script = Script("A table")
        add_data_step(script, dataset)
        return script.render()

    return write, values


def test_small_table_is_in_preview():
    write, _ = create_table_writer(20, ["a", "y"])
    assert create_script_preview(write) == write()


def test_large_table_is_left_out_of_preview_and_complete_in_files():
    names = ["it's", "\\😀", 'a"b\u2028\n', "np.y"]
    write, values = create_table_writer(3000, names)
    assert "\nTABLE = ...  # too long" in create_script_preview(write)
    assert len(create_script_preview(write)) < 10_000 < len(write())
    assert create_script_file(write) == write().encode()
    assert create_notebook_file(write, []) == convert_to_notebook(write()).encode()
    namespace = {}
    exec(create_script_file(write), namespace)
    np.testing.assert_array_equal(np.c_[namespace["X"], namespace["y"]], values)
    assert list(namespace["load_table"](namespace["TABLE"])[0]) == names[:-1]


@pytest.mark.parametrize("create", [create_script_file, lambda w: create_notebook_file(w, [])])
def test_large_table_is_held_in_memory_once(create):
    write, _ = create_table_writer(1000, [f"x{index}" for index in range(100)])
    create(write)  # fills the caches
    tracemalloc.start()
    try:
        size = len(create(write))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 1.8 * size


def test_notebook_has_steps_and_prints_what_script_prints():
    write = fit_ensemble("penguins", BaggingConfig()).write_script
    cells = read_cells(create_notebook_file(write, []))
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    steps = [cell.source for cell in cells if cell.source.startswith("## ")]
    assert len(steps) > 2
    assert all(step.split("\n\n")[1].endswith(".") for step in steps)
    for source in code:
        compile(source, "<cell>", "exec")
    assert run_script("\n".join(code)) == run_script(write())


def test_step_is_plain_text_in_notebook():
    script = Script("A title")
    script.add_step(UNSAFE_TEXT, f"{UNSAFE_TEXT} " + "word " * 40)
    title, step = (cell.source for cell in read_cells(create_notebook_file(script.render, [])))
    escaped = r"!\[x\](x.png) \<b\>x\</b\> <span>$</span>a<span>$</span> 1/0 1/0"
    assert title.startswith("# A title")
    assert step == f"## {escaped}\n\n{escaped}" + " word" * 40


def test_notebook_ends_with_standalone_figure(monkeypatch):
    shown = []
    monkeypatch.setattr("plotly.graph_objects.Figure.show", lambda self: shown.append(self))
    trace = {"type": "bar", "y": [1], "name": UNSAFE_TEXT + "<wbr>", "marker": {"color": TEST}}
    key = {"trace": {"type": "bar", "y": [None], "name": "Test"}}
    chart = Chart(
        "A title", "Bars.", create_figure([trace], create_axis("x"), create_axis("y")), legend=[key]
    )
    *_, heading, plot = read_cells(create_notebook_file(Script("A test").render, [chart]))
    exec(plot.source, {})
    (stored,) = plot.outputs[0].data.values()
    assert heading.source.startswith("## A title\n\nBars.")
    assert [each.name for each in shown[0].data] == [UNSAFE_TEXT, "Test"]
    assert [each["name"] for each in stored["data"]] == [UNSAFE_TEXT, "Test"]
    assert (shown[0].layout.title.text, shown[0].layout.showlegend) == ("A title", True)
    assert "var(--" not in plot.source
