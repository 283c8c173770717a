"""Changing baskets.

Writes come late, twice and out of order, so each carries its time. Where their
order cannot be recovered, a basket loses a line rather than gains one.
"""

from dataclasses import replace
from typing import Any

import orjson

from shopplug.history import MAX_QUANTITY, Line
from shopplug.records import Added, BasketChanged, Removed, Step
from shopplug.store import baskets, catalogue, ledger, orders
from shopplug.store.addresses import key_of
from shopplug.store.baskets import LAPSE, Basket
from shopplug.store.database import Database
from shopplug.store.sql import dumps, plain
from shopplug.store.writes import addresses, identity

#: A basket keeps its first lines only, and no line's options beyond this length.
MAX_KEPT_LINES = 500
MAX_OPTIONS = 2_000
_TIMES = (
    "started_at",
    "updated_at",
    "snapshot_at",
    "added_at",
    "removed_at",
    "addressed_at",
)
_DETAILS = ("visitor", "basket_id", "locale", "currency", "recovery_url")


def save(db: Database, said: BasketChanged, now: float) -> None:
    """A browser gives no address, and cannot change a basket that has one."""
    at, visitor, browser = said.at, said.visitor, said.browser
    old = _current(db, said, said.basket_id, now)
    known = old.address_key if old else None
    key = None if browser else addresses.take_answer(db, said, known, now)
    if old is None:
        nothing = not said.basket_id and (not visitor or (browser and not said.lines))
        if nothing or orders.is_late(db, at, now, visitor, said.basket_id, key):
            return
    elif _is_sealed(old, said):
        # Only so that the order can be credited to the visitor.
        _update(db, old, {"visitor": old.visitor or visitor})
        return
    changes = {name: value for name in _DETAILS if (value := getattr(said, name))}
    answer: dict[str, Any] = {}
    if browser:
        changes.pop("recovery_url", None)
        changes["visitor"] = (old and old.visitor) or visitor
    elif not old or at >= old.addressed_at:
        # What was given since stands.
        if said.email is not None:
            answer = {"address_key": key, "addressed_at": at}
        if said.consent is not None:
            answer["declined"] = not said.consent
    # The shop's own word on a basket outranks a browser's, however late it comes.
    late = old and at < max(old.snapshot_at, old.added_at, old.removed_at)
    if old and late and (old.signed or browser):
        gaps = {name: v for name, v in changes.items() if not getattr(old, name)}
        _update(db, old, gaps | answer | ({} if browser else {"signed": True}))
        return
    if said.lines is not None:
        changes["snapshot_at"] = at
    _write(db, old, said, said.lines, changes | answer, said.lines or [])


def add(db: Database, said: Added, now: float) -> None:
    old, new = _current(db, said, None, now), said.line
    if _is_overtaken(db, old, said, now) or (old and said.at < old.removed_at):
        return
    lines = list(old.lines) if old else []
    for place, one in enumerate(lines):
        if _choice(one) == _choice(new):
            more = min(one.quantity + new.quantity, MAX_QUANTITY)
            lines[place] = replace(one, quantity=more, price=new.price or one.price)
            break
    else:
        lines.append(new)
    at = max(said.at, old.added_at if old else 0)
    _write(db, old, said, lines, {"visitor": said.visitor, "added_at": at}, [new])


def remove(db: Database, said: Removed, now: float) -> None:
    """Take out a product or a variant, by any of its ids."""
    old, gone = _current(db, said, None, now), said.variant or said.product_id
    if _is_overtaken(db, old, said, now):
        return
    had = old.lines if old else []
    if len(kept := baskets.without(had, gone)) == len(had):
        kept = [one for one in had if not baskets.means(db, gone, one)]
    at = max(said.at, old.removed_at if old else 0)
    _write(db, old, said, kept, {"visitor": said.visitor, "removed_at": at}, [])


def _current(
    db: Database, said: Step, basket_id: str | None, now: float
) -> Basket | None:
    """Times from a clock that was fast are put back, or they would block this write."""
    old = baskets.current(db, said.visitor, basket_id)
    if old and max(getattr(old, name) for name in _TIMES) > now:
        mended: Any = {name: min(getattr(old, name), said.at) for name in _TIMES}
        _update(db, old, mended)
        return old._replace(**mended)
    return old


