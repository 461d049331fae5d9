"""The example notebooks run."""

from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parents[2]


def run_notebook(name, capsys):
    """Run an example notebook, and return the numbers that it prints, by label."""
    notebook, namespace = nbformat.read(ROOT / "examples" / f"{name}.ipynb", as_version=4), {}
    nbformat.validate(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            exec(cell.source, namespace)
    lines = (line.split(": ") for line in capsys.readouterr().out.splitlines())
    return {label: float(value) for label, value in lines}


def test_metrics_notebook_output_supports_its_text(capsys):
    printed = run_notebook("1-metrics", capsys)
    assert printed["MSE"] == 24.1566  # the first page's card
    assert printed["RMSE grows by"] > printed["MAE grows by"]
    assert printed["R²"] > printed["Median R² of 200 splits"] + 0.1


def test_ensembles_notebook_output_supports_its_text(capsys):
    printed = run_notebook("2-ensembles", capsys)
    assert printed["Bagging"] > printed["tree alone"]
    assert printed["Out of bag"] == pytest.approx(printed["Bagging"], abs=0.05)
