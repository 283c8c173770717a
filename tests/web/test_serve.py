"""`shopplug serve`, as a process."""

import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
import requests
from serving import ids, shown

from shopplug.store import notes

STALLED = b"POST /shopplug/events HTTP/1.1\r\nHost: x\r\nContent-Length: 99\r\n\r\n{"


def serve(shop, *options):
    command = [sys.executable, "-m", "shopplug", "serve", "--db", str(shop.path)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*command, *options], text=True, **pipes)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch.")
@pytest.mark.parametrize("workers", ["1", "2"])
def test_it_serves_beside_stalled_clients_runs_the_jobs_and_stops_cleanly(
    kitchen, workers
):
    with (
        serve(kitchen, "--port", "0", "--workers", workers) as server,
        ExitStack() as held,
    ):
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
            for _ in range(40):
                address = "127.0.0.1", int(url.rpartition(":")[2])
                held.enter_context(socket.create_connection(address)).sendall(STALLED)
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


def test_it_starts_in_an_empty_folder(shop):
    shop.path = shop.path.with_name("new.db")
    with serve(shop, "--port", "0", "--no-jobs") as server:
        try:
            url = re.search(r"http://\S+", server.stdout.readline())[0]
            assert requests.get(url, timeout=60).status_code == 200
        finally:
            server.terminate()
        assert "a new, empty one" in server.communicate(timeout=60)[1]
