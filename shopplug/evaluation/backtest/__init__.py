"""How well each method would have predicted the shop's own history."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from shopplug.errors import InputError
from shopplug.evaluation.backtest import (
    folds,
    latest,
    relatedness,
    returning,
    sense,
    summary,
    variety,
)
from shopplug.evaluation.backtest.bench import LSH_PRODUCTS, Bench
from shopplug.evaluation.backtest.latest import Split
from shopplug.evaluation.backtest.sections import Backtest, Section
from shopplug.evaluation.report import is_simulated
from shopplug.records import Noted
from shopplug.shop import Shop

__all__ = ["Backtest", "backtest", "save"]

MAX_CARDS = 50
_SEVERAL = "with two or more products, at different times"


def backtest(
    shop: Shop,
    *,
    n: int = 8,
    theme: str | None = None,
    quick: bool = False,
    lsh: bool = False,
    progress: Callable[[str], None] = lambda step: None,
) -> Backtest:
    """Measure every method on scratch models. The shop and its model do not change.

    `theme` names a field or an attribute of the products. `quick` leaves out the
    papers' protocols. `lsh` includes that method even on a large catalogue.
    """
    if not 1 <= n <= MAX_CARDS:
        raise InputError(f"A backtest's panels have 1 to {MAX_CARDS} cards.")
    if quick and theme:
        raise InputError("A quick backtest measures no themes. Ask for one of the two.")
    result = Backtest(simulated=is_simulated(shop))
    progress("Reading the catalogue and history")
    with tempfile.TemporaryDirectory(
        prefix="shopplug-", ignore_cleanup_errors=True
    ) as folder:
        bench = Bench(shop, Path(folder), n, lsh, progress)
        if not bench.products:
            raise InputError("The shop has no products. Run `shopplug import FILE`.")
        themes = relatedness.read_themes(bench, theme) if theme else {}
        orders, sessions = (latest.split(bench, one) for one in ("orders", "sessions"))
        for source, one in (("orders", orders), ("sessions", sessions)):
            if one:
                result.tasks += latest.tasks(bench, one)
            else:
                result.left_out.append(f"Tests on {source} need {source} {_SEVERAL}.")
        personal = list(returning.tasks(bench, orders))
        if not quick:
            for sections, lack in _protocols(
                bench, orders, sessions, theme or "", themes
            ):
                made = list(sections)
                result.protocols += made
                if lack and not made:
                    result.left_out.append(lack)
    if not bench.lsh:
        result.left_out.append(
            f"The method lsh is slow past {LSH_PRODUCTS:,} products. Add it with --lsh."
        )
    result.summary = summary.summarise(result.tasks) + summary.of_customers(personal)
    result.tasks += personal
    return result


def _protocols(
    bench: Bench,
    orders: Split | None,
    sessions: Split | None,
    column: str,
    themes: relatedness.Themes,
) -> Iterator[tuple[Iterable[Section], str]]:
    """Each protocol's sections, and what to say if there are none."""
    if orders:
        yield relatedness.co_purchased(bench, orders), ""
    if trained := orders or sessions:
        model = trained.model
    else:
        bench.say("Training")
        model = bench.train(bench.history)
    yield (
        relatedness.themed(bench, model, column, themes) if themes else (),
        "Co-themed, substitute and complementary products need --theme, naming a "
        "column whose values some products share.",
    )
    yield folds.five_fold(bench), "Five folds need ten orders with several products."
    if sessions:
        yield variety.next_views(bench, sessions), ""
    yield (
        variety.weight_sweep(bench, sessions),
        "The weight sweep needs brands or categories.",
    )
    yield variety.reach(bench, model), ""
    yield sense.sections(bench, model), ""


def save(shop: Shop, result: Backtest) -> None:
    """Leave the summary and the tasks where the dashboard finds them."""
    tasks = [
        {
            "task": task.title,
            "cases": task.cases,
            "methods": [
                {"method": name, "rate": own.value, "low": own.low, "high": own.high}
                for name, own in task.first.items()
            ],
        }
        for task in result.tasks
    ]
    note = {"summary": result.summary, "tasks": tasks}
    shop.record(Noted(at=shop.clock(), name="backtest", value=note), wait=True)
