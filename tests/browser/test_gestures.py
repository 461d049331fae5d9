"""Sliders, clicks, zoom and Play."""

import pytest
from page_driver import PageDriver

X_RANGE = "document.querySelector('.js-plotly-plot').layout.xaxis.range"
IS_ZOOMED = f"{X_RANGE}[0] > -1.1"
DRAWN_QUERY_ENDS_WITH = "end => document.querySelector('.fv-charts').dataset.query.endsWith(end)"


def zoom_chart(tab):
    tab.drag(tab.get_chart_position(-1, 1), tab.get_chart_position(1, -1))
    tab.page.wait_for_function(IS_ZOOMED)
    return tab.page.evaluate(X_RANGE)


def test_slider_updates_while_held_and_adds_one_history_entry(navigate):
    tab = navigate("/bagging?n_estimators=9")
    start, left, middle = (tab.get_slider_position("max_samples", f) for f in (0.9, 0, 0.5))
    tab.drag(start, left, release=False)
    tab.page.locator('.fv-charts[data-query^="max_samples=1&"]').wait_for()
    tab.page.mouse.move(*middle, steps=20)
    tab.page.mouse.up()
    value = tab.get_control("max_samples").locator("[type=range]").input_value()
    tab.wait_until_settled(max_samples=value)
    assert tab.get_cards() == PageDriver(f"/bagging?n_estimators=9&max_samples={value}").cards
    tab.page.go_back()
    assert tab.wait_until_settled(max_samples=None).query == {"n_estimators": "9"}
    assert tab.get_control("max_samples").locator("[type=range]").input_value() == "100"


def test_long_fit_shows_progress_and_control_interrupts_it(tab):
    tab.page.goto(f"{tab.url}/bagging?data=digits&n_estimators=500&estimator=linear")
    tab.page.get_by_text("Still fitting.").wait_for()
    tab.page.get_by_role("progressbar").wait_for()
    tab.type_value("n_estimators", 2)
    assert "Still fitting" not in tab.wait_until_settled(n_estimators="2").get_conclusion()


def test_evidence_follows_final_picture(tab):
    link = "/bagging?data=wine&n_estimators=40&random_state=271"
    tab.page.goto(tab.url + link)
    tab.page.get_by_text("is being compared with one learner").wait_for()
    assert tab.wait_until_settled().get_conclusion() == PageDriver(link).content.conclusion


def test_long_fit_ends_on_final_result(navigate):
    link = "/bagging?data=digits&n_estimators=80&random_state=7"
    assert navigate(link).get_cards() == PageDriver(link).cards


def test_typed_value_out_of_range_goes_to_nearest(navigate):
    tab = navigate("/bagging?n_estimators=2")
    for _ in range(2):  # the second time, the setting does not change
        tab.type_value("max_samples", 9999)
        tab.wait_until_settled(max_samples="375")
        assert tab.get_control("max_samples").locator("[type=number]").input_value() == "375"


def test_chart_keeps_its_element_and_zoom(navigate):
    tab = navigate("/bagging?n_estimators=9")
    plot, expected = tab.page.locator(".js-plotly-plot").first.element_handle(), zoom_chart(tab)
    for key, value in (("n_estimators", "5"), ("max_samples", "20")):
        tab.type_value(key, value)
        assert tab.wait_until_settled(**{key: value}).page.evaluate(X_RANGE) == expected
    assert plot.evaluate("(element) => element.isConnected")
    assert "probe" not in tab.query


def test_reset_stops_play_and_clears_zoom(navigate):
    tab = navigate("/bagging?n_estimators=9")
    zoom_chart(tab)
    tab.click_button("▶ Play")
    tab.page.wait_for_function(DRAWN_QUERY_ENDS_WITH, arg="n_estimators=1")
    tab.click_button("Reset")
    tab.page.get_by_role("button", name="▶ Play").wait_for()
    tab.page.wait_for_timeout(700)  # longer than a step of Play
    assert tab.wait_until_settled().query == {}
    assert not tab.page.evaluate(IS_ZOOMED)


def test_play_follows_stops_and_ends_between_them(navigate):
    tab = navigate("/boosting?n_samples=20&n_estimators=23")
    box = tab.get_control("n_estimators").locator("[type=number]")
    tab.page.evaluate("""() => {
      window.queries = [];
      const charts = document.querySelector(".fv-charts");
      new MutationObserver(() => queries.push(charts.dataset.query))
        .observe(charts, { attributeFilter: ["data-query"] });
    }""")
    tab.click_button("▶ Play")
    tab.page.get_by_role("button", name="■ Stop").wait_for()
    tab.page.get_by_role("button", name="▶ Play").wait_for()
    tab.wait_until_settled(n_estimators="23")
    assert box.input_value() == "23"
    drawn = {query.rpartition("=")[2] for query in tab.page.evaluate("queries")}
    assert drawn & {"20", "21", "22", "24"} == {"20", "22"}


def test_click_shows_votes_at_that_point(navigate):
    tab = navigate("/bagging?n_estimators=9")
    tab.page.mouse.click(*tab.get_chart_position(2.8, -1.3))
    probe = tab.wait_until_settled(probe=True).query["probe"]
    assert [*map(float, probe.split(","))] == pytest.approx([2.8, -1.3], abs=0.05)
    assert "B" in tab.page.locator(".annotation-text").first.text_content()


def test_play_adds_members_one_by_one(navigate):
    tab = navigate("/bagging?n_estimators=3")
    tab.click_button("▶ Play")
    for size in (1, 2, 3):
        tab.page.wait_for_function(DRAWN_QUERY_ENDS_WITH, arg=f"={size}")
    tab.page.get_by_role("button", name="▶ Play").wait_for()
    assert tab.wait_until_settled().query == {"n_estimators": "3"}


def test_click_on_validation_curve_picks_value_and_hides_test_score(navigate):
    tab = navigate("/validation?view=curve")
    tab.click_button("Commit, and see the test score")
    assert tab.wait_until_settled(tested="max_depth:10").get_cards()["Test accuracy"] != "Hidden"
    tab.page.mouse.click(*tab.get_chart_position(3, 0.85))
    assert tab.wait_until_settled(max_depth="3").get_cards()["Test accuracy"] == "Hidden"
