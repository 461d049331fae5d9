"""A lesson in another Streamlit script, and in a frame on another site."""

import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from offline_server import start_offline_server
from playwright.sync_api import expect

from scripts.browser_driver import HEADLESS, IS_SETTLED, ROOT, STREAMLIT, Tab

BLOCK_STORAGE = """
const deny = () => { throw new DOMException("Access is denied.", "SecurityError"); };
for (const name of ["localStorage", "sessionStorage"])
  Object.defineProperty(window, name, { get: deny });
Object.defineProperty(document, "cookie", { get: () => "", set: () => {} });
"""
GET_HOST_STYLES = """() => [...document.querySelector('h1').closest('[data-testid="stMain"]')
  .querySelectorAll('[data-testid="stMainBlockContainer"], h1, [data-testid="stWidgetLabel"]')]
  .slice(0, 3).map(getComputedStyle).map(s => [s.font, s.padding, s.margin, s.color, s.width])"""


@pytest.fixture
def site(tmp_path):
    """Serves `tmp_path` at `localhost`, which is another site than the dashboard's 127.0.0.1."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://localhost:{server.server_port}"
        server.shutdown()


def test_lesson_fits_cross_site_frame_without_storage(browser, server, site, tmp_path):
    url = f"{server.url}/bagging?n_estimators=20&embed=true"
    html = f'<link rel="icon" href="data:,"><iframe src="{url}" width="800" height="560"></iframe>'
    (tmp_path / "index.html").write_text(html)
    tab = Tab(browser, site)
    tab.page.add_init_script(BLOCK_STORAGE)
    tab.page.goto(site)
    frame = tab.page.frames[1]
    frame.wait_for_selector(".js-plotly-plot")
    frame.get_by_text("Pasting", exact=True).click()
    frame.wait_for_function(IS_SETTLED, arg={"bootstrap": "false", "embed": "true"})
    expect(frame.locator("figcaption").first).to_contain_text("Pasting, 20 members")
    assert frame.locator("a[href*=forest]").count() == 0
    parts = frame.locator('h1, figure, .fv-slider, [data-testid="stMetric"]')
    for box in parts.evaluate_all("all => all.map(e => e.getBoundingClientRect().toJSON())"):
        assert 0 <= box["left"] < box["right"] <= 800
        assert 0 <= box["top"] < box["bottom"] <= 560
    assert frame.get_by_test_id("stMain").evaluate("e => e.scrollHeight - e.clientHeight") <= 0
    assert tab.errors == []
    assert all(each.startswith((site, server.url, "data:", "blob:")) for each in tab.requests)
    tab.page.close()


def test_documented_script_draws_independent_lessons(browser, tmp_path):
    manual = (ROOT / "docs" / "hosting.md").read_text(encoding="utf-8")
    (script,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    script = script.replace("dashboard.render", "if st.query_params['a'] == '1': dashboard.render")
    (tmp_path / "host.py").write_text(script)
    options = ["--server.address", "127.0.0.1", "--browser.gatherUsageStats", "false"]
    command = [*STREAMLIT, "host.py", *options, *HEADLESS]
    with start_offline_server(command, python_paths=[ROOT], cwd=tmp_path) as server:
        tab = Tab(browser, server.url).open("/?a=0")
        host_styles = tab.page.evaluate(GET_HOST_STYLES)
        tab.open("/?a=1")
        tab.type_value("n_estimators-bagging-2", 7)
        first, second = (tab.get_control(f"fv_charts-bagging-{index}") for index in (1, 2))
        expect(second).to_contain_text("Pasting, 7 members", timeout=60_000)
        expect(first).to_contain_text("Bagging, 50 members")
        tab.page.get_by_role("slider", name="Members to start with").press("ArrowLeft")
        expect(second).to_contain_text("Pasting, 5 members", timeout=60_000)
        expect(tab.get_control("n_estimators-bagging-2").get_by_role("spinbutton")).to_have_value(
            "5"
        )
        assert tab.wait_until_settled().query == {"a": "1"}
        assert tab.page.evaluate(GET_HOST_STYLES) == host_styles
        assert tab.errors == []
        tab.page.close()
