"""The bodies that openapi.json describes, as records."""

from typing import Any

from msgspec.structs import replace

from shopplug import records
from shopplug.history import Line, Order
from shopplug.records import AnyRecord, Browser, HookRecord
from shopplug.values import as_optional_id

Json = dict[str, Any]

_BASKET = {"basket_id", "email", "consent", "locale", "currency", "recovery_url"}


def line_of(line: Json) -> Line:
    parts = line.get("variant"), line.get("price"), line.get("options") or {}
    return Line(line["product"], line.get("quantity", 1), *parts)


def of_call(hook: str, call: Json, at: float) -> HookRecord:
    """What the shop's server sent to /api/hooks/HOOK."""
    step: Json = {"at": at, "visitor": call.get("visitor")}
    lines = [line_of(one) for one in call.get("lines", ())]
    match hook:
        case "product_page":
            return records.Viewed(product_id=call["product"], **step)
        case "basket_add":
            return records.Added(line=line_of(call), **step)
        case "basket_remove":
            return records.Removed(product_id=call["product"], **step)
        case "sign_in":
            customer = as_optional_id(call["customer"], "A customer")
            return records.SignedIn(customer=customer, **step)
        case "order":
            names = call.keys() & {
                "total",
                "currency",
                "email",
                "basket_id",
                "customer",
            }
            known = {name: call[name] for name in names} | step
            order = Order(
                call["order_id"], lines, cancelled=call.get("cancelled"), **known
            )
            order.from_basket = not call.get("renewal")
            return records.OrdersSaved(at=at, orders=[order], live=True)
    known = {name: call[name] for name in call.keys() & _BASKET} | step
    return records.BasketChanged(lines=lines if hook == "basket" else None, **known)


def of_report(report: Json, at: float, visitor: str | None, by: Browser) -> AnyRecord:
    """What a browser sent to /events, once each product has its id and `sender`."""
    lines = report.get("lines", [report] if "sender" in report else [])
    senders = {line["product"]: line["sender"] for line in lines}
    browser = replace(by, senders=senders, previous=report.get("previous"))
    step: Json = {"at": at, "visitor": visitor, "browser": browser}
    chosen = [Line(x["product"], x.get("quantity", 1), x.get("variant")) for x in lines]
    match report["type"]:
        case "impression":
            cards = [(card["product"], card["source"]) for card in report["cards"]]
            return records.Shown(placement=report["placement"], cards=cards, **step)
        case "click":
            card = {name: report[name] for name in ("placement", "source")}
            return records.Clicked(product_id=report["product"], **card, **step)
        case "view":
            return records.Viewed(product_id=report["product"], **step)
        case "add":
            return records.Added(line=chosen[0], **step)
        case "remove":
            gone = {"product_id": report["product"], "variant": report.get("variant")}
            return records.Removed(**gone, **step)
    return records.BasketChanged(
        lines=chosen, basket_id=report.get("basket_id"), **step
    )
