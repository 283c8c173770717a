"""What reminders recovered, who is next, and what they would be sent."""

from collections import Counter

from flask import Response
from werkzeug.exceptions import NotFound

from shopplug import reminders
from shopplug.doctor.mail import LATEST_BASKETS, latest_decisions
from shopplug.evaluation import charts
from shopplug.web.admin.figures import Figures
from shopplug.web.admin.overview import reminder_chart
from shopplug.web.admin.pages import blueprint, page
from shopplug.web.site import current_shop

_LISTED = 15
# An email needs its inline styles. The sandbox keeps it from doing anything else.
_EMAIL_POLICY = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; "
    "img-src 'self' https: http: data:; frame-ancestors 'self'"
)


@blueprint.get("/reminders", endpoint="reminders")
def show() -> Response:
    figures, decisions = Figures(), latest_decisions(current_shop())
    counts = Counter(
        (decision.why, decision.due) for decision in decisions
    ).most_common()
    rows = [
        charts.Bar(why.capitalize(), count, marked=due) for (why, due), count in counts
    ]
    addressed = [decision for decision in decisions if decision.email]
    return figures.page(
        "reminders",
        chart=figures.report and reminder_chart(figures.report),
        missing=reminders.missing_settings(current_shop()),
        reasons=rows and charts.bars("Open baskets", rows, "{:,.0f}".format),
        looked_at=len(decisions),
        capped=len(decisions) == LATEST_BASKETS,
        decisions=sorted(addressed, key=lambda decision: not decision.due)[:_LISTED],
    )


def _email(basket: str) -> reminders.Email:
    is_number = basket.isdecimal() and len(basket) < 18
    if is_number and (email := reminders.preview(current_shop(), int(basket))):
        return email
    raise NotFound(
        "This basket has no reminder: it is gone, or nothing in it can be bought."
    )


@blueprint.get("/reminders/<basket>", endpoint="preview")
def show_preview(basket: str) -> Response:
    return page("preview", email=_email(basket), basket=basket)


@blueprint.get("/reminders/<basket>/email", endpoint="email")
def show_email(basket: str) -> Response:
    headers = {"Content-Security-Policy": _EMAIL_POLICY}
    return Response(_email(basket).html, headers=headers, mimetype="text/html")
