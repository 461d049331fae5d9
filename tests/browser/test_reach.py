"""Students reach the dashboard through a department's server, or on the teacher's laptop."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from urllib.parse import urlsplit

import psutil
import pytest
from offline_server import (
    create_environment,
    get_websocket_status,
    open_websocket,
    start_offline_server,
)
from playwright.sync_api import expect

from dashboard.runtime.network import create_qr_image, format_terminal_qr
from dashboard.runtime.uploads import BROWSER_COOKIE
from scripts.browser import find_nginx
from scripts.browser_driver import ROOT, Tab
from scripts.department import COMMAND, start_department

TABLE = "x,y\n" + "".join(f"{n % 9}.5,{n * n % 17}.25\n" for n in range(40))
LAPTOP, PHONE = "192.0.2.1", "192.0.2.2"  # inside two namespaces that have no other link
STUDENT_SCRIPT = """
import http.client, sys, time
from offline_server import WEBSOCKET_HEADERS

def get_status(path, **headers):
    connection = http.client.HTTPConnection(sys.argv[1], 8501, timeout=60)
    connection.request("GET", path, headers=headers)
    return connection.getresponse().status

for _ in range(600):
    try:
        origin = f"http://{sys.argv[1]}:8501"
        print(get_status("/"), get_status("/_stcore/stream", Origin=origin, **WEBSOCKET_HEADERS))
        break
    except ConnectionRefusedError:
        time.sleep(0.1)
"""
RUN_WITH_MOCK_INTERFACE = f"""
from dashboard.runtime import network
network.list_network_addresses = lambda: ["{LAPTOP}"]
from dashboard.cli import main
main()
"""


@pytest.fixture(scope="module")
def department():
    if not find_nginx():
        pytest.skip("needs nginx")
    with start_department(env=create_environment()) as running:
        yield running


def test_nginx_config_serves_drags_uploads_and_downloads(browser, department):
    url, _ = department
    tab = Tab(browser, url).open("/Bagging?n_estimators=20")
    assert "Test accuracy" in tab.get_cards()
    tab.drag(*(tab.get_slider_position("max_samples", fraction) for fraction in (0.27, 0.8)))
    assert int(tab.wait_until_settled(max_samples=True).query["max_samples"]) > 250
    tab.switch_page("Your data").upload_file("mine.csv", TABLE.encode())
    tab.wait_until_settled(file=True).switch_page("Regression")
    tab.wait_until_settled(data="upload").page.reload()
    assert tab.wait_until_settled(data="upload").page.url.replace("/?", "?").startswith(f"{url}?")
    tab.click_button("Export")
    with tab.page.expect_download() as download:
        tab.click_button("Predictions CSV")
    assert download.value.path().read_bytes().count(b"\n") == 41
    assert tab.errors == []
    assert all(each.startswith((url, "blob:", "data:")) for each in tab.requests)
    tab.page.close()


def test_nginx_config_accepts_only_its_host_name(department):
    port = urlsplit(department[0]).port
    for host, expected in {"stats.example.edu": 101, "other.example": 403}.items():
        status = get_websocket_status(port, "/fit-and-vote", Host=host, Origin=f"https://{host}")
        assert status == expected


def test_nginx_config_routes_each_browser_to_one_process(department):
    url, servers = department

    def find_server_port(cookie):
        """Opens a websocket, and finds the process that has gained a connection."""
        before = [list_peers(server) for server in servers]
        with open_websocket(urlsplit(url).port, "/fit-and-vote", Cookie=cookie):
            (port,) = [
                s.port for s, old in zip(servers, before, strict=True) if list_peers(s) - old
            ]
        return port

    cookies = [f"{BROWSER_COOKIE}={number:032x}" for number in range(20)]
    ports = [{find_server_port(cookie) for _ in range(3)} for cookie in [*cookies, ""]]
    assert all(len(each) == 1 for each in ports)
    assert set.union(*ports) == {server.port for server in servers}


def list_peers(server):
    connections = psutil.Process(server.process.pid).net_connections()
    return {each.raddr for each in connections if each.status == "ESTABLISHED"}


def test_share_menu_shows_network_url_and_its_qr_code(browser):
    command = [sys.executable, "-c", RUN_WITH_MOCK_INTERFACE, "--share", "--no-browser", "--port"]
    with start_offline_server(command) as server:
        tab = Tab(browser, server.url).open("/bagging?n_estimators=20&present=true")
        tab.click_button("Share")
        menu = tab.page.get_by_test_id("stPopoverBody")
        expected = f"http://{LAPTOP}:{server.port}/bagging?n_estimators=20"
        expect(menu.locator("code")).to_have_text(expected, timeout=60_000)
        expect(menu.locator("img")).to_have_attribute("src", create_qr_image(expected))
        expect(menu.locator("img")).to_be_in_viewport(ratio=1)
        assert tab.errors == []
        tab.page.close()


@pytest.fixture
def namespace_prefixes():
    """The command prefixes that run a program on the laptop, and on the phone."""
    names = [f"fit-and-vote-{host}-{os.getpid()}" for host in ("laptop", "phone")]
    with ExitStack() as stack:
        for name in names:
            if not shutil.which("ip") or subprocess.run(["ip", "netns", "add", name]).returncode:
                pytest.skip("needs permission to create network namespaces")
            stack.callback(subprocess.run, ["ip", "netns", "delete", name])
        lines = [f"-n {names[0]} link add wifi type veth peer wifi netns {names[1]}"]
        for name, address in zip(names, (LAPTOP, PHONE), strict=True):
            steps = (f"address add {address}/24 dev wifi", "link set wifi up", "link set lo up")
            lines += [f"-n {name} {step}" for step in steps]
        for line in lines:
            subprocess.run(["ip", *line.split()], check=True)
        yield [("ip", "netns", "exec", name) for name in names]


def test_share_prints_address_that_another_host_reaches(namespace_prefixes):
    laptop, phone = namespace_prefixes
    options = {"cwd": ROOT, "encoding": "utf-8"}
    options["env"] = create_environment([ROOT / "tests" / "support"])
    command = [*laptop, *COMMAND, "--share", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as server:
        try:
            student_command = [*phone, sys.executable, "-c", STUDENT_SCRIPT, LAPTOP]
            statuses = subprocess.check_output(student_command, **options)
        finally:
            server.kill()
        output = server.stdout.read()
    assert statuses == "200 101\n"
    url = f"http://{LAPTOP}:8501"
    assert f"  {url}\n{format_terminal_qr(url, has_unicode=True)}\n" in output
