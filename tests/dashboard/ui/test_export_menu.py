"""The notebook of each lesson."""

import nbformat
import plotly.io
import pytest
from exported_scripts import run_script
from page_driver import PageDriver

from dashboard.pages import list_lessons

SMALL_QUERIES = {
    "regression": "",
    "tree": "data=breast_cancer&max_depth=6",
    "compare": "n_estimators=2&n_splits=3",
}


def get_results(script):
    return {label: value for label, value in run_script(script).items() if "fit time" not in label}


@pytest.mark.parametrize("name", list_lessons())
@pytest.mark.usefixtures("few_splits")
def test_notebook_has_steps_script_results_and_main_plot(name):
    driver = PageDriver(f"/{name}?{SMALL_QUERIES.get(name, 'n_estimators=3')}")
    notebook = nbformat.reads(driver.download("Notebook").decode(), 4)
    nbformat.validate(notebook)
    *code, plot = (cell for cell in notebook.cells if cell.cell_type == "code")
    steps = [cell.source for cell in notebook.cells if cell.source.startswith("## ")]
    assert len(steps) > 2
    assert all(step.split("\n\n")[1].endswith(".") for step in steps)
    script = driver.download("Script").decode()
    assert get_results("\n".join(cell.source for cell in code)) == get_results(script)
    namespace = {}
    exec(
        plot.source.replace("plotly.io.from_json", "figure = from_json").removesuffix(".show()"),
        {"from_json": plotly.io.from_json},
        namespace,
    )
    assert len(namespace["figure"].data) >= len(driver.content.charts[0].figure["data"])
    assert "var(--" not in plot.source
    assert "wbr" not in plot.source
