"""ASGI middleware that compresses each script and stylesheet once, for all visitors.

Streamlit sends its own bundles uncompressed, and would compress plotly.js anew for each request.
"""

import asyncio
import gzip
from functools import lru_cache

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

SUFFIXES = (".js", ".css")
MAX_CACHED_FILES = 256
COMPRESSION_LEVEL = 6


class AssetCompressionMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._lock = asyncio.Lock()  # a class that arrives together waits for one compression

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_asset = scope.get("method") == "GET" and scope["path"].endswith(SUFFIXES)
        if not is_asset or "gzip" not in MutableHeaders(scope=scope).get("accept-encoding", ""):
            await self._app(scope, receive, send)
            return
        messages: list[Message] = []

        async def collect_message(message: Message) -> None:
            messages.append(message)

        del MutableHeaders(scope=scope)["accept-encoding"]
        await self._app(scope, receive, collect_message)
        start, body = messages[0], b"".join(each.get("body", b"") for each in messages)
        if start["status"] == 200:
            async with self._lock:
                body = await asyncio.to_thread(_compress_body, body)
            headers = MutableHeaders(scope=start)
            headers.update({"content-encoding": "gzip", "content-length": str(len(body))})
            headers.add_vary_header("Accept-Encoding")
        await send(start)
        await send({"type": "http.response.body", "body": body})


@lru_cache(MAX_CACHED_FILES)
def _compress_body(body: bytes) -> bytes:
    return gzip.compress(body, COMPRESSION_LEVEL)
