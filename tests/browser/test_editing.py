"""Drags and clicks on the regression charts, and the history entries that they add."""

import numpy as np
import pytest

ISOLATED_POINT = (8.78, 21.9)  # a training row of Boston with no neighbor
EMPTY_POSITION = (4, 45)
PLOT = "document.querySelector('.js-plotly-plot')"
DOUBLE_CLICK_MILLISECONDS = 550  # after this, a press is not the second of a double click


def get_edits(tab):
    text = tab.wait_until_settled().query.get("edits", "")
    return [edit.split("_") for edit in text.split(",") if edit]


def get_actions(tab):
    return [edit[0] for edit in get_edits(tab)]


def get_plot(tab):
    return tab.page.locator(".js-plotly-plot").first


def count_history_entries(tab):
    """Since counting started. `history.length` stops at 50, and includes entries ahead."""
    return tab.page.evaluate("window.pushCount")


def start_counting_history_entries(tab):
    tab.page.evaluate("""() => {
      window.pushCount = 0;
      history.pushState = (...values) => {
        window.pushCount += 1;
        History.prototype.pushState.apply(history, values);
      };
    }""")


def drag_by_keyboard(tab, step_count=2):
    plot, keyboard = get_plot(tab), tab.page.keyboard
    plot.press("Space")
    keyboard.down("Shift")
    for _ in range(step_count):
        keyboard.press("ArrowUp")
        tab.page.wait_for_timeout(100)  # so that the steps are not merged into one event
    keyboard.up("Shift")


def wait_for_edit_count(tab, count):
    tab.page.wait_for_function(
        "count => new URLSearchParams(location.search).get('edits')?.split(',').length === count",
        arg=count,
    )
    return get_edits(tab)


def test_points_are_moved_added_removed_and_restored(navigate):
    tab = navigate("/")
    original_cards = tab.get_cards()
    tab.drag(tab.get_chart_position(*ISOLATED_POINT), tab.get_chart_position(8.5, 5))
    (move,) = wait_for_edit_count(tab, 1)
    assert (move[0], float(move[2])) == ("move", pytest.approx(8.5, abs=0.1))
    assert tab.get_cards() != original_cards
    assert "not the original" in tab.get_conclusion()
    for count, position, tool in ((2, EMPTY_POSITION, "add"), (3, map(float, move[2:]), "remove")):
        tab.click_button(tool.capitalize())
        tab.wait_until_settled(tool=tool).page.mouse.click(*tab.get_chart_position(*position))
        assert wait_for_edit_count(tab, count)[-1][0] == tool
    tab.click_button("Undo")
    assert [edit[0] for edit in wait_for_edit_count(tab, 2)] == ["move", "add"]
    tab.click_button("Undo all")
    assert tab.wait_until_settled(edits=None).get_cards() == original_cards


@pytest.mark.parametrize(("link", "width"), [("/", 1366), ("/", 900), ("/?present=true", 1280)])
def test_first_drag_moves_no_chart_and_adds_one_history_entry(navigate, link, width):
    tab = navigate(link)
    tab.page.set_viewport_size({"width": width, "height": 768})
    box = get_plot(tab.wait_until_settled()).bounding_box()
    introduction = tab.get_control("fv_introduction")
    assert introduction.count() == (link == "/")
    start_counting_history_entries(tab)
    start, end = tab.get_chart_position(*ISOLATED_POINT), tab.get_chart_position(8.5, 5)
    tab.drag(start, end, release=False)
    tab.page.get_by_text("not the original").wait_for()
    introduction.wait_for(state="detached")
    box_in_drag, entries_in_drag = get_plot(tab).bounding_box(), count_history_entries(tab)
    tab.page.mouse.move(*tab.get_chart_position(8, 10), steps=4)
    tab.page.mouse.up()
    (move,) = wait_for_edit_count(tab, 1)
    assert list(map(float, move[2:])) == pytest.approx([8, 10], abs=0.3)
    assert box_in_drag == pytest.approx(box, abs=0.5)
    assert (entries_in_drag, count_history_entries(tab)) == (0, 1)
    assert get_plot(tab).bounding_box() == pytest.approx(box, abs=0.5)


def test_keyboard_drag_is_one_edit_and_one_history_entry(navigate):
    tab = navigate("/?edits=remove_3")
    start_counting_history_entries(tab)
    drag_by_keyboard(tab, step_count=5)
    assert [edit[0] for edit in wait_for_edit_count(tab, 2)] == ["remove", "move"]
    assert count_history_entries(tab) == 1
    assert tab.page.locator(".fv-drag-marker:visible").count() == 1


