"""The endpoints, for `path("shopplug/", include("shopplug.django.urls"))`."""

from django.http import HttpRequest, HttpResponse
from django.urls import re_path
from django.views.decorators.csrf import csrf_exempt
from werkzeug.test import run_wsgi_app

from shopplug.django.site import REQUEST, get_app
from shopplug.errors import ShopPlugError
from shopplug.hooks.guard import log


# Callers bring a signature or a token of their own, never Django's.
@csrf_exempt
def endpoints(request: HttpRequest, tail: str) -> HttpResponse:
    """Hand the request to the Flask application. Under ASGI, META imitates WSGI."""
    try:
        app = get_app()
    except ShopPlugError as error:
        log.error("The endpoints failed: %s", error)
        return HttpResponse("Try again shortly.\n", "text/plain", 503)
    environ = {
        **request.META,
        "REQUEST_METHOD": request.method,
        "HTTP_HOST": request.get_host(),
        # WSGI carries a path's bytes as Latin-1.
        "SCRIPT_NAME": request.path.removesuffix(f"/{tail}").encode().decode("latin-1"),
        "PATH_INFO": f"/{tail}".encode().decode("latin-1"),
        "wsgi.url_scheme": request.scheme,
        "wsgi.input": request,
        "wsgi.input_terminated": True,
        REQUEST: request,
    }
    body, status, headers = run_wsgi_app(app, environ, buffered=True)
    response = HttpResponse(body, status=int(status[:3]))
    for name in set(headers.keys()) - {"Set-Cookie"}:
        response[name] = ", ".join(headers.getlist(name))
    for cookie in headers.getlist("Set-Cookie"):
        response.cookies.load(cookie)
    # As on Django's own redirects, for its test client and middleware.
    response.url = headers.get("Location")
    return response


# For LoginRequiredMiddleware. The dashboard has its own check.
endpoints.login_required = False

app_name = "shopplug"
urlpatterns = [re_path("^(?P<tail>.*)$", endpoints, name="endpoints")]
