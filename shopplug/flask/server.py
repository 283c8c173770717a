"""Runs an application on a production server: gunicorn, or waitress on Windows."""

import logging
import os
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from flask import Flask

from shopplug.errors import ShopPlugError
from shopplug.shop import Shop

#: Browsers hold idle connections open, which would block a worker without threads.
THREADS = 4


def serve(
    app: Flask,
    shop: Shop,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int = 2,
    jobs: bool = True,
    ready: Callable[[str], object] = print,
) -> None:
    """Serve until stopped. `ready` is given the URL; port 0 takes any free one."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    listener = _listen(host, port)
    name = f"[{host}]" if ":" in host else host
    with _ticking(shop) if jobs else nullcontext():
        ready(f"http://{name}:{listener.getsockname()[1]}")
        if sys.platform == "win32":
            import waitress

            waitress.serve(
                app,
                sockets=[listener],
                threads=workers * THREADS,
                clear_untrusted_proxy_headers=False,
            )
        else:
            _gunicorn(app, listener, workers)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise ShopPlugError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another --port or --host."
        ) from error


def _gunicorn(app: Flask, listener: socket.socket, workers: int) -> None:
    from gunicorn.app.base import BaseApplication

    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": workers,
        "threads": THREADS,
        "loglevel": "warning",
        "graceful_timeout": 5,
        "limit_request_line": 8190,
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
