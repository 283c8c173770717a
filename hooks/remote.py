"""The hooks on any other host: each is a signed request to `shopplug serve`."""

import os
import threading
import time
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any

import orjson
import requests

from shopplug import signing
from shopplug.errors import InputError, ShopPlugError
from shopplug.hooks import wire
from shopplug.hooks.calls import Call, HookCalls
from shopplug.hooks.guard import log_failure
from shopplug.hooks.outbox import Outbox, RefusedError
from shopplug.recommendation import Recommendation
from shopplug.widget import Panel
from shopplug.widget.markup import Presentation

#: Seconds for which pages do not wait for a server that has failed to answer.
REST = 2.0
_PATIENCE = 10.0


class RemoteHooks(HookCalls):
    """`Hooks` for a shop whose file is on the server at `url`, which shares `secret`.

    A page waits `timeout` seconds at most for each answer. Orders and answers about
    consent that cannot be delivered wait in the folder `outbox` until they can.
    """

    def __init__(
        self,
        url: str,
        secret: str,
        *,
        timeout: float = 0.5,
        outbox: str | PathLike[str] = "shopplug-outbox",
    ) -> None:
        if not (url.startswith(("https://", "http://")) and secret):
            raise InputError(
                "Pass the server's address, with https://, and its SECRET."
            )
        self._api = url.rstrip("/").removesuffix("/shopplug") + "/shopplug/api/"
        self._secret, self._timeout = secret, timeout
        self._local = threading.local()
        self._rest_until = 0.0
        # One folder for each server, so that no shop is sent another's orders.
        folder = Path(outbox).resolve() / sha256(self._api.encode()).hexdigest()[:12]
        self._outbox = Outbox(
            folder, lambda name, call: self._post(name, call, _PATIENCE)
        )
        self._outbox.deliver_soon()

    def flush(self) -> int:
        """Deliver what is waiting now; give how many calls still wait."""
        return self._outbox.deliver()

    def failed(self, kind: str, error: Exception) -> None:
        log_failure(kind, error)

    def answer(self, name: str, call: Call) -> Any:
        try:
            found = self.request(f"hooks/{name}", call)
        except ShopPlugError as error:
            if name != "order" and call.get("consent") is None:
                raise
            self._outbox.put(f"hooks/{name}", call)
            self.failed(f"Delivering {name}, which is kept for later,", error)
            return Panel()
        finally:
            self._outbox.deliver_soon()
        if name == "abandoned_basket":
            return found["reminder"] and wire.reminder_from_json(found["reminder"])
        return None if name == "order" else _RemotePanel(self, call["visitor"], found)

    def request(self, target: str, call: Call) -> Any:
        """A request that a page is waiting for. Raises ShopPlugError."""
        if time.monotonic() < self._rest_until:
            raise ShopPlugError(f"{self._api} failed a moment ago.")
        return self._post(target, call, self._timeout)

    def _post(self, target: str, call: Call, timeout: float) -> Any:
        body = orjson.dumps(call)
        headers = signing.sign(self._secret, body, target)
        try:
            response = self._session().post(
                self._api + target,
                body,
                headers={**headers, "Content-Type": "application/json"},
                timeout=timeout,
                allow_redirects=False,
            )
            if response.status_code == 200:
                self._rest_until = 0.0
                return response.json()
        except requests.RequestException as error:
            self._rest_until = time.monotonic() + REST
            raise ShopPlugError(f"No answer from {self._api}: {error}") from error
        fault = RefusedError if response.status_code == 400 else ShopPlugError
        said = response.text[:200].strip()
        raise fault(f"{self._api}{target} answered {response.status_code}: {said}")

    def _session(self) -> requests.Session:
        # A connection is shared neither between threads nor across a fork.
        if getattr(self._local, "pid", None) != os.getpid():
            self._local.pid, self._local.session = os.getpid(), requests.Session()
        return self._local.session


class _RemotePanel(Panel):
    """Its cards came with the hook's answer. The server renders it, and counts that."""

    def __init__(
        self, hooks: RemoteHooks, visitor: str | None, found: wire.Json
    ) -> None:
        super().__init__(wire.query_from_json(found["query"]), visitor, hooks.failed)
        self._hooks, self._answer, self._answered = hooks, found, self.query

    def _find(self) -> list[Recommendation]:
        if self._answer["recommendations"] and self.query != self._answered:
            self._answer = self._again(Presentation(), automated=True)
        return [wire.card_from_json(card) for card in self._answer["recommendations"]]

    def _draw(self, shown: Presentation, nonce: str | None, counts: bool) -> str:
        return self._again(shown, nonce=nonce, automated=not counts)["html"]

    def _again(self, shown: Presentation, **more: object) -> wire.Json:
        query = wire.query_as_json(self.query) | shown._asdict() | more
        return self._hooks.request("panel", query | {"visitor": self.visitor})
