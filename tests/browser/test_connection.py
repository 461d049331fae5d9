"""A lost connection or a restart leaves the cards, the controls and the URL consistent."""

from page_driver import PageDriver

from scripts.browser_driver import HEADLESS, STREAMLIT, Tab, start_server

LINK = "/bagging?n_estimators=3"


def start_drag(tab):
    start, end = (tab.get_slider_position("max_samples", fraction) for fraction in (0.5, 0.6))
    tab.drag(start, end, release=False)
    tab.page.locator('.fv-charts[data-query^="max_samples=2"]').wait_for()


def finish_drag(tab):
    tab.page.mouse.move(*tab.get_slider_position("max_samples", 0.9), steps=5)
    tab.page.mouse.up()


def assert_consistent(tab):
    value = tab.get_control("max_samples").locator("[type=number]").input_value()
    assert int(value) > 300
    assert tab.wait_until_settled(max_samples=value).query["n_estimators"] == "3"
    assert tab.get_cards() == PageDriver(f"{LINK}&max_samples={value}").cards


def test_connection_drops_in_mid_drag(tab):
    sockets = []
    tab.page.route_web_socket("**/stream", lambda route: sockets.append(route.connect_to_server()))
    start_drag(tab.open(LINK))
    sockets[0].close()
    finish_drag(tab)
    assert_consistent(tab)
    assert len(sockets) > 1
    tab.errors.clear()  # Streamlit logs each message that it could not send


def test_server_restarts_in_mid_drag_under_base_path(browser):
    command = (*STREAMLIT, "--server.baseUrlPath", "maths/demo", *HEADLESS)
    with start_server(command) as first:
        tab = Tab(browser, f"{first.url}/maths/demo").open("/majority")
        assert tab.switch_page("Regression").page.url.rstrip("/") == tab.url
        start_drag(tab.open(LINK))
        assert tab.errors == []
    finish_drag(tab)
    with start_server(command, port=first.port):
        assert_consistent(tab)
        tab.click_button("Reset")
        assert tab.wait_until_settled(max_samples=None).page.url == f"{tab.url}/bagging"
    tab.page.close()
