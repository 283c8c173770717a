"""How the dashboard's pages are drawn and its forms read."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from functools import partial, wraps
from typing import Any
from zoneinfo import ZoneInfo

from flask import Response, g, request, url_for
from itsdangerous import BadData, URLSafeSerializer
from jinja2 import Environment, PackageLoader
from markupsafe import Markup, escape

from shopplug.errors import InputError
from shopplug.evaluation import tables
from shopplug.evaluation.period import ago
from shopplug.evaluation.report import SIMULATED, is_simulated
from shopplug.web.admin.access import Access, set_cookie
from shopplug.web.admin.setting_forms import LABELS
from shopplug.web.site import current_shop, current_site
from shopplug.widget import display

View = Callable[..., Response]
_MESSAGE = "shopplug_message"


def day(iso: str) -> str:
    return f"{date.fromisoformat(iso):%d %b}".lstrip("0")


def _prose(text: str) -> Markup:
    """A message written for the terminal, with its `commands` set as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _without_flags(text: str) -> str:
    """The importer's advice, for a page that has fields in place of flags."""
    return re.sub(
        r"(pass )?--(encoding|sheet|column)\b",
        lambda flag: f"{'set ' if flag[1] else ''}“{flag[2].capitalize()}” below",
        text,
    )


#: Apart from the host application's, whose filters and templates are its own.
jinja = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    auto_reload=False,
    cache_size=-1,
    trim_blocks=True,
    lstrip_blocks=True,
)
jinja.filters.update(
    number="{:,.0f}".format, prose=_prose, day=day, without_flags=_without_flags
)
jinja.globals.update(tables=tables, url_for=url_for, setting_labels=LABELS)


def access() -> Access:
    return g.shopplug_access


def field(name: str) -> str:
    return request.form.get(name, "").strip()


def page(template: str, status: int = 200, **context: Any) -> Response:
    shop, message = current_shop(), None
    settings, now = shop.settings, shop.clock()
    zone = ZoneInfo(settings.timezone)
    with suppress(BadData):
        message = _messages().loads(request.cookies.get(_MESSAGE, ""))
    html = jinja.get_template(f"{template}.html").render(
        shop_name=settings.shop_name,
        locale=settings.locale,
        money=lambda amount, code: display.money(
            amount, code or settings.currency, settings.locale
        ),
        image_url=partial(display.image_url, settings=settings),
        product_url=partial(display.product_url, settings=settings),
        ago=lambda at: ago(now - at),
        date=lambda at: f"{datetime.fromtimestamp(at, zone):%d %b %Y}".lstrip("0"),
        csrf=access().csrf_token,
        granted=access().granted,
        has_login=current_site().is_admin is None,
        simulated=is_simulated(shop) and SIMULATED,
        form=request.form,
        message=message,
        **context,
    )
    response = Response(html, status, mimetype="text/html")
    access().remember_browser(response)
    if message:
        set_cookie(response, _MESSAGE, "", 0)
    return response


def go(endpoint: str, message: str = "", **query: Any) -> Response:
    """Redirect, with a sentence for the next page to show."""
    response = Response(None, 303, {"Location": url_for(endpoint, **query)})
    if message:
        set_cookie(response, _MESSAGE, _messages().dumps(message[:300]), 60)
    return response


def _messages() -> URLSafeSerializer:
    # Not Flask's flash, which needs the host's session and would show in its pages.
    return URLSafeSerializer(access().key, _MESSAGE)


def form_of(show: View) -> Callable[[View], View]:
    """A mistake in the form shows its page again, with what was typed."""

    def decorate(change: View) -> View:
        @wraps(change)
        def view() -> Response:
            try:
                return change()
            except InputError as error:
                return show(status=400, error=str(error))

        return view

    return decorate
