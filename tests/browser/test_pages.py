"""Links, Back and reloads."""

import pytest


@pytest.mark.parametrize("link", ["/", "/regression"])
def test_opening_scores(tab, link):
    assert list(tab.open(link).get_cards().values()) == ["24.1566", "4.9149", "3.5431", "0.613"]
    assert "ŷ = 7.8609 × RM − 27.4593" in tab.page.locator("figcaption").first.inner_text()
    assert not tab.page.get_by_text("cannot be used").count()


def test_settings_survive_navigation_reload_and_new_browser_until_reset(tab, navigate):
    tab.open("/bagging?n_estimators=9&noise=0.45").select_option("data", "Circles")
    cards, query = tab.wait_until_settled(data="circles").get_cards(), tab.query
    assert tab.switch_page("Majority").query == {}
    assert (tab.switch_page("Bagging").get_cards(), tab.query) == (cards, query)
    tab.page.reload()
    assert tab.wait_until_settled(**query).get_cards() == cards
    assert navigate(tab.page.url).get_cards() == cards
    tab.click_button("Reset")
    assert tab.wait_until_settled(noise=None).get_cards() != cards
    tab.page.go_back()
    assert tab.wait_until_settled(**query).get_cards() == cards


def test_back_returns_to_previous_page_with_its_settings(navigate):
    navigate("/majority")  # restored settings would be a history entry of their own
    tab = navigate("/bagging?n_estimators=9")
    url, cards = tab.page.url, tab.get_cards()
    tab.switch_page("Majority").page.go_back()
    assert (tab.wait_until_settled(n_estimators="9").page.url, tab.get_cards()) == (url, cards)


def test_slider_release_during_page_change_affects_neither_page(navigate):
    tab = navigate("/bagging?bootstrap=false&data=circles&n_estimators=9")
    slider = tab.get_control("n_estimators").locator("input[type=range]")
    slider.focus()
    tab.page.keyboard.down("ArrowLeft")
    tab.page.get_by_text("Pasting, 8 members").wait_for()
    assert tab.switch_page("Majority").get_cards()
    tab.page.keyboard.up("ArrowLeft")
    expected = {"bootstrap": "false", "data": "circles", "n_estimators": "8"}
    assert tab.switch_page("Bagging").query == expected


def test_back_with_menu_open_leaves_page_usable(navigate):
    navigate("/bagging?n_estimators=9")
    tab = navigate("/bagging?n_estimators=8")
    tab.click_button("Export")
    tab.page.get_by_role("button", name="Script").wait_for()
    tab.page.go_back()
    tab.wait_until_settled(n_estimators="9").page.keyboard.press("Escape")
    tab.type_value("n_estimators", 4)
    caption = tab.wait_until_settled(n_estimators="4").page.locator("figcaption").first
    assert "4 members" in caption.inner_text()
