"""Baskets as they now stand. Lines are in the form of `Line.packed`.

Writes come late, twice and out of order, so each carries its time. Where their
order cannot be recovered, a basket loses a line rather than gains one.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson
from sqlite_utils import Database

from shopplug.history import MAX_QUANTITY
from shopplug.settings import DAY
from shopplug.store import addresses, catalogue, purchases
from shopplug.store.sql import dumps

Lines = list[list[Any]]

#: A basket keeps its first lines only, and no line's options beyond this length.
MAX_KEPT_LINES = 500
MAX_OPTIONS = 2_000
#: A shopper who comes back after this many seconds starts a new basket.
LAPSE = 7 * DAY


class Basket(NamedTuple):
    id: int
    visitor: str | None
    basket_id: str | None
    address_key: str | None
    signed: bool
    lines: Lines
    locale: str | None
    currency: str | None
    recovery_url: str | None
    started_at: float
    updated_at: float
    snapshot_at: float
    added_at: float
    removed_at: float
    closed_at: float | None
    closed_by: str | None
    reminded_at: float | None


_COLUMNS = ", ".join(Basket._fields)
_LINES = Basket._fields.index("lines")


def _one(db: Database, where: str, values: Sequence[object]) -> Basket | None:
    sql = f"select {_COLUMNS} from baskets where {where} limit 1"
    if row := db.conn.execute(sql, values).fetchone():
        return Basket._make(
            (*row[:_LINES], orjson.loads(row[_LINES]), *row[_LINES + 1 :])
        )
    return None


def get(db: Database, number: int) -> Basket | None:
    return _one(db, "id = ?", (number,))


def current(
    db: Database, visitor: str | None, basket_id: str | None = None
) -> Basket | None:
    """The open basket with this id or, failing that, the visitor's latest."""
    # The plus keeps SQLite from walking the index of all open baskets.
    latest = "closed_at is null order by +updated_at desc, id desc"
    if basket_id is None:
        return _one(db, f"visitor = ? and {latest}", (visitor,))
    return _one(db, f"basket_id = ? and {latest}", (basket_id,)) or _one(
        db, f"visitor = ? and basket_id is null and {latest}", (visitor,)
    )


def lines(db: Database, visitor: str | None, basket_id: str | None = None) -> Lines:
    basket = current(db, visitor, basket_id)
    return basket.lines if basket else []


def save(
    db: Database,
    *,
    at: float,
    visitor: str | None,
    basket_id: str | None = None,
    lines: Lines | None = None,
    email: str | None = None,
    consent: bool | None = None,
    locale: str | None = None,
    currency: str | None = None,
    recovery_url: str | None = None,
    browser: bool = False,
) -> None:
    """Store a snapshot or, without `lines`, a step of the checkout.

    None leaves a value as it is. A `browser` gives no address, consent or
    recovery URL, and cannot change a basket that the shop has an address for.
    """
    old = current(db, visitor, basket_id)
    key = None
    if browser:
        recovery_url = None
    else:
        key = _record_address(db, old, at, visitor, email, consent)
    if old is None:
        nothing = not basket_id and (not visitor or (browser and not lines))
        if nothing or purchases.covers(db, at, visitor, basket_id, key, lines or []):
            return
    elif browser and _is_sealed(old, at):
        # Only so that the order can be credited to the visitor.
        _update(db, old.id, {"visitor": old.visitor or visitor})
        return
    late = old and old.address_key and at < old.updated_at
    if late and key != addresses.key_of(db, visitor):
        # An address that was given since stands.
        key = None
    given = {
        "visitor": visitor,
        "basket_id": basket_id,
        "locale": locale,
        "currency": currency,
        "recovery_url": recovery_url,
    }
    # The shop's own word on a basket outranks a browser's, however late it comes.
    if old and (old.signed or browser) and at < _lines_at(old):
        gaps = {name: v for name, v in given.items() if v and not getattr(old, name)}
        signed = (
            {} if browser else {"signed": True, "address_key": key or old.address_key}
        )
        _update(db, old.id, gaps | signed)
        return
    changes: dict[str, Any] = {name: value for name, value in given.items() if value}
    if old and old.visitor and browser:
        changes["visitor"] = old.visitor
    if key:
        changes["address_key"] = key
    if lines is not None:
        changes["snapshot_at"] = at
    _write(db, old, at, lines, browser, changes)


def add(
    db: Database, *, at: float, visitor: str, line: list[Any], browser: bool = False
) -> None:
    old = current(db, visitor)
    if old is None:
        if purchases.covers(db, at, visitor, None, None, None):
            return
    elif at < max(old.snapshot_at, old.removed_at) or (browser and _is_sealed(old, at)):
        return
    kept = [list(one) for one in old.lines] if old else []
    for one in kept:
        if (one[0], one[2], one[4:]) == (line[0], line[2], line[4:]):
            one[1] = min(one[1] + line[1], MAX_QUANTITY)
            break
    else:
        kept.append(line)
    changes = {"visitor": visitor, "added_at": max(at, old.added_at if old else 0)}
    _write(db, old, at, kept, browser, changes)


