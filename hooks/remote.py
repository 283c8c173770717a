"""The hooks on any other host: each is a signed request to `shopplug serve`."""

from __future__ import annotations

import os
import secrets
import threading
import time
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import requests

from shopplug import signing
from shopplug.errors import InputError, ShopPlugError
from shopplug.hooks import wire
from shopplug.hooks.calls import HookCalls
from shopplug.hooks.guard import log_failure
from shopplug.hooks.outbox import Outbox, RefusedError, usual_folder
from shopplug.recommendation import Recommendation
from shopplug.records import Batch, HookRecord
from shopplug.widget import Panel
from shopplug.widget.markup import Presentation

if TYPE_CHECKING:
    from shopplug.reminders import Reminder

#: Seconds for which pages do not wait for a server that has failed to answer.
REST = 2.0
_PATIENCE = 10.0


class RemoteHooks(HookCalls):
    """`Hooks` for a shop whose file is on the server at `url`, which shares `secret`.

    A page waits `timeout` seconds at most for each answer. Orders, baskets and
    answers about consent wait in the folder `outbox` until they can be sent.
    """

    clock = staticmethod(time.time)

    def __init__(
        self,
        url: str,
        secret: str,
        *,
        timeout: float = 0.5,
        outbox: str | PathLike[str] | None = None,
    ) -> None:
        if not (url.startswith(("https://", "http://")) and secret):
            raise InputError(
                "Pass the server's address, with https://, and its SECRET."
            )
        self._api = url.rstrip("/").removesuffix("/shopplug") + "/shopplug/api/"
        self._secret, self._timeout = secret, timeout
        self._local = threading.local()
        self._rest_until = 0.0
        root = usual_folder() if outbox is None else Path(outbox).resolve()
        self._outbox = Outbox(root, self._api, secret, self._send_late)
        self._outbox.look()

    def flush(self) -> int:
        """Send what is waiting now; give how many calls still wait."""
        return self._outbox.flush()

    def _send_late(self, batch: Batch, ahead: float | None) -> float:
        """Gives how far the server's clock is `ahead`, for the next to keep in step.

        The time keeps a late opt-in from undoing an opt-out that overtook it.
        """
        at = batch.records[0].at
        when = (
            {"age": max(0, time.time() - at)} if ahead is None else {"at": at + ahead}
        )
        return self._post("records", {"batch": batch, **when}, _PATIENCE)["at"] - at

    def failed(self, kind: str, error: Exception) -> None:
        log_failure(kind, error)

    def answer(self, record: HookRecord, n: int, counts: bool) -> Panel:
        kept = counts and not record.is_traffic
        # A request that timed out may still have arrived.
        batch = Batch([record], secrets.token_hex(12) if kept else None)
        try:
            found = self.request(
                "records", {"batch": batch, "n": n, "automated": not counts}
            )
        except ShopPlugError as error:
            if not kept:
                raise
            self._outbox.put(batch)
            self.failed("Sending a call, which is kept for later,", error)
            return Panel()
        finally:
            self._outbox.look()
        return _RemotePanel(self, getattr(record, "visitor", None), found)

    def reminder(self, visitor: str) -> Reminder | None:
        found = self.request("hooks/abandoned_basket", {"visitor": visitor})
        return found["reminder"] and wire.reminder_from_json(found["reminder"])

    def request(self, target: str, call: wire.Json) -> Any:
        """A request that a page is waiting for. Raises ShopPlugError."""
        if time.monotonic() < self._rest_until:
            raise ShopPlugError(f"{self._api} failed a moment ago.")
        return self._post(target, call, self._timeout)

    def _post(self, target: str, call: wire.Json, timeout: float) -> Any:
        body = msgspec.json.encode(call)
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
