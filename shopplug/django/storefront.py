"""Oscar's own pages, given panels and the consent box with no template to edit.

Each page's template is extended at the moment of rendering, so a shop's own
templates and the order of INSTALLED_APPS make no difference.
"""

import json
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.template.backends.django import Template
from django.template.response import SimpleTemplateResponse
from django.urls import get_script_prefix, is_valid_path, reverse
from django.utils import translation
from django.utils.functional import SimpleLazyObject
from django.utils.html import format_html
from django.utils.safestring import SafeString

from shopplug.django.guard import guarded
from shopplug.django.pages import SERVING
from shopplug.django.site import get_hooks, get_shop, shopper_locale, visitor_of
from shopplug.django.templatetags.shopplug import render
from shopplug.hooks.oscar import baskets, changes, consent
from shopplug.phrases import phrases
from shopplug.reminders import restored_address

#: Guests give their address at the first of these. Customers start at the second.
_ASKING = ("checkout:index", "checkout:shipping-address", "checkout:preview")


def serve(
    request: HttpRequest, get_response: Callable[[HttpRequest], HttpResponse]
) -> HttpResponse:
    """Tell shopplug what the request changed, once its transaction is over."""
    with changes.collecting() as changed:
        response = get_response(request)
    name = _view_name(request)
    if response.status_code == 404 and request.method == "POST":
        with guarded("oscar add"):
            response = _add_in_language(request) or response
    if changed:
        visitor = None
        with guarded("visitor"):
            visitor = visitor_of(request)
        with guarded("oscar"):
            changed.report(get_hooks(), request, visitor, shopper_locale())
    if name in _ASKING and request.method == "POST" and response.status_code == 302:
        with guarded("oscar consent"):
            consent.record(get_hooks(), request, visitor_of(request))
    if name == "basket:summary" and isinstance(response, JsonResponse) and _panels():
        # Changing a quantity redraws the basket, and the panel went with the old one.
        with guarded("oscar page"):
            answer = json.loads(response.content)
            answer["content_html"] += _basket_panel(request)
            response.content = json.dumps(answer)
    return response


def _add_in_language(request: HttpRequest) -> HttpResponse | None:
    """Under i18n_patterns, Django's redirect would turn a card's POST into a GET."""
    page = urlsplit(request.headers.get("Referer", "")).path
    path = page.removeprefix(get_script_prefix().rstrip("/"))
    language = translation.get_language_from_path(path) or translation.get_language()
    with translation.override(language):
        found = is_valid_path(f"/{language}{request.path_info}")
        if not (found and found.view_name == "basket:add"):
            return None
        url = reverse("basket:add", args=found.args, kwargs=found.kwargs)
    return HttpResponseRedirect(url, status=307)


def furnish(request: HttpRequest, response: SimpleTemplateResponse) -> None:
    name, context = _view_name(request), response.context_data or {}
    more: dict[str, Any]
    if name == "catalogue:detail" and (product := context.get("product")):
        if product.is_public:
            get_hooks().on_product_page(visitor_of(request), product.pk, n=0)
        if not (_panels() and get_shop().product(product.pk)):
            return
        more = {
            "product": _WithoutHandPicked(lambda: product),
            "shopplug_after": lambda: _panel("shopplug_panel", product.pk),
        }
    elif name == "basket:summary" and _panels():
        more = {"shopplug_after": lambda: _basket_panel(request)}
    elif name in _ASKING and (name == _ASKING[0]) != request.user.is_authenticated:
        if not getattr(settings, "SHOPPLUG_CONSENT_BOX", True):
            return
        more = {"shopplug_box": _box(request)}
        if name == _ASKING[0] and (form := context.get("form")):
            offered = restored_address(get_shop(), visitor_of(request))
            form.initial["username"] = form.initial.get("username") or offered
    else:
        return
    page = response.resolve_template(response.template_name)
    if isinstance(page, Template):
        response.template_name = page.backend.get_template("shopplug/oscar/page.html")
        response.context_data = {**context, **more, "shopplug_page": page}


class _WithoutHandPicked(SimpleLazyObject):
    """They lead the panel, so Oscar's own row of them would show each twice."""

    sorted_recommended_products = ()


def _view_name(request: HttpRequest) -> str:
    return request.resolver_match.view_name if request.resolver_match else ""


def _panels() -> bool:
    return getattr(settings, "SHOPPLUG_PANELS", True)


def _panel(name: str, seed: object) -> str:
    serving = SERVING.get()
    return "" if serving and serving.has_panel else render(name, seed)


def _basket_panel(request: HttpRequest) -> str:
    with guarded("oscar page"):
        return _panel("shopplug_basket_panel", baskets.lines_of(request.basket))
    return ""


def _box(request: HttpRequest) -> SafeString:
    shop = get_shop()
    words = phrases(shopper_locale() or shop.settings.locale, shop.settings.phrases)
    return format_html(
        '<div class="form-group shopplug-consent">'
        '<input type="hidden" name="{}" value="1">'
        '<label><input type="checkbox" name="{}"{}> {}</label></div>',
        consent.ASKED,
        consent.ANSWER,
        " checked" if consent.is_given(shop, request) else "",
        words["checkout.consent"],
    )
