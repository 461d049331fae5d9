"""A download holds what the screen shows."""

import io
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from exported_scripts import run_script
from PIL import Image

from dashboard.common.figures.palette import CLASS_COLORS, THEME_COLORS, parse_hex_color

SLIDE, FIRST_CHART, SECOND_CHART = range(3)
COUNT_POINTS = """plot => plot.data.filter((trace) => trace.mode === "markers")
  .reduce((sum, trace) => sum + trace.x.length, 0)"""

pytestmark = pytest.mark.usefixtures("requires_chromium")


def open_menu(tab):
    tab.click_button("Export")
    tab.get_control("download_svg").wait_for()
    tab.wait_until_settled()


def close_menu(tab):
    tab.click_button("Export")
    tab.get_control("download_svg").wait_for(state="hidden")
    tab.wait_until_settled()


def download_file(tab, label):
    with tab.page.expect_download() as download:
        tab.click_button(label)
    return download.value.suggested_filename, download.value.path().read_bytes()


def save_image(tab, option_index, image_format):
    open_menu(tab)
    tab.get_control("export_image").get_by_role("combobox").click()
    tab.page.get_by_role("option").nth(option_index).click()
    result = download_file(tab.wait_until_settled(), image_format)
    close_menu(tab)
    return result


def read_pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))


def assert_contains_page_text(svg, tab, *selectors):
    def remove_whitespace(text):
        return "".join(text.split())

    elements = ElementTree.fromstring(svg).findall(".//{*}text")
    saved = remove_whitespace("".join(part for each in elements for part in each.itertext()))
    for selector in selectors:
        texts = tab.page.locator(selector).all_text_contents()
        assert texts, selector
        assert [text for text in texts if remove_whitespace(text) not in saved] == []


def test_chart_keeps_title_legend_and_font(navigate):
    tab = navigate("/bagging?n_estimators=3")
    name, svg = save_image(tab, FIRST_CHART, "SVG")
    assert name == "bagging-surface-moons-bagging-3-members.svg"
    parts = ("figcaption b", ".fv-legend li", ".xtitle")
    assert_contains_page_text(svg, tab, *(f"figure:first-child {part}" for part in parts))
    assert b"base64," in svg.partition(b"@font-face")[2]
    assert b"foreignObject" not in svg
    assert b"n_estimators" not in svg
    assert b"n_estimators" in save_image(tab, SECOND_CHART, "SVG")[1]


def test_slide_from_phone_contains_whole_view(create_tab):
    tab = create_tab(size=(390, 720), has_touch=True).open("/?view=by_hand")
    card_parts = ('[data-testid="stMetricLabel"] p', '[data-testid="stMetricValue"]')
    parts = ("h1", ".st-key-fv_conclusion", *card_parts, "figcaption b", ".st-key-fv_results td")
    assert_contains_page_text(save_image(tab, SLIDE, "SVG")[1], tab, *parts)


@pytest.mark.parametrize(("theme_index", "theme"), [(0, "light"), (1, "dark")])
def test_slide_png_is_16_to_9_in_page_theme(create_tab, theme_index, theme):
    tab = create_tab(color_scheme=theme).open("/bagging?n_estimators=3")
    name, png = save_image(tab, SLIDE, "PNG")
    pixels = read_pixels(png)
    assert (name, pixels.shape) == ("bagging-surface-moons-slide.png", (1440, 2560, 3))
    assert (pixels == parse_hex_color(CLASS_COLORS[0])).all(axis=2).sum() > 1000
    assert tuple(pixels[0, 0]) == parse_hex_color(THEME_COLORS["paper"][theme_index])
    title_pixels = pixels[:120]
    assert (title_pixels == parse_hex_color(THEME_COLORS["ink"][theme_index])).all(axis=2).any()


def test_image_has_every_point_and_zoom(navigate):
    tab = navigate("/")
    point_count = tab.page.locator(".js-plotly-plot").first.evaluate(COUNT_POINTS)
    svg = save_image(tab, FIRST_CHART, "SVG")[1]
    assert svg.count(b'class="point"') == point_count > 400
    assert b">4.6<" not in svg
    tab.drag(tab.get_chart_position(4, 45), tab.get_chart_position(5.2, 30))
    tab.page.locator(".xtick", has_text="4.6").wait_for()
    assert b">4.6<" in save_image(tab, FIRST_CHART, "SVG")[1]


def test_each_click_saves_one_image(tab):
    downloads = []
    tab.page.on("download", lambda download: downloads.append(download))
    open_menu(tab.open("/bagging?view=draw"))
    for _ in range(2):
        download_file(tab, "SVG")
    close_menu(tab)
    open_menu(tab)
    assert len(downloads) == 2


def test_uploaded_text_stays_text(tab):
    labels = ("<b>x</b>", "a&b")
    rows = "".join(f"{n % 7}.5,{n * n % 11}.25,{labels[n % 2]}\n" for n in range(60))
    tab.open("/data").upload_file("odd.csv", f"<script>,%{{y}}\x02,class\n{rows}".encode())
    tab.wait_until_settled(file=True).navigate("/bagging?data=upload&n_estimators=3")
    name, svg = save_image(tab, SLIDE, "SVG")
    assert name == "bagging-surface-upload-slide.svg"
    assert "<b>x</b>" in tab.page.locator(".fv-legend li").all_text_contents()
    assert_contains_page_text(svg, tab, ".fv-legend li", ".xtitle", ".ytitle")
    assert not ElementTree.fromstring(svg).findall(".//{*}script")


def test_code_and_tables_download(navigate):
    tab = navigate("/bagging?n_estimators=7")
    open_menu(tab)
    script = download_file(tab, "Script")[1].decode()
    assert tab.page.get_by_test_id("stCode").locator("code").inner_text().split() == script.split()
    printed = run_script(script)
    assert f"{float(printed['Test accuracy']):.3f}" == tab.get_cards()["Test accuracy"]
    cells = json.loads(download_file(tab, "Notebook")[1])["cells"]
    code = ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    assert run_script("\n".join(code)) == printed
    assert download_file(tab, "Predictions CSV")[1].count(b"\n") == 501
    assert download_file(tab, "Curves CSV")[1].startswith(b"\xef\xbb\xbfchart,")
    close_menu(tab)
