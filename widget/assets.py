"""The scripts and styles of static/, put together for one platform."""

import re
from functools import cache
from importlib.resources import files

import orjson
from markupsafe import escape

#: Keeps a page's calls until the script arrives, and harmless if it never does.
QUEUE = (
    "shopplug=Array.isArray(window.shopplug)?shopplug:[];"
    'for(const v of["consent","view","add","remove","basket"])'
    "shopplug[v]||=(...a)=>shopplug.push([v,...a])"
)
#: A script that is being loaded holds up the window's `load`, and a fetch does not.
#: So it is imported only once it is in the browser's cache.
LOADER = (
    f"{QUEUE};(u=>fetch(u).then(r=>r.blob()).then(()=>import(u)).catch(console.warn))"
    "(document.currentScript.dataset.shopplugSrc)"
)


@cache
def javascript(name: str, platform: str) -> str:
    """A script, with its styles and the platform's lines where it names their files."""
    text = re.sub(
        r'"platform([\w-]*\.js)";',
        lambda found: _read(platform + found[1]),
        _read(name),
    )
    return re.sub(
        r'"(\w+\.css)"', lambda found: orjson.dumps(_css(found[1])).decode(), text
    )


@cache
def stylesheet() -> str:
    return _css("panel.css") + _css("buy.css")


def style_tag(base: str | None, nonce: str | None = None) -> str:
    """A link to the stylesheet or, with no `base`, the stylesheet itself."""
    if base is None:
        return f"<style{_nonce(nonce)}>{stylesheet()}</style>"
    return f'<link rel="stylesheet" href="{escape(base)}/panel.css"{_nonce(nonce)}>'


def script_tags(base: str | None, nonce: str | None = None) -> str:
    """A path is the shop's own server, whose policy may forbid inline scripts."""
    if base is None:
        return ""
    source = f'src="{escape(base)}/widget.js"{_nonce(nonce)}'
    if "//" in base:
        return f"<script data-shopplug-{source}>{LOADER}</script>"
    return f"<script{_nonce(nonce)}>{QUEUE}</script>\n<script {source} async></script>"


def _nonce(nonce: str | None) -> str:
    return f' nonce="{escape(nonce)}"' if nonce else ""


def _css(name: str) -> str:
    """Without its comments and spare white space."""
    text = re.sub(r"(?s)/\*.*?\*/", "", _read(name))
    return re.sub(r"\s*([{};,])\s*", r"\1", text.replace(": ", ":")).strip()


def _read(name: str) -> str:
    file = files(__package__).joinpath("static", name)
    return file.read_text("utf-8") if file.is_file() else ""
