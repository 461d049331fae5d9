"""ASGI middleware that runs before Streamlit: request validation, and canonical page paths."""

from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from dashboard.pages import PAGES, get_url_path
from dashboard.runtime.network import list_own_hostnames, matches_hostname, parse_ip_address

HOST_ERROR = (
    "This server does not accept the host name in this address. To allow it, start the server "
    "with `fit-and-vote --allow-host NAME`, or add it to Streamlit's `server.allowedHosts`."
)
ORIGIN_ERROR = (
    "The Origin header does not match the Host header. A proxy must forward Host unchanged, "
    "or the origin must be in Streamlit's `server.corsAllowedOrigins`."
)


class RequestValidationMiddleware:
    """Rejects an unknown Host (DNS rebinding) and a foreign Origin.

    Streamlit checks Host on websockets only. It rejects a foreign Origin too, but first requests
    this computer's public address from an external service.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        own_hostnames = list_own_hostnames(st.get_option("server.address") or "")
        self._hostnames = [*own_hostnames, *st.get_option("server.allowedHosts")]
        self._origins = st.get_option("server.corsAllowedOrigins")
        self._checks_origin = st.get_option("server.enableCORS")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self._app
        if scope["type"] != "lifespan" and (error := self._find_error(Headers(scope=scope))):
            handler = PlainTextResponse(error, 403) if scope["type"] == "http" else WebSocketClose()
        await handler(scope, receive, send)

    def _find_error(self, headers: Headers) -> str:
        host, origin = headers.get("host", ""), headers.get("origin")
        try:
            hostname = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return HOST_ERROR
        # An IP address cannot be rebound, and a laptop's may change while the server runs.
        if not (parse_ip_address(hostname) or matches_hostname(hostname, self._hostnames)):
            return HOST_ERROR
        allowed_origins = (None, f"http://{host}", f"https://{host}", *self._origins)
        return ORIGIN_ERROR if self._checks_origin and origin not in allowed_origins else ""


class PageRedirectMiddleware:
    """Redirects `/Bagging` to `/bagging`, and `/regression` to `/`, with the query unchanged."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._base_path = st.get_option("server.baseUrlPath").strip("/")
        self._url_paths = {name.lower(): get_url_path(name) for name in PAGES}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self._app
        if scope["type"] == "http":
            directory, _, segment = scope["path"].rpartition("/")
            url_path = self._url_paths.get(segment.lower(), segment)
            if url_path != segment and directory.strip("/") == self._base_path:
                query = scope["query_string"].decode("latin-1")
                # A relative URL stays valid behind a proxy.
                handler = RedirectResponse(f"./{url_path}?{query}".removesuffix("?"))
        await handler(scope, receive, send)
