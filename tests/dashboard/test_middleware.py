"""Host and Origin validation and page redirects, on real servers."""

import socket

import pytest
from offline_server import (
    HEADLESS_COMMAND,
    LOOKUP_MARKER,
    get_websocket_status,
    send_request,
    start_offline_server,
)

from scripts.browser_driver import DASHBOARD, HEADLESS, STREAMLIT
from scripts.department import COMMAND

ACCEPTED, REJECTED = (200, 101), (403, 403)


def get_statuses(server, host, origin=None, base_path=""):
    """The status of a page request, and of a websocket handshake."""
    headers = {"Host": host, "Origin": origin or f"http://{host}"}
    return (
        send_request(server.port, f"{base_path}/", **headers).status,
        get_websocket_status(server.port, base_path, **headers),
    )


@pytest.fixture(scope="module", params=[DASHBOARD, HEADLESS_COMMAND], ids=["streamlit", "command"])
def server(request, tmp_path_factory):
    log_path = tmp_path_factory.mktemp("server") / "log"
    with log_path.open("w") as log, start_offline_server(request.param, stdout=log) as running:
        yield running
    assert LOOKUP_MARKER not in log_path.read_text()


def test_default_server_accepts_only_local_names_and_addresses(server):
    for host in ("127.0.0.1:8501", "localhost:8501", "LOCALHOST", "[::1]:8501"):
        assert get_statuses(server, host) == ACCEPTED
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example", "[", ""):
        assert get_statuses(server, host) == REJECTED


@pytest.mark.parametrize("origin", ["http://other.example", "null", "http://localhost:9", "x"])
def test_foreign_origin_is_rejected(server, origin):
    assert get_statuses(server, "localhost:8501", origin) == REJECTED


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/Bagging?n_estimators=5&x=%26", "./bagging?n_estimators=5&x=%26"),
        ("/regression?embed=true", "./?embed=true"),
        ("/REGRESSION", "./"),
        ("/bagging", None),
        ("/unknown", None),
        ("/media/Bagging", None),
    ],
)
def test_page_path_redirects_to_canonical_form(server, path, expected):
    assert send_request(server.port, path).getheader("Location") == expected


def test_streamlit_alone_would_look_up_its_address(tmp_path):
    """The control for the assertions on LOOKUP_MARKER."""
    (tmp_path / "plain.py").write_text("")
    command = [*STREAMLIT, str(tmp_path / "plain.py"), *HEADLESS]
    with (tmp_path / "log").open("w") as log, start_offline_server(command, stdout=log) as server:
        assert get_websocket_status(server.port, Origin="http://other.example") == 403
    assert LOOKUP_MARKER in (tmp_path / "log").read_text()


@pytest.mark.parametrize(
    ("command", "proxy_statuses"),
    [
        ([*COMMAND, "--share", "--base-path", "a/b"], REJECTED),
        ([*COMMAND, "--share", "--base-path", "a/b", "--allow-host", "*.example.edu"], ACCEPTED),
    ],
    ids=["share", "allow-host"],
)
def test_shared_server_accepts_own_name_and_listed_names(command, proxy_statuses):
    with start_offline_server([*command, "--no-browser", "--port"]) as server:
        for host in (socket.gethostname(), "localhost", "127.0.0.1"):
            assert get_statuses(server, host, base_path="/a/b") == ACCEPTED
        assert get_statuses(server, "stats.example.edu", base_path="/a/b") == proxy_statuses
        assert get_statuses(server, "example.edu.other.example", base_path="/a/b") == REJECTED
        assert send_request(server.port, "/a/b/Tree").getheader("Location") == "./tree"


def test_streamlit_options_allow_proxy_without_lookup(tmp_path):
    options = ["--server.address", "0.0.0.0", "--server.allowedHosts", "upstream.example"]
    options += ["--server.corsAllowedOrigins", "https://public.example"]
    command = [*STREAMLIT, *options, *HEADLESS]
    with (tmp_path / "log").open("w") as log, start_offline_server(command, stdout=log) as server:
        assert get_statuses(server, "upstream.example", "https://public.example") == ACCEPTED
        assert get_statuses(server, "upstream.example", "https://other.example") == REJECTED
    assert LOOKUP_MARKER not in (tmp_path / "log").read_text()
