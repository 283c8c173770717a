"""One request to the dashboard, and the guard that stands before every page."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from itsdangerous import BadData, URLSafeSerializer
from werkzeug import Request, Response
from werkzeug.exceptions import Forbidden, HTTPException, RequestEntityTooLarge
from werkzeug.utils import redirect

from shopplug.errors import InputError, ShopPlugError
from shopplug.evaluation.report import SIMULATED, is_simulated
from shopplug.web.admin import rendering
from shopplug.web.admin.access import Access
from shopplug.web.site import Route, Site

MAX_FORM = 64_000
_MESSAGE = "shopplug_message"
_OFF = (
    "The dashboard is off. Set SHOPPLUG_ADMIN_PASSWORD "
    "in the environment and restart.\n"
)
_HEADERS = {
    # Pictures are the shop's own product photos, wherever it keeps them.
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; "
    "img-src 'self' https: http: data:; frame-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}


class Visit:
    def __init__(self, site: Site, request: Request) -> None:
        self.site, self.request, self.shop = site, request, site.shop
        self.access = Access(site, request)
        self.granted = self.access.is_granted()
        self._messages = URLSafeSerializer(self.access.key, _MESSAGE)

    def url(self, tail: str = "", **query: object) -> str:
        given = urlencode({name: value for name, value in query.items() if value})
        return self.site.path(self.request, f"/admin{tail}") + (given and f"?{given}")

    def field(self, name: str) -> str:
        return self.request.form.get(name, "").strip()

    def page(self, template: str, status: int = 200, **context: Any) -> Response:
        message = None
        with suppress(BadData):
            message = self._messages.loads(self.request.cookies.get(_MESSAGE, ""))
        html = rendering.render(
            template,
            self.shop,
            url=self.url,
            csrf=self.access.csrf_token,
            granted=self.granted,
            has_login=self.site.is_admin is None,
            simulated=is_simulated(self.shop) and SIMULATED,
            form=self.request.form,
            message=message,
            **context,
        )
        response = Response(html, status, mimetype="text/html")
        self.access.remember_browser(response)
        if message:
            self.access.set_cookie(response, _MESSAGE, "", 0)
        return response

    def go(self, tail: str = "", message: str = "", **query: object) -> Response:
        """Redirect, with a sentence for the next page to show."""
        response = redirect(self.url(tail, **query), 303)
        if message:
            signed = self._messages.dumps(message[:300])
            self.access.set_cookie(response, _MESSAGE, signed, 60)
        return response


Page = Callable[..., Response]


def route(
    path: str,
    show: Page | None,
    change: Page | None = None,
    *,
    public: bool = False,
    max_bytes: int = MAX_FORM,
) -> Route:
    """`show(visit)` answers GET and `change(visit)` POST.

    An InputError from `change` goes to `show`, so that the form keeps its values.
    """

    def answer(visit: Visit, segments: dict[str, str]) -> Response:
        if not (public or visit.granted):
            if visit.site.is_admin:
                raise Forbidden(
                    "Log in to the shop as an administrator, then come back."
                )
            return visit.go("/login")
        if change is None or visit.request.method != "POST":
            return show(visit, **segments) if show else visit.go()
        visit.request.max_content_length = max_bytes
        try:
            visit.access.check_csrf()
            return change(visit)
        except RequestEntityTooLarge:
            said = f"That is more than the {max_bytes / 1e6:g} MB that this form takes."
            raise RequestEntityTooLarge(said) from None
        except InputError as error:
            if show is None:
                raise
            return show(visit, status=400, error=str(error))

    def handler(site: Site, request: Request, **segments: str) -> Response:
        try:
            if site.is_admin or site.shop.settings.admin_password:
                response = answer(Visit(site, request), segments)
            else:
                response = Response(_OFF, 404)
        except HTTPException as error:
            response = _problem(site, request, error.description, error.code)
            response.headers.extend(
                h for h in error.get_headers() if h[0] == "Retry-After"
            )
        except InputError as error:
            response = _problem(site, request, str(error), 400)
        except ShopPlugError:
            # The error names files, and this may be a stranger at the login page.
            said = (
                "The shop's data cannot be used just now. "
                "Try again, or run `shopplug doctor`."
            )
            response = _problem(site, request, said, 503)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    return Route(f"/admin{path}", ("GET", "POST") if change else ("GET",), handler)


def _problem(
    site: Site, request: Request, said: str | None, status: int | None
) -> Response:
    template = rendering.environment().get_template("problem.html")
    html = template.render(said=said, home=site.path(request, "/admin"))
    return Response(html, status, mimetype="text/html")
