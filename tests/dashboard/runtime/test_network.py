import re

import pytest
import segno

from dashboard.runtime import network

URL = "http://192.0.2.1:8501"


@pytest.mark.parametrize(
    "host", ["localhost", "127.0.0.1", "127.0.1.1", "0.0.0.0", "[::1]", "a.localhost"]
)
def test_loopback_origin_is_replaced_only_if_shared(monkeypatch, host):
    monkeypatch.setattr(network, "list_network_addresses", lambda: ["192.0.2.1"])
    assert network.list_student_origins(f"http://{host}:9000", None) == []
    assert network.list_student_origins(f"http://{host}:9000", 8501) == [URL]


def test_public_origin_is_kept_and_missing_origin_gives_none():
    assert network.list_student_origins("https://a.example", None) == ["https://a.example"]
    assert network.list_student_origins("", 8501) == []


def test_long_url_gets_no_qr_image():
    assert network.create_qr_image("a" * network.MAX_QR_LENGTH).startswith("data:image/svg+xml")
    assert network.create_qr_image("a" * (network.MAX_QR_LENGTH + 1)) == ""


@pytest.mark.parametrize("has_unicode", [True, False])
def test_terminal_qr_is_black_on_white(has_unicode):
    rows = []
    for line in network.format_terminal_qr(URL, has_unicode).splitlines():
        assert line.startswith("\x1b[38;5;16;48;5;231m")
        if has_unicode:
            cells = re.sub(r"\x1b\[[\d;]+m", "", line)
            rows += [[cell in "▀█" for cell in cells], [cell in "▄█" for cell in cells]]
        else:
            assert line.isascii()
            rows.append([code == "7" for code in re.findall(r"\[(2?7)m  ", line)])
    expected = [[bool(bit) for bit in row] for row in segno.make_qr(URL).matrix_iter(border=2)]
    assert rows[: len(expected)] == expected
    assert not any(map(any, rows[len(expected) :]))