def _is_overtaken(db: Database, old: Basket | None, said: Step, now: float) -> bool:
    if old is None:
        return orders.is_late(db, said.at, now, said.visitor, None, None)
    return said.at < old.snapshot_at or _is_sealed(old, said)


def _is_sealed(basket: Basket, said: Step) -> bool:
    addressed = said.browser and basket.signed and basket.address_key
    return bool(addressed) and said.at - basket.updated_at <= LAPSE


def _choice(line: Line) -> bytes:
    """What the shopper chose, whatever its price."""
    chosen = line.product_id, line.variant, line.options
    return orjson.dumps(chosen, plain, orjson.OPT_SORT_KEYS)


def _contents(lines: list[Line]) -> list[tuple[bytes, int]]:
    return sorted((_choice(line), line.quantity) for line in lines)


def _write(
    db: Database,
    old: Basket | None,
    said: Step,
    lines: list[Line] | None,
    changes: dict[str, Any],
    reported: list[Line],
) -> None:
    at, active = said.at, old is None or lines is None
    if lines is None:
        lines = old.lines if old else []
    lines = [
        replace(one, options={}) if len(dumps(one.options)) > MAX_OPTIONS else one
        for one in lines[:MAX_KEPT_LINES]
        if one.quantity
    ]
    if old and not active:
        newly_addressed = changes.get("address_key", old.address_key) != old.address_key
        active = newly_addressed or _contents(lines) != _contents(old.lines)
    changes["lines"] = dumps([line.packed() for line in lines])
    if not said.browser:
        changes["signed"] = True
    if priced := [line for line in reported[:MAX_KEPT_LINES] if line.price]:
        # The catalogue's price beside each of the shop's, to follow its changes.
        listed: dict[str, object] = dict(old.listed) if old else {}
        listed |= {
            x.variant or x.product_id: catalogue.price(db, x, at) for x in priced
        }
        held = {line.variant or line.product_id for line in lines}
        changes["listed"] = dumps({id: listed[id] for id in listed.keys() & held})
    if old and not (active and _is_another(old, at, lines)):
        basket = old
        changes["updated_at"] = max(at, old.updated_at) if active else old.updated_at
    else:
        if old:
            _update(db, old, {"closed_at": at})
            carried = ["visitor", "basket_id", "locale", "currency"]
            if not (said.browser or old.same_as):
                carried += ["address_key", "recovery_url"]
            changes = {name: getattr(old, name) for name in carried} | changes
        if not (changes.get("address_key") or changes.get("addressed_at")):
            changes["address_key"] = key_of(db, changes.get("visitor"))
        sql = "insert into baskets (started_at, updated_at) values (?1, ?1)"
        basket = Basket(db.execute(sql, (at,)).lastrowid or 0, [])
    _update(db, basket, changes)
    if not said.browser:
        identity.recognise(db, basket.id, basket.lines, at)


def _is_another(old: Basket, at: float, lines: list[Line]) -> bool:
    """Whether these lines are a later basket, which may be reminded afresh."""
    if at - old.updated_at > LAPSE:
        return True
    if old.reminded_at is None or not lines:
        return False
    return _ids(lines).isdisjoint(_ids(old.lines))


def _ids(lines: list[Line]) -> set[str]:
    return {line.product_id for line in lines}


def _update(db: Database, basket: Basket, changes: dict[str, Any]) -> None:
    """A visitor and a basket id stay with the row of the browser that gave them."""
    own = {
        n: changes[n]
        for n in ("visitor", "basket_id")
        if n in changes and basket.same_as
    }
    rest = {name: value for name, value in changes.items() if name not in own}
    for number, values in ((basket.same_as, own), (basket.id, rest)):
        if values:
            columns = ", ".join(f"{name} = ?" for name in values)
            sql = f"update baskets set {columns} where id = ?"
            db.execute(sql, (*values.values(), number))
    lost = basket.address_key != changes.get("address_key", basket.address_key) or (
        "lines" in changes
        and not _ids(basket.lines) <= _ids(baskets.unpacked(changes["lines"]))
    )
    if basket.address_key and lost:
        # A backup from before would write to that address of those products.
        ledger.append(
            db, changes.get("updated_at", basket.updated_at), "closed", basket.id
        )
    if "address_key" in changes:
        sql = "update baskets set address_key = ? where same_as = ?"
        db.execute(sql, (changes["address_key"], basket.id))
