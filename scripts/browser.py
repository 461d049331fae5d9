"""Finds the programs that tests and benchmarks use. Run as a script, it installs those missing."""

import os
import shutil
import subprocess
import sys


def find_chromium() -> str | None:
    """The system's browser, or None to use the one that Playwright downloads."""
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


def _install_from_debian(*packages: str) -> bool:
    if not (shutil.which("apt-get") and os.geteuid() == 0):
        return False
    subprocess.run(["apt-get", "update", "-qq"], check=True)
    subprocess.run(["apt-get", "install", "-y", "-qq", *packages], check=True)
    return True


def find_nginx() -> str | None:
    return shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


if __name__ == "__main__":
    if not find_chromium() and not _install_from_debian("chromium"):
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    if not (find_nginx() and shutil.which("ip")):  # without them, their tests are skipped
        _install_from_debian("nginx-light", "iproute2")
