"""The page that Django is serving, as hooks and tags find it."""

import gzip
from contextvars import ContextVar

from django.http import HttpRequest, HttpResponse
from django.http.response import ResponseHeaders
from django.middleware.csrf import get_token
from django.utils.functional import cached_property
from django.utils.text import compress_string

from shopplug.django.site import base_path, customer_of, has_oscar, visitor_of
from shopplug.web.browsers import is_automated
from shopplug.widget.finishing import can_finish, finish
from shopplug.widget.page import FINDERS, Page


class Serving:
    def __init__(self, request: HttpRequest) -> None:
        self.request = request
        self.private = False
        #: A template has placed a panel itself.
        self.has_panel = False

    @cached_property
    def page(self) -> Page:
        return Page(
            base_path(),
            is_automated(self.request.META),
            lambda: visitor_of(self.request),
            form_fields=self._form_fields,
            make_private=self._make_private,
            customer=lambda: customer_of(self.request),
            has_cookies=bool(self.request.COOKIES),
            carried=self._carried,
            is_staff=lambda: getattr(self._user, "is_staff", False),
        )

    def finished(self, response: HttpResponse) -> HttpResponse:
        kind = response.get("Content-Type", "")
        if response.streaming or not can_finish(kind):
            return response
        page, body = vars(self).get("page"), response.content
        # As by `gzip_page`.
        is_zipped = page and page.slots and response.get("Content-Encoding") == "gzip"
        body = gzip.decompress(body) if is_zipped else body
        if (finished := finish(page, body, kind, response.charset)) == body:
            return response
        if is_zipped:
            finished = compress_string(finished, max_random_bytes=100)
        # The view may be keeping this very response. `copy` would drop its context.
        own = object.__new__(type(response))
        vars(own).update(vars(response), headers=ResponseHeaders(response.headers))
        own.content = finished
        if "Content-Length" in own:
            own["Content-Length"] = len(finished)
        return own

    @property
    def _user(self) -> object:
        return getattr(self.request, "user", None)

    def _carried(self) -> list[object]:
        session = getattr(self.request, "session", {})
        own = visitor_of(self.request), getattr(self._user, "email", None)
        return [*self.request.COOKIES.values(), *session.values(), *filter(None, own)]

    def _make_private(self) -> None:
        self.private = True
        # `cache_page` stores a view's answer before any middleware can mark it.
        vars(self.request)["_cache_update_cache"] = False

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
