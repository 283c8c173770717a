"""The merchant's dashboard: server-rendered, with no script and no outside assets."""

from importlib.resources import files

from werkzeug import Request, Response

from shopplug import doctor
from shopplug.web.admin import (
    data,
    experiments,
    login,
    merchandising,
    opportunities,
    overview,
    products,
    reminders,
)
from shopplug.web.admin.visit import Visit, route
from shopplug.web.site import Route, Site


def _stylesheet(site: Site, request: Request) -> Response:
    response = Response(
        files(__name__).joinpath("admin.css").read_bytes(), mimetype="text/css"
    )
    response.cache_control.no_cache = True
    response.add_etag()
    return response.make_conditional(request)


def _health(visit: Visit) -> Response:
    return visit.page("health", findings=doctor.examine(visit.shop))


ROUTES = [
    route("", overview.show),
    route("/", overview.show),
    route("/report.csv", overview.download),
    route("/login", login.show, login.log_in, public=True),
    route("/logout", None, login.log_out),
    route("/products", products.search),
    route("/product", products.show, products.change),
    route("/merchandising", merchandising.show, merchandising.change),
    route("/experiments", experiments.show, experiments.change),
    route("/backtest", data.show_backtest, data.run_backtest),
    route("/reminders", reminders.show),
    route("/reminders/<basket>", reminders.show_preview),
    route("/reminders/<basket>/email", reminders.show_email),
    route("/opportunities", opportunities.show),
    route("/data", data.show, data.change, max_bytes=data.MAX_UPLOAD),
    route("/health", _health),
    Route("/admin/admin.css", ("GET",), _stylesheet),
]
