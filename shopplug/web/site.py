"""One shop as one application mounts it: what every endpoint is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from flask import Request, current_app, request, url_for
from jinja2 import BaseLoader

from shopplug.errors import ShopPlugError
from shopplug.history import Line
from shopplug.hooks import Hooks
from shopplug.hooks.source import Source
from shopplug.shop import Shop
from shopplug.store import controls
from shopplug.values import as_optional_id
from shopplug.web.limits import Limiter
from shopplug.web.locate import Locator


@dataclass
class Site:
    hooks: Hooks
    #: Puts a reminder's lines into this browser's basket; gives the URL to go to.
    restore: Callable[[Request, Sequence[Line]], str] | None = None
    #: The host's own check for the dashboard, in place of ADMIN_PASSWORD.
    is_admin: Callable[[Request], bool] | None = None
    #: The host's id for the visitor who sent a request, or None.
    visitor: Callable[[Request], object] | None = None
    #: The host's own templates, searched for `shopplug/panel.html`.
    templates: BaseLoader | None = None
    #: The host's own mailer, in place of SMTP_URL.
    send: Callable[[Any], object] | None = None
    #: The host's id for the customer who is signed in, or None.
    customer: Callable[[Request], object] | None = None
    #: The host's own catalogue and orders, in place of SYNC_URL.
    source: Source | None = None

    def __post_init__(self) -> None:
        self.shop = self.hooks.shop
        self.locator = Locator(self.hooks.builder)
        self.limiter = Limiter(self.shop.clock)
        self._salt = b""

    @property
    def salt(self) -> bytes:
        if not self._salt:
            with self.shop.store.read() as db:
                self._salt = controls.salt(db)
        return self._salt

    def hosts_visitor(self) -> str | None:
        """The host's id for this browser, unless it sends Global Privacy Control."""
        refused = request.environ.get("HTTP_SEC_GPC") == "1"
        return None if refused else self._ask(self.visitor, "visitor")

    def hosts_customer(self) -> str | None:
        return self._ask(self.customer, "customer")

    def _ask(self, host: Callable[[Request], object] | None, what: str) -> str | None:
        try:
            return as_optional_id(host(request), f"A {what}") if host else None
        except Exception as error:
            self.hooks.failed(what, error)
            return None

    def record_prefix(self, prefix: str) -> None:
        """Emails are written by other processes, which must know where links lead."""
        try:
            if self.shop.settings.url_prefix != prefix:
                self.shop.configure(url_prefix=prefix or "/")
        except ShopPlugError as error:
            self.hooks.failed("start-up", error)


def current_site() -> Site:
    return current_app.extensions["shopplug"]


def current_request() -> Request:
    """The request itself, which is several times quicker to read than Flask's proxy."""
    return request._get_current_object()  # type: ignore[attr-defined]


def current_shop() -> Shop:
    return current_site().shop


def base_path() -> str:
    """Where a browser finds the endpoints, such as /shopplug."""
    return url_for("shopplug.panels.script").rpartition("/")[0]
