from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.template.response import SimpleTemplateResponse

from shopplug.django.guard import guarded
from shopplug.django.pages import SERVING, Serving
from shopplug.django.site import has_oscar
from shopplug.widget.page import private


class ShopPlugMiddleware:
    """Lets hooks and tags see the request. It goes last in MIDDLEWARE."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        self.storefront = None
        if has_oscar():
            from shopplug.django import storefront

            self.storefront = storefront

    def __call__(self, request: HttpRequest) -> HttpResponse:
        serving = Serving(request)
        token = SERVING.set(serving)
        try:
            if self.storefront:
                response = self.storefront.serve(request, self.get_response)
            else:
                response = self.get_response(request)
            with guarded("tag"):
                response = serving.finished(response)
        finally:
            SERVING.reset(token)
        if serving.private:
            response["Cache-Control"] = private(response.get("Cache-Control"))
        return response

    def process_template_response(
        self, request: HttpRequest, response: SimpleTemplateResponse
    ) -> SimpleTemplateResponse:
        if self.storefront:
            with guarded("oscar page"):
                self.storefront.furnish(request, response)
        return response
