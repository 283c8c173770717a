"""A process ends, whatever its other threads were doing."""

import subprocess
import sys

PROGRAM = """
import sys, threading
from shopplug import Shop
from shopplug.store import connection

shop, held = Shop(sys.argv[1]), threading.Event()

def hold():
    with connection._forking:
        held.set()
        threading.Event().wait()

threading.Thread(target=hold, daemon=True).start()
held.wait()
link = shop.store.read()
link.cycle = link
del link, shop
"""


def test_a_thread_that_is_frozen_while_it_closes_its_connection_hangs_nothing(tmp_path):
    # Without the collector, the connection is freed only as Python exits.
    program = f"import gc; gc.disable()\n{PROGRAM}"
    command = [sys.executable, "-c", program, tmp_path / "shop.db"]
    assert subprocess.run(command, timeout=30).returncode == 0
