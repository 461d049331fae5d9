"""Visitors without a browser: each sends a server on loopback what a browser would."""

import json
import math
import re
import secrets
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.frames import CloseCode
from websockets.sync.client import ClientConnection, connect
from websockets.typing import Subprotocol

from dashboard.components.assets import STATIC_DIRECTORY
from dashboard.pages import HOME_PAGE

TIMEOUT_SECONDS = 300
CONNECTIONS_PER_HOST = 6  # as in a browser
ADVERTISED_HASH_COUNT = 3  # of the latest large messages, which the server need not send again
XSRF_COOKIE = "_streamlit_xsrf"


class Client(ExitStack, ABC):
    """Each method that sends input returns when the final result has arrived."""

    def __init__(self, url: str) -> None:
        super().__init__()
        if urlsplit(url).hostname not in ("127.0.0.1", "localhost", "::1"):
            raise ValueError(f"url={url} is not a loopback address. Use 127.0.0.1.")
        self.url = url.rstrip("/") + "/"
        self._http = self.enter_context(requests.Session())
        self._http.trust_env = False
        self._http.max_redirects = 0
        # As a browser does when the server has just closed an idle connection.
        self._http.mount(self.url, HTTPAdapter(max_retries=Retry(1, allowed_methods=None)))

    def load(self, path: str) -> None:
        """A first visit: the HTML, the files that it names, and the page."""
        html = self._request("GET", path).text
        names = re.findall(r'(?:src|href)="([^":]+\.(?:js|css|woff2|png))"', html)
        self._fetch_all([*names, "_stcore/health", "_stcore/host-config"])
        self._start_session(path)

    @abstractmethod
    def open(self, link: str) -> None: ...

    @abstractmethod
    def upload(self, data: bytes) -> str:
        """Upload a CSV file on the data page. Returns the error message, or ""."""

    @abstractmethod
    def move_slider(self, key: str, value: int) -> float:
        """Returns the `time.perf_counter` of the final picture. Deferred jobs may end later."""

    @abstractmethod
    def read_slider(self, key: str) -> tuple[int, int]:
        """Its value and its maximum."""

    @abstractmethod
    def read_first_card(self) -> float:
        """Its unrounded value."""

    @abstractmethod
    def read_error(self) -> str:
        """The message that the page shows in place of a result, or ""."""

    @abstractmethod
    def serialize_page(self) -> bytes:
        """All that the server has sent for the current page."""

    @abstractmethod
    def _start_session(self, path: str) -> None: ...

    @cached_property
    def _socket(self) -> ClientConnection:
        cookies = self._http.cookies.get_dict()
        connection = connect(
            self.url.replace("http", "ws", 1) + "_stcore/stream",
            subprotocols=[Subprotocol("streamlit")],
            additional_headers={"Cookie": "; ".join(f"{k}={v}" for k, v in cookies.items())},
            proxy=None,
            open_timeout=TIMEOUT_SECONDS,
            ping_interval=None,
            max_size=None,
        )
        socket = self.enter_context(connection)
        self.callback(socket.close, CloseCode.GOING_AWAY)  # as a closing tab does
        return socket

    def _send(self, **fields: Any) -> None:
        self._socket.send(BackMsg(**fields).SerializeToString())

    def _receive(self, timeout: float = TIMEOUT_SECONDS) -> ForwardMsg:
        message = ForwardMsg.FromString(self._socket.recv(timeout, decode=False))
        if message.delta.new_element.HasField("exception"):
            raise RuntimeError(message.delta.new_element.exception.message)
        return message

    def _request(self, method: str, path: str, **options: Any) -> requests.Response:
        url = urljoin(self.url, path.lstrip("/"))
        response = self._http.request(method, url, timeout=TIMEOUT_SECONDS, **options)
        response.raise_for_status()
        return response

    def _fetch_all(self, paths: list[str]) -> None:
        with ThreadPoolExecutor(CONNECTIONS_PER_HOST) as executor:
            list(executor.map(lambda path: self._request("GET", path), paths))


