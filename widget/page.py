"""The page being served, as far as a hook or a tag needs to know it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from jinja2 import BaseLoader

from shopplug.values import as_optional_id


class Slot(NamedTuple):
    """A stranger's panel that stands in until the page is finished."""

    mark: str
    products: list[str]
    draw: Callable[[], str]


@dataclass
class Page:
    """A framework's extension makes one for each request, when first asked."""

    #: Where the endpoints are mounted, such as /shopplug.
    base: str | None
    #: A crawler or a prefetch: it is served, and nothing is recorded.
    automated: bool = False
    #: The host's id for this visitor, for tags that are not given one.
    visitor: Callable[[], object] = lambda: None
    #: The host's own templates, searched for `shopplug/panel.html`.
    templates: BaseLoader | None = None
    #: Hidden fields for add-to-basket forms, such as a CSRF token.
    form_fields: Callable[[], Mapping[str, str]] = dict
    #: Called once the page depends on its visitor, to keep it from shared caches.
    make_private: Callable[[], object] = lambda: None
    #: Gives who is signed in, if anyone. None where the host has no accounts.
    customer: Callable[[], object] | None = None
    #: The page's own product and those of its panels. Later ones leave them out.
    shown: list[str] = field(default_factory=list)
    #: A shopper's request brings their session. A payment provider's does not.
    has_cookies: bool = False
    #: The host will keep this page for others, whatever its headers say.
    is_shared: bool = False
    #: Its response is being streamed, so what a tag writes is final.
    is_sent: bool = False
    slots: list[Slot] = field(default_factory=list)
    #: The request's cookies, its session's values and the signed-in user's address.
    carried: Callable[[], Iterable[object]] = tuple
    is_staff: Callable[[], object] = lambda: False

    def is_from(self, visitor: str | None) -> bool:
        """Whether the request tells who is signed in at this visitor's browser."""
        if self.customer is None:
            return False
        if own := as_optional_id(self.visitor(), "A visitor"):
            return own == visitor
        return self.has_cookies or bool(self.customer())

    def is_buyers(self, visitor: str | None, email: str | None) -> bool:
        """Whether an order may be taken for this request's own, as the staff's is not.

        Where it names a visitor or an address, the request must carry one of them.
        """
        if not (self.customer and self.is_from(visitor)):
            return False
        if self.visitor() or not (customer := self.customer()):
            return True
        named = {one.lower() for one in (visitor, email) if one}
        carried = {str(one).lower() for one in (customer, *self.carried())}
        return bool(named & carried) if named else not self.is_staff()


#: One for each framework in use. Each gives None outside its own requests.
FINDERS: list[Callable[[], Page | None]] = []


def current_page() -> Page | None:
    for find in FINDERS:
        if page := find():
            return page
    return None


def private(cache_control: str | None) -> str:
    """A Cache-Control header that keeps what it said, except that it may be shared."""
    parts = [part.strip() for part in (cache_control or "").split(",")]
    shared = ("public", "private", "s-maxage")
    return ", ".join(["private", *(p for p in parts if p and not p.startswith(shared))])
