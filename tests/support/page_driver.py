"""Runs a page with AppTest, and checks what must hold of every lesson's output."""

import json
import math
import re
from unittest import mock
from urllib.parse import parse_qsl

import plotly.graph_objects as go
from exported_scripts import assert_script_prints
from streamlit.testing.v1 import AppTest

from dashboard import app
from dashboard.components import assets, interactive_chart, live_slider
from dashboard.pages import HOME_PAGE
from dashboard.runtime.workload import Workload
from dashboard.ui import runner
from dashboard.ui.export_menu import list_downloads
from dashboard.ui.state import get_session

MAX_MAIN_CONTROLS, MAX_CARDS, MAX_LARGE_CHARTS = 5, 3, 2


def run_driver(driver):
    driver.run_script()


class PageDriver:
    """One session. `app` is its AppTest, and `page` the dashboard's record of the last run.

    With `run_deferred_jobs=False`, a page stays as it is before its evidence arrives. That saves
    up to 30 refits of each model, in a test that reads neither the evidence nor the best member.
    """

    def __init__(self, link="/", run_deferred_jobs=True):
        self._defer = Workload.defer if run_deferred_jobs else lambda _workload, _task: False
        self.app = AppTest.from_function(run_driver, args=(self,), default_timeout=300)
        self._callbacks, self._event_handlers, self._sequence = [], {}, 0
        self.open(link)

    def open(self, link):
        """Load a link in this session, as Back does."""
        path, _, query = link.partition("?")
        self.name = path.strip("/") or HOME_PAGE
        self.app.query_params = dict(parse_qsl(query, keep_blank_values=True))
        return self.run()

    def run(self, widget=None):
        """Run again, after a change to a native widget: `run(app.toggle(key).set_value(True))`."""
        (widget or self.app).run()
        assert not self.app.exception, "\n".join(self.app.exception[0].stack_trace)
        return self

    def update(self, **values):
        """Change settings, as their controls would."""
        settings = self.page.settings
        return self.call(lambda: (get_session().record_input(), settings.update(**values)))

    def call(self, callback):
        """Call a function in the session, before the page, as Streamlit calls a widget's."""
        self._callbacks.append(callback)
        return self.run()

    def send_event(self, key, **payload):
        """Send what the browser component `key` would: `send_event("noise", value=0.5)`."""
        self._sequence += 1
        handler, event = self._event_handlers[key], {"sequence": self._sequence, "payload": payload}
        return self.call(lambda: handler(event))

    def send_gesture(self, name, x=0.0, y=0.0, **payload):
        """`payload` may hold `handle`, `drag_id`, `is_live` and `hit_corner`."""
        return self.send_event("fv_charts", name=name, x=x, y=y, **payload)

    def click(self, key):
        return self.run(self.app.button(key=key).click())

    def upload_table(self, name, data):
        """Upload text or bytes: on this page if it asks for a file, and otherwise on /data."""
        if not self.app.file_uploader:
            self.open("/data")
        file = name, data.encode() if isinstance(data, str) else data, "text/csv"
        return self.run(self.app.file_uploader[0].set_value(file))

    def run_script(self):
        """The Streamlit script. Its jobs run to completion, so there is no partial result."""
        while self._callbacks:
            self._callbacks.pop(0)()
        self.component_data = {}
        with (
            mock.patch.object(runner, "COMPLETE_RESULT_TIMEOUT_SECONDS", math.inf),
            mock.patch.object(Workload, "defer", self._defer),
            mock.patch.object(live_slider, "mount_component", self._mount_component),
            mock.patch.object(interactive_chart, "mount_component", self._mount_component),
        ):
            self.page = app.render_named_page(self.name)

    def _mount_component(self, name, key, data, on_event):
        self._event_handlers[key], self.component_data[key] = on_event, data
        assets.mount_component(name, key, data, on_event)

    @property
    def content(self):
        return self.page.content

    @property
    def query(self):
        return dict(self.app.query_params)

    @property
    def cards(self):
        return {card.label: card.value for card in self.content.cards}

    @property
    def exact_values(self):
        return {card.label: card.exact for card in self.content.cards if card.exact is not None}

    def download(self, label):
        return list_downloads(self.content)[label][1]()

    def assert_valid_content(self):
        content = self.content
        assert not self.page.error
        assert content.conclusion
        assert len(self.page.main_controls) <= MAX_MAIN_CONTROLS, self.page.main_controls
        has_four_metrics = any(card.label.endswith("RMSE") for card in content.cards)
        assert 0 < len(content.cards) <= MAX_CARDS + has_four_metrics
        assert len(self.app.metric) == len(content.cards)
        assert sum(chart.size != "small" for chart in content.charts) <= MAX_LARGE_CHARTS
        for card in content.cards:
            assert card.value not in ("…", "none")
            assert card.value != "undefined" or card.line
        texts = [content.conclusion, *(chart.title + chart.alt for chart in content.charts)]
        texts += [" ".join([card.value, card.line, *card.details]) for card in content.cards]
        assert not re.search(r"\b(nan|inf)\b", " ".join(texts))
        for chart in content.charts:
            _assert_valid_figure(chart)
        if any(chart.create_table for chart in content.charts):
            curves = self.download("Curves CSV")
            assert curves.count(b"\n") > 1
            assert not re.search(rb"&#\d+;", curves)
        if content.create_predictions:
            assert len(content.create_predictions()) >= 2

    def assert_script_matches_cards(self):
        """Returns all that the script prints, by label."""
        return assert_script_prints(self.download("Script").decode(), self.exact_values)


def _assert_valid_figure(chart):
    def merge(texts):
        return json.loads(texts[0]) | json.loads(texts[1])

    sent = interactive_chart.serialize_chart(chart)["figure"]
    traces = [*map(merge, sent["data"]), *(entry["trace"] for entry in chart.legend)]
    figure = go.Figure({"data": traces, "layout": merge(sent["layout"])})
    assert figure.layout.xaxis.title.text is not None
    assert chart.alt
