import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from core.data.preprocessing import prepare_table
from core.data.split import split_dataset
from dashboard.common.experiments.prediction_grid import create_prediction_grid
from dashboard.common.experiments.scores import ConfusionMatrix
from dashboard.common.experiments.tree_nodes import Node
from dashboard.common.figures.chart import encode_json, escape_text
from dashboard.common.figures.prediction_surface import plot_prediction_surface
from dashboard.common.figures.tree_diagram import plot_tree
from dashboard.common.figures.votes import plot_class_votes, plot_confusion_matrix


def iterate_strings(value):
    match value:
        case str():
            yield value
        case dict():
            yield from iterate_strings(list(value.values()))
        case list():
            for item in value:
                yield from iterate_strings(item)


def test_escape_text_is_valid_xml_for_any_character():
    text = "".join(map(chr, [*range(0x200), 0xD800, 0xFFFE, 0xFFFF]))
    parsed = ElementTree.fromstring(f"<text>{escape_text(text, len(text))}</text>").text
    assert len(parsed) == len(text)
    assert parsed[0x20:0x7F] == text[0x20:0x7F]


@pytest.mark.parametrize(("char", "expected"), [("\x01", "\ufffd"), ("\x0b", " ")])
def test_charts_replace_control_characters_in_labels(char, expected):
    feature, classes = f"a{char}z", [f"b{char}z", f"c{char}z"]
    table = pd.DataFrame({feature: np.arange(40.0), "y": np.repeat(classes, 20)})
    split = split_dataset(prepare_table(table, "y", [feature], is_classification=True), 0.25, 0)
    model = DecisionTreeClassifier().fit(split.transform_features(split.X, False), split.y)
    grid = create_prediction_grid(split, split.columns[0].key, "", 12)
    charts = [
        plot_prediction_surface(
            feature, grid, model.predict_proba(split.transform_features(grid.X, False))
        ),
        plot_tree(feature, Node.from_model(split, model), has_legend=True),
        plot_class_votes(feature, [feature], np.array([[0.3, 0.7]]), classes),
        plot_confusion_matrix(feature, ConfusionMatrix.from_test_rows(split, split.y)),
    ]
    for chart in charts:
        parts = [chart.title, chart.alt, chart.note, chart.figure, chart.legend]
        text = "".join(iterate_strings(json.loads(encode_json(parts))))
        assert char not in text
        assert f"b{expected}z" in text
