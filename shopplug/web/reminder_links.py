"""Where the links in a reminder lead."""

from shopplug.web.site import Route

ROUTES: list[Route] = []
