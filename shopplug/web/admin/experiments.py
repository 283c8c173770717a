"""Starting and stopping A/B tests, and their verdicts."""

from contextlib import suppress
from functools import partial
from typing import Any

from flask import Response

from shopplug.errors import InputError
from shopplug.evaluation import charts
from shopplug.evaluation.experiments import arm_name
from shopplug.experiment import LAYOUTS
from shopplug.recommendation import METHODS
from shopplug.store import controls
from shopplug.web.admin import tasks
from shopplug.web.admin.figures import Figures
from shopplug.web.admin.pages import blueprint, field, form_of, go
from shopplug.web.site import current_shop
from shopplug.widget.display import money

_CHOICES = {"What to recommend": METHODS, "Layout": LAYOUTS, "Nothing": ("none",)}


@blueprint.get("/experiments", endpoint="experiments")
def show(**context: Any) -> Response:
    figures = Figures()
    with current_shop().store.read() as db:
        experiments = controls.experiments(db)
    # A saved report may be from before a start or a stop.
    counted = figures.report["experiments"] if figures.report else []
    results = {(one["id"], one["stopped_at"]): one for one in counted}
    shown = [(one, results.get((one.id, one.stopped_at))) for one in experiments]
    waiting = any(result is None for _, result in shown)
    if waiting and not figures.counting:
        figures.recount()
    running = current_shop().experiment
    return figures.page(
        "experiments",
        reload=waiting or running is not None,
        experiments=shown,
        running=running,
        choices=_CHOICES,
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


@blueprint.post("/experiments", endpoint="change_experiment")
@form_of(show)
def change() -> Response:
    shop = current_shop()
    if stop := field("stop"):
        # A tab left open must not stop a later experiment.
        if shop.experiment and str(shop.experiment.id) == stop:
            shop.stop_experiment()
        return go(".experiments", "Stopped. Every visitor gets the usual panel again.")
    arms = field("a"), field("b")
    if arms[0] == arms[1]:
        raise InputError("Choose two different things to compare.")
    shop.start_experiment(*arms)
    if "lsh" in arms:
        with suppress(InputError):
            tasks.start(shop, "Training", ["train"])
    return go(".experiments", "Started. Come back as often as you like.")
