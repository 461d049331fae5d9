"""Everything can be done with the keyboard."""

import pytest

HAS_FOCUS = "selector => Boolean(document.activeElement.closest(selector))"


def test_arrow_keys_move_slider_with_one_history_entry(navigate):
    tab = navigate("/bagging?n_estimators=3")
    slider = tab.get_control("max_samples").locator("[type=range]")
    slider.focus()
    for _ in range(4):
        tab.page.keyboard.press("ArrowLeft")
    tab.wait_until_settled(max_samples="96")
    assert tab.page.evaluate(HAS_FOCUS, ".st-key-max_samples")
    tab.page.go_back()
    assert tab.wait_until_settled(max_samples=None).query == {"n_estimators": "3"}


def test_buttons_and_lists_take_keys(navigate):
    tab = navigate("/bagging?n_estimators=3")
    tab.get_control("bootstrap").locator("button", has_text="Pasting").press("Space")
    tab.wait_until_settled(bootstrap="false")
    tab.get_control("data").get_by_role("combobox").focus()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        tab.page.keyboard.press(key, delay=100)
    assert tab.wait_until_settled(data=True).page.evaluate(HAS_FOCUS, ".st-key-data")


def test_present_keeps_focus_on_its_button(navigate):
    tab = navigate("/bagging?n_estimators=3")
    tab.page.get_by_role("button", name="Present").press("Space")
    assert tab.wait_until_settled(present="true").page.evaluate(HAS_FOCUS, ".st-key-present")


def test_arrow_up_in_number_box_takes_one_step(navigate):
    tab = navigate("/majority")
    box = tab.get_control("p").locator("[type=number]")
    start, step = float(box.input_value()), float(box.get_attribute("step"))
    for step_count in (1, 2):
        box.press("ArrowUp")
        value = float(tab.wait_until_settled(p=box.input_value()).query["p"])
        assert value == pytest.approx(start + step_count * step)
    assert step <= 0.01


def test_enter_clicks_chart(navigate):
    tab = navigate("/bagging?n_estimators=3")
    for key in ("ArrowUp", "Enter"):
        tab.page.locator(".js-plotly-plot").first.press(key)
    assert tab.wait_until_settled(probe=True).page.locator(".annotation-text").count()


def test_escape_closes_menu_and_returns_focus(navigate):
    tab = navigate("/bagging?n_estimators=3")
    tab.page.get_by_role("button", name="Export").press("Enter")
    script_button = tab.page.get_by_role("button", name="Script")
    script_button.focus()
    tab.page.keyboard.press("Escape")
    script_button.wait_for(state="hidden")
    assert tab.wait_until_settled().page.evaluate(HAS_FOCUS, ".st-key-export")
