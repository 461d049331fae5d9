"""The server process: its open-file limit, and Ctrl+C."""

import signal
import subprocess
import sys

import psutil
import pytest
from offline_server import HEADLESS_COMMAND, start_offline_server

from scripts.browser_driver import DASHBOARD, Tab

WITH_LOW_FILE_LIMIT = ("sh", "-c", 'ulimit -S -n 256 && exec "$@"', "sh")


@pytest.mark.skipif(sys.platform != "linux", reason="reads another process's limits")
@pytest.mark.parametrize("command", [DASHBOARD, HEADLESS_COMMAND], ids=["streamlit", "command"])
def test_server_raises_file_limit_and_exits_on_sigint_during_fit(browser, command):
    with start_offline_server([*WITH_LOW_FILE_LIMIT, *command], stderr=subprocess.PIPE) as server:
        page = Tab(browser, server.url).page
        page.goto(f"{server.url}/bagging?data=digits&estimator=svm&view=sample_size")
        page.get_by_role("progressbar").first.wait_for(state="attached")
        soft_limit, hard_limit = psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_NOFILE)
        assert soft_limit >= min(hard_limit, 4096)
        server.process.send_signal(signal.SIGINT)
        _, stderr = server.process.communicate(timeout=5)
        page.close()
    assert server.process.returncode == 0
    assert b"KeyboardInterrupt" not in stderr
