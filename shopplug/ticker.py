"""Runs `shopplug tick` about once a minute, for as long as `shopplug serve` lives.

Each tick is a process of its own, at low priority, so that training neither slows
panels nor keeps its memory.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

EVERY = 60.0
#: Seconds that a tick is given to finish what it is doing, such as sending one email.
_GRACE = 3.0


def main(db: str) -> None:
    stopping = threading.Event()
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, lambda *_: stopping.set())

    def outlive_nobody() -> None:
        # The pipe ends with the server, even one that was killed outright.
        os.read(0, 1)
        stopping.set()

    threading.Thread(target=outlive_nobody, daemon=True).start()
    priority = getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0)
    command = [sys.executable, "-m", "shopplug", "tick", "--db", db]
    ticks: list[subprocess.Popen[bytes]] = []
    while not stopping.is_set():
        ticks = [tick for tick in ticks if not _has_ended(tick)]
        # A second one sends the reminders while the first is still training.
        if len(ticks) < 2:
            quiet = subprocess.DEVNULL
            ticks.append(
                subprocess.Popen(
                    command, stdin=quiet, stdout=quiet, creationflags=priority
                )
            )
        stopping.wait(EVERY)
    for tick in ticks:
        with suppress(subprocess.TimeoutExpired):
            tick.wait(_GRACE)
        tick.terminate()
        tick.wait()


def _has_ended(tick: "subprocess.Popen[bytes]") -> bool:
    if (code := tick.poll()) and code < 0:
        print(f"shopplug tick was killed by signal {-code}.", file=sys.stderr)
    return code is not None


if __name__ == "__main__":
    main(sys.argv[1])
