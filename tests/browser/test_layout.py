"""What is visible together, on each kind of screen."""

from itertools import pairwise

import pytest

from dashboard.pages import list_lessons

# In pixels, along x and y: of the page, and of each part that can scroll.
MEASURE_OVERFLOW = """() => [...document.querySelectorAll(
    '[data-testid="stMain"], .st-key-fv_main, .st-key-fv_side, .st-key-fv_results > div')]
  .filter((box) => getComputedStyle(box).overflowY !== "visible")
  .map((box) => [box.scrollWidth - box.clientWidth, box.scrollHeight - box.clientHeight])
  .reduce((largest, each) => largest.map((value, axis) => Math.max(value, each[axis])))"""
COUNT_LINES = """elements => elements.map((element) => {
  const range = new Range();
  range.selectNodeContents(element);
  return new Set([...range.getClientRects()].map((box) => Math.round(box.bottom))).size;
})"""
MAX_OVERFLOW = 2
# What Safari lacked before 17.5.
REMOVE_RECENT_FEATURES = "delete Map.groupBy; delete Object.groupBy; delete Promise.withResolvers;"


def create_link(name, query=""):
    if name in ("bagging", "forest", "boosting"):
        query += "&n_estimators=3"
    if name == "compare":
        query += "&data=iris&n_estimators=3&n_splits=3"
    return f"/{name}?{query.lstrip('&')}".rstrip("?")


def open_at_size(navigate, link, width, height):
    navigate("/bagging?view=draw").page.set_viewport_size({"width": width, "height": height})
    return navigate(link)


def get_boxes(tab, selector):
    measure = "all => all.map((element) => element.getBoundingClientRect().toJSON())"
    return tab.page.locator(selector).evaluate_all(measure)


def get_box(tab, selector):
    return get_boxes(tab, selector)[0]


@pytest.mark.parametrize("name", list_lessons())
def test_every_view_fits_one_screen_and_describes_its_charts(navigate, name):
    tab = navigate(create_link(name))
    buttons = tab.get_control("view").locator("button").all()
    assert len(buttons) <= 5
    for button in buttons:
        button.click()
        charts = tab.wait_until_settled().page.locator(".js-plotly-plot").all()
        assert charts, tab.page.url
        assert all(len(chart.get_attribute("aria-label")) > 10 for chart in charts), tab.page.url
        assert max(tab.page.evaluate(MEASURE_OVERFLOW)) <= MAX_OVERFLOW, tab.page.url


@pytest.mark.parametrize(("width", "height"), [(390, 720), (844, 390)])
def test_phone_shows_scores_picture_and_control_together(navigate, width, height):
    open_at_size(navigate, "/bagging?view=draw", width, height)
    for name in list_lessons():
        tab = navigate(create_link(name))
        main, cards, plot = (
            get_box(tab, selector)
            for selector in (".st-key-fv_main", ".st-key-fv_cards", ".nsewdrag")
        )
        assert main["top"] <= cards["top"] < cards["bottom"] <= plot["top"], name
        assert plot["bottom"] <= min(main["bottom"], height) + 1, name
        assert plot["height"] >= 100, name
        assert get_box(tab, ".st-key-fv_controls > div")["bottom"] <= height, name
        assert tab.page.evaluate(MEASURE_OVERFLOW)[0] <= MAX_OVERFLOW, name
    for link in ("/data", "/course"):
        assert navigate(link).page.evaluate(MEASURE_OVERFLOW)[0] <= MAX_OVERFLOW, link


@pytest.mark.parametrize("link", ["/?unit=%24", create_link("bagging", "data=sine")])
def test_phone_shows_each_card_value_whole_on_one_line(navigate, link):
    values = open_at_size(navigate, link, 390, 720).page.locator("[data-testid=stMetricValue] p")
    assert values.evaluate_all(COUNT_LINES) == [1] * 4
    assert values.evaluate_all("all => all.every((e) => e.scrollWidth <= e.clientWidth)")


def test_compare_labels_fit_upright_phone(navigate):
    tab = open_at_size(navigate, create_link("compare"), 390, 720)
    frame = get_box(tab, ".fv-frame")
    texts = get_boxes(tab, "figure:first-child :is(.ytick, .annotation) text")
    ticks = get_boxes(tab, "figure:first-child .xtick text")
    assert all(left["right"] < right["left"] for left, right in pairwise(ticks))
    assert len(texts) > 3
    assert all(frame["left"] <= text["left"] < text["right"] <= frame["right"] for text in texts)


def test_present_enlarges_text_and_gives_charts_most_of_screen(navigate):
    def measure_text(tab):
        selectors = ("[data-testid=stMetricValue]", ".xtick text")
        return [get_box(tab, selector)["height"] for selector in selectors]

    usual = measure_text(navigate(create_link("bagging")))
    tab = navigate(create_link("bagging", "present=true"))
    assert all(new > 1.1 * old for new, old in zip(measure_text(tab), usual, strict=True))
    charts, boundary = get_box(tab, ".fv-charts"), get_box(tab, ".nsewdrag")
    assert charts["width"] * charts["height"] > 0.5 * 1366 * 768
    assert 0.75 < boundary["width"] / boundary["height"] < 1.35
    assert tab.get_control("fv_conclusion").is_visible()
    assert not tab.page.get_by_text("Press Play").count()


def test_present_keeps_voter_count_ticks_apart(navigate):
    tab = open_at_size(navigate, "/majority?view=curve&present=true", 1024, 768)
    ticks = get_boxes(tab, "figure:last-child .xtick text")
    assert min(right["left"] - left["right"] for left, right in pairwise(ticks)) > 8


def test_formulas_are_typeset_and_fit_their_column(tab):
    tab.open("/bagging?view=draw")
    for name in list_lessons():
        formulas = tab.navigate(create_link(name)).get_control("formulas")
        if not formulas.locator(".katex").count():
            tab.click_button("Formulas")
        formulas.locator(".katex").first.wait_for()
        assert not formulas.locator(".katex-error").count(), name
        side, parts = (
            get_box(tab, ".st-key-fv_side"),
            get_boxes(tab, ".st-key-formulas .katex-html > *"),
        )
        assert max(part["right"] for part in parts) <= side["right"], name


def test_dark_theme_charts_need_no_recent_browser_feature(create_tab):
    tab = create_tab(color_scheme="dark")
    tab.page.add_init_script(REMOVE_RECENT_FEATURES)
    plot = tab.open(create_link("bagging")).page.locator(".js-plotly-plot").first
    layout = plot.evaluate("plot => plot.layout")
    assert (layout["paper_bgcolor"], layout["font"]["color"]) == ("#11141b", "#eef0f5")
    paths = plot.locator(".stamps > path").evaluate_all(
        "all => all.map((p) => p.getAttribute('d'))"
    )
    assert sum(path.count("L") + 1 for path in paths) >= 500
