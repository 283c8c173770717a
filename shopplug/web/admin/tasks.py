"""Heavy work, run as `shopplug` commands so that the serving worker stays light."""

import shutil
import subprocess
import sys
import sysconfig
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from shopplug.errors import InputError, StoreError
from shopplug.records import Noted
from shopplug.settings import HOUR
from shopplug.shop import Shop
from shopplug.store import notes
from shopplug.store.leases import lease

#: The lease and the note of the one task that runs at a time.
WORK = "task"
BUSY = "Another task is running. Try again when it is done."
_LONGEST = 2 * HOUR
_KEPT_OUTPUT = 20_000


class Task(NamedTuple):
    title: str
    #: running, done or failed.
    state: str
    output: str
    at: float


def latest(shop: Shop) -> Task | None:
    task = _noted(shop)
    if task and task.state == "running":
        with lease(shop.store, WORK) as free:
            # Read again, because it may have ended since.
            if free and (task := _noted(shop)) and task.state == "running":
                return task._replace(
                    state="failed", output="The server restarted. Try again."
                )
    return task


def start(
    shop: Shop,
    title: str,
    *commands: Sequence[str],
    scratch: Path | None = None,
) -> None:
    """Run the commands until one fails, then delete the folder `scratch`."""
    began: SimpleQueue[Exception | None] = SimpleQueue()

    def run() -> None:
        with ExitStack() as held, ExitStack() as files:
            if scratch:
                files.callback(shutil.rmtree, scratch, ignore_errors=True)
            try:
                if not held.enter_context(lease(shop.store, WORK)):
                    raise InputError(BUSY)
                _note(shop, title, "running")
            except (InputError, StoreError) as error:
                files.close()
                held.close()
                began.put(error)
                return
            began.put(None)
            # A small server has no memory for this beside a tick's training.
            with lease(shop.store, "training", wait=True):
                outcome = _run(shop, commands)
            # Before it is said to have ended, or the next upload could be deleted.
            files.close()
            _note(shop, title, *outcome)

    threading.Thread(target=run, name="shopplug-task", daemon=True).start()
    if error := began.get():
        raise error


def _run(shop: Shop, commands: Sequence[Sequence[str]]) -> tuple[str, str]:
    # Under uWSGI and mod_wsgi, sys.executable is the server rather than Python.
    python = (
        shutil.which("python", path=sysconfig.get_path("scripts")) or sys.executable
    )
    output = ""
    for name, *arguments in commands:
        command = [
            python,
            "-P",
            "-Xutf8",
            "-m",
            "shopplug",
            name,
            "--db",
            str(shop.path),
        ]
        try:
            done = subprocess.run(
                [*command, *arguments],
                cwd=shop.path.parent,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_LONGEST,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return "failed", f"{output}{error}"
        output += done.stdout
        if done.returncode:
            return "failed", output + (
                done.stderr or "It was stopped, perhaps for want of memory."
            )
    return "done", output


def _note(shop: Shop, title: str, state: str, output: str = "") -> None:
    value = [title, state, output[-_KEPT_OUTPUT:].strip()]
    shop.record(Noted(at=shop.clock(), name=WORK, value=value), wait=True)


def _noted(shop: Shop) -> Task | None:
    with shop.store.read() as db:
        note = notes.get(db, WORK)
    return Task._make([*note.value, note.at]) if note else None
