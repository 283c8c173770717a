"""The one way from a query to HTML, for hooks, tags and endpoints alike."""

import threading
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import NamedTuple

from jinja2 import BaseLoader

from shopplug.experiment import LAYOUTS
from shopplug.history import SESSION_GAP
from shopplug.ranking import Query
from shopplug.ranking.snapshot import Snapshot
from shopplug.recommendation import (
    BASKET_METHODS,
    METHODS,
    PERSONAL_KINDS,
    Recommendation,
)
from shopplug.records import Shown, SignedIn
from shopplug.shop import Shop
from shopplug.store import customers, events, tickets
from shopplug.values import as_optional_id
from shopplug.widget import assets, markup
from shopplug.widget.cache import Drawn, PanelCache
from shopplug.widget.markup import Presentation
from shopplug.widget.page import current_page
from shopplug.widget.panel import OnFailure, Panel
from shopplug.widget.query import product_of


class Visit(NamedTuple):
    #: The id under which what they do is kept.
    visitor: str | None = None
    #: Whose orders their panels draw on.
    customer: str | None = None


STRANGER = Visit()


class Builder:
    def __init__(self, shop: Shop, on_failure: OnFailure) -> None:
        self.shop = shop
        self.on_failure = on_failure
        self._cache: PanelCache | None = None
        self._latest: tuple[object, Snapshot] | None = None
        self._drawing = threading.RLock()

    def version(self) -> Snapshot:
        """As `Ranker.version`, but it asks the shop's file only after the bell."""
        heard, latest = self.shop.store.bell.heard(), self._latest
        if not (latest and latest[0] == heard and self.shop.clock() < latest[1].until):
            latest = self._latest = heard, self.shop.ranker.version()
        return latest[1]

    def visit(self, visitor: str | None) -> Visit:
        """Who a visitor is. Only the shop's server may name one."""
        page, customer = current_page(), None
        with self.shop.store.read() as db:
            if visitor and customers.signed_in(db, visitor):
                visitor = customers.visitor_behind(db, visitor)
                customer = customers.signed_in(db, visitor)
        if page and page.is_shared:
            customer = None
        elif page and page.customer:
            customer = as_optional_id(page.customer(), "A customer")
        return Visit(visitor, customer)

    def panel(self, query: Query, visit: Visit = STRANGER, kept: bool = False) -> Panel:
        """One that may be `kept` for others has no shopper's token in its forms."""
        own, page = product_of(query), current_page()
        if own and page and query.placement == "product":
            page.shown.append(own)
        if visit.customer and query.kind in PERSONAL_KINDS and not query.customer:
            query = query._replace(customer=visit.customer)
        return _ShopPanel(self, query, visit.visitor, kept)

    def follow(self, visitor: str | None) -> None:
        """Sign a visitor in or out, as the host's own accounts have.

        Call it before recording or reading what they do, lest it be the last user's.
        """
        page = current_page()
        if not (visitor and page and page.customer) or page.automated:
            return
        if page.is_from(visitor) and self.shop.settings.remember_customers:
            customer = as_optional_id(page.customer(), "A customer")
            with self.shop.store.read() as db:
                behind = customers.visitor_behind(db, visitor)
                name = customer and customers.stored_name(db, customer)
                known = customers.signed_in(db, behind) == name
            if not known:
                at = self.shop.clock()
                self.shop.record(SignedIn(at=at, visitor=visitor, customer=customer))

    def arm(self, visitor: str | None) -> str | None:
        """The visitor's arm of the running experiment. Strangers are outside it."""
        experiment = self.version().controls.experiment if visitor else None
        return experiment.arm(visitor) if experiment and visitor else None

    def with_session(self, query: Query, visit: Visit) -> Query:
        """Add what the visitor has looked at, and leave out what they just removed."""
        if not (visitor := visit.visitor):
            return query
        now, viewed, removed = self.shop.clock(), query.viewed, []
        ever = query.kind == "recently_viewed"
        with self.shop.store.read() as db:
            if not (viewed or query.basket):
                seen = events.viewed(db, visitor, 0 if ever else now - SESSION_GAP, now)
                viewed = tuple(one for one in seen if one not in query.seeds)
            if not ever:
                removed = events.removed(db, visitor, now - SESSION_GAP)
        return query._replace(viewed=viewed, exclude=(*query.exclude, *removed))

    def cards(self, query: Query, arm: str | None = None) -> list[Recommendation]:
        """Raises ShopPlugError, as `Shop` does."""
        if arm == "none" or query.n == 0:
            return []
        fits = arm in METHODS and (query.basket or arm not in BASKET_METHODS)
        if fits and query.method is None and query.kind == "auto":
            query = query._replace(method=arm)
        return self.shop.ranker.recommend(query)

    def section(self, query: Query, shown: Presentation) -> str:
        return self.draw(query, shown).html

    def draw(
        self,
        query: Query,
        shown: Presentation,
        arm: str | None = None,
        templates: BaseLoader | None = None,
        form_fields: Mapping[str, str] | None = None,
        found: list[Recommendation] | None = None,
    ) -> Drawn:
        """The query's cards as HTML; nothing if there are none. Records nothing."""
        version = self.version()
        if (fitted := shown.fit(query, version.settings.currency)) != query:
            query, found = fitted, None
        if arm in LAYOUTS and shown.layout in LAYOUTS:
            shown = shown._replace(layout=arm)
        rest = self.shop, version.settings, templates, form_fields or {}
        # Threads that draw at once only lose time by handing over the interpreter.
        # A fork waits for `read`, so no child finds the lock held.
        with self.shop.store.read(), self._drawing:
            found = found or self.cards(query, arm)
            html = markup.section(found, query, shown, *rest) if found else ""
        # A bundle shows the page's own price too.
        priced = None if shown.layout == "bundle" else found
        is_passing = len(query.seeds + query.viewed) > 1
        return Drawn(html, version.basis(query, priced), is_passing)

    def cached(
        self, key: Hashable, draw: Callable[[], Drawn], version: Snapshot | None = None
    ) -> bytes:
        """What `draw` gives. The key must hold all that it depends on but the shop."""
        version, cache = version or self.version(), self._cache
        if not (cache and cache.suits(version)):
            cache = self._cache = PanelCache(version)
        return cache.html(version, key, draw)

    def warm_up(self, templates: BaseLoader | None) -> None:
        """Load the catalogue, the model and the template, so that no shopper waits."""
        try:
            self.draw(Query(()), Presentation(), templates=templates)
        except Exception as error:
            self.on_failure("start-up", error)

    def scripts(self, nonce: str | None) -> str:
        """The tags that load the widget, if it is known where a browser finds it."""
        if page := current_page():
            return assets.script_tags(page.base, nonce)
        settings = self.shop.settings
        return settings.public_url and assets.script_tags(settings.endpoints_url, nonce)