def test_keyboard_drag_after_undo_deletes_no_earlier_edit(navigate):
    tab = navigate("/?edits=remove_3")
    drag_by_keyboard(tab)
    wait_for_edit_count(tab, 2)
    tab.click_button("Undo")
    get_plot(tab.wait_until_settled(edits="remove_3")).press("Shift+ArrowUp")
    assert get_edits(tab)[0] == ["remove", "3"]
    drag_by_keyboard(tab)
    assert get_actions(tab)[-1] == "move"


def test_back_keeps_edits_of_another_feature(navigate):
    tab = navigate("/?edits=remove_3")
    tab.select_option("feature", "LSTAT")
    drag_by_keyboard(tab.wait_until_settled(feature="LSTAT", edits=None))
    other_edits = wait_for_edit_count(tab, 1)
    tab.select_option("feature", "RM")
    tab.wait_until_settled(edits="remove_3").click_button("By hand")
    tab.wait_until_settled(view="by_hand").click_button("Squares")
    tab.wait_until_settled(residuals="squares").page.go_back()
    tab.wait_until_settled(residuals=None).click_button("The line")
    assert get_edits(tab.wait_until_settled(view=None)) == [["remove", "3"]]
    tab.select_option("feature", "LSTAT")
    assert get_edits(tab.wait_until_settled(feature="LSTAT")) == other_edits


def test_link_and_back_keep_200_edits_and_reload_starts_a_new_drag(tab):
    # Longer than the edits of any drag on built-in data.
    moves = [f"move_{row}_6.123456789012_21.123456789012" for row in range(1, 199)]
    tab.open(f"/?edits={','.join(moves)}")
    drag_by_keyboard(tab)
    wait_for_edit_count(tab, 199)
    tab.page.reload()
    drag_by_keyboard(tab.wait_until_settled())
    edits, cards = wait_for_edit_count(tab, 200), tab.get_cards()
    tab.click_button("Undo all")
    tab.wait_until_settled(edits=None).page.go_back()
    tab.page.get_by_text("200 edits are the limit").wait_for()
    assert (get_edits(tab), tab.get_cards()) == (edits, cards)


def test_handle_rotates_my_line_about_the_other_handle(navigate):
    tab = navigate("/?view=my_line")
    left, right = tab.page.evaluate(f"{PLOT}.data.at(-1).x")
    height = float(tab.get_control("intercept").locator("input[type=number]").input_value())
    tab.drag(tab.get_chart_position(right, height), tab.get_chart_position(right, 40))
    query = tab.wait_until_settled(slope=True).query
    heights = [float(query["slope"]) * x + float(query["intercept"]) for x in (left, right)]
    assert heights == pytest.approx([height, 40], abs=0.4)
    assert "edits" not in query


def test_outlier_follows_drag(navigate):
    tab = navigate("/?view=outlier")
    x, y = tab.page.evaluate(f"(ring => [ring.x[0], ring.y[0]])({PLOT}.data.at(-1))")
    tab.drag(tab.get_chart_position(x, y), tab.get_chart_position(x, y + 60))
    assert float(tab.wait_until_settled(outlier=True).query["outlier"]) == pytest.approx(60, abs=1)


def test_one_of_six_points_snaps_to_whole_coordinates(navigate):
    tab = navigate("/?view=by_hand")
    tab.drag(tab.get_chart_position(10, 8), tab.get_chart_position(9.8, 3.2))
    assert tab.wait_until_settled(points=True).query["points"] == "0,3,2,1,4,5,6,6,8,4,10,3"
    assert "sum to −0.2" in tab.get_conclusion()


def test_double_click_resets_zoom_and_edits_nothing(navigate):
    tab = navigate("/")
    tab.drag(tab.get_chart_position(*EMPTY_POSITION), tab.get_chart_position(6, 10))
    tab.page.wait_for_function(f"{PLOT}.layout.xaxis.range[1] < 7")
    tab.page.mouse.dblclick(*tab.get_chart_position(5, 40))
    tab.page.wait_for_function(f"{PLOT}.layout.xaxis.range[1] > 8")
    tab.page.mouse.dblclick(*tab.get_chart_position(*ISOLATED_POINT))
    assert get_edits(tab) == []


