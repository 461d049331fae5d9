"""Runs exported scripts, and compares what they print with a page's cards."""

import ast
import contextlib
import io
import warnings

import pytest


def capture_output(text):
    """All that the script prints. It runs in a fresh namespace, without this project's code."""
    tree = ast.parse(text)
    for node in ast.walk(tree):
        modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom):
            modules = [node.module]
        for module in modules:
            assert module.partition(".")[0] not in ("core", "dashboard"), module
    output = io.StringIO()
    with contextlib.redirect_stdout(output), warnings.catch_warnings(action="ignore"):
        exec(compile(tree, "<exported script>", "exec"), {"__name__": "__main__"})
    return output.getvalue()


def run_script(text):
    """The printed "label: value" lines, as a dict of strings."""
    return dict(line.split(": ", 1) for line in capture_output(text).splitlines() if ": " in line)


def assert_script_prints(text, expected):
    """`expected` maps each card's label to its exact value. Scripts print "²" as "2"."""
    assert expected, "There is no value to compare."
    printed = run_script(text)
    for label, value in expected.items():
        name = label.replace("²", "2")
        assert name in printed, f"The script prints {list(printed)}, but not {name!r}."
        assert float(printed[name]) == pytest.approx(value, rel=1e-6, abs=1e-9, nan_ok=True), (
            f"{label}: the script prints {printed[name]}, expected {value}"
        )
    return printed