class _ShopPanel(Panel):
    def __init__(
        self, builder: Builder, query: Query, visitor: str | None, kept: bool
    ) -> None:
        super().__init__(query, visitor, builder.on_failure)
        self._builder, self._excluded, self._kept = builder, query.exclude, kept

    def _find(self) -> list[Recommendation]:
        self._arm = self._builder.arm(self.visitor)
        return self._builder.cards(self.query, self._arm)

    def _draw(self, shown: Presentation, nonce: str | None, counts: bool) -> str:
        builder, page = self._builder, current_page()
        sells = builder.version().settings.add_url and shown.layout != "email"
        fields = page.form_fields() if page and sells else {}
        if page and fields:
            page.make_private()
        templates = page.templates if page else None
        key = (self.query, shown, self._arm, templates)
        # Form fields hold one shopper's token.
        if (fields and not self._kept) or self.query.customer:
            inside = builder.draw(*key, fields, self._cards).html
        else:
            inside = builder.cached(key, partial(builder.draw, *key)).decode()
        ticket = self._count() if counts and inside else None
        if shown.layout == "email" or not inside:
            return inside
        # It names no cards of the page's other panels, which may be personal.
        asked = self.query._replace(exclude=self._excluded)
        element = markup.element(asked, shown, inside, rendered="", ticket=ticket)
        # A page waits for a linked stylesheet, so only its own server is linked to.
        style = assets.style_tag(page.base if page else None, nonce)
        return style + element + builder.scripts(nonce)

    def _count(self) -> str | None:
        """Record the impression; give the ticket that ties clicks to its visitor."""
        shop = self._builder.shop
        try:
            at, visitor, placement = shop.clock(), self.visitor, self.query.placement
            cards = [(card.product.id, card.source) for card in self]
            shop.record(Shown(at=at, visitor=visitor, placement=placement, cards=cards))
            if not visitor:
                return None
            with shop.store.read() as db:
                return tickets.ticket(db, at, visitor)
        except Exception as error:
            self._on_failure("impression", error)
            return None
