"""The merchant's dashboard."""

from shopplug.web.site import Route

ROUTES: list[Route] = []
