"""What `components/static/plotly_hooks.js` relies on."""

import io

import numpy as np
import pytest
from PIL import Image

FIRST_PLOT = ".js-plotly-plot >> nth=0"
DRAW_ALL_MARKERS = """async (plot) => {
  const indices = [...plot.data.keys()].filter((index) => plot.data[index].marker?.maxdisplayed);
  await Plotly.restyle(plot, { "marker.maxdisplayed": 0 }, indices);
}"""


def read_pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), dtype=int)


def capture_first_plot(tab):
    tab.page.mouse.move(0, 0)
    style = ".modebar, .hoverlayer { display: none }"
    return read_pixels(tab.page.locator(FIRST_PLOT).screenshot(style=style))


@pytest.mark.parametrize(
    ("link", "corners"),
    [
        ("/?view=my_line", [(4, 45), (5.8, 15)]),
        ("/bagging?view=member&n_estimators=3&max_samples=60", [(-1, 1), (1, -0.5)]),
    ],
)
@pytest.mark.parametrize("is_zoomed", [False, True])
def test_stamped_markers_match_plotly_markers(navigate, link, corners, is_zoomed):
    tab = navigate(link)
    if is_zoomed:
        (left, top), (right, bottom) = corners
        ranges = {"xaxis.range": [left, right], "yaxis.range": [bottom, top]}
        tab.page.locator(FIRST_PLOT).evaluate(
            "async (p, w) => void await Plotly.relayout(p, w)", ranges
        )
    assert tab.page.locator(f"{FIRST_PLOT} >> .stamps").count()
    stamped = capture_first_plot(tab)
    tab.page.locator(FIRST_PLOT).evaluate(DRAW_ALL_MARKERS)
    assert not tab.page.locator(f"{FIRST_PLOT} >> .stamps").count()
    # Where two classes overlap, the other one may lie on top.
    assert (np.abs(stamped - capture_first_plot(tab)).max(axis=2) > 60).mean() < 0.001


def test_stamped_point_shows_hover_label(navigate):
    tab = navigate("/")
    tab.page.mouse.move(*tab.get_chart_position(8.78, 21.9))
    tab.page.locator(".hovertext").get_by_text("21.9").wait_for()


@pytest.mark.parametrize(
    ("link", "key", "value"),
    [("/bagging?n_estimators=9", "noise", "0.25"), ("/?view=my_line", "slope", "3")],
)
def test_moved_traces_match_full_redraw(navigate, link, key, value):
    def get_shapes():
        return tab.page.locator(".cartesianlayer path, .imagelayer image").evaluate_all(
            "all => all.map((e) => ['d', 'transform', 'href'].map((a) => e.getAttribute(a)))"
        )

    tab = navigate(link)
    if not tab.get_control(key).count():
        tab.click_button("More settings")
    tab.type_value(key, value)
    tab.wait_until_settled(**{key: value})
    moved = get_shapes()
    navigate("/majority").navigate(f"{link}&{key}={value}")
    assert get_shapes() == moved


def test_handle_position_matches_plotly_point(navigate):
    tab = navigate("/?view=by_hand")
    point = tab.page.locator(f"{FIRST_PLOT} >> .scatterlayer .point").first.bounding_box()
    tab.page.mouse.move(point["x"] + point["width"] / 2, point["y"] + point["height"] / 2)
    cursor = tab.page.locator(f"{FIRST_PLOT} >> .nsewdrag").evaluate(
        "layer => getComputedStyle(layer).cursor"
    )
    assert cursor == "grab"


def test_click_on_plotly_controls_adds_no_point(navigate):
    tab = navigate("/?tool=add")
    layout = {"legend.y": 0.5, "showlegend": True, "modebar.orientation": "h", "margin.t": 0}
    tab.page.locator(FIRST_PLOT).evaluate(
        "async (p, l) => void await Plotly.relayout(p, l)", layout
    )
    for control in (".legendtoggle", ".modebar-btn"):
        tab.page.locator(f"{FIRST_PLOT} >> {control}").last.click()
    assert "edits" not in tab.wait_until_settled().query
