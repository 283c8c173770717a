"""What an endpoint is, and what it is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from werkzeug import Request, Response

from shopplug.history import Line
from shopplug.hooks import Hooks
from shopplug.shop import Shop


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
    #: Room for endpoints' caches and rate limits, by module name.
    state: dict[str, Any] = field(default_factory=dict)
    hooks: Hooks = field(init=False)

    def __post_init__(self) -> None:
        self.hooks = Hooks(self.shop)

    def path(self, request: Request, tail: str) -> str:
        """The path of one of the endpoints, for a link or a redirect."""
        return f"{request.script_root}{self.prefix}{tail}"


class Route(NamedTuple):
    #: Below the prefix. `<name>` stands for one segment, passed to the handler.
    path: str
    methods: tuple[str, ...]
    #: Called as `handler(site, request, **segments)`. It may raise an HTTPException.
    handler: Callable[..., Response]
