"""How students join: the QR code, the address and the code. Only a reachable address is shown."""

import streamlit as st

from dashboard.poll.records import Poll
from dashboard.poll.session import get_poll_session
from dashboard.runtime.network import create_qr_image
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.share_menu import create_url, describe_missing_origin, list_origins

LOBBY_QR_WIDTH = 440


def render_lobby(poll: Poll) -> None:
    def save_origin() -> None:
        get_poll_session().origin = st.session_state["poll_origin"]

    render_qr_code(poll, LOBBY_QR_WIDTH)
    with st.container():
        if origin := _get_origin():
            st.text("Scan the QR code, or open this address and type the code.")
            st.header(escape_markdown(_format_address(origin)), anchor=False)
        else:
            st.warning(describe_missing_origin())
        st.header(f"Code: {poll.code[:3]} {poll.code[3:]}", anchor=False)
        if len(origins := list_origins()) > 1:
            label = "This computer has several addresses"
            st.selectbox(
                label, origins, origins.index(origin), key="poll_origin", on_change=save_origin
            )


def render_qr_code(poll: Poll, width: int) -> None:
    if origin := _get_origin():
        image = create_qr_image(create_url(origin, "poll", {"code": poll.code}))
        st.image(image, width=width, alt="QR code that joins this poll")


def format_invitation(poll: Poll, separator: str) -> str:
    origin, code = _get_origin(), f"Code: {poll.code}"
    return separator.join([_format_address(origin), code]) if origin else code


def _get_origin() -> str:
    """Empty if students cannot reach this server."""
    origins, selected = list_origins(), get_poll_session().origin
    return selected if selected in origins else next(iter(origins), "")


def _format_address(origin: str) -> str:
    return create_url(origin, "poll", {}).removeprefix("http://")
