"""Routing, the navigation bar, and adding a page."""

import sys

from offline_server import start_offline_server
from playwright.sync_api import expect

from scripts.browser_driver import Tab

NEW_PAGE = """
import streamlit as st

def render_page():
    st.title("Squares")
    number = st.number_input("Number", value=int(st.query_params.get("number", 2)), key="number")
    st.query_params["number"] = number
    st.metric("Square", number**2)
"""
RUN_WITH_NEW_PAGE = """
from dashboard.cli import main
from dashboard.pages import PAGES

PAGES["squares"] = ("Squares", "squares_page")
main()
"""


def test_paths_open_their_pages_and_unknown_path_gets_notice(tab):
    tab.open("/Bagging?n_estimators=20")
    assert tab.page.url == f"{tab.url}/bagging?n_estimators=20"
    expect(tab.page).to_have_title("Bagging · Fit & Vote")
    assert tab.open("/regression").get_cards() == tab.navigate("/").get_cards()
    expect(tab.page).to_have_title("Regression · Fit & Vote")
    assert tab.errors == []
    tab.open("/unknown")
    expect(tab.page.get_by_role("dialog")).to_contain_text("Page not found")
    tab.errors.clear()


def test_present_hides_navigation(navigate):
    tab = navigate("/bagging?view=draw&present=true")
    link = tab.page.locator("header").get_by_role("link", name="Forest")
    expect(link).to_have_count(0)
    tab.click_button("Exit")
    tab.wait_until_settled(present=None)
    expect(link).to_be_visible()
    tab.click_button("Present")
    tab.wait_until_settled(present="true")
    expect(link).to_have_count(0)


def test_new_page_owns_its_widgets_and_query_parameters(browser, tmp_path):
    (tmp_path / "squares_page.py").write_text(NEW_PAGE)
    command = [sys.executable, "-c", RUN_WITH_NEW_PAGE, "--no-browser", "--port"]
    with start_offline_server(command, python_paths=[tmp_path]) as server:
        tab = Tab(browser, server.url).open("/squares?number=3&other=kept")
        assert tab.get_cards() == {"Square": "9"}
        tab.type_value("number", 5)
        assert tab.wait_until_settled(number="5").get_cards() == {"Square": "25"}
        assert tab.query == {"number": "5", "other": "kept"}
        assert tab.switch_page("Regression").query == {}
        assert tab.switch_page("Squares").query == {"number": "2"}
        assert tab.errors == []
        tab.page.close()
