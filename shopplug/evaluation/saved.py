"""Reports kept for the dashboard, so that a page never waits on a long log."""

from shopplug.evaluation.report import DAYS, Report, build_report, final_note
from shopplug.evaluation.traffic import ATTRIBUTION
from shopplug.records import Noted
from shopplug.settings import DAY, HOUR
from shopplug.shop import Shop
from shopplug.store import controls, notes, reports
from shopplug.values import has_passed

#: A log of up to this many rows is counted afresh for each page.
QUICK_ROWS = 8_000


def is_quick(shop: Shop, days: int) -> bool:
    with shop.store.read() as db:
        starts = [
            one.started_at
            for one in controls.experiments(db)
            if notes.get(db, final_note(one.id)) is None
        ]
        since = min([shop.clock() - days * DAY - ATTRIBUTION, *starts])
        return not reports.is_larger_than(db, QUICK_ROWS, since)


def load(shop: Shop, days: int) -> Report | None:
    with shop.store.read() as db:
        note = notes.get(db, f"report:{days}")
    return note.value if note else None


def save(shop: Shop, report: Report) -> None:
    at, kept = report["counted_at"], {f"report:{len(report['dates'])}": report}
    for result in report["experiments"]:
        # A day lets late webhooks and spooled orders arrive.
        if result["stopped_at"] and at > result["stopped_at"] + DAY:
            kept[final_note(result["id"])] = result
    shop.record((Noted(at=at, name=k, value=v) for k, v in kept.items()), wait=True)


def refresh(shop: Shop) -> bool:
    """Count again if the saved report is over an hour old; true if it was."""
    report = load(shop, DAYS)
    if due := not report or has_passed(HOUR, report["counted_at"], shop.clock()):
        save(shop, build_report(shop))
    return due
