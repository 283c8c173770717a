"""What an endpoint is, and what it is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from jinja2 import BaseLoader
from werkzeug import Request, Response

from shopplug.history import Line
from shopplug.hooks import Hooks
from shopplug.shop import Shop
from shopplug.values import as_optional_id
from shopplug.web.locate import Locator


@dataclass
class Site:
    """One shop as one application mounts it."""

    shop: Shop
    #: Where the endpoints are mounted, below the application's root.
    prefix: str = "/shopplug"
    #: Puts a reminder's lines into this browser's basket; gives the URL to go to.
    restore: Callable[[Request, Sequence[Line]], str] | None = None
    #: The host's own check for the dashboard, in place of ADMIN_PASSWORD.
    is_admin: Callable[[Request], bool] | None = None
    #: The host's id for the visitor who sent a request, or None.
    visitor: Callable[[Request], object] | None = None
    #: The host's own templates, searched for `shopplug/panel.html`.
    templates: BaseLoader | None = None
    #: Room for endpoints' caches and rate limits, by module name.
    state: dict[str, Any] = field(default_factory=dict)
    hooks: Hooks = field(init=False)
    locator: Locator = field(init=False)

    def __post_init__(self) -> None:
        self.hooks = Hooks(self.shop)
        self.locator = Locator(self.shop)

    def visitor_of(self, request: Request) -> str | None:
        """The host's id for a browser, unless it sends Global Privacy Control."""
        if self.visitor is None or request.environ.get("HTTP_SEC_GPC") == "1":
            return None
        try:
            return as_optional_id(self.visitor(request), "A visitor")
        except Exception as error:
            self.hooks.failed("visitor", error)
            return None

    def path(self, request: Request, tail: str) -> str:
        """The path of one of the endpoints, for a link or a redirect."""
        return f"{request.script_root}{self.prefix}{tail}"


class Route(NamedTuple):
    #: Below the prefix. `<name>` stands for one segment, passed to the handler.
    path: str
    methods: tuple[str, ...]
    #: Called as `handler(site, request, **segments)`. It may raise an HTTPException.
    handler: Callable[..., Response]
