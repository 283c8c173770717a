"""The template tags, free of any template language: for Jinja and Django alike."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

from markupsafe import Markup

from shopplug.history import Line, as_lines
from shopplug.values import Amount, Id, as_amount, as_id, as_optional_id
from shopplug.widget import markup
from shopplug.widget.ask import Ask, Look
from shopplug.widget.builder import Builder
from shopplug.widget.page import current_page

Basket = Iterable[Id | Line]
_FROM_PAGE = object()


def _guarded(tag: Callable[..., str]) -> Callable[..., Markup]:
    @wraps(tag)
    def guarded(self: "Tags", *given: Any, **options: Any) -> Markup:
        try:
            return Markup(tag(self, *given, **options))
        except Exception as error:
            self._builder.on_failure("tag", error)
            return Markup()

    return guarded


class Tags:
    """Each tag takes the options of `_render`, gives HTML, and never raises."""

    NAMES = ("panel", "basket_panel", "replacement_panel", "checkout_panel")

    def __init__(self, builder: Builder) -> None:
        self._builder = builder

    @_guarded
    def panel(self, product: Id | None = None, n: int = 8, **options: Any) -> str:
        """For a product page or, without a product, for any other page."""
        return self._render(product=product, n=n, **options)

    @_guarded
    def basket_panel(self, basket: Basket = (), n: int = 8, **options: Any) -> str:
        return self._render(basket=basket or (), n=n, **options)

    @_guarded
    def replacement_panel(self, product: Id, n: int = 8, **options: Any) -> str:
        """Substitutes for a product that was removed or has sold out."""
        return self._render(product=product, n=n, kind="replacement", **options)

    @_guarded
    def checkout_panel(self, basket: Basket = (), n: int = 8, **options: Any) -> str:
        return self._render(basket=basket or (), n=n, placement="checkout", **options)

    def _render(
        self,
        *,
        n: int,
        product: Id | None = None,
        basket: Basket | None = None,
        viewed: Iterable[Id] = (),
        kind: str = "auto",
        method: str | None = None,
        exclude: Iterable[Id] = (),
        placement: str | None = None,
        total: Amount | None = None,
        visitor: object = _FROM_PAGE,
        title: str | None = None,
        layout: str = "grid",
        locale: str | None = None,
        deferred: bool = False,
        nonce: str | None = None,
    ) -> str:
        builder, page = self._builder, current_page()
        ask = Ask(
            as_optional_id(product, "A product id"),
            None if basket is None else tuple(as_lines(basket)),
            _ids(viewed),
            n,
            kind,
            method,
            _ids(exclude),
            placement,
            None if as_amount(total) is None else str(total),
        )
        look = Look(title, layout, locale).checked()
        if deferred:
            look = look._replace(locale=look.locale or builder.shop.settings.locale)
            return markup.element(ask, look) + markup.script(builder.base(), nonce)
        if visitor is _FROM_PAGE:
            visitor = page.visitor() if page else None
        known = as_optional_id(visitor, "A visitor")
        panel = builder.panel(builder.with_visit(ask, known), known)
        html = panel.render(title=title, layout=layout, locale=locale, nonce=nonce)
        if builder.arm(known) == "none":
            # With no panel, views must still be reported for the arms to compare.
            silent = markup.element(ask, look, rendered="")
            return silent + markup.script(builder.base(), nonce)
        return html


def _ids(ids: Iterable[Id]) -> tuple[str, ...]:
    return tuple(map(as_id, [ids] if isinstance(ids, str | int) else ids or ()))
