"""`{% load shopplug %}`: the same tags, with the same options, as in Jinja."""

from typing import Any

from django import template
from django.utils.safestring import SafeString, mark_safe

from shopplug.django.guard import guarded
from shopplug.django.pages import SERVING
from shopplug.django.site import get_hooks, shopper_locale
from shopplug.widget.tags import TAGS, render_tag

register = template.Library()


def render(name: str, *args: Any, **options: Any) -> SafeString:
    if serving := SERVING.get():
        serving.has_panel = True
    with guarded("tag"):
        if options.get("title") is not None:
            # A literal comes marked as safe and a translation lazy. Both are text.
            options["title"] = "".join(str(options["title"]))
        options.setdefault("locale", shopper_locale())
        return mark_safe(str(render_tag(get_hooks().builder, name, *args, **options)))
    return mark_safe("")


def _register(name: str) -> None:
    register.simple_tag(lambda *args, **opts: render(name, *args, **opts), name=name)


for _name in TAGS:
    _register(_name)