class SessionClient(Client):
    """A Streamlit session of this tree."""

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self._location = ClientState()  # the page and its query
        self._session_id = self._page_name = ""
        self._sequence = self._run_count = 0
        self._picture_time = math.inf  # of the first final charts after the last slider event
        self._deltas: dict[tuple[int, ...], ForwardMsg] = {}  # by delta path
        # Longer than the advertised part, which the answer to an earlier request may reference.
        self._cached_messages: deque[ForwardMsg] = deque(maxlen=4 * ADVERTISED_HASH_COUNT)
        self._widget_states: dict[str, WidgetState] = {}  # by widget ID
        self._timers: dict[str, tuple[float, float]] = {}  # by fragment ID: due time and interval

    @property
    def query(self) -> str:
        return self._location.query_string

    def open(self, link: str) -> None:
        path, _, query = link.partition("?")
        self._apply_pending_messages()
        self._location = ClientState(page_name=path, query_string=query)
        self._widget_states.clear()
        self._request_rerun()
        self._wait_for_result()
        while self._page_name != (path or HOME_PAGE):  # that was a late run of the previous page
            self._wait_for_result()

    def upload(self, data: bytes) -> str:
        self.open("data")
        name, [uploader] = "table.csv", self._list_elements("file_uploader")
        self._send(file_urls_request={"file_names": [name], "session_id": self._session_id})
        [urls] = self._wait_for_response("file_urls_response").file_urls
        headers = {"X-Xsrftoken": self._http.cookies.get(XSRF_COOKIE)}
        try:
            self._request("PUT", urls.upload_url, files={"file": (name, data)}, headers=headers)
        except requests.HTTPError as error:
            if error.response is None or error.response.status_code != 413:
                raise
            return error.response.text
        file = {"name": name, "size": len(data), "file_id": urls.file_id, "file_urls": urls}
        self._set_widget(uploader.id, file_uploader_state_value={"uploaded_file_info": [file]})
        return self.read_error()

    def list_downloads(self) -> dict[str, Callable[[], bytes]]:
        """Opens the Export menu. Returns a function that fetches each file, by label."""
        popovers = [message.delta.add_block.popover for message in self._deltas.values()]
        self._set_widget(next(p.id for p in popovers if p.label == "Export"), bool_value=True)
        buttons = self._list_elements("download_button")
        return {each.label: partial(self._download_file, each.deferred_file_id) for each in buttons}

    def move_slider(self, key: str, value: int) -> float:
        """Sends the event of components/static/channel.js for a typed value."""
        self._sequence += 1
        self._picture_time = math.inf
        payload = {"value": value, "is_live": False}
        event = {"payload": payload, "sequence": self._sequence, "attempt": 0}
        self._set_widget(self._find_component(key).id, json_value=json.dumps({"event": event}))
        # A run that ends with no progress bar may still be partial: a fragment can replace it.
        while self._picture_time == math.inf and not self.read_error():
            self._wait_for_result()
        return min(self._picture_time, time.perf_counter())

    def read_slider(self, key: str) -> tuple[int, int]:
        data = json.loads(self._find_component(key).json)
        return data["value"], data["maximum"]

    def read_first_card(self) -> float:
        return float(self._list_elements("metric")[0].help.rpartition("Unrounded: ")[2])

    def read_error(self) -> str:
        alerts = self._list_elements("alert")
        return " ".join(alert.body for alert in alerts if alert.format == Alert.WARNING)

    def serialize_page(self) -> bytes:
        return b"".join(message.SerializeToString() for message in self._deltas.values())

    def _start_session(self, path: str) -> None:
        self.open(path)
        if any(each.id.endswith("-fv_charts") for each in self._list_elements("bidi_component")):
            charts = self._find_component("fv_charts")
            [directory] = re.findall(r'"(component/[^/"]+)/', charts.js_content)
            scripts = [f"{directory}/{file.name}" for file in STATIC_DIRECTORY.glob("*.js")]
            self._fetch_all([json.loads(charts.bytes)["plotly_url"], *scripts])

    def _download_file(self, file_id: str) -> bytes:
        request = {"deferred_file": {"file_id": file_id}, "session_id": self._session_id}
        self._send(backend_operation_request=request)
        response = self._wait_for_response("backend_operation_response")
        if response.error_msg:
            raise RuntimeError(response.error_msg)
        return self._request("GET", response.deferred_file.url).content

    def _list_elements(self, kind: str) -> list[Any]:
        elements = (message.delta.new_element for _, message in sorted(self._deltas.items()))
        return [getattr(each, kind) for each in elements if each.WhichOneof("type") == kind]

    def _find_component(self, key: str) -> Any:
        for component in self._list_elements("bidi_component"):
            if component.id.endswith(f"-{key}"):
                return component
        raise LookupError(f"The page has no component with key={key}. {self.read_error()}")

    def _set_widget(self, widget_id: str, **value: Any) -> None:
        self._apply_pending_messages()
        self._widget_states[widget_id] = WidgetState(id=widget_id, **value)
        self._request_rerun()
        self._wait_for_result()

    def _apply_pending_messages(self) -> None:
        """A late auto-rerun can cause one more run, which must not count as the next result."""
        with suppress(TimeoutError):
            while True:
                self._apply_message(self._receive(timeout=0))

    def _wait_for_result(self) -> None:
        """Wait until a new run ends with no progress bar."""
        previous_run_count = self._run_count
        for message in self._iterate_messages():
            has_finished = message.HasField("script_finished") and (
                message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY
            )
            is_new_run = self._run_count > previous_run_count
            if has_finished and is_new_run and not self._list_elements("progress"):
                return

    def _iterate_messages(self) -> Iterator[ForwardMsg]:
        """Apply and yield each message, and request each fragment's auto-reruns meanwhile."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while (now := time.monotonic()) < deadline:
            for fragment_id, (due_time, interval) in self._timers.items():
                if due_time <= now:
                    self._timers[fragment_id] = now + interval, interval
                    self._request_rerun(fragment_id=fragment_id, is_auto_rerun=True)
            wake_time = min([deadline, *(due_time for due_time, _ in self._timers.values())])
            try:
                message = self._receive(wake_time - now)
            except TimeoutError:
                continue
            self._apply_message(message)
            yield message
        raise TimeoutError(f"No final result within {TIMEOUT_SECONDS} s for query={self.query}")

    def _request_rerun(self, **options: Any) -> None:
        hashes = [message.hash for message in self._cached_messages][-ADVERTISED_HASH_COUNT:]
        state = ClientState(cached_message_hashes=hashes, **options)
        state.MergeFrom(self._location)
        state.widget_states.widgets.extend(self._widget_states.values())
        state.context_info.url = self.url
        self._send(rerun_script=state)

    def _apply_message(self, message: ForwardMsg) -> None:
        match message.WhichOneof("type"):
            case "new_session":
                self._session_id = message.new_session.initialize.session_id or self._session_id
                if not message.metadata.run.fragment_ids:
                    self._deltas, self._timers = {}, {}
                    self._run_count += 1
            case "delta" | "ref_hash":
                delta = message
                if message.ref_hash:
                    delta = next(m for m in self._cached_messages if m.hash == message.ref_hash)
                if delta.metadata.cacheable:
                    self._cached_messages.append(delta)
                self._deltas[tuple(message.metadata.delta_path)] = delta
                self._record_final_picture(delta.delta.new_element.bidi_component)
            case "navigation":
                navigation = message.navigation
                paths = {page.page_script_hash: page.url_pathname for page in navigation.app_pages}
                self._page_name = paths[navigation.page_script_hash] or HOME_PAGE
                if self._page_name == (self._location.page_name or HOME_PAGE):
                    self._location.page_script_hash = navigation.page_script_hash
            case "page_info_changed":
                self._location.query_string = message.page_info_changed.query_string
            case "auto_rerun":
                interval = message.auto_rerun.interval
                self._timers[message.auto_rerun.fragment_id] = time.monotonic() + interval, interval
            case "stop_auto_rerun":
                for fragment_id in message.stop_auto_rerun.fragment_ids:
                    self._timers.pop(fragment_id, None)

    def _record_final_picture(self, component: Any) -> None:
        if self._picture_time == math.inf and component.id.endswith("-fv_charts"):
            status = json.loads(component.bytes)
            if status["sequence"] == self._sequence and not status["is_partial"]:
                self._picture_time = time.perf_counter()

    def _wait_for_response(self, field: str) -> Any:
        while (message := self._receive()).WhichOneof("type") != field:
            self._apply_message(message)
        return getattr(message, field)


class BaselineClient(Client):
    """The baseline commit runs Streamlit once, and then serves its frames over HTTP."""

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self._http.headers["X-Visitor"] = secrets.token_hex(16)
        self._frame: dict[str, Any] = {"state": {}}

    def open(self, link: str) -> None:
        self._send_action(kind="Open", address=link)

    def upload(self, data: bytes) -> str:
        path = "api/upload?name=table.csv"
        error = (
            self._request("POST", f"{path}&size={len(data)}").text
            or self._request("POST", path, data=data).text
        )
        self._send_action(kind="Uploaded", refusal=error)
        return self._frame["state"]["notice"]

    def move_slider(self, key: str, value: int) -> float:
        self._send_action(kind="Set", name=key, value=str(value))
        return time.perf_counter()

    def read_slider(self, key: str) -> tuple[int, int]:
        [slider] = (part for part in self._frame["side"] if part.get("key") == key)
        return int(slider["value"]), slider["high"]

    def read_first_card(self) -> float:
        return float(self._frame["cards"][0]["exact"])

    def read_error(self) -> str:
        return "".join(p["text"] for p in self._frame["panel"] if p.get("role") == "problem")

    def serialize_page(self) -> bytes:
        return json.dumps(self._frame).encode()

    def _start_session(self, path: str) -> None:
        self._send(rerun_script=ClientState(page_name=path))
        while not self._receive().HasField("script_finished"):
            pass
        self.callback(self._request, "POST", "api/presence?leaving")
        self.open(path)

    def _send_action(self, **action: str) -> None:
        actions = [action]
        while actions or not self._frame["is_final"]:
            message = {"state": self._frame["state"], "actions": actions}
            self._frame, actions = self._request("POST", "api/frame", json=message).json(), []