def test_double_click_with_add_tool_adds_one_point(navigate):
    tab = navigate("/?tool=add")
    tab.page.mouse.dblclick(*tab.get_chart_position(*EMPTY_POSITION))
    assert len(get_edits(tab.wait_until_settled(edits=True))) == 1


def test_closing_a_menu_or_scrolling_adds_no_point(navigate):
    tab = navigate("/?tool=add")
    tab.click_button("Export")
    menu = tab.page.get_by_test_id("stPopoverBody")
    menu.wait_for()
    tab.page.mouse.dblclick(*tab.get_chart_position(9, 3))
    menu.wait_for(state="hidden")
    tab.wait_until_settled().get_control("feature").get_by_role("combobox").click()
    tab.page.get_by_role("option").first.wait_for()
    tab.page.mouse.click(*tab.get_chart_position(*EMPTY_POSITION))
    tab.page.mouse.wheel(0, 200)
    tab.page.wait_for_timeout(DOUBLE_CLICK_MILLISECONDS)
    tab.wait_until_settled().page.mouse.click(*tab.get_chart_position(8, 5))
    (addition,) = get_edits(tab.wait_until_settled(edits=True))
    assert float(addition[2]) == pytest.approx(8, abs=0.1)


class Touchscreen:
    def __init__(self, tab):
        self.page, self.session = tab.page, tab.page.context.new_cdp_session(tab.page)

    def send_touch(self, event_type, *positions):
        points = [{"x": x, "y": y} for x, y in positions]
        self.session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": points})

    def swipe(self, start, offset, long_press=False):
        self.send_touch("touchStart", start)
        if long_press:
            self.page.locator(".fv-drag-marker:visible").wait_for()
        for position in np.linspace(start, np.add(start, offset), 7)[1:].tolist():
            self.send_touch("touchMove", position)
        self.page.wait_for_timeout(150)  # so that the scroll has no momentum
        self.send_touch("touchEnd")
        self.page.wait_for_timeout(DOUBLE_CLICK_MILLISECONDS)


@pytest.fixture
def phone(create_tab, requires_chromium):
    return create_tab(size=(390, 720), has_touch=True, is_mobile=True)


def test_swipe_from_a_point_scrolls_and_long_press_drags_it(phone):
    touchscreen = Touchscreen(phone.open("/"))
    plot = get_plot(phone)
    top = plot.bounding_box()["y"]
    touchscreen.swipe(phone.get_chart_position(*ISOLATED_POINT), (-80, 0))
    touchscreen.swipe(phone.get_chart_position(*ISOLATED_POINT), (0, -60))
    assert plot.bounding_box()["y"] < top - 20
    assert get_edits(phone) == []
    touchscreen.swipe(phone.get_chart_position(*ISOLATED_POINT), (0, 50), long_press=True)
    (move,) = wait_for_edit_count(phone, 1)
    assert float(move[3]) < ISOLATED_POINT[1] - 5
    touchscreen.swipe(phone.navigate("/?tool=remove").get_chart_position(*ISOLATED_POINT), (0, -40))
    assert get_edits(phone) == []
    phone.page.touchscreen.tap(*phone.get_chart_position(*ISOLATED_POINT))
    assert wait_for_edit_count(phone, 1)[0][0] == "remove"


def test_slider_follows_horizontal_swipe_and_ignores_vertical_swipe(phone):
    touchscreen = Touchscreen(phone.open("/?view=outlier"))
    slider = phone.get_control("outlier").locator("input[type=range]")
    slider.scroll_into_view_if_needed()
    phone.page.wait_for_timeout(DOUBLE_CLICK_MILLISECONDS)
    top = slider.bounding_box()["y"]
    touchscreen.swipe(phone.get_slider_position("outlier", 0.9), (0, -50))
    assert slider.bounding_box()["y"] < top - 20
    assert (phone.wait_until_settled().query, slider.input_value()) == ({"view": "outlier"}, "0")
    maximum = float(slider.get_attribute("max"))
    touchscreen.swipe(phone.get_slider_position("outlier", 0.5), (100, 0))
    value = phone.wait_until_settled(outlier=True).query["outlier"]
    assert float(value) > 0.7 * maximum
    phone.page.touchscreen.tap(*phone.get_slider_position("outlier", 0.2))
    phone.page.wait_for_url(lambda url: f"outlier={value}" not in url)
    assert float(phone.query["outlier"]) == pytest.approx(0.2 * maximum, rel=0.2)
