"""What reminders recovered, who is next, and what they would be sent."""

from collections import Counter

from werkzeug import Response
from werkzeug.exceptions import NotFound

from shopplug import reminders
from shopplug.doctor.mail import LATEST_BASKETS, latest_verdicts
from shopplug.evaluation import charts
from shopplug.web.admin.figures import Figures
from shopplug.web.admin.overview import reminder_chart
from shopplug.web.admin.visit import Visit

_LISTED = 15
# An email needs its inline styles. The sandbox keeps it from doing anything else.
_EMAIL_POLICY = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; "
    "img-src 'self' https: http: data:; frame-ancestors 'self'"
)


def show(visit: Visit) -> Response:
    figures, verdicts = Figures(visit), latest_verdicts(visit.shop)
    counts = Counter(verdict.why for verdict in verdicts).most_common()
    rows = [
        charts.Bar(why.capitalize(), count, marked=why == "due")
        for why, count in counts
    ]
    addressed = [verdict for verdict in verdicts if verdict.email]
    return figures.page(
        "reminders",
        chart=figures.report and reminder_chart(figures.report),
        missing=reminders.missing_settings(visit.shop),
        reasons=rows and charts.bars("Open baskets", rows, "{:,.0f}".format),
        looked_at=len(verdicts),
        capped=len(verdicts) == LATEST_BASKETS,
        verdicts=sorted(addressed, key=lambda verdict: not verdict.due)[:_LISTED],
    )


def _email(visit: Visit, basket: str) -> reminders.Email:
    is_number = basket.isdecimal() and len(basket) < 18
    if is_number and (email := reminders.preview(visit.shop, int(basket))):
        return email
    raise NotFound(
        "This basket has no reminder: it is gone, or nothing in it can be bought."
    )


def show_preview(visit: Visit, basket: str) -> Response:
    return visit.page("preview", email=_email(visit, basket), basket=basket)


def show_email(visit: Visit, basket: str) -> Response:
    headers = {"Content-Security-Policy": _EMAIL_POLICY}
    return Response(_email(visit, basket).html, headers=headers, mimetype="text/html")
