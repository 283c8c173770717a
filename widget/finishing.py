"""The last changes to a page, made once its view and any cache around it are done.

A tag cannot know whether its HTML will be kept for others, so it writes a stranger's
panel. The shopper's own takes its place here, in this one response.
"""

import json
import re
import secrets
from collections.abc import Callable

from shopplug.widget.page import Page, Slot

_PARTS = re.compile(
    rb"<!--.*?-->|<script\b.*?</script|<(/?)form[\s>]"
    rb"|(<shopplug-panel\b.*?</shopplug-panel>)",
    re.I | re.S,
)


def for_now(page: Page, html: str, products: list[str], draw: Callable[[], str]) -> str:
    """`html`, marked so that `finish` replaces it with what `draw` gives then."""
    mark = f"<!--shopplug {secrets.token_hex(8)}-->"
    page.slots.append(Slot(mark, products, draw))
    return mark + html + mark


def finish(page: Page | None, body: bytes, content_type: str, charset: str) -> bytes:
    """The body of a response in HTML or JSON, as this shopper is to get it."""
    is_json = "json" in content_type
    for mark, html in _drawn(page) if page else ():
        text = json.dumps(html)[1:-1] if is_json else html
        parts = body.split(mark.encode())
        for place in range(1, len(parts) - 1, 2):
            parts[place] = text.encode(charset, "xmlcharrefreplace")
        body = b"".join(parts)
    has_forms = b"<shopplug-panel" in body and b"data-cart-id" in body
    return _unnested(body) if has_forms and not is_json else body


def can_finish(content_type: str) -> bool:
    return "html" in content_type or "json" in content_type


def _drawn(page: Page) -> list[tuple[str, str]]:
    slots, page.slots = page.slots, []
    for slot in slots:
        for product in slot.products:
            page.shown.remove(product)
    return [(slot.mark, slot.draw()) for slot in slots]


def _unnested(html: bytes) -> bytes:
    """A card's form would end a form of the shop's own around it.

    There it waits in a template, which the script unpacks.
    """
    is_in_form = False

    def mend(part: re.Match[bytes]) -> bytes:
        nonlocal is_in_form
        slash, panel = part.groups()
        if slash is not None:
            is_in_form = not slash
        if panel and is_in_form:
            return re.sub(
                rb"(?s)<form\b.*?</form>",
                rb"<template data-form>\g<0></template>",
                panel,
            )
        return part[0]

    return _PARTS.sub(mend, html)
