import random
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import pandas as pd
import pytest
from page_driver import PageDriver

from dashboard.common.cards import Card
from dashboard.common.content import Content
from dashboard.common.export.slide import BODY, create_chart_svg, create_slide_svg, wrap_text
from dashboard.common.figures.chart import Chart, create_legend_entry

CHART = Chart("Title", "Alt", {}, legend=[create_legend_entry("Entry", "var(--ink)")])


def list_texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).findall("{*}text")]


def list_plot_boxes(root):
    slots = root.findall("{*}svg[@data-plot]")
    return [[float(slot.get(name)) for name in ("x", "y", "width", "height")] for slot in slots]


def test_slide_names_data_settings_and_seeds():
    link = "/bagging?data=circles&n_estimators=3&data_seed=5&split_seed=6&random_state=7"
    settings = " · ".join(list_texts(create_slide_svg(PageDriver(link).content))).split(" · ")
    expected = {"Data: Circles", "Members: 3", "Data seed: 5", "Split seed: 6", "Model seed: 7"}
    assert expected <= set(settings)


def test_slide_names_uploaded_columns():
    rows = "".join(f"{n % 7}.5,{n * n % 11}.25,{'ab'[n % 2]}\n" for n in range(60))
    driver = PageDriver("/data").upload_table("plants.csv", f"width,height,class\n{rows}")
    content = driver.open("/bagging?data=upload&n_estimators=3").content
    text = " · ".join(list_texts(create_slide_svg(content)))
    assert "plants.csv · Target: class · Table's features: width, height" in text


def test_slide_counts_edited_points():
    svg = create_slide_svg(PageDriver("/?edits=remove_1,remove_2").content)
    assert "Edits to the points: 2" in svg


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<b>&amp;</b>", "<b>&amp;</b>"),
        ('"var(--ink)"', '"var(--ink)"'),
        ("a\x01\x1b\uffffb", "a" + "\ufffd" * 3 + "b"),
    ],
)
def test_every_text_is_literal_and_valid_xml(text, expected):
    chart = Chart(text, "", {}, note=text, legend=[create_legend_entry(text, "#000")])
    table = pd.DataFrame([[text]], columns=[text])
    content = Content(text, text, text, [Card(text, text, text)], [chart], {text: table})
    content.settings[text] = text
    svg = create_slide_svg(content)
    assert sorted(list_texts(svg)) == [expected] * 12 + [f"{expected}: {expected}"]
    assert '>"var(' not in svg  # the browser would replace it with a color
    assert list_texts(create_chart_svg(chart, 0)) == [expected] * 3


def test_wrap_text_keeps_characters_within_width():
    rng = random.Random(0)
    for _ in range(200):
        text, width = "".join(rng.choices("aiW面 ", k=rng.randint(0, 80))), rng.randint(20, 300)
        lines = wrap_text(text, BODY, width)
        assert "".join(lines).replace(" ", "") == text.replace(" ", "")
        assert all(BODY.measure_text(line) <= width for line in lines)


def test_plots_stay_on_slide_without_overlap():
    rng = random.Random(0)
    for _ in range(40):
        sizes = rng.choices(["small", "normal", "wide"], k=rng.randint(1, 6))
        charts = [replace(CHART, size=size) for size in sizes]
        content = Content("Title", conclusion="word " * rng.randint(1, 90), charts=charts)
        root = ElementTree.fromstring(create_slide_svg(content))
        *_, max_x, max_y = map(float, root.get("viewBox").split())
        boxes = list_plot_boxes(root)
        assert len(boxes) == len(charts)
        assert all(x + width <= max_x and y + height <= max_y for x, y, width, height in boxes)
        for (x, y, width, height), (next_x, next_y, *_) in combinations(boxes, 2):
            assert x + width <= next_x or y + height <= next_y


def test_long_table_fits_on_slide():
    table = pd.DataFrame({"Row": [f"row {n}" for n in range(60)]})
    root = ElementTree.fromstring(create_slide_svg(Content(charts=[CHART], tables={"T": table})))
    *_, width, height = map(float, root.get("viewBox").split())
    positions = {text.text: float(text.get("y")) for text in root.findall("{*}text")}
    assert positions["row 0"] < positions["row 59"] < height
    assert width / height == pytest.approx(16 / 9, abs=1e-4)


def test_shared_legend_appears_once():
    assert list_texts(create_slide_svg(Content(charts=[CHART, CHART]))).count("Entry") == 1
