"""Every endpoint, and the one way in which a framework calls them."""

from werkzeug import Request, Response
from werkzeug.exceptions import BadRequest, HTTPException, ServiceUnavailable

from shopplug.errors import InputError, ShopPlugError
from shopplug.web import admin, api, beacon, health, panels, reminder_links, webhooks
from shopplug.web.site import Route, Site

ROUTES: list[Route] = [
    route
    for module in (panels, beacon, api, reminder_links, webhooks, admin, health)
    for route in module.ROUTES
]


def respond(route: Route, site: Site, request: Request, **segments: str) -> Response:
    """Call an endpoint. Its errors become answers, never the host's error pages."""
    try:
        return route.handler(site, request, **segments)
    except HTTPException as error:
        refusal = error
    except InputError as error:
        refusal = BadRequest(str(error))
    except ShopPlugError as error:
        # The message names files on the server, so it goes to the log alone.
        site.hooks.failed(route.path, error)
        refusal = ServiceUnavailable("Try again shortly.", retry_after=5)
    if refusal.response is not None:
        return refusal.get_response()
    response = Response(f"{refusal.description}\n", refusal.code, refusal.get_headers())
    response.content_type = "text/plain; charset=utf-8"
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Cache-Control"] = "no-store"
    return response
