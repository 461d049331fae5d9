"""The host names that the server accepts, the URLs that students can reach, and QR codes."""

import ipaddress
import socket
from collections.abc import Collection
from fnmatch import fnmatchcase
from itertools import batched
from urllib.parse import urlsplit

lazy import psutil
lazy import segno

LOOPBACK_ADDRESS, WILDCARD_ADDRESS = "127.0.0.1", "0.0.0.0"
MAX_QR_LENGTH = 1200  # characters; a denser code cannot be scanned across a room
# Indices 16 and 231 of the 256-colour palette, which a terminal's theme does not redefine.
BLACK_ON_WHITE, INVERSE, NOT_INVERSE, RESET = (
    "\x1b[38;5;16;48;5;231m",
    "\x1b[7m",
    "\x1b[27m",
    "\x1b[0m",
)


def list_network_addresses() -> list[str]:
    """Read from the interfaces, so that it needs no route to the internet.

    Sorted by received bytes, since bridges for containers and virtual machines are mostly idle.
    """
    states, traffic = psutil.net_if_stats(), psutil.net_io_counters(pernic=True)
    entries = [
        (-getattr(traffic.get(name), "bytes_recv", 0), ipaddress.ip_address(entry.address))
        for name, addresses in psutil.net_if_addrs().items()
        for entry in addresses
        if entry.family == socket.AF_INET and getattr(states.get(name), "isup", True)
    ]
    return [str(ip) for _, ip in sorted(entries) if not (ip.is_loopback or ip.is_link_local)]


def list_own_hostnames(bind_address: str) -> list[str]:
    """This computer's names, as patterns. None of them needs a DNS query."""
    if is_loopback_host(bind_address) and not is_wildcard_address(bind_address):
        return ["localhost"]
    hostname = socket.gethostname().lower()
    label = hostname.partition(".")[0]
    # No public DNS zone exists under these suffixes, which routers and mDNS append.
    suffixes = ("local", "lan", "home", "home.arpa", "internal", "localdomain")
    return ["localhost", hostname, label, *(f"{label}.{suffix}" for suffix in suffixes)]


def matches_hostname(hostname: str, patterns: Collection[str]) -> bool:
    """`patterns` have the syntax of `server.allowedHosts`: a name, `*.example.edu` or `*`."""
    hostname = hostname.lower().rstrip(".")
    return any(fnmatchcase(hostname, pattern.strip().lower().rstrip(".")) for pattern in patterns)


def parse_ip_address(hostname: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(hostname)
    except ValueError:
        return None


def is_wildcard_address(bind_address: str | None) -> bool:
    return bind_address in (None, "", WILDCARD_ADDRESS, "::")


def is_loopback_host(hostname: str) -> bool:
    """Whether a URL with `hostname` leads each client to its own computer."""
    if address := parse_ip_address(hostname):
        return address.is_loopback or address.is_unspecified
    return matches_hostname(hostname, ["localhost", "*.localhost"])


def list_student_origins(origin: str, shared_port: int | None) -> list[str]:
    """The origins at which others reach what a browser reaches at `origin`. It may be empty.

    `shared_port` is the port on which this computer's interfaces accept connections, if any.
    """
    url = urlsplit(origin)
    if url.hostname and not is_loopback_host(url.hostname):
        return [origin]
    if not (url.hostname and shared_port):
        return []
    return [f"{url.scheme}://{address}:{shared_port}" for address in list_network_addresses()]


def create_qr_image(url: str) -> str:
    """An SVG data URI, or "" if `url` is longer than `MAX_QR_LENGTH`."""
    if len(url) > MAX_QR_LENGTH:
        return ""
    return segno.make_qr(url).svg_data_uri(light="#fff", omitsize=True)


def format_terminal_qr(url: str, has_unicode: bool) -> str:
    """Black on white, whatever the terminal's colours. Half blocks halve both dimensions."""
    rows = [list(row) for row in segno.make_qr(url).matrix_iter(border=2)]
    if has_unicode:
        rows.append([0] * len(rows))  # a QR code has an odd number of rows
        lines = [
            "".join(" ▄▀█"[2 * top + bottom] for top, bottom in zip(*pair, strict=True))
            for pair in batched(rows, 2, strict=True)
        ]
    else:
        lines = ["".join(f"{INVERSE if bit else NOT_INVERSE}  " for bit in row) for row in rows]
    return "\n".join(f"{BLACK_ON_WHITE}{line}{RESET}" for line in lines)
