"""For the template that extends Oscar's pages, whose forms have no blocks."""

import re

from django import template
from django.utils.safestring import SafeString, mark_safe

register = template.Library()

_FORM = re.compile(r"<form\b[^>]*\bmethod=[\"']?post.*?</form>", re.I | re.S)


@register.filter
def with_box(html: str, box: str) -> SafeString:
    """The box in each form of a checkout step, above the row of its button."""

    def place(found: re.Match[str]) -> str:
        form = found[0]
        button = re.search(r"<(button|input)\b[^>]*type=[\"']?submit", form, re.I)
        if not button or "shopplug_asked" in form:
            return form
        row = form.rfind('<div class="form-group', 0, button.start())
        at = (
            row
            if row >= 0 and "<input" not in form[row : button.start()]
            else button.start()
        )
        return form[:at] + box + form[at:]

    return mark_safe(_FORM.sub(place, html))
