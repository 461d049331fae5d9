"""The `fit-and-vote` command. Its slow imports are lazy, so --help and errors are immediate."""

import argparse
import os
import re
import socket
import sys
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

lazy import streamlit as st

from dashboard.runtime.network import (
    LOOPBACK_ADDRESS,
    WILDCARD_ADDRESS,
    format_terminal_qr,
    list_network_addresses,
    list_own_hostnames,
)
lazy from dashboard.course.loading import use_course_file, use_data_file
lazy from dashboard.server import get_app_options

DEFAULT_PORT, MAX_PORT = 8501, 65535


def main() -> None:
    parser = create_parser()
    options = parser.parse_args()
    config = create_config(options)
    try:
        # With SO_REUSEADDR, like the server: a port in TIME_WAIT is available.
        socket.create_server((config["server.address"], options.port)).close()
    except OSError as error:
        parser.exit(
            1,
            f"Port {options.port} is busy or not allowed ({os.strerror(error.errno or 0)}). Stop "
            f"what uses it, or choose another: fit-and-vote --port {options.port % MAX_PORT + 1}\n",
        )
    for path in options.data:  # first, since the course's links may use them
        with _exit_on_file_error(parser, path, f"The table in {path} cannot be used."):
            use_data_file(path)
    if path := options.course:
        with _exit_on_file_error(parser, path, f"The course in {path} cannot be used."):
            use_course_file(path)
    print(format_welcome(options), flush=True)
    st.App(**get_app_options()).run(config=config)


def create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fit-and-vote", description="See how a regression is scored and why ensembles work."
    )
    add_option = parser.add_argument
    add_option("--version", action="version", version=f"%(prog)s {version('fit-and-vote')}")
    add_option("--port", type=_parse_port, default=DEFAULT_PORT, help="default: %(default)s")
    add_option(
        "--share", action="store_true", help="let in everyone on this network, with no password"
    )
    add_option("--course", type=Path, metavar="FILE", help="use your own course")
    add_option(
        "--data",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="put this table in everyone's Data menu; may be repeated",
    )
    add_option(
        "--base-path", type=_parse_base_path, default="", metavar="PATH", help="serve under /PATH/"
    )
    add_option(
        "--allow-host",
        type=_parse_hostname,
        action="append",
        default=[],
        metavar="NAME",
        help="also accept this host name, such as a proxy's; may be repeated",
    )
    add_option("--no-browser", action="store_true", help="do not open a browser")
    return parser


def create_config(options: argparse.Namespace) -> dict[str, Any]:
    """Streamlit's options by dotted name. It would not find our config file by itself."""
    address = WILDCARD_ADDRESS if options.share else LOOPBACK_ADDRESS
    config = dict(_flatten_table(tomllib.loads(_read_config_file()))) | {
        "server.address": address,
        "server.port": options.port,
        "server.baseUrlPath": options.base_path,
        "logger.hideWelcomeMessage": True,
    }
    if options.allow_host:
        # Streamlit accepts a websocket for no other host, so the list needs the defaults too.
        addresses = [LOOPBACK_ADDRESS, *(list_network_addresses() if options.share else ())]
        hosts = [*options.allow_host, *list_own_hostnames(address), *addresses]
        config["server.allowedHosts"] = hosts
    if options.no_browser:
        config["server.headless"] = True
    return config


def format_welcome(options: argparse.Namespace) -> str:
    def format_url(address: str) -> str:
        path = f"/{options.base_path}/" if options.base_path else ""
        return f"http://{address}:{options.port}{path}"

    lines = [f"Fit & Vote is at {format_url(LOOPBACK_ADDRESS)}"]
    if options.share:
        lines.append("Others on your network open:")
        if urls := [format_url(address) for address in list_network_addresses()]:
            lines += [f"  {url}" for url in urls]
            lines.append(format_terminal_qr(urls[0], has_unicode=sys.stdout.encoding == "utf-8"))
        else:
            lines.append("  (no address yet: this computer is on no network)")
        lines.append(
            "Anyone who can reach this computer can use it. There is no password, and traffic, "
            "uploads included, is not encrypted."
        )
    else:
        lines.append("Only this computer can reach it. Use --share to let a class in.")
    return "\n".join([*lines, "Press Ctrl+C to stop."])


@contextmanager
def _exit_on_file_error(
    parser: argparse.ArgumentParser, path: Path, message: str
) -> Iterator[None]:
    try:
        path.stat()  # reports a wrong path before the slow imports
        yield
    except (OSError, ValueError) as error:
        parser.exit(1, f"{message} {getattr(error, 'strerror', None) or error}\n")


def _parse_port(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= MAX_PORT):
        raise argparse.ArgumentTypeError(f"a port is a number from 1 to {MAX_PORT}")
    return int(text)


def _parse_base_path(text: str) -> str:
    if not re.fullmatch(r"[\w/-]*", text, re.ASCII):
        raise argparse.ArgumentTypeError("a path has only letters, digits, -, _ and /")
    return "/".join(segment for segment in text.split("/") if segment)


def _parse_hostname(text: str) -> str:
    if not re.fullmatch(r"\*|(\*\.)?[\w.-]+", text, re.ASCII):
        raise argparse.ArgumentTypeError("a host name has no scheme, port or path: a.example.edu")
    return text


def _read_config_file() -> str:
    package_directory = Path(__file__).parent
    path = package_directory / "config" / "config.toml"  # in a wheel
    if not path.exists():
        path = package_directory.parent / ".streamlit" / "config.toml"
    return path.read_text(encoding="utf-8")


def _flatten_table(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten_table(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
