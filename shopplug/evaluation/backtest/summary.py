"""What the backtest shows, in a merchant's words."""

from collections.abc import Sequence

from shopplug.evaluation.backtest.sections import Section

BASELINES = {
    "bestsellers": "bestsellers",
    "popularity": "the most popular products",
    "same_category": "the same category",
}
_IN_BASKETS = (
    " The blend seldom offers a basket what is much dearer, or more of the same, "
    "and a hit rate counts that against it."
)
#: With fewer hidden orders or sessions than this, no test is believed.
ENOUGH = 30


def summarise(tasks: Sequence[Section]) -> str:
    judged = [task for task in tasks if (task.independent or 0) >= ENOUGH]
    if not judged:
        most = max((task.independent or 0 for task in tasks), default=0)
        return (
            "There is too little history to tell which method is best. That takes "
            f"at least {ENOUGH} recent orders or sessions with two or more products, "
            f"and some earlier ones to learn from; this shop has {most}."
        )
    won = [task for task in judged if _beats_baselines(task)]
    beaten = [(task, rival) for task in judged if (rival := _ahead_of_blend(task))]
    if won:
        task = won[0]
        baseline = next(name for name in task.first if name in BASELINES)
        said = (
            f"The automatic blend clearly beats the simple baselines in {len(won)} of "
            f"{len(judged)} tests. {_example(task, 'blend', baseline)}"
        )
    elif beaten:
        said = "The automatic blend is not clearly ahead of the simple baselines."
    else:
        return (
            "There is too little history to tell the automatic blend from the simple "
            "baselines: the differences so far could be chance."
        )
    if not beaten:
        return f"{said} No method is clearly ahead of it."
    task, rival = beaten[0]
    aside = _IN_BASKETS if "basket_hybrid" in task.first else ""
    return (
        f"{said} It is clearly behind another method in {len(beaten)} of "
        f"{len(judged)}. {_example(task, rival, 'blend')}{aside}"
    )


def of_customers(tasks: Sequence[Section]) -> str:
    """What knowing the customer adds, as sentences to follow the summary."""
    said = ""
    for task in tasks:
        known, unknown = task.first["blend"], task.first["anonymous"]
        clear = (task.independent or 0) >= ENOUGH and known.ahead_of + unknown.ahead_of
        doubt = "" if clear else ", which could be chance"
        said += (
            f" In “{task.title}”, knowing them takes the hit rate from "
            f"{unknown.show()} to {known.show()}{doubt}."
        )
    return said


def _beats_baselines(task: Section) -> bool:
    baselines = BASELINES.keys() & task.first.keys()
    return bool(baselines) and baselines <= set(task.first["blend"].ahead_of)


def _ahead_of_blend(task: Section) -> str | None:
    return next((n for n, own in task.first.items() if "blend" in own.ahead_of), None)


def _example(task: Section, winner: str, loser: str) -> str:
    names = {**BASELINES, "blend": "the blend"}
    first, second = (
        f"{task.first[name].show()} for {names.get(name, f'the method {name}')}"
        for name in (winner, loser)
    )
    return f"In “{task.title}”, the hit rate is {first} against {second}."
