"""The template tags, free of any template language: for Jinja and Django alike."""

from typing import Any

from markupsafe import Markup

from shopplug.errors import InputError
from shopplug.ranking import Query
from shopplug.shop import Shop
from shopplug.values import Id, as_optional_id
from shopplug.widget import markup
from shopplug.widget.builder import Builder
from shopplug.widget.finishing import for_now
from shopplug.widget.markup import Presentation
from shopplug.widget.page import current_page
from shopplug.widget.query import query_for

#: Each tag's name, and the query that its arguments stand for.
TAGS: dict[str, Any] = {
    "shopplug_panel": query_for,
    "shopplug_basket_panel": lambda basket=(), n=8, **options: query_for(
        None, n, basket=basket or (), **options
    ),
    "shopplug_checkout_panel": lambda basket=(), n=8, **options: query_for(
        None, n, basket=basket or (), placement="checkout", **options
    ),
    "shopplug_replacement_panel": lambda product, n=8, **options: query_for(
        product, n, kind="replacement", **options
    ),
}


def render_tag(builder: Builder, name: str, /, *given: Any, **options: Any) -> Markup:
    """A tag's HTML. It never raises."""
    try:
        return Markup(_render(builder, name, given, **options))
    except Exception as error:
        builder.on_failure("tag", error)
        return Markup()


def render_panel(shop: Shop, product: Id | None = None, **options: Any) -> Markup:
    """`shopplug_panel` for plain Python, as in a newsletter. A mistake raises."""

    def fail(kind: str, error: Exception) -> None:
        raise error

    return render_tag(Builder(shop, fail), "shopplug_panel", product, **options)


def _render(
    builder: Builder,
    name: str,
    given: tuple[Any, ...],
    /,
    deferred: bool = False,
    nonce: str | None = None,
    **options: Any,
) -> str:
    drawn = {one: options.pop(one) for one in Presentation._fields if one in options}
    shown, page = Presentation(**drawn).checked(), current_page()
    named = options.pop("visitor", ...)
    query = TAGS[name](*given, **options)
    if deferred:
        personal = query.viewed or query.customer or named is not ...
        if personal or query.method or shown.layout == "email":
            said = "A deferred tag takes no method, viewed, visitor, customer or email."
            builder.on_failure("tag", InputError(said))
        return _deferred(builder, query, shown, nonce)
    visitor = as_optional_id(
        page and page.visitor() if named is ... else named, "A visitor"
    )
    builder.follow(visitor)

    def own() -> str:
        try:
            visit = builder.visit(visitor)
            panel = builder.panel(builder.with_session(query, visit), visit)
            html = panel.render(**drawn, nonce=nonce)
            if builder.arm(visitor) == "none" and shown.layout != "email":
                # With no panel, views must still be reported for the arms to compare.
                silent = markup.element(query, shown, rendered="")
                return silent + builder.scripts(nonce)
        except Exception as error:
            builder.on_failure("tag", error)
            return ""
        return str(html)

    if not page or query.customer or (visitor and named is not ...):
        return own()
    is_email = shown.layout == "email"
    is_known = visitor or (page.customer and page.customer())
    if page.is_sent and is_known and not is_email:
        return _deferred(builder, query, shown, nonce)
    # A panel about no product may yet turn out to be on a product's page.
    may_change = is_known or builder.shop.settings.add_url or not query.seeds
    if is_email or page.is_sent or not may_change:
        return builder.panel(query).render(**drawn, nonce=nonce)
    common = builder.panel(query, kept=True)
    before = len(page.shown)
    html = str(common.render(**drawn, nonce=nonce, counted=False))
    return for_now(page, html, page.shown[before:], own)


def _deferred(
    builder: Builder, query: Query, shown: Presentation, nonce: str | None
) -> str:
    shown = shown._replace(locale=shown.locale or builder.shop.settings.locale)
    return markup.element(query, shown) + builder.scripts(nonce)
