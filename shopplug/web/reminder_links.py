"""Where the links in a reminder lead.

Mail scanners fetch every link, so a GET shows a button and only a POST acts.
"""

from contextlib import suppress
from typing import Any
from urllib.parse import urlencode, urljoin, urlsplit

from flask import redirect, request
from werkzeug import Response

from shopplug.errors import StoreError
from shopplug.hooks.guard import report_failure
from shopplug.records import Restored, Suppressed
from shopplug.reminders.content import Reminder, contents
from shopplug.reminders.display import basket_values, frame, render, tagged
from shopplug.reminders.links import Links
from shopplug.store import addresses, baskets, catalogue
from shopplug.store.baskets import Basket
from shopplug.store.sql import dumps
from shopplug.web.site import current_shop, current_site
from shopplug.widget.display import page_url

_PRIVATE = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Robots-Tag": "noindex",
    "Content-Security-Policy": (
        "default-src 'none'; img-src http: https:; style-src 'unsafe-inline'; "
        "frame-ancestors 'none'"
    ),
}


class _DeadLinkError(Exception):
    def __init__(self, why: str, locale: str) -> None:
        self.why, self.locale = why, locale
        self.status = 404 if why == "invalid" else 410


def unsubscribe(token: str) -> Response:
    """The POST is RFC 8058's one click too: no cookie, no redirect, no second step."""
    shop = current_shop()
    if (found := Links(shop).read_unsubscribe(token)) is None:
        return _page(frame(shop.settings, shop.settings.locale), "invalid", 404)
    key, locale = found
    values = frame(shop.settings, locale)
    if request.method != "POST":
        return _page(values, "unsubscribe", button="email.unsubscribe")
    try:
        shop.record(Suppressed(at=shop.clock(), key=key, why="unsubscribed"))
    except StoreError as error:
        report_failure(shop, "unsubscribe", error)
        return _page(values, "unsubscribe", 503, "trouble", "email.unsubscribe")
    return _page(values, "unsubscribed", text="no_more")


def restore(token: str) -> Response:
    shop, settings = current_shop(), current_shop().settings
    try:
        basket, reminder = _open(token)
    except _DeadLinkError as dead:
        return _page(frame(settings, dead.locale), dead.why, dead.status)
    values = basket_values(settings, reminder)
    if not (_recovery_url(basket) or current_site().restore or settings.restore_url):
        return _page(values, "basket", text="by_hand")
    if request.method != "POST":
        return _page(values, "basket", button="page.restore")
    began, site = shop.clock(), current_site()
    try:
        url = _destination(token, basket, reminder)
    except Exception as error:
        report_failure(shop, "restore", error)
        return _page(values, "basket", 503, "trouble", "page.restore")
    try:
        said = Restored(at=shop.clock(), basket=basket.id, began=began)
        # At its own recovery URL the platform keeps the basket's id.
        if not _recovery_url(basket):
            said.lines, said.visitor = (
                reminder.lines,
                site.restore and site.hosts_visitor(),
            )
        shop.record(said)
    except StoreError as error:
        report_failure(shop, "restore", error)
    response = redirect(
        tagged(url, settings) if "pressed" in request.form else url, 303
    )
    response.headers.update(_PRIVATE)
    return response


def restore_lines(token: str) -> Response:
    """For a shop on another host, which was sent the token at RESTORE_URL."""
    try:
        basket, reminder = _open(token)
    except _DeadLinkError as dead:
        body = dumps({"error": dead.why})
        return Response(body, dead.status, _PRIVATE, mimetype="application/json")
    names = ("product_id", "variant", "quantity", "options")
    lines = [{name: getattr(line, name) for name in names} for line in reminder.lines]
    with current_shop().store.read() as db:
        email = addresses.recipient(db, basket.address_key).email
    body = dumps({"lines": lines, "basket_id": basket.basket_id, "email": email})
    return Response(body, 200, _PRIVATE, mimetype="application/json")


def _open(token: str) -> tuple[Basket, Reminder]:
    shop = current_shop()
    if (found := Links(shop).read_restore(token)) is None:
        raise _DeadLinkError("invalid", shop.settings.locale)
    number, expired = found
    with shop.store.read() as db:
        basket = baskets.get(db, number)
    if basket is None:
        raise _DeadLinkError("expired", shop.settings.locale)
    reminder = contents(shop, basket)
    if expired or basket.closed_by or not reminder.lines:
        why = "expired" if expired else "ordered" if basket.closed_by else "nothing"
        raise _DeadLinkError(why, reminder.locale)
    return basket, reminder


def _recovery_url(basket: Basket) -> str:
    url = basket.recovery_url or ""
    return url if url.startswith(("https://", "http://", "/")) else ""


def _destination(token: str, basket: Basket, reminder: Reminder) -> str:
    if url := _recovery_url(basket):
        return url
    if fill := current_site().restore:
        return fill(request, reminder.lines)
    parts = urlsplit(current_shop().settings.restore_url)
    query = "&".join(filter(None, [parts.query, urlencode({"token": token})]))
    return parts._replace(query=query).geturl()


def _home() -> str:
    """The shop's front page. Without SHOP_URL, its products' addresses tell."""
    shop = current_shop()
    if shop.settings.shop_url:
        return shop.settings.shop_url
    url = None
    with suppress(StoreError), shop.store.read() as db:
        url = next((url for _, url in catalogue.urls(db, -1)), None)
    return urljoin(page_url("", url, shop.settings), "/")


def _page(
    values: dict[str, Any],
    heading: str,
    status: int = 200,
    text: str = "",
    button: str = "",
) -> Response:
    words = values["words"]
    said = {
        "shop_url": tagged(_home(), current_shop().settings),
        "heading": words[f"page.{heading}"],
        "text": text and words[f"page.{text}"],
        "button": button and words[button],
    }
    html = render(current_shop().settings, "reminder_page.html", values | said)
    return Response(html, status, _PRIVATE, mimetype="text/html")
