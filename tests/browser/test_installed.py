"""The wheel, installed outside the checkout, and its command."""

import os
import shutil
import site
import subprocess
import sys
import threading
import venv
import zipfile

import psutil
import pytest
from offline_server import LOOKUP_MARKER, start_offline_server

from scripts.browser_driver import ROOT, Tab

PACKAGES = ("core", "dashboard")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("build")
    ignore = shutil.ignore_patterns(
        ".git", ".venv", "node_modules", "build", "*.egg-info", ".*cache", "__pycache__"
    )
    source = shutil.copytree(ROOT, directory / "source", ignore=ignore)
    subprocess.run([sys.executable, "-m", "build", "-q", "-o", directory, source], check=True)
    shutil.rmtree(source)
    return next(directory.glob("*.whl"))


@pytest.fixture(scope="module")
def command(wheel, tmp_path_factory):
    environment = tmp_path_factory.mktemp("environment")
    venv.create(environment)
    pip = [sys.executable, "-m", "pip", "--python", environment, "install", "-q", "--no-deps"]
    subprocess.run([*pip, wheel], check=True)
    # This adds the libraries but not the checkout: .pth files are not processed recursively.
    site_packages = next(environment.rglob("site-packages"))
    (site_packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    return str(environment / ("Scripts" if os.name == "nt" else "bin") / "fit-and-vote")


def get_listening_addresses(server):
    connections = psutil.Process(server.process.pid).net_connections()
    return {each.laddr.ip for each in connections if each.status == "LISTEN"}


def test_wheel_contains_every_runtime_file(wheel):
    paths = [path for package in PACKAGES for path in (ROOT / package).rglob("*")]
    expected = {
        path.relative_to(ROOT).as_posix()
        for path in paths
        if path.suffix and path.suffix not in (".pyc", ".ts")
    }
    with zipfile.ZipFile(wheel) as archive:
        assert expected - set(archive.namelist()) == set()


def test_command_starts_anywhere_with_data_theme_and_safe_defaults(command, browser, tmp_path):
    with start_offline_server([command, "--no-browser", "--port"], cwd=tmp_path) as server:
        tab = Tab(browser, server.url, color_scheme="dark").open("/")
        assert tab.get_cards()["Test R²"] == "0.613"
        assert tab.page.locator(".js-plotly-plot").count() > 0
        app = tab.page.get_by_test_id("stApp")
        assert app.evaluate("e => getComputedStyle(e).backgroundColor") == "rgb(17, 20, 27)"
        assert get_listening_addresses(server) == {"127.0.0.1"}
        assert tab.errors == []
        assert all(server.url in url or url.startswith("data:") for url in tab.requests)
        tab.page.close()


def test_share_listens_on_all_interfaces_and_warns(command, tmp_path):
    log_path, arguments = tmp_path / "log", [command, "--share", "--no-browser", "--port"]
    with (
        log_path.open("w") as log,
        start_offline_server(arguments, cwd=tmp_path, stdout=log) as server,
    ):
        assert get_listening_addresses(server) == {"0.0.0.0"}
    assert "Anyone who can reach this computer" in log_path.read_text()
    assert LOOKUP_MARKER not in log_path.read_text()


@pytest.mark.skipif(os.name == "nt", reason="the mock browser is a shell command")
def test_command_opens_browser(command, tmp_path):
    variables = {"DISPLAY": ":0", "BROWSER": "echo opening %s", "HOME": str(tmp_path)}
    options = {"variables": variables, "cwd": tmp_path, "stdout": subprocess.PIPE}
    with start_offline_server([command, "--base-path", "a", "--port"], **options) as server:
        timeout = threading.Timer(60, server.process.kill)
        timeout.start()
        lines = (line.decode().strip() for line in server.process.stdout)
        assert f"opening {server.url}/a" in lines
        timeout.cancel()


def test_version_is_reported(command):
    assert subprocess.check_output([command, "--version"], text=True).startswith("fit-and-vote 2.")
