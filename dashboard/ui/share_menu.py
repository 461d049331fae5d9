"""The Share menu: the current view's URL and its QR code."""

from collections.abc import Mapping
from urllib.parse import urlencode, urlsplit

import streamlit as st

from dashboard.pages import get_url_path
from dashboard.runtime.network import (
    create_qr_image,
    is_wildcard_address,
    list_student_origins,
    matches_hostname,
)
from dashboard.ui.state import Page
from dashboard.ui.table_session import UPLOAD

QR_WIDTH = 360
NOT_SHARED = "Only this computer can open this page. `fit-and-vote --share` lets a class in."
NO_ADDRESS = (
    "No address for students is known. Connect this computer to their network, or open the page "
    "at the address that they use."
)
PRIVATE_TABLE = "Your table is not in the link, so others will not see it."
TOO_LONG = "This link is too long for a QR code."


def render_share_menu(page: Page) -> None:
    """Call it after the page, when `page.state.link` is current."""
    if page.display.is_compact:
        return
    menu = page.layout.toolbar.popover(
        "Share", key=page.get_key("share"), on_change="rerun", size="small"
    )
    if not menu.open:
        return
    origins = list_origins()
    if not origins:
        menu.markdown(describe_missing_origin(), width=QR_WIDTH)
        return
    origin = origins[0]
    if len(origins) > 1:
        origin = menu.selectbox("Address", origins, key=page.get_key("share_address"))
    url = create_url(origin, page.name, page.state.link)
    if image := create_qr_image(url):
        menu.image(image, width=QR_WIDTH, alt="QR code of the link below")
    else:
        menu.caption(TOO_LONG)
    menu.code(url, language=None, wrap_lines=True, width=QR_WIDTH)
    if page.state.link.get("data") == UPLOAD or "file" in page.state.link:
        menu.caption(PRIVATE_TABLE)


def create_url(origin: str, page_name: str, query: Mapping[str, str]) -> str:
    # `st.context.url` truncates a base path that ends with a page's name, such as `stats-course`.
    path = f"{st.get_option('server.baseUrlPath').strip('/')}/{get_url_path(page_name)}"
    return f"{origin}/{path.lstrip('/')}?{urlencode(query, safe=',:')}".removesuffix("?")


def describe_missing_origin() -> str:
    return NO_ADDRESS if _is_shared() else NOT_SHARED


def _is_shared() -> bool:
    return is_wildcard_address(st.get_option("server.address"))


def list_origins() -> list[str]:
    """The origins at which students reach this server, the likeliest first."""
    # `ip_address` is None for a client on loopback. Any other client that uses a loopback URL
    # comes through a forwarded port, as into a container, whose interfaces students cannot reach.
    is_direct = _is_shared() and st.context.ip_address is None
    shared_port = st.get_option("server.port") if is_direct else None
    origins = list_student_origins(st.context.headers.get("Origin", ""), shared_port)
    patterns = st.get_option("server.allowedHosts") or ["*"]
    return [each for each in origins if matches_hostname(urlsplit(each).hostname or "", patterns)]
