"""The server's side of uploads: the browser's cookie, its connections, and files in transit."""

import asyncio
import re
import secrets
import sys
from contextlib import suppress

from starlette.datastructures import MutableHeaders
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.status import WS_1001_GOING_AWAY
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dashboard.runtime.upload_store import STORE
lazy from core.errors import InputError
lazy from dashboard.runtime.memory import release_memory

BROWSER_COOKIE = "fit_and_vote_browser"
# It outlasts a restart of the browser, which would otherwise lose its polls and get a second vote.
COOKIE_SECONDS = 365 * 24 * 60 * 60
UPLOAD_PATH = re.compile(r".*/_stcore/upload_file/[^/]+/(?P<file_id>[^/]+)")
STALLED_TIMEOUT_SECONDS = 60  # for the next chunk of a file, and for a session to take the file

# By default, Starlette writes a file of over 1 MB to disk while it receives it.
MultiPartParser.spool_max_size = sys.maxsize

_received_files: dict[str, tuple[asyncio.AbstractEventLoop, asyncio.Event]] = {}  # by file_id


def parse_browser_id(cookie: object) -> str:
    """Empty unless `cookie` has the form that `BrowserMiddleware` gives it."""
    return cookie if isinstance(cookie, str) and re.fullmatch("[0-9a-f]{32}", cookie) else ""


def release_expired_uploads() -> None:
    """Call it every few seconds, off the event loop: it may run a full garbage collection."""
    STORE.release_expired()
    release_memory(min_evicted_bytes=1)


def release_received_file(file_id: str) -> None:
    """Let `FileTransferMiddleware` delete Streamlit's copy of a file that a session has taken."""
    if received := _received_files.get(file_id):
        loop, is_taken = received
        loop.call_soon_threadsafe(is_taken.set)


class BrowserMiddleware:
    """Gives each browser a random cookie, and reports its websockets to the store."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        browser_id = parse_browser_id(HTTPConnection(scope).cookies.get(BROWSER_COOKIE))
        if scope["type"] == "websocket":
            return await self._track_connection(browser_id, scope, receive, send)

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                # Only pages set it: a proxy may cache other responses for all visitors.
                if headers.get("content-type", "").startswith("text/html"):
                    cookie = f"{BROWSER_COOKIE}={secrets.token_hex(16)}; Max-Age={COOKIE_SECONDS}"
                    secure = "; Secure" if scope["scheme"] == "https" else ""
                    headers.append(
                        "set-cookie", f"{cookie}; Path=/; HttpOnly; SameSite=Lax{secure}"
                    )
            await send(message)

        return await self.app(scope, receive, send if browser_id else send_with_cookie)

    async def _track_connection(
        self, browser_id: str, scope: Scope, receive: Receive, send: Send
    ) -> None:
        is_open = True

        async def receive_and_track() -> Message:
            nonlocal is_open
            message = await receive()
            if message["type"] == "websocket.disconnect" and is_open:
                is_open = False
                STORE.close_connection(browser_id, message.get("code") == WS_1001_GOING_AWAY)
            return message

        STORE.open_connection(browser_id)
        try:
            await self.app(scope, receive_and_track, send)
        finally:
            if is_open:
                STORE.close_connection(browser_id, is_tab_closed=False)


class FileTransferMiddleware:
    """Counts a file while it arrives, and then deletes the copy that Streamlit would keep.

    Streamlit retains each file until its session ends, unless the browser sends DELETE to the
    file's URL. This sends that request as soon as the session has taken the file.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._tasks: set[asyncio.Task[None]] = set()  # the event loop references tasks weakly

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        match = UPLOAD_PATH.fullmatch(scope["path"]) if scope.get("method") == "PUT" else None
        if not match:
            return await self.app(scope, receive, send)
        length = HTTPConnection(scope).headers.get("content-length", "")
        if not length.isdecimal():
            return await PlainTextResponse("Content-Length is required.", 411)(scope, receive, send)

        async def receive_with_timeout() -> Message:
            try:
                return await asyncio.wait_for(receive(), STALLED_TIMEOUT_SECONDS)
            except TimeoutError:
                return {"type": "http.disconnect"}

        delete_scope, file_id = {**scope, "method": "DELETE"}, match["file_id"]
        is_taken = asyncio.Event()
        _received_files[file_id] = asyncio.get_running_loop(), is_taken
        try:
            with STORE.reserve_bytes(int(length)):
                await self.app(scope, receive_with_timeout, send)
        except InputError as error:
            await PlainTextResponse(str(error), 413)(scope, receive, send)
        finally:
            task = asyncio.create_task(self._delete_file(delete_scope, file_id, is_taken))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        return None

    async def _delete_file(self, scope: Scope, file_id: str, is_taken: asyncio.Event) -> None:
        async def receive_empty_body() -> Message:
            return {"type": "http.request"}

        async def discard_response(_: Message) -> None:
            pass

        with suppress(TimeoutError):
            await asyncio.wait_for(is_taken.wait(), STALLED_TIMEOUT_SECONDS)
        _received_files.pop(file_id, None)
        await self.app(scope, receive_empty_body, discard_response)


MIDDLEWARE = [Middleware(BrowserMiddleware), Middleware(FileTransferMiddleware)]
