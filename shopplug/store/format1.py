"""Spool and outbox files of format 1, read as today's records."""

from pathlib import Path
from typing import Any

import orjson

from shopplug import messages, records
from shopplug.history import Line, Order
from shopplug.product import product_from
from shopplug.records import AnyRecord, Batch, Browser

Json = dict[str, Any]

#: Functions that spool files named, whose arguments are a record's fields.
_SAME = {
    "addresses.suppress": records.Suppressed,
    "activity.remove": records.Removed,
    "notes.count_failure": records.Failed,
    "notes.put": records.Noted,
    "panels.record_click": records.Clicked,
    "panels.record_impression": records.Shown,
    "reminders.mark_restored": records.Restored,
    "reminders.settle": records.Reminded,
}


def read(path: Path, content: bytes) -> Batch | None:
    """None for a file of a later format."""
    if content.startswith(b"["):
        target, at, call = orjson.loads(content)
        call["cancelled"] = call.get("cancelled") or None
        return Batch([messages.of_call(target.removeprefix("hooks/"), call, at)])
    if "." not in (kind := path.stem.partition(".")[2]):
        return None
    said = orjson.loads(content)
    return Batch(_spooled(kind, said), said.get("key") if "take" in kind else None)


def _spooled(kind: str, said: Json) -> list[AnyRecord]:
    at = said.get("at", 0)
    match kind:
        case "events.record":
            return [records.Viewed(**{k: v for k, v in said.items() if k != "type"})]
        case "activity.add":
            return [records.Added(line=Line(*said.pop("line")), **said)]
        case "activity.snapshot" | "baskets.save":
            return [records.BasketChanged(**_with_lines(said))]
        case "orders.record":
            order = Order(
                **_with_lines(said | {"cancelled": said["cancelled"] or None})
            )
            return [records.OrdersSaved(at=at, orders=[order], live=True)]
        case "activity.beacon":
            browser = Browser(said["ticket"], said["owns_basket"])
            return [
                messages.of_report(one, at, said["visitor"], browser)
                for one in said["reports"]
            ]
        case "deliveries.take":
            return _webhook(said, {"at": at, "numbered": said["numbered"]})
    return [_SAME[kind](**said | {"at": at})]


def _webhook(said: Json, common: Json) -> list[AnyRecord]:
    found: list[AnyRecord] = []
    if product := said.get("product"):
        found += [records.ProductsSaved(products=[product_from(product)], **common)]
    if gone := said.get("deleted"):
        found += [
            records.ProductsWithdrawn(ids=[gone], updated_at=said["at"], **common)
        ]
    if "order" in said:
        found += _spooled("orders.record", said["order"])
    for name in ("basket", "consent"):
        found += _spooled("baskets.save", said[name]) if name in said else []
    return found


def _with_lines(said: Json) -> Json:
    lines = said.get("lines")
    return said if lines is None else said | {"lines": [Line(*one) for one in lines]}
