import gzip
from unittest import mock

import pytest
from coroutines import run_coroutine
from starlette.responses import Response

from dashboard.compression import AssetCompressionMiddleware


def request_body(path, body, encoding=b"gzip, br", status=200):
    """The response's headers and body, when the inner app answers with `body`."""
    messages = []

    async def send(message):
        messages.append(message)

    headers = [(b"accept-encoding", encoding)]
    scope = {"type": "http", "method": "GET", "path": path, "headers": headers}
    run_coroutine(AssetCompressionMiddleware(Response(body, status))(scope, None, send))
    return dict(messages[0]["headers"]), messages[1]["body"]


def test_script_is_compressed_once_for_each_content():
    contents = [b"first();" * 500] * 2 + [b"second();" * 500]
    with mock.patch.object(gzip, "compress", wraps=gzip.compress) as compress:
        for content in contents:
            headers, body = request_body("/static/index.js", content)
            assert gzip.decompress(body) == content
            assert headers[b"content-encoding"] == b"gzip"
            assert int(headers[b"content-length"]) == len(body) < 100
    assert compress.call_count == 2


@pytest.mark.parametrize(
    ("path", "options"),
    [("/media/table.csv", {}), ("/a.js", {"encoding": b"identity"}), ("/a.js", {"status": 206})],
)
def test_other_responses_are_unchanged(path, options):
    assert request_body(path, b"text", **options) == ({b"content-length": b"4"}, b"text")
