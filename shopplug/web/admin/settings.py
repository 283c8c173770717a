"""The settings that a merchant may change. URLs and secrets stay with the server."""

from typing import Any
from zoneinfo import available_timezones

from flask import Response, request

from shopplug import settings
from shopplug.errors import InputError, SettingError
from shopplug.store import controls
from shopplug.web.admin.pages import field, form_of, go, page
from shopplug.web.admin.setting_forms import FORMS, LABELS
from shopplug.web.site import current_shop


def show(**context: Any) -> Response:
    with current_shop().store.read() as db:
        stored = controls.settings(db)
    fixed = settings.from_environment()
    return page(
        "settings",
        forms=FORMS,
        values={name: (stored | fixed).get(name.upper(), "") for name in LABELS},
        overridden=[name.lower() for name in fixed],
        zones=sorted(available_timezones()),
        **context,
    )


@form_of(show)
def change() -> Response:
    save(LABELS)
    return go(".settings", "Saved.")


def save(labels: dict[str, str]) -> None:
    """Store the form's settings, all or none. A mistake is named by its label."""
    given = {name: field(name) for name in labels if name in request.form}
    try:
        current_shop().configure(**given)
    except SettingError as error:
        name, _, rest = str(error).partition(" ")
        raise InputError(f"{labels.get(name.lower(), name)} {rest}") from None
