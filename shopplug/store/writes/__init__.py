"""Everything that changes the shop's file. Only `Shop` and `Store` call it."""

from collections.abc import Callable
from typing import Any

from shopplug import records
from shopplug.records import Batch, Step
from shopplug.store import customers
from shopplug.store.database import Database
from shopplug.store.writes import (
    activity,
    addresses,
    identity,
    notes,
    orders,
    products,
    reminders,
    sign_ins,
    tallies,
)

#: Each is given the record and the time, and may give how many things it changed.
_APPLY: dict[type, Callable[[Database, Any, float], int | None]] = {
    records.Viewed: activity.view,
    records.Shown: activity.show,
    records.Clicked: activity.click,
    records.Added: activity.add,
    records.Removed: activity.remove,
    records.BasketChanged: activity.change_basket,
    records.SignedIn: sign_ins.sign_in,
    records.EventsImported: activity.add_imported,
    records.OrdersSaved: orders.save,
    records.ProductsSaved: products.save,
    records.ProductsWithdrawn: products.withdraw,
    records.ProductsMatched: products.match,
    records.Suppressed: addresses.suppress,
    records.ConsentOnFile: addresses.take_record,
    records.Reminded: reminders.note_state,
    records.Restored: identity.restore,
    records.Noted: notes.put,
    records.Counted: tallies.save,
    records.Failed: notes.count_failure,
}


def apply(db: Database, batch: Batch, now: float) -> int:
    if batch.receipt and not notes.first_time(db, batch.receipt, now):
        return 0
    changed = 0
    for record in batch.records:
        # It may have been made while a clock was fast.
        record.at = min(record.at, now)
        if isinstance(record, Step):
            tallies.notice(db, record.at, now)
            if record.browser:
                record = activity.with_its_visitor(db, record)
            elif not isinstance(record, records.SignedIn):
                record.visitor = customers.visitor_behind(db, record.visitor)
        changed += _APPLY[type(record)](db, record, now) or 0
    return changed
