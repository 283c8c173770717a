"""The panel as HTML, with its script and stylesheet. Nothing here writes."""

import gzip
from functools import cache
from hashlib import blake2b
from importlib.resources import files

import orjson
from werkzeug import Request, Response
from werkzeug.exceptions import BadRequest

from shopplug.errors import ShopPlugError
from shopplug.web import queries
from shopplug.web.browsers import cors_headers
from shopplug.web.site import Route, Site
from shopplug.widget import markup
from shopplug.widget.ask import Look
from shopplug.widget.builder import look_in
from shopplug.widget.cache import Fragments

MAX_TITLE = 200

_HTML = "text/html; charset=utf-8"


def panel(site: Site, request: Request) -> Response:
    version = site.shop.ranker.version()
    fragments: Fragments[bytes] | None = site.state.get(__name__)
    if fragments is None or fragments.version != version:
        fragments = site.state[__name__] = Fragments(version)
    headers = cors_headers(request.environ, version.controls.settings)
    query, visitor = request.query_string, queries.visitor_of(site, request)
    if visitor or b"viewed=" in query:
        headers.append(queries.caching(True))
        return Response(_html(site, request, visitor), 200, headers, content_type=_HTML)
    key = (query, request.root_path)
    if (body := fragments.get(key)) is None:
        body = _html(site, request, None)
        fragments.put(key, body, len(body) + len(query) + 200)
    headers.append(queries.caching(False))
    return Response(body, 200, headers, content_type=_HTML)


def _html(site: Site, request: Request, visitor: str | None) -> bytes:
    ask, arm = queries.ask_of(site, request, visitor), site.hooks.builder.arm(visitor)
    get = request.args.get
    if len(get("title", "")) > MAX_TITLE:
        raise BadRequest(f"A title may have at most {MAX_TITLE} characters.")
    look = Look(
        get("title"), get("layout", "grid"), queries.locale_of(request)
    ).checked()
    cards, settings = site.hooks.builder.cards(ask, arm), site.shop.settings
    try:
        html = markup.section(
            cards, ask, look_in(arm, look), settings, site.templates, {}
        )
    except Exception as error:
        raise ShopPlugError(f"The panel's template is broken: {error!r}") from error
    return (html and markup.style(site.path(request, "")) + html).encode()


def script(site: Site, request: Request) -> Response:
    return _asset(request, "javascript", site.shop.settings.platform)


def stylesheet(site: Site, request: Request) -> Response:
    return _asset(request, "css", "")


def _asset(request: Request, kind: str, platform: str) -> Response:
    zipped = request.accept_encodings["gzip"] > 0
    body, tag = _contents(kind, platform, zipped)
    response = Response(body, mimetype=f"text/{kind}")
    response.headers["Cache-Control"] = "public, max-age=3600"
    response.headers["Vary"] = "Accept-Encoding"
    response.headers["Access-Control-Allow-Origin"] = "*"
    if zipped:
        response.content_encoding = "gzip"
    response.set_etag(tag)
    return response.make_conditional(request)


@cache
def _contents(kind: str, platform: str, zipped: bool) -> tuple[bytes, str]:
    text = markup.stylesheet()
    if kind == "javascript":
        # The script carries the styles, so that it can keep a panel's room at once.
        folder = files("shopplug.widget")
        source = folder.joinpath("widget.js").read_text("utf-8")
        text = source.replace('"panel.css"', orjson.dumps(text).decode())
        if (glue := folder.joinpath(f"{platform}.js")).is_file():
            text = glue.read_text("utf-8") + text
    body = gzip.compress(text.encode(), mtime=0) if zipped else text.encode()
    return body, blake2b(body, digest_size=12).hexdigest()


ROUTES = [
    Route("/panel", ("GET",), panel),
    Route("/widget.js", ("GET",), script),
    Route("/panel.css", ("GET",), stylesheet),
]
