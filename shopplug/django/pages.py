"""The page that Django is serving, as hooks and tags find it."""

from contextvars import ContextVar

from django.http import HttpRequest
from django.middleware.csrf import get_token
from django.utils.functional import cached_property

from shopplug.django.site import base_path, customer_of, has_oscar, visitor_of
from shopplug.web.browsers import is_automated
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
        )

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
