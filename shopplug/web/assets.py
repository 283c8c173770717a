"""The widget's scripts and its stylesheet, which anyone may read."""

import gzip
from functools import cache
from hashlib import blake2b
from io import BytesIO

from flask import Response, request, send_file

from shopplug.web.site import current_shop
from shopplug.widget import assets


def script(name: str = "widget") -> Response:
    platform = current_shop().settings.platform
    return _asset(assets.javascript(f"{name}.js", platform), "text/javascript")


def stylesheet() -> Response:
    return _asset(assets.stylesheet(), "text/css")


def _asset(text: str, mimetype: str) -> Response:
    zipped = request.accept_encodings["gzip"] > 0
    body, tag = _encoded(text, zipped)
    response = send_file(BytesIO(body), mimetype, etag=tag, max_age=3600)
    response.vary.add("Accept-Encoding")
    response.access_control_allow_origin = "*"
    if zipped:
        response.content_encoding = "gzip"
    return response


@cache
def _encoded(text: str, zipped: bool) -> tuple[bytes, str]:
    body = gzip.compress(text.encode(), mtime=0) if zipped else text.encode()
    return body, blake2b(body, digest_size=12).hexdigest()
