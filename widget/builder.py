"""The one way from an ask to a panel, for hooks, tags and endpoints alike."""

from shopplug.experiment import LAYOUTS
from shopplug.history import SESSION_GAP
from shopplug.recommendation import BASKET_METHODS, METHODS, Recommendation
from shopplug.shop import Shop
from shopplug.store import events, panels
from shopplug.widget import markup
from shopplug.widget.ask import Ask, Look
from shopplug.widget.cache import Fragments
from shopplug.widget.page import current_page
from shopplug.widget.panel import OnFailure, Panel


class Builder:
    def __init__(self, shop: Shop, on_failure: OnFailure) -> None:
        self.shop = shop
        self.on_failure = on_failure
        self.fragments: Fragments[str] = Fragments()

    def panel(self, ask: Ask, visitor: str | None = None) -> Panel:
        return _ShopPanel(self, ask, visitor)

    def arm(self, visitor: str | None) -> str | None:
        """The visitor's arm of the running experiment. Strangers are outside it."""
        experiment = self.shop.experiment if visitor else None
        return experiment.arm(visitor) if experiment and visitor else None

    def with_visit(self, ask: Ask, visitor: str | None) -> Ask:
        """Add what the visitor has looked at. Only the shop's server may name them."""
        if not visitor or ask.viewed or ask.basket is not None:
            return ask
        since = 0 if ask.kind == "recently_viewed" else self.shop.clock() - SESSION_GAP
        with self.shop.store.read() as db:
            viewed = events.viewed(db, visitor, since)
        return ask._replace(viewed=tuple(one for one in viewed if one != ask.product))

    def cards(self, ask: Ask, arm: str | None) -> list[Recommendation]:
        """Raises ShopPlugError, as `Shop` does."""
        if arm == "none" or ask.n == 0:
            return []
        method = ask.method
        fits = arm in METHODS and (ask.basket is not None or arm not in BASKET_METHODS)
        if fits and method is None and ask.kind == "auto":
            method = arm
        if ask.basket is None:
            return self.shop.recommend(
                ask.product,
                ask.n,
                viewed=ask.viewed,
                kind=ask.kind,
                method=method,
                exclude=ask.exclude,
                placement=ask.place,
            )
        return self.shop.recommend_for_basket(
            ask.basket,
            ask.n,
            kind=ask.kind,
            method=method,
            exclude=(*ask.exclude, ask.product) if ask.product else ask.exclude,
            placement=ask.place,
            total=ask.total,
        )

    def warm_up(self) -> None:
        """Load the catalogue, the model and the template, so that no shopper waits."""
        try:
            cards, settings = self.shop.recommend(), self.shop.settings
            markup.section(cards, Ask(), Look(), settings, None, {})
        except Exception as error:
            self.on_failure("start-up", error)

    def base(self) -> str | None:
        """Where a browser finds the endpoints, if that is known."""
        if page := current_page():
            return page.base
        public = self.shop.settings.public_url
        return f"{public}/shopplug" if public else None


def look_in(arm: str | None, look: Look) -> Look:
    return look._replace(layout=arm) if arm and arm in LAYOUTS else look


class _ShopPanel(Panel):
    def __init__(self, builder: Builder, ask: Ask, visitor: str | None) -> None:
        super().__init__(ask, visitor, builder.on_failure)
        self._builder = builder
        self._arm: str | None = None

    def _find(self) -> list[Recommendation]:
        builder, ask, page = self._builder, self.ask, current_page()
        version = builder.shop.ranker.version()
        if version != builder.fragments.version:
            builder.fragments = Fragments(version)
        # Held from now, so that old cards are never cached under a newer version.
        self._fragments = builder.fragments
        self._arm = builder.arm(self.visitor)
        if page and page.shown:
            ask = ask._replace(exclude=(*ask.exclude, *page.shown))
        return builder.cards(ask, self._arm)

    def _draw(self, look: Look, nonce: str | None, counts: bool) -> str:
        if not self._cards:
            return ""
        look, base = look_in(self._arm, look), self._builder.base()
        inside = self._section(look)
        ticket = self._count() if counts else None
        element = markup.element(self.ask, look, inside, rendered="", ticket=ticket)
        return markup.style(base, nonce) + element + markup.script(base, nonce)

    def _section(self, look: Look) -> str:
        page, settings = current_page(), self._builder.shop.settings
        templates = page.templates if page else None
        fields = page.form_fields() if page and settings.add_url else {}
        cards = [(card.product.id, card.source, card.because) for card in self._cards]
        key = (*cards, self.ask.place, self.ask.kind, look, templates, bool(fields))
        if (html := self._fragments.get(key)) is None:
            html = markup.section(
                self._cards, self.ask, look, settings, templates, fields
            )
            if page and fields:
                page.make_private()
            else:
                self._fragments.put(key, html, 2 * len(html))
        return html

    def _count(self) -> str | None:
        """Record the impression; give the ticket that ties clicks to its visitor."""
        shop = self._builder.shop
        try:
            at = shop.clock()
            shop.store.soon(
                panels.record_impression,
                at=at,
                visitor=self.visitor,
                placement=self.ask.place,
                cards=[[card.product.id, card.source] for card in self._cards],
            )
            return (
                panels.ticket(shop.store.db, at, self.visitor) if self.visitor else None
            )
        except Exception as error:
            self._on_failure("impression", error)
            return None
