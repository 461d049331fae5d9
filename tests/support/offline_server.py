"""Starts servers whose address lookups are mocked, and sends them requests on loopback."""

import http.client
import os
from contextlib import closing, contextmanager
from pathlib import Path

from scripts.browser_driver import start_server
from scripts.department import COMMAND

LOOKUP_MARKER = "ADDRESS LOOKUP"  # what the mock prints
SITE_DIRECTORY = Path(__file__).with_name("offline_site")
HEADLESS_COMMAND = (*COMMAND, "--no-browser", "--port")
WEBSOCKET_HEADERS = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


def create_environment(python_paths=(), **variables):
    python_path = os.pathsep.join(map(str, [SITE_DIRECTORY, *python_paths]))
    return os.environ | variables | {"PYTHONPATH": python_path}


def start_offline_server(command, python_paths=(), variables=frozendict(), **options):
    return start_server(command, env=create_environment(python_paths, **variables), **options)


@contextmanager
def open_request(port, path, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", path, headers=headers)
        with connection.getresponse() as response:
            yield response


def open_websocket(port, base_path="", **headers):
    return open_request(port, f"{base_path}/_stcore/stream", **WEBSOCKET_HEADERS, **headers)


def send_request(port, path, **headers):
    with open_request(port, path, **headers) as response:
        return response


def get_websocket_status(port, base_path="", **headers):
    with open_websocket(port, base_path, **headers) as response:
        return response.status
