"""Every endpoint, for `path("shopplug/", include("shopplug.django.urls"))`."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from shopplug.django.bridge import as_django, as_werkzeug
from shopplug.django.site import get_site
from shopplug.errors import ShopPlugError
from shopplug.hooks.guard import log
from shopplug.web.routes import ROUTES, respond


def _view(tail: str) -> Callable[..., HttpResponse]:
    routes = {m: route for route in ROUTES if route.path == tail for m in route.methods}

    # Callers bring a signature or a token of their own, never Django's.
    @csrf_exempt
    def view(request: HttpRequest, **segments: str) -> HttpResponse:
        route = routes.get("GET" if request.method == "HEAD" else request.method)
        if route is None:
            return HttpResponseNotAllowed(routes)
        try:
            site = get_site()
        except ShopPlugError as error:
            log.error("%s failed: %s", tail, error)
            return HttpResponse("Try again shortly.\n", "text/plain", 503)
        return as_django(respond(route, site, as_werkzeug(request), **segments))

    # For LoginRequiredMiddleware. The dashboard has its own check.
    view.login_required = False
    return view


app_name = "shopplug"
urlpatterns = [
    path(tail[1:], _view(tail), name=tail[1:])
    for tail in dict.fromkeys(route.path for route in ROUTES)
]
