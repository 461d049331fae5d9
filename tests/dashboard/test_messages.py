"""Messages are whole, so that they can be translated, and they spell out what they abbreviate."""

import ast
import re
from pathlib import Path

import pytest
from page_driver import PageDriver

DASHBOARD = Path(__file__).parents[2] / "dashboard"
# Where the texts of pages are written. Exported code stays in English.
SOURCES = [
    path
    for name in ("lessons", "common")
    for path in (DASHBOARD / name).rglob("*.py")
    if not any("export" in part for part in path.relative_to(DASHBOARD).parts)
]


ABBREVIATIONS = {
    "SVM": "support vector machine",
    "k-NN": "nearest neighbours",
    "OOB": "out.of.bag",
    "MSE": "mean squared error",
    "MAE": "mean absolute error",
}


def find_literal_texts(node):
    """The texts with words that an expression may give, as far as they are written out there."""
    match node:
        case ast.Constant(str(text)):
            return [text] if re.search(r"[^\W\d_]{2}", re.sub(r"<.*?>", "", text)) else []
        case ast.JoinedStr(parts) | ast.BoolOp(_, parts):
            return [word for part in parts for word in find_literal_texts(part)]
        case ast.IfExp(_, first, second) | ast.BinOp(first, _, second):
            return find_literal_texts(first) + find_literal_texts(second)
    return []


def find_concatenated_lines(source):
    nodes = list(ast.walk(ast.parse(source)))
    fragments = {
        node.targets[0].id
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
        if isinstance(node.value, ast.IfExp)
        and "".join(find_literal_texts(node.value))[:1].islower()
    }
    for node in nodes:
        match node:
            case ast.FormattedValue(slot) if (
                find_literal_texts(slot) or getattr(slot, "id", 0) in fragments
            ):
                yield node.lineno
            case ast.BinOp(op=ast.Add()) if " " in "".join(find_literal_texts(node)):
                yield node.lineno
            case ast.AugAssign(op=ast.Add(), value=added) if find_literal_texts(added):
                yield node.lineno
            case ast.Call(ast.Attribute(attr="lower" | "upper" | "capitalize" | "title"), []):
                yield node.lineno


def test_no_message_is_concatenated_from_fragments():
    found = {path: [*find_concatenated_lines(path.read_text(encoding="utf-8"))] for path in SOURCES}
    assert {path: lines for path, lines in found.items() if lines} == {}


@pytest.mark.parametrize(
    "source",
    [
        """f"On the {'test' if a else 'training'} rows." """,
        """rows = "test" if a else "training"; f"On the {rows} rows." """,
        """name + ", a tie" * is_tie""",
        """note += " Some are drawn." """,
        """f"It beats {title.lower()}." """,
    ],
)
def test_check_finds_each_kind_of_concatenation(source):
    assert [*find_concatenated_lines(source)] == [1]


@pytest.mark.parametrize(
    "link",
    [
        *("?view=line", "?view=r2", "boosting", "voting?view=row", "voting?data=sine"),
        *(f"forest?n_estimators=2&{link}" for link in ("", "view=importance", "data=sine")),
        "bagging?n_estimators=2&view=sample_size&estimator=knn&data=sine",
        "compare?n_estimators=2&n_splits=3&view=cost&estimator=svm",
    ],
)
def test_abbreviation_is_spelled_out_on_its_screen(link):
    driver = PageDriver(f"/{link}{'&' if '?' in link else '?'}present=true")  # no hints
    content = driver.content
    charts = [(chart.title, chart.note, chart.legend) for chart in content.charts]
    widgets = [*driver.app.selectbox, *driver.app.pills]
    controls = [(widget.label, widget.help, widget.options) for widget in widgets]
    text = str([controls, content.cards, content.conclusion, charts])
    used = [short for short in ABBREVIATIONS if short in text]
    assert used
    assert [s for s in used if not re.search(ABBREVIATIONS[s], text, re.IGNORECASE)] == []
