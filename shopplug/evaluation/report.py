"""The whole report, as plain data that holds no visitor's id."""

from typing import Any

from shopplug.errors import InputError
from shopplug.evaluation import experiments, recovery
from shopplug.evaluation.log import Log
from shopplug.evaluation.period import Period
from shopplug.evaluation.traffic import Traffic
from shopplug.experiment import Experiment
from shopplug.shop import Shop
from shopplug.store import controls, notes, reports

Report = dict[str, Any]

DAYS = 30
MAX_DAYS = 3660
SIMULATED = "This traffic is simulated. No real shopper is behind these figures."


def is_simulated(shop: Shop) -> bool:
    with shop.store.read() as db:
        return notes.get(db, "simulated") is not None


def final_note(experiment_id: int) -> str:
    """The note that keeps an ended test's result after its visitors are pruned."""
    return f"experiment:{experiment_id}"


def build_report(shop: Shop, days: int = DAYS) -> Report:
    """Count the last `days` days, and every experiment. Writes nothing."""
    if not 1 <= days <= MAX_DAYS:
        raise InputError(f"A report covers 1 to {MAX_DAYS:,} days.")
    settings, now = shop.settings, shop.clock()
    period = Period(days, now, settings.timezone)
    with shop.store.read() as db:
        log = Log(db, settings.currency or reports.usual_currency(db))

        def result(experiment: Experiment) -> dict[str, Any]:
            final = notes.get(db, final_note(experiment.id))
            return final.value if final else experiments.results(log, experiment, now)

        return {
            "simulated": is_simulated(shop),
            "counted_at": now,
            "dates": [day.isoformat() for day in period.dates],
            "first_visit": log.begins,
            "currency": log.currency,
            "panels": Traffic(log, period).count(),
            "reminders": recovery.results(db, period, log.currency),
            "experiments": [result(one) for one in controls.experiments(db)],
        }
