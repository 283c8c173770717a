"""What a visitor did, each as one write: the event and its effect on the basket."""

from typing import Any

from sqlite_utils import Database

from shopplug.store import baskets, events, panels
from shopplug.store.baskets import Lines
from shopplug.store.spool import Spool

#: A snapshot that differs by more products than this is a restore, not browsing.
_MAX_CHANGES = 20


def add(db: Database, *, at: float, visitor: str | None, line: list[Any]) -> None:
    events.record(db, at=at, visitor=visitor, type="add", product_id=line[0])
    if visitor:
        baskets.add(db, at=at, visitor=visitor, line=line)


def remove(db: Database, *, at: float, visitor: str | None, product_id: str) -> None:
    events.record(db, at=at, visitor=visitor, type="remove", product_id=product_id)
    if visitor:
        baskets.remove(db, at=at, visitor=visitor, product_id=product_id)


def snapshot(
    db: Database,
    *,
    at: float,
    visitor: str | None,
    basket_id: str | None,
    lines: Lines,
    senders: dict[str, int | None] | None = None,
    **details: Any,
) -> None:
    """Store a whole basket. Whatever came or went since the last one is an event."""
    before = _products(baskets.lines(db, visitor, basket_id))
    baskets.save(
        db, at=at, visitor=visitor, basket_id=basket_id, lines=lines, **details
    )
    after = _products(baskets.lines(db, visitor, basket_id))
    # An emptied basket has most likely been bought.
    changes = [("remove", one) for one in before if after and one not in after]
    changes += [("add", one) for one in after if one not in before]
    origin = "browser" if details.get("browser") else "server"
    if visitor and len(changes) <= _MAX_CHANGES:
        for type, one in changes:
            events.record(
                db,
                at=at,
                visitor=visitor,
                type=type,
                product_id=one,
                origin=origin,
                sender=(senders or {}).get(one),
            )


def _products(lines: Lines) -> dict[str, None]:
    return dict.fromkeys(line[0] for line in lines)


def basket(
    db: Database, spool: Spool, visitor: str | None, basket_id: str | None
) -> Lines:
    """A basket's products as they will stand once the spool has been taken in."""
    # The spool is read first, so that a write taken in meanwhile is not missed.
    waiting = list(spool.waiting_for(visitor, basket_id))
    lines = baskets.lines(db, visitor, basket_id)
    for write in (write for kind, write in waiting if kind.startswith("activity.")):
        if "lines" in write:
            lines = write["lines"]
        elif "line" in write:
            lines = [*lines, write["line"]]
        elif "product_id" in write:
            lines = [
                one for one in lines if write["product_id"] not in (one[0], one[2])
            ]
    return lines


def beacon(
    db: Database,
    *,
    at: float,
    visitor: str | None,
    ticket: str | None,
    owns_basket: bool,
    reports: list[dict[str, Any]],
) -> None:
    """Store what a browser reported: the events of the OpenAPI description.

    A browser changes a basket only under an id of its own making: where the shop
    names the visitor, the shop's hooks keep the basket.
    """
    owner = visitor if owns_basket else None
    if ticket and (owns_basket or not visitor):
        visitor = panels.visitor_of(db, ticket, at) or visitor
    if visitor != owner:
        owner = None
    for report in reports:
        type = report["type"]
        if type == "impression":
            cards = [[card["product"], card["source"]] for card in report["cards"]]
            panels.record_impression(
                db, at=at, visitor=visitor, placement=report["placement"], cards=cards
            )
        elif type == "click":
            panels.record_click(
                db,
                at=at,
                visitor=visitor,
                placement=report["placement"],
                product_id=report["product"],
                source=report["source"],
            )
        elif type == "basket":
            if owner:
                lines = [_line(line) for line in report["lines"]]
                senders = {line["product"]: line["sender"] for line in report["lines"]}
                snapshot(
                    db,
                    at=at,
                    visitor=owner,
                    basket_id=report.get("basket_id"),
                    senders=senders,
                    lines=lines,
                    browser=True,
                )
        else:
            new = events.record(
                db,
                at=at,
                visitor=visitor,
                type=type,
                product_id=report["product"],
                origin="browser",
                previous=report.get("previous"),
                sender=report["sender"],
            )
            if new and owner and type == "add":
                baskets.add(db, at=at, visitor=owner, line=_line(report), browser=True)
            elif new and owner and type == "remove":
                gone = report.get("variant") or report["product"]
                baskets.remove(db, at=at, visitor=owner, product_id=gone, browser=True)


def _line(report: dict[str, Any]) -> list[Any]:
    return [
        report["product"],
        int(report.get("quantity", 1)),
        report.get("variant"),
        None,
    ]
