"""Processes to which things can happen, and what tests have them do.

A worker is forked from a server that has imported everything, so it starts at once.
It is told to run functions of this folder's modules, by name.
"""

import ctypes
import multiprocessing
import os
import resource
import signal
import sqlite3
import sys
import time
import traceback
from importlib import import_module
from types import SimpleNamespace

from click.testing import CliRunner

from shopplug import Shop, cli
from shopplug.hooks import Hooks
from shopplug.store import Store, connection

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    ["pytest", "shopplug.importers", "shopplug.training", "shopplug.jobs"]
)
#: What the functions below share within one worker.
own = SimpleNamespace()


class Worker:
    def __init__(self):
        self._pipe, theirs = _FORKS.Pipe()
        self._process = _FORKS.Process(target=_obey, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()

    def begin(self, function, *arguments):
        module = function.__module__.rpartition(".")[2]
        self._pipe.send((f"faults.{module}", function.__name__, arguments))

    def result(self):
        """Raises EOFError if the worker has died."""
        assert self._pipe.poll(120), "The worker hangs."
        result, error = self._pipe.recv()
        assert error is None, error
        return result

    def do(self, function, *arguments):
        self.begin(function, *arguments)
        return self.result()

    def kill(self):
        self._process.kill()
        self._process.join()
        self._pipe.close()


def _obey(pipe):
    for name in [name for name in os.environ if name.startswith("SHOPPLUG_")]:
        del os.environ[name]
    while True:
        module, name, arguments = pipe.recv()
        try:
            pipe.send((getattr(import_module(module), name)(*arguments), None))
        except Exception:
            pipe.send((None, traceback.format_exc()))


def eventually(condition):
    """Wait for something that must happen by itself."""
    for _ in range(3_000):
        if condition():
            return
        time.sleep(0.02)
    raise AssertionError("It never happened.")


def query(path, sql):
    """Rows read by a bare connection, which takes nothing in from the spool."""
    conn = sqlite3.connect(path)
    try:
        return conn.execute(sql).fetchall()
    finally:
        conn.close()


def open_shop(path):
    own.shop = Shop(path)
    own.hooks = Hooks(own.shop)


def hook(name, *arguments):
    """The hook's answer; for a panel, how many cards its HTML has."""
    answer = getattr(own.hooks, name)(*arguments)
    return answer if name == "on_order" else str(answer).count("<li ")


def command(path, *words):
    """A command's exit code and output. It must not end in a traceback."""
    result = CliRunner().invoke(
        cli.main, [*map(str, words), "--db", str(path)], catch_exceptions=False
    )
    assert "Traceback" not in result.output, result.output
    return result.exit_code, result.output


def lose_patience():
    """Have jobs give up on the write lock at once, not after ten seconds."""
    Store.write.__wrapped__.__kwdefaults__["patience"] = 0.01


def rows(sql):
    return query(own.shop.path, sql)


def killed_at(step, path, *words):
    """Run a command, and die by SIGKILL before that step; else give the count.

    A step is a call that reaches SQLite or moves a file.
    """
    # The shortest turns give the most commits to die between.
    connection.TURN = 0
    steps = 0

    def count(frame, event, function):
        nonlocal steps
        if event == "c_call" and (
            isinstance(function.__self__, sqlite3.Connection)
            or function in (os.replace, os.fsync, os.unlink)
        ):
            steps += 1
            if steps == step:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(count)
    code, output = command(path, *words)
    sys.setprofile(None)
    assert code == 0, output
    return steps


def limit_file_size(size):
    """Make the system refuse to write past this many bytes of any file."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def obey_file_modes():
    """Root gives up its privileges, and is then bound by modes as any owner is."""
    if os.geteuid() == 0:
        version_3, none = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(version_3, none) == 0


def mount_small_disk(folder):
    """An 8 MB tmpfs that only this process sees. False where that is not allowed."""
    libc, user, group = ctypes.CDLL(None), os.geteuid(), os.getegid()
    new_user_and_mounts = 0x10000000 | 0x20000
    if sys.platform != "linux" or libc.unshare(new_user_and_mounts):
        return False
    maps = {"setgroups": "deny", "uid_map": f"0 {user} 1", "gid_map": f"0 {group} 1"}
    try:
        for name, text in maps.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    except OSError:
        return False
    return libc.mount(b"tmpfs", bytes(folder), b"tmpfs", 0, b"size=8m") == 0
