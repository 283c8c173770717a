"""The page that Django is serving, as hooks and tags find it."""

from contextvars import ContextVar
from functools import cached_property

from django.http import HttpRequest
from django.middleware.csrf import get_token

from shopplug.django.bridge import as_werkzeug
from shopplug.django.site import get_site, has_oscar
from shopplug.web.hosts import page_for
from shopplug.widget.page import FINDERS, Page


class Serving:
    def __init__(self, request: HttpRequest) -> None:
        self.request = request
        self.private = False
        #: A template has placed a panel itself.
        self.has_panel = False

    @cached_property
    def page(self) -> Page:
        request = as_werkzeug(self.request)
        return page_for(get_site(), request, self._make_private, self._form_fields)

    def _make_private(self) -> None:
        self.private = True

    def _form_fields(self) -> dict[str, str]:
        quantity = {"quantity": "1"} if has_oscar() else {}
        return {"csrfmiddlewaretoken": get_token(self.request), **quantity}


SERVING: ContextVar[Serving | None] = ContextVar("shopplug.serving", default=None)


def _find_page() -> Page | None:
    if (serving := SERVING.get()) is None:
        return None
    # A signed call is rendered for a page on another host, not for this request.
    match = serving.request.resolver_match
    return None if match and "shopplug" in match.app_names else serving.page


FINDERS.append(_find_page)
