"""Starting and stopping A/B tests, and their verdicts."""

from contextlib import suppress
from functools import partial
from typing import Any

from flask import Response

from shopplug import settings
from shopplug.errors import InputError
from shopplug.evaluation import charts
from shopplug.evaluation.experiments import arm_name
from shopplug.experiment import LAYOUTS
from shopplug.recommendation import BASKET_METHODS, METHODS
from shopplug.web.admin import tasks
from shopplug.web.admin.figures import current_report, report_page
from shopplug.web.admin.pages import field, form_of, go
from shopplug.web.site import current_shop
from shopplug.widget.display import money

_CHOICES = {"What to recommend": METHODS, "Layout": LAYOUTS, "Nothing": ("none",)}


def show(**context: Any) -> Response:
    return report_page(
        "experiments",
        current_report(),
        running=current_shop().experiment,
        choices=_CHOICES,
        adoptable=METHODS,
        arm_name=arm_name,
        drawn=partial(_charts, current_shop().settings.locale),
        **context,
    )


def _charts(locale: str, result: dict[str, Any]) -> list[tuple[str, str]]:
    def chart(title: str, measure: str, show: charts.Show) -> tuple[str, str]:
        rows = [
            charts.Bar(
                arm["name"],
                result[measure][side],
                marked=arm["arm"] == result["winner"],
            )
            for side, arm in zip("ab", result["arms"], strict=True)
        ]
        return title, charts.bars(title, rows, show)

    in_money = partial(money, currency=result["currency"], locale=locale)
    return [
        chart("Visitors who ordered", "conversion", "{:.1%}".format),
        chart("Revenue per visitor", "revenue_per_visitor", in_money),
    ]


def _adopt(number: str) -> Response:
    """Stop the experiment if it runs, and give its winner to every visitor."""
    shop, results = current_shop(), current_report()["experiments"]
    result = next((one for one in results if str(one["id"]) == number), None)
    if not result or (winner := result["winner"]) not in METHODS:
        raise InputError("That experiment has no winner to use.")
    # As in the experiment, a method for products serves baskets too.
    values = {"basket_method": winner}
    if winner not in BASKET_METHODS:
        values["method"] = winner
    if fixed := {name.upper() for name in values} & settings.from_environment().keys():
        raise InputError(f"This is fixed by SHOPPLUG_{min(fixed)} on the server.")
    shop.configure(**values)
    if shop.experiment and shop.experiment.id == result["id"]:
        shop.stop_experiment()
    return go(".experiments", f"“{arm_name(winner)}” is now the usual panel.")


@form_of(show)
def change() -> Response:
    shop = current_shop()
    if stop := field("stop"):
        # A tab left open must not stop a later experiment.
        if not (shop.experiment and str(shop.experiment.id) == stop):
            raise InputError(
                "That experiment had already stopped. Nothing has changed."
            )
        shop.stop_experiment()
        return go(".experiments", "Stopped. Every visitor gets the usual panel again.")
    if field("adopt"):
        return _adopt(field("adopt"))
    arms = field("a"), field("b")
    if arms[0] == arms[1]:
        raise InputError("Choose two different things to compare.")
    shop.start_experiment(*arms)
    if "lsh" in arms:
        with suppress(InputError):
            tasks.start(shop, "Training", ["train"])
    return go(".experiments", "Started. Come back as often as you like.")
