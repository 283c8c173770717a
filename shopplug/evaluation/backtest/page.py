"""A backtest as one HTML file that needs nothing else."""

from datetime import datetime
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from shopplug.evaluation import charts
from shopplug.evaluation.backtest.sections import KEY, Backtest, Section
from shopplug.evaluation.experiments import arm_name
from shopplug.evaluation.report import SIMULATED
from shopplug.shop import Shop


def as_html(shop: Shop, result: Backtest) -> str:
    jinja = Environment(loader=PackageLoader(__package__), autoescape=True)
    return jinja.get_template("backtest.html").render(
        result=result,
        shop_name=shop.settings.shop_name or shop.path.name,
        date=datetime.fromtimestamp(shop.clock(), ZoneInfo(shop.settings.timezone)),
        simulated=SIMULATED,
        key=KEY,
        chart=_chart,
        name=arm_name,
    )


def _chart(section: Section) -> Markup:
    rows = [
        charts.Bar(arm_name(row), own.value, own.low, own.high, row == "blend")
        for row, own in section.first.items()
    ]
    share = all(own.share for own in section.first.values())
    return charts.bars(section.title, rows, ("{:.1%}" if share else "{:.2f}").format)
