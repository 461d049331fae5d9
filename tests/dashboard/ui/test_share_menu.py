from types import SimpleNamespace

import pytest
import streamlit as st
from page_driver import PageDriver

from dashboard.runtime import network
from dashboard.ui import share_menu

LINK = "/bagging?n_estimators=3&present=true"
SHARED = {"server.address": "0.0.0.0", "server.port": 8501}


@pytest.fixture
def open_menu(monkeypatch):
    def open_with(origin, options, ip_address=None):
        context = SimpleNamespace(headers={"Origin": origin}, ip_address=ip_address)
        options = {"server.address": "127.0.0.1"} | options
        streamlit_mock = SimpleNamespace(
            context=context, get_option=lambda name: options.get(name, st.get_option(name))
        )
        monkeypatch.setattr(share_menu, "st", streamlit_mock)
        monkeypatch.setattr(network, "list_network_addresses", lambda: ["192.0.2.1", "192.0.2.9"])
        driver = PageDriver(LINK)
        assert not driver.app.code
        driver.app.session_state["share"] = True
        return driver.run().app

    return open_with


@pytest.mark.parametrize(
    ("origin", "options", "expected"),
    [
        ("http://localhost:9000", SHARED, "http://192.0.2.1:8501"),
        (
            "http://localhost",
            SHARED | {"server.allowedHosts": ["localhost", "192.0.2.9"]},
            "http://192.0.2.9:8501",
        ),
        ("https://a.example", {"server.baseUrlPath": "my-course"}, "https://a.example/my-course"),
    ],
)
def test_menu_gives_reachable_url_without_present(open_menu, origin, options, expected):
    (code,) = open_menu(origin, options).code
    assert code.value == f"{expected}/bagging?n_estimators=3"


@pytest.mark.parametrize(
    ("options", "ip_address", "expected"),
    [({}, None, share_menu.NOT_SHARED), (SHARED, "192.0.2.254", share_menu.NO_ADDRESS)],
    ids=["loopback", "container"],
)
def test_menu_offers_no_unreachable_url(open_menu, options, ip_address, expected):
    app = open_menu("http://localhost:8501", options, ip_address)
    assert not app.code
    assert expected in [element.value for element in app.markdown]


def test_home_page_url_has_no_page_name():
    assert share_menu.create_url("https://a.example", "regression", {}) == "https://a.example/"
