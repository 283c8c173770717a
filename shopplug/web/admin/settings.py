"""The settings that a merchant may change. URLs and secrets stay with the server."""

from typing import Any
from zoneinfo import available_timezones

from flask import Response, request

from shopplug import settings
from shopplug.errors import InputError, SettingError
from shopplug.store import controls
from shopplug.web.admin.pages import field, form_of, go, jinja, page
from shopplug.web.site import current_shop

#: Each form's settings, with their labels and hints.
_FORMS = {
    "Your shop": {
        "shop_name": ("Name", "Shown here and in reminders."),
        "currency": ("Currency", "Such as EUR. Leave it empty to follow your orders."),
        "locale": (
            "Language and country",
            "Such as en_GB or de, for cards and emails.",
        ),
        "timezone": ("Time zone", "For the days of reports and rules. Empty is UTC."),
    },
    "Reminders": {
        "mail_from": ("Sender", "Such as Your Shop <hello@shop.example>."),
        "postal_address": ("Postal address", "Printed at the foot of each email."),
        "remind_after": ("Remind after", "One time for each email. Empty is 1h,24h."),
        "quiet_hours": ("Quiet hours", "No email goes then, such as 22:00-07:00."),
        "discount_code": ("Discount code", "Make it in your shop first."),
    },
}
LABELS = {name: said[0] for form in _FORMS.values() for name, said in form.items()}
jinja.globals["setting_labels"] = LABELS


def show(**context: Any) -> Response:
    with current_shop().store.read() as db:
        stored = controls.settings(db)
    fixed = settings.from_environment()
    return page(
        "settings",
        forms=_FORMS,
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
