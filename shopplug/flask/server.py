"""Runs an application on waitress, in several processes under gunicorn if asked.

Waitress reads each request whole before a thread takes it, so stalled clients hold
up nobody.
"""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import waitress
from flask import Flask
from werkzeug.middleware.proxy_fix import ProxyFix

from shopplug.errors import ShopPlugError
from shopplug.shop import Shop
from shopplug.web.limits import MAX_UPLOAD

_OPTIONS: dict[str, Any] = {
    "threads": 4,
    "connection_limit": 500,
    "channel_timeout": 30,
    "cleanup_interval": 5,
    # A longer body waits in a temporary file.
    "inbuf_overflow": 64_000,
    "max_request_header_size": 64_000,
    "max_request_body_size": MAX_UPLOAD + 1_000_000,
    "clear_untrusted_proxy_headers": False,
}


def serve(
    app: Flask,
    shop: Shop,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int = 1,
    jobs: bool = True,
    ready: Callable[[str], object] = print,
) -> None:
    """Serve until stopped. `ready` is given the URL; port 0 takes any free one."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    listener = _listen(host, port)
    name = f"[{host}]" if ":" in host else host
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    with _ticking(shop) if jobs else nullcontext():
        ready(f"http://{name}:{listener.getsockname()[1]}")
        if workers == 1 or sys.platform == "win32":
            _work(app, listener, lambda: not stopping.is_set())
        else:
            _supervise(app, listener, workers)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise ShopPlugError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another --port or --host."
        ) from error


def _work(app: Flask, listener: socket.socket, goes_on: Callable[[], bool]) -> None:
    connections: dict[int, Any] = {}
    behind_proxy = ProxyFix(app, x_for=0, x_proto=1)
    server = waitress.create_server(
        behind_proxy, connections, sockets=[listener], **_OPTIONS
    )
    while goes_on():
        server.asyncore.loop(0.5, use_poll=True, map=connections, count=1)
    server.task_dispatcher.shutdown()


def _supervise(app: Flask, listener: socket.socket, workers: int) -> None:
    from gunicorn.app.base import BaseApplication
    from gunicorn.workers import base

    class Worker(base.Worker):
        def run(self) -> None:
            _work(app, self.sockets[0].sock, self.goes_on)

        def goes_on(self) -> bool:
            self.notify()
            return self.alive and self.ppid == os.getppid()

    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": workers,
        "worker_class": Worker,
        "loglevel": "warning",
        "graceful_timeout": 5,
        "control_socket_disable": True,
    }

    class Server(BaseApplication):
        def load_config(self) -> None:
            for name in options.keys() & self.cfg.settings.keys():
                self.cfg.set(name, options[name])

        def load(self) -> Flask:
            return app

    Server().run()


@contextmanager
def _ticking(shop: Shop) -> Iterator[None]:
    """The ticker is a process, since the server forks and must hold no threads."""
    ticker = subprocess.Popen(
        [sys.executable, "-m", "shopplug.ticker", str(shop.path)], stdin=subprocess.PIPE
    )
    server = os.getpid()
    try:
        yield
    finally:
        # A worker leaves through here too.
        if os.getpid() == server:
            ticker.terminate()
            ticker.wait()
