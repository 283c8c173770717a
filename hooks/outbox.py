"""Calls that must arrive: kept as files until the server has taken them."""

import secrets
import threading
import time
from collections.abc import Callable
from pathlib import Path

import orjson

from shopplug.errors import ShopPlugError
from shopplug.hooks.calls import Call
from shopplug.hooks.guard import log_failure
from shopplug.store.files import publish

_LONGEST_WAIT = 30.0


class RefusedError(ShopPlugError):
    """The server understood a call and will never take it."""


class Outbox:
    """Workers may share a folder: a call that is delivered twice counts once."""

    def __init__(self, folder: Path, send: Callable[[str, Call], object]) -> None:
        self._folder, self._send = folder, send
        self._courier: threading.Thread | None = None

    def put(self, target: str, call: Call) -> None:
        # The files hold addresses.
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        name = f"{time.time_ns()}-{secrets.token_hex(6)}.json"
        with publish(self._folder / name) as draft:
            draft.write_bytes(orjson.dumps([target, time.time(), call]))

    def _waiting(self) -> list[Path]:
        return sorted(self._folder.glob("*.json"))

    def deliver(self) -> int:
        """Send the oldest first, until one fails; give how many still wait."""
        try:
            for path in self._waiting():
                self._deliver(path)
        except (ShopPlugError, OSError) as error:
            log_failure("Delivering the outbox", error)
        return len(self._waiting())

    def _deliver(self, path: Path) -> None:
        try:
            target, at, call = orjson.loads(path.read_bytes())
            # The age keeps a late opt-in from undoing an opt-out that overtook it.
            self._send(target, call | {"age": max(0, time.time() - at)})
            path.unlink()
        except FileNotFoundError:
            return
        except (RefusedError, ValueError) as error:
            log_failure(f"Delivering {path}, which is set aside,", error)
            path.rename(path.with_suffix(".failed"))

    def deliver_soon(self) -> None:
        if not (self._courier and self._courier.is_alive()) and self._waiting():
            self._courier = threading.Thread(target=self._keep_trying, daemon=True)
            self._courier.start()

    def _keep_trying(self) -> None:
        wait = 0.25
        time.sleep(wait)
        while self.deliver():
            wait = min(2 * wait, _LONGEST_WAIT)
            time.sleep(wait)