def remove(
    db: Database, *, at: float, visitor: str, product_id: str, browser: bool = False
) -> None:
    """Take out a product or a variant, by any of its ids."""
    old = current(db, visitor)
    if old is None:
        if purchases.covers(db, at, visitor, None, None, None):
            return
    elif at < old.snapshot_at or (browser and _is_sealed(old, at)):
        return
    had = old.lines if old else []
    kept = [line for line in had if product_id not in (line[0], line[2])]
    if len(kept) == len(had):
        kept = [line for line in had if not _means(db, product_id, line[2] or line[0])]
    changes = {"visitor": visitor, "removed_at": max(at, old.removed_at if old else 0)}
    _write(db, old, at, kept, browser, changes)


def _means(db: Database, some_id: str, line_id: str) -> bool:
    """Whether an id names the line's variant or the whole of its product."""
    named, held = catalogue.resolve(db, some_id), catalogue.resolve(db, line_id)
    if not (named and held) or named[0] != held[0]:
        return False
    return named[1] in (held[1], catalogue.by_number(db, [named[0]])[0][1].id)


def _record_address(
    db: Database,
    basket: Basket | None,
    at: float,
    visitor: str | None,
    email: str | None,
    consent: bool | None,
) -> str | None:
    """Gives the key of `email`. An answer without one is about the known address."""
    if email:
        key = addresses.address_key(db, email)
        addresses.set_consent(db, email=email, consent=consent, at=at)
        if visitor:
            addresses.link(db, visitor, key, at)
            addresses.heed_later_refusal(db, visitor, key, at)
        return key
    if visitor and consent is False:
        addresses.note_refusal(db, visitor, at)
    known = (basket and basket.address_key) or addresses.key_of(db, visitor)
    # A late yes was not about an address that has been given since.
    stale = consent and addresses.linked_since(db, visitor, at)
    if known and consent is not None and not stale:
        addresses.decide(db, known, consent, at)
    return None


def _is_sealed(basket: Basket, at: float) -> bool:
    return (
        bool(basket.signed and basket.address_key) and at - basket.updated_at <= LAPSE
    )


def _lines_at(basket: Basket) -> float:
    return max(basket.snapshot_at, basket.added_at, basket.removed_at)


def _contents(lines: Lines) -> list[bytes]:
    """What the shopper chose, whatever its order and its prices."""
    chosen = (line[:3] + line[4:] for line in lines)
    return sorted(orjson.dumps(one, option=orjson.OPT_SORT_KEYS) for one in chosen)


def _write(
    db: Database,
    old: Basket | None,
    at: float,
    lines: Lines | None,
    browser: bool,
    changes: dict[str, Any],
) -> None:
    active = old is None or lines is None
    if lines is None:
        lines = old.lines if old else []
    whole = (line for line in lines[:MAX_KEPT_LINES] if line[1])
    text = dumps(
        [one[:4] if len(dumps(one[4:])) > MAX_OPTIONS else one for one in whole]
    )
    lines = orjson.loads(text)
    if old and not active:
        newly_addressed = changes.get("address_key", old.address_key) != old.address_key
        active = newly_addressed or _contents(lines) != _contents(old.lines)
    changes = {**changes, "lines": text} | ({} if browser else {"signed": True})
    if old and not (active and _is_another(old, at, lines)):
        idle_since = max(at, old.updated_at) if active else old.updated_at
        _update(db, old.id, {**changes, "updated_at": idle_since})
        return
    if old:
        _update(db, old.id, {"closed_at": at})
        carried = ["visitor", "basket_id", "locale", "currency"]
        carried += [] if browser else ["address_key", "recovery_url"]
        changes = {name: getattr(old, name) for name in carried} | changes
    if not changes.get("address_key"):
        changes["address_key"] = addresses.key_of(db, changes.get("visitor"))
    sql = "insert into baskets (started_at, updated_at) values (?1, ?1)"
    _update(db, db.conn.execute(sql, (at,)).lastrowid, changes)


def _is_another(old: Basket, at: float, lines: Lines) -> bool:
    """Whether these lines are a later basket, which may be reminded afresh."""
    if at - old.updated_at > LAPSE:
        return True
    if old.reminded_at is None or not lines:
        return False
    return {line[0] for line in lines}.isdisjoint(line[0] for line in old.lines)


def _update(db: Database, number: int | None, changes: dict[str, Any]) -> None:
    columns = ", ".join(f"{name} = ?" for name in changes)
    sql = f"update baskets set {columns} where id = ?"
    db.conn.execute(sql, (*changes.values(), number))
