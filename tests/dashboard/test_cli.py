"""The command's arguments and messages. tests/browser/test_installed.py runs it from a wheel."""

import socket
import subprocess
import sys

import pytest
from own_tables import create_stable_table

from core.data.reading import MAX_BYTES, MEGABYTE
from dashboard import cli
from scripts.browser_driver import ROOT, find_free_port

REPORT_IMPORTS = """
import atexit, sys
atexit.register(lambda: print("imported:", *sorted({"sklearn", "streamlit"} & set(sys.modules))))
"""


def run_python(code, *arguments):
    command = [sys.executable, "-c", REPORT_IMPORTS + code, *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)


def run_command(*arguments):
    return run_python("from dashboard.cli import main; main()", *arguments)


@pytest.mark.parametrize(
    ("arguments", "exit_code", "expected"),
    [
        (["--help"], 0, "--share"),
        (["--version"], 0, "fit-and-vote "),
        (["--port", "65536"], 2, "1 to 65535"),
        (["--port", "x"], 2, "1 to 65535"),
        (["--base-path", "a b"], 2, "only letters"),
        (["--allow-host", "https://a.example"], 2, "no scheme"),
        (["--course", "missing.toml"], 1, "missing.toml cannot be used"),
        (["--data", "missing.csv"], 1, "missing.csv cannot be used. No such file"),
    ],
)
def test_help_and_errors_need_no_slow_import(arguments, exit_code, expected):
    result = run_command("--port", str(find_free_port()), *arguments)
    assert result.returncode == exit_code
    assert expected in result.stdout + result.stderr
    assert result.stdout.endswith("imported:\n")


def test_busy_port_is_reported_without_traceback():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        result = run_command("--port", str(listener.getsockname()[1]))
    assert (result.returncode, result.stdout) == (1, "imported:\n")
    assert "is busy" in result.stderr
    assert "Traceback" not in result.stderr


def test_invalid_course_file_is_reported_without_traceback(tmp_path):
    (tmp_path / "course.toml").write_text("not toml")
    result = run_command("--port", str(find_free_port()), "--course", tmp_path / "course.toml")
    assert result.returncode == 1
    assert "course.toml cannot be used" in result.stderr
    assert "Traceback" not in result.stderr


def test_invalid_table_stops_start_with_its_cause(tmp_path):
    (good := tmp_path / "good.csv").write_text(create_stable_table().to_csv(index=False))
    (short := tmp_path / "short.csv").write_text("x,y\n1,2\n3,5\n")
    result = run_command("--port", str(find_free_port()), "--data", good, "--data", short)
    assert (result.returncode, "data=good" in result.stderr) == (1, True)
    assert "short.csv cannot be used. Training and testing need at least" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("module", "expected"),
    [("dashboard", "imported:\n"), ("dashboard.server", "imported: streamlit\n")],
)
def test_entry_modules_defer_slow_imports(module, expected):
    result = run_python(f"import {module}")
    assert (result.returncode, result.stdout) == (0, expected)


def test_default_config_is_private():
    config = cli.create_config(cli.create_parser().parse_args([]))
    assert config["server.address"] == "127.0.0.1"
    assert config["browser.gatherUsageStats"] is False
    assert config["server.maxUploadSize"] * MEGABYTE == MAX_BYTES


@pytest.mark.parametrize("addresses", [[], ["192.0.2.1"]])
def test_welcome_lists_network_addresses(monkeypatch, addresses):
    monkeypatch.setattr(cli, "list_network_addresses", lambda: addresses)
    options = cli.create_parser().parse_args(["--share", "--base-path", "//a//b/"])
    welcome = cli.format_welcome(options)
    assert "http://127.0.0.1:8501/a/b/\n" in welcome
    assert ("  http://192.0.2.1:8501/a/b/\n" in welcome) == bool(addresses)
    assert ("on no network" in welcome) != bool(addresses)
