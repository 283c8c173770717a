"""The whole report, as plain data that holds no visitor's id."""

import math
from typing import Any

from shopplug.errors import InputError
from shopplug.evaluation import experiments, recovery, traffic
from shopplug.evaluation.counting import count_traffic
from shopplug.evaluation.log import Log
from shopplug.evaluation.period import Period
from shopplug.shop import Shop
from shopplug.store import controls, notes

Report = dict[str, Any]

DAYS = 30
MAX_DAYS = 3660
SIMULATED = "This traffic is simulated. No real shopper is behind these figures."


def is_simulated(shop: Shop) -> bool:
    with shop.store.read() as db:
        return notes.get(db, "simulated") is not None


def build_report(shop: Shop, days: int = DAYS, *, seconds: float = math.inf) -> Report:
    """The last `days` days and every experiment, up to this moment.

    `whole` is false if some traffic was still to be counted after so many `seconds`.
    """
    if not 1 <= days <= MAX_DAYS:
        raise InputError(f"A report covers 1 to {MAX_DAYS:,} days.")
    whole = count_traffic(shop, seconds=seconds)
    settings, now = shop.settings, shop.clock()
    period = Period(days, now, settings.timezone)
    with shop.store.read() as db:
        log = Log(db, settings.currency)
        return {
            "simulated": is_simulated(shop),
            "counted_at": now,
            "whole": whole,
            "dates": [day.isoformat() for day in period.dates],
            "first_visit": log.begins,
            "currency": log.currency,
            "panels": traffic.results(db, log, period),
            "reminders": recovery.results(db, log, period),
            "experiments": [
                experiments.results(db, log, one, now)
                for one in controls.experiments(db)
            ],
        }
