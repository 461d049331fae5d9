"""Runs the nginx configuration of docs/classroom.md on loopback, changing only its ports."""

import re
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from scripts.browser import find_nginx
from scripts.browser_driver import ROOT, Server, find_free_port, start_server

COMMAND = (sys.executable, "-c", "from dashboard.cli import main; main()")
TEMPORARY_PATHS = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextmanager
def start_department(**popen_options: Any) -> Iterator[tuple[str, list[Server]]]:
    """Yields the dashboard's URL behind nginx, and the upstream servers."""
    manual = (ROOT / "docs" / "classroom.md").read_text(encoding="utf-8")
    (site_config,) = re.findall(r"```nginx\n(.*?)```", manual, re.DOTALL)
    commands = re.findall(r"(?m)^fit-and-vote (--no-browser .*) (\d+)$", manual)
    with ExitStack() as stack:
        servers = []
        for arguments, documented_port in commands:
            command = [*COMMAND, *shlex.split(arguments)]
            servers.append(stack.enter_context(start_server(command, **popen_options)))
            site_config = site_config.replace(f":{documented_port};", f":{servers[-1].port};")
        directory, port = stack.enter_context(tempfile.TemporaryDirectory()), find_free_port()
        site_config = site_config.replace("listen 80;", f"listen 127.0.0.1:{port};")
        paths = "".join(f"{name}_temp_path {name};" for name in TEMPORARY_PATHS)
        Path(directory, "nginx.conf").write_text(
            "daemon off; pid nginx.pid; events { worker_connections 768; }"
            f"http {{ access_log off; {paths} {site_config} }}"
        )
        # `start_server` appends the port, which the shell drops: nginx reads it from its config.
        script = 'exec "$0" -p "$1" -e stderr -c nginx.conf'
        nginx_command = ("sh", "-c", script, f"{find_nginx()}", directory)
        yield f"{stack.enter_context(start_server(nginx_command, port)).url}/fit-and-vote", servers
