"""What reminders recovered, who is next, and what they would be sent."""

from collections import Counter
from typing import Any

from flask import Response
from werkzeug.exceptions import NotFound

from shopplug import privacy, reminders
from shopplug.doctor import mail
from shopplug.doctor.mail import LATEST_BASKETS, latest_decisions
from shopplug.errors import InputError, ShopPlugError
from shopplug.evaluation import charts
from shopplug.store import addresses
from shopplug.web.admin.figures import current_report, report_page
from shopplug.web.admin.overview import reminder_chart
from shopplug.web.admin.pages import field, form_of, go, page
from shopplug.web.site import current_shop, current_site

_LISTED = 15
# An email needs its inline styles. The sandbox keeps it from doing anything else.
_EMAIL_POLICY = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; "
    "img-src 'self' https: http: data:; frame-ancestors 'self'"
)


def show(**mistake: Any) -> Response:
    report, decisions = current_report(), latest_decisions(current_shop())
    counts = Counter(
        (decision.why, decision.due) for decision in decisions
    ).most_common()
    rows = [
        charts.Bar(why.capitalize(), count, marked=due) for (why, due), count in counts
    ]
    addressed = [decision for decision in decisions if decision.email]
    with current_shop().store.read() as db:
        rejected = len(addresses.rejected(db))
    return report_page(
        "reminders",
        report,
        chart=reminder_chart(report),
        **mistake,
        troubles=mail.troubles(current_shop()),
        rejected=rejected,
        missing=reminders.missing_settings(current_shop(), send=current_site().send),
        reasons=rows and charts.bars("Open baskets", rows, "{:,.0f}".format),
        looked_at=len(decisions),
        capped=len(decisions) == LATEST_BASKETS,
        decisions=sorted(addressed, key=lambda decision: not decision.due)[:_LISTED],
    )


@form_of(show)
def send_test() -> Response:
    try:
        said = reminders.send_test(
            current_shop(), field("address"), send=current_site().send
        )
    except ShopPlugError as error:
        raise InputError(str(error)) from error
    return go(".reminders", said)


def free_rejected() -> Response:
    count = privacy.free_rejected(current_shop())
    return go(".reminders", f"Addresses freed: {count:,}. Each must consent again.")


def _email(basket: str) -> reminders.Email:
    is_number = basket.isdecimal() and len(basket) < 18
    if is_number and (email := reminders.preview(current_shop(), int(basket))):
        return email
    raise NotFound(
        "This basket has no reminder: it is gone, or nothing in it can be bought."
    )


def show_preview(basket: str) -> Response:
    return page("preview", email=_email(basket), basket=basket)


def show_email(basket: str) -> Response:
    headers = {"Content-Security-Policy": _EMAIL_POLICY}
    return Response(_email(basket).html, headers=headers, mimetype="text/html")
