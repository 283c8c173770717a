"""`shopplug serve`, as a process."""

import re
import socket
import subprocess
import sys
import time

import pytest
import requests
from serving import ids, shown

from shopplug.store import notes


def serve(shop, *options):
    command = [sys.executable, "-m", "shopplug", "serve", "--db", str(shop.path)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*command, *options], text=True, **pipes)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch.")
def test_it_serves_on_loopback_runs_the_jobs_and_stops_cleanly(kitchen):
    with serve(kitchen, "--port", "0") as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
            panel = requests.get(
                f"{url}/shopplug/panel?product=mug&count=1", timeout=60
            )
            assert shown(panel.text) == ids(kitchen.recommend("mug", 1))
            for _ in range(1200):
                if notes.get(kitchen.store.db, "tick"):
                    break
                time.sleep(0.1)
            assert notes.get(kitchen.store.db, "tick")
        finally:
            server.terminate()
        # The pipes close only when the workers and the ticker have all gone.
        assert "Traceback" not in server.communicate(timeout=60)[1]
    assert server.returncode == 0


def test_a_port_in_use_is_said_plainly(kitchen):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        server = serve(kitchen, "--port", str(taken.getsockname()[1]))
        complaint = server.communicate(timeout=60)[1]
    assert complaint.startswith("Error: Cannot listen")
    assert server.returncode == 1
