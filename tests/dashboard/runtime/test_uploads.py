"""The middleware, called in process with an ASGI app that records its requests."""

import asyncio
import re

import pytest
from coroutines import run_coroutine

from dashboard.runtime import uploads
from dashboard.runtime.upload_store import MAX_TOTAL_BYTES, TableReference, UploadStore
from dashboard.runtime.uploads import BROWSER_COOKIE, BrowserMiddleware, FileTransferMiddleware

BROWSER_ID = "0123456789abcdef" * 2
FILE_PATH = "/base/_stcore/upload_file/session/file"


@pytest.fixture(autouse=True)
def store(monkeypatch):
    monkeypatch.setattr(uploads, "STORE", store := UploadStore(lambda: 0))
    return store


class RecordingApp:
    def __init__(self, content_type="text/html"):
        self.content_type, self.requests = content_type, []

    async def __call__(self, scope, receive, send):
        await receive()
        self.requests.append((scope.get("method"), uploads.STORE.count_free_bytes()))
        headers = [(b"content-type", self.content_type.encode())]
        await send({"type": "http.response.start", "status": 200, "headers": headers})


async def send_request(app, headers, message=None, **scope):
    responses = []

    async def receive():
        return message or {"type": "http.request"}

    async def send(response):
        responses.append(response)

    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    await app({"type": "http", "scheme": "http", "headers": encoded} | scope, receive, send)
    return responses[0]


def get_set_cookie(cookie="", content_type="text/html"):
    app = BrowserMiddleware(RecordingApp(content_type))
    response = run_coroutine(send_request(app, {"cookie": f"{BROWSER_COOKIE}={cookie}"}))
    return dict(response["headers"]).get(b"set-cookie", b"").decode()


def test_page_sets_random_cookie_unless_browser_has_valid_one():
    cookie = get_set_cookie("invalid")
    attributes = "Max-Age=31536000; Path=/; HttpOnly; SameSite=Lax"
    assert re.fullmatch(rf"{BROWSER_COOKIE}=[0-9a-f]{{32}}; {attributes}", cookie)
    assert cookie != get_set_cookie()
    assert not get_set_cookie(BROWSER_ID)
    assert not get_set_cookie(content_type="text/javascript")


@pytest.mark.parametrize(("code", "may_reconnect"), [(1001, False), (1006, True)])
def test_close_code_tells_closed_tab_from_lost_connection(store, code, may_reconnect):
    app, headers = BrowserMiddleware(RecordingApp()), {"cookie": f"{BROWSER_COOKIE}={BROWSER_ID}"}
    message = {"type": "websocket.disconnect", "code": code}
    run_coroutine(send_request(app, headers, message, type="websocket"))
    store.mark_disconnected(reference := TableReference(BROWSER_ID))
    assert reference.may_reconnect == may_reconnect


@pytest.mark.parametrize("is_taken", [True, False])
def test_file_is_counted_in_transit_and_then_deleted(monkeypatch, is_taken):
    monkeypatch.setattr(uploads, "STALLED_TIMEOUT_SECONDS", 600 if is_taken else 0.01)
    middleware = FileTransferMiddleware(app := RecordingApp())

    async def upload_file():
        await send_request(middleware, {"content-length": "7"}, method="PUT", path=FILE_PATH)
        assert app.requests == [("PUT", MAX_TOTAL_BYTES - 7)]
        if is_taken:
            uploads.release_received_file("file")
        await asyncio.wait(asyncio.all_tasks() - {asyncio.current_task()}, timeout=30)

    run_coroutine(upload_file())
    assert app.requests[1:] == [("DELETE", MAX_TOTAL_BYTES)]


@pytest.mark.parametrize(
    ("headers", "status"), [({"content-length": str(MAX_TOTAL_BYTES + 1)}, 413), ({}, 411)]
)
def test_file_that_may_not_fit_is_refused_unread(headers, status):
    middleware = FileTransferMiddleware(app := RecordingApp())
    response = run_coroutine(send_request(middleware, headers, method="PUT", path=FILE_PATH))
    assert (response["status"], app.requests) == (status, [])
