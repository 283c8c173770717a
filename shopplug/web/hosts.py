"""What the Flask and Django extensions share: the host's page, as panels see it."""

from collections.abc import Callable, Mapping

from werkzeug import Request

from shopplug.web.browsers import is_automated
from shopplug.web.site import Site
from shopplug.widget.page import Page


def page_for(
    site: Site,
    request: Request,
    make_private: Callable[[], object],
    form_fields: Callable[[], Mapping[str, str]] = dict,
) -> Page:
    """Make one for each request, and offer it through `widget.page.FINDERS`."""
    return Page(
        site.path(request, ""),
        is_automated(request.environ),
        lambda: site.visitor and site.visitor(request),
        site.templates,
        form_fields,
        make_private,
    )


def private(cache_control: str | None) -> str:
    """A Cache-Control header that keeps what it said, except that it may be shared."""
    parts = [part.strip() for part in (cache_control or "").split(",")]
    shared = ("public", "private", "s-maxage")
    return ", ".join(["private", *(p for p in parts if p and not p.startswith(shared))])
