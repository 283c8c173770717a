"""What a visitor did: the event, and its effect on their basket."""

from collections import Counter
from typing import Any, TypeVar

from msgspec.structs import replace

from shopplug import records
from shopplug.records import Browser, Step
from shopplug.store import tickets
from shopplug.store.baskets import lines
from shopplug.store.database import Database
from shopplug.store.erased import UNLINKED, without_them
from shopplug.store.sql import dumps
from shopplug.store.writes import baskets

#: A hook's view and the page's beacon are one view if this close, in seconds.
_ECHO = 60
#: A snapshot that differs by more products than this is a restore, not browsing.
_MAX_CHANGES = 20

S = TypeVar("S", bound=Step)


def with_its_visitor(db: Database, step: S) -> S:
    """A browser changes a basket only under an id of its own making."""
    by = step.browser or Browser()
    if by.ticket and (by.owns_basket or not step.visitor):
        visitor = tickets.visitor_of(db, by.ticket, step.at)
        if visitor and visitor != step.visitor:
            return replace(
                step, visitor=visitor, browser=replace(by, owns_basket=False)
            )
    return step


def _owns_basket(step: Step) -> bool:
    return bool(step.visitor) and (step.browser is None or step.browser.owns_basket)


def view(db: Database, said: records.Viewed, now: float) -> None:
    _event(db, said, "view", said.product_id)


def show(db: Database, said: records.Shown, now: float) -> None:
    row = said.at, said.visitor, said.placement, dumps(said.cards)
    db.execute("insert into impressions values (?, ?, ?, ?)", row)


def click(db: Database, said: records.Clicked, now: float) -> None:
    row = said.at, said.visitor, said.placement, said.product_id, said.source
    db.execute("insert into clicks values (?, ?, ?, ?, ?)", row)


def add(db: Database, said: records.Added, now: float) -> None:
    new = said.line.quantity and _event(db, said, "add", said.line.product_id)
    if new and _owns_basket(said):
        baskets.add(db, said, now)


def remove(db: Database, said: records.Removed, now: float) -> None:
    if _event(db, said, "remove", said.product_id) and _owns_basket(said):
        baskets.remove(db, said, now)


def change_basket(db: Database, said: records.BasketChanged, now: float) -> None:
    """Whatever came or went since the last snapshot is an event."""

    def products() -> dict[str, None]:
        found = lines(db, said.visitor, said.basket_id) if said.visitor else []
        return dict.fromkeys(line.product_id for line in found)

    if said.browser and not _owns_basket(said):
        return
    before = products()
    baskets.save(db, said, now)
    after = products() if said.lines is not None else before
    # An emptied basket has most likely been bought.
    changes = [("remove", one) for one in before if after and one not in after]
    changes += [("add", one) for one in after if one not in before]
    for type, product_id in changes if len(changes) <= _MAX_CHANGES else ():
        _event(db, said, type, product_id)


def _event(db: Database, said: Step, type: str, product_id: str) -> bool:
    """Store a live event; false if it is the browser's echo of one that a hook stored.

    An id that the widget made (`sp_...`) and one that the shop made may well be
    one person, so only two ids from the same maker rule an echo out.
    """
    by = said.browser
    source = (by.previous, by.senders.get(product_id)) if by else (None, None)
    row = said.at, said.visitor, type, product_id, *source
    echoes = f"""update events set origin = 'both', visitor = coalesce(visitor, ?2),
            previous = ?5, sender = ?6
        where rowid = (
            select rowid from events
            where rowid > (select max(rowid) from events) - 200
            and origin = 'server' and product_id = ?4 and type = ?3
            and +at between ?1 - {_ECHO} and ?1 + {_ECHO}
            and (visitor is null or ?2 is null or +visitor = ?2
                or (visitor glob 'sp_*') != (?2 glob 'sp_*'))
            order by visitor is ?2 desc, rowid desc limit 1)"""
    if by and db.execute(echoes, row).rowcount:
        return False
    sql = "insert into events values (?1, ?2, ?3, ?4, ?7, ?5, ?6, null)"
    db.execute(sql, (*row, "browser" if by else "server"))
    return True


def add_imported(db: Database, said: records.EventsImported, now: float) -> int:
    """Add the events that are not stored yet; give their number.

    Counting identical rows is several times faster than a unique index, and
    keeps true repeats.
    """
    events = without_them(db, said.events)
    sql = "select at, visitor, type, product_id from events where at between ? and ?"
    stored = Counter(db.execute(sql, (events[0].at, events[-1].at)))
    if stored:
        events = [event for event in events if not _take(stored, event)]
    if stored and events:
        # Erasure renames a visitor, so such a row may stand for anybody's event.
        unlinked = Counter(
            (at, type, product_id)
            for at, visitor, type, product_id in stored.elements()
            if visitor and visitor.startswith(UNLINKED)
        )
        events = [
            e for e in events if not _take(unlinked, (e.at, e.type, e.product_id))
        ]
    sql = f"""insert into events (at, visitor, type, product_id, file)
        values (?, ?, ?, ?, {said.file or "null"})"""
    db.conn.executemany(sql, events)
    return len(events)


def _take(rows: Counter[Any], row: tuple[Any, ...]) -> bool:
    if not rows[row]:
        return False
    rows[row] -= 1
    return True
