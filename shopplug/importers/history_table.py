"""Any table of events or order lines: events.csv, Shopify's orders, a till's export."""

import hashlib
import math
import re
from collections import Counter, defaultdict
from datetime import datetime
from decimal import Decimal
from operator import attrgetter, itemgetter
from typing import NamedTuple
from zoneinfo import ZoneInfo

from shopplug.history import MAX_LINES, MAX_QUANTITY, Event, Line, Order
from shopplug.importers.dates import Dates
from shopplug.importers.headings import ABSENT, Columns
from shopplug.importers.numbers import Ids, Numbers, currency_of
from shopplug.importers.reading import BadValueError, Mention, Options, Reading
from shopplug.importers.table import Table, of_rows
from shopplug.importers.words import event_type, is_undone, order_state
from shopplug.values import MAX_AMOUNT, MAX_ID_LENGTH

#: Rows with one number are one order within a spell of this length, or the next.
_ONE_SALE = 6 * 3600
#: What exports write for a buyer who has no account.
_GUESTS = {
    "",
    "0",
    "-1",
    "-",
    "guest",
    "anonymous",
    "unknown",
    "none",
    "null",
    "nan",
    "na",
    "n/a",
}
_LEFT_OUT = {"cancelled": "a cancelled line", "unplaced": "the order was never paid"}


class _Sale(NamedTuple):
    line: int
    order: Order
    #: By their state, as `order_state` names it.
    lines: dict[str, list[Line]]


def read(table: Table, columns: Columns, options: Options) -> Reading:
    reading = Reading(columns.format.label)
    if columns.format.packed:
        table = _unpacked(table, columns, reading)
    columns.need("the product", "product_id", "sku", "name")
    if "type" in columns:
        columns.need("the time", "timestamp", "time", "order_id")
    elif "order_id" not in columns.chosen:
        columns.need(
            "the order's number", "order_id", "session_id", "customer_id", "email"
        )
    _Rows(table, columns, options, reading).read()
    return reading


def _unpacked(table: Table, columns: Columns, reading: Reading) -> Table:
    """A row for each line, where an order's lines all stand in one cell."""
    finder, width = re.compile(columns.format.packed), len(table.header)
    packed = table.keys.index("productdetails")
    columns.found |= {name: [width + n - 1] for name, n in finder.groupindex.items()}
    columns.header = [*table.header, *[table.header[packed]] * finder.groups]
    rows = [
        (line, [*cells[:width], *one])
        for line, cells in table.rows(reading)
        for one in finder.findall(cells[packed]) or [()]
    ]
    reading.rows = reading.faulty
    return of_rows(rows, (table.line, list(columns.header)))


class _Rows:
    def __init__(self, table: Table, columns: Columns, options: Options, into: Reading):
        self.table, self.columns, self.options = table, columns, options
        self.reading, format = into, columns.format
        # Without a type column, rows are purchases unless nothing speaks of a sale.
        sold = columns.every("order_id", "quantity", "status", "email", "type")
        visited = re.search("session|visit", table.keys[columns["session_id"]])
        self.usual = "view" if visited and not sold else "purchase"
        if not format.marks and (self.usual == "view" or "type" in columns):
            into.format = "an event log"
        self.at = at = {name: columns[name] for name in (*format.columns, "returns")}
        if "timestamp" not in columns:
            at["timestamp"], at["time"] = at["time"], ABSENT
        elif any(":" in text for text in table.sampled(at["timestamp"])):
            at["time"] = ABSENT
        self.dates = Dates(table, [at["timestamp"]], options, format.date_order)
        amounts = columns.every("price", "quantity", "total", "line_total")
        self.numbers = Numbers(table, amounts, options, not format.marks)
        self.ids = {name: Ids(table, index) for name, index in at.items()}
        self.statuses, self.flags = columns.every("status"), columns.every("cancelled")
        self.sales: list[_Sale] = []
        self.numbered: dict[str, dict[float, _Sale]] = defaultdict(dict)
        self.latest: _Sale | None = None

    def read(self) -> None:
        columns, at, reading = self.columns, self.at, self.reading
        head = ("type", "returns", "timestamp", "time", "session_id", "order_id")
        also = ("customer_id", "status", "cancelled")
        head_key = itemgetter(ABSENT, *columns.every(*head, *also))
        named = ("product_id", "sku", "name", "quantity", "returned_quantity", "price")
        line_key = itemgetter(*columns.every(*named, "line_total"))
        # Most rows add a line seen before to the order above, and share that Line.
        known: dict[str, Line] = {}
        above, bought = None, list[Line]()
        for line, cells in self.table.rows(reading):
            try:
                if (key := head_key(cells)) != above:
                    above = None
                    if (lines := self._begin(line, cells)) is None:
                        continue
                    above, bought = key if cells[at["order_id"]] else None, lines
                if one := known.get(said := "\0".join(line_key(cells))):
                    bought.append(one)
                elif one := self._line(line, cells):
                    bought.append(one)
                    if one.price is not None or not cells[at["price"]]:
                        known[said] = one
            except BadValueError as error:
                reading.reject(line, error)
        self._finish()

    def _begin(self, line: int, cells: list[str]) -> list[Line] | None:
        """Keeps an event, or gives the list that a purchase's line belongs in."""
        at, reading = self.at, self.reading
        kind = self.usual if at["type"] == ABSENT else event_type(cells[at["type"]])
        if kind is None:
            reading.foreign += 1
            reason = "not a view, add, remove or purchase"
            reading.skipped.add(reason, line, cells[at["type"]])
            return None
        if "refund" in (kind, event_type(cells[at["returns"]])):
            reading.skipped.add("a return", line)
            return None
        text = cells[at["timestamp"]]
        text += f" {cells[at['time']]}" if text and cells[at["time"]] else ""
        visitor = self.ids["session_id"](cells[at["session_id"]]) or None
        if kind != "purchase":
            moment, mention = self.dates.read(text, line), self._mention(line, cells)
            # Without sessions, a customer's views are the nearest thing to one.
            visitor = visitor or self._customer(cells)
            reading.events.append(Event(moment, visitor, kind, mention.id))  # type: ignore[arg-type]
            mention.count += 1
            return None
        self.latest = sale = self._sale(line, cells, text, visitor)
        # Later rows of an order often leave its status blank.
        state = (self.statuses or self.flags) and self._state(cells)
        return sale.lines.setdefault(state or next(iter(sale.lines), "placed"), [])

    def _customer(self, cells: list[str]) -> str | None:
        text = self.ids["customer_id"](cells[self.at["customer_id"]])
        return None if text.lower() in _GUESTS else text

    def _sale(self, line: int, cells: list[str], text: str, who: str | None) -> _Sale:
        at, email = self.at, cells[self.at["email"]]
        customer = self._customer(cells)
        buyer = who or customer or email.lower()
        moment = self.dates.read(text, line) if text else None
        number = self.ids["order_id"](cells[at["order_id"]]).removeprefix("#")
        if not number and at["order_id"] != ABSENT:
            if self.latest and not (moment or buyer):
                return self.latest
            if not (cells[at["type"]] or cells[at["quantity"]]):
                raise BadValueError("no order number, type or quantity")
        own_id = number or self._made_up_id(cells, moment, buyer)
        namesakes = self.numbered[own_id]
        if namesakes and (not number or moment is None):
            return next(reversed(namesakes.values()))
        spell = (moment or 0) // _ONE_SALE
        for near in namesakes.keys() & (spell - 1, spell, spell + 1):
            return namesakes[near]
        if moment is None and at["timestamp"] != ABSENT:
            raise BadValueError("no date")
        if moment is None:
            self.reading.undated = True
            self.reading.warnings.add("an order has no date, and got today's", line)
        if namesakes:
            reason = "an order number returns on another day, and was kept apart"
            self.reading.warnings.add(reason, line, number)
        total = self.numbers.price(cells[at["total"]], line, self.reading)
        named = f"1 {cells[at['currency']].upper()}", cells[at["price"]]
        currency = next(filter(None, map(currency_of, named)), "")
        moment = self.options.now if moment is None else moment
        order = Order(
            own_id, [], moment, who, total, currency, email or None, customer=customer
        )
        sale = namesakes[spell] = _Sale(line, order, {})
        self.sales.append(sale)
        return sale

    def _made_up_id(self, cells: list[str], moment: float | None, buyer: str) -> str:
        """One order for each buyer and day; without a buyer, one for each row."""
        zone = ZoneInfo(self.options.timezone)
        day = moment and datetime.fromtimestamp(moment, zone).date()
        facts = f"{buyer} {day}" if buyer else repr(cells)
        return f"import-{hashlib.blake2b(facts.encode(), digest_size=10).hexdigest()}"

    def _state(self, cells: list[str]) -> str | None:
        whole = [cells[self.at[name]] for name in ("total", "line_total", "price")]
        if any(is_undone(cells[index], whole) for index in self.flags):
            return "cancelled"
        states = {order_state(cells[index]) for index in self.statuses if cells[index]}
        return min(states, key=("cancelled", "unplaced", "placed").index, default=None)

    def _line(self, line: int, cells: list[str]) -> Line | None:
        at, read = self.at, self.numbers.read
        text = cells[at["quantity"]]
        price = cells[at["price"]] or cells[at["line_total"]]
        quantity = read(text, line) if text else 1
        if quantity is None or quantity > MAX_QUANTITY:
            raise BadValueError("the quantity is not a number", text)
        kept = quantity - (read(cells[at["returned_quantity"]], line) or 0)
        if kept <= 0 or (read(price, line) or 0) < 0:
            self.reading.skipped.add("a return, a discount or nothing bought", line)
            return None
        mention = self._mention(line, cells)
        each = self.numbers.price(price, line, self.reading)
        if each and not cells[at["price"]]:
            each = Decimal(str(round(float(each) / float(quantity), 4)))
        if each and each >= MAX_AMOUNT:
            raise BadValueError("the quantity is too small for its total", text)
        if each and not mention.price and self.latest:
            mention.price, mention.currency = each, self.latest.order.currency
        return Line(mention.id, math.ceil(kept), price=each)

    def _mention(self, line: int, cells: list[str]) -> Mention:
        at = self.at
        mention = self.reading.mentions.get(cells[at["product_id"]])
        if mention and (mention.name or not cells[at["name"]]):
            return mention
        name, sku = " ".join(cells[at["name"]].split()), cells[at["sku"]]
        product_id = self.ids["product_id"](cells[at["product_id"]])
        skus = self.ids["sku"]
        product_id = product_id or (skus.optional(sku) if name else skus(sku))
        if not (product_id or name):
            raise BadValueError("no product")
        mention = self.reading.mention(product_id or name[:MAX_ID_LENGTH], line, 0)
        if not mention.name:
            mention.name, mention.sku = name, skus.optional(sku)
            mention.brand, mention.category = cells[at["brand"]], cells[at["category"]]
        return mention

    def _finish(self) -> None:
        reading, counts = self.reading, Counter[str]()
        for line, order, lines in self.sales:
            # Where single lines are cancelled, the order stands with the others.
            order.cancelled = not lines.get("placed")
            order.lines = lines.pop("cancelled" if order.cancelled else "placed", [])
            for state, reason in _LEFT_OUT.items():
                if lines.get(state):
                    reading.skipped.add(reason, line, order.id, len(lines[state]))
            if len(order.lines) > MAX_LINES:
                why = f"Order {order.id!r} is over the limit of {MAX_LINES:,} lines"
                raise self.columns.doubt("order_id", why)
            if order.lines:
                reading.orders.append(order)
                counts.update(map(attrgetter("product_id"), order.lines))
        for product_id, count in counts.items():
            reading.mentions[product_id].count += count
        reading.mentions = {m.id: m for m in reading.mentions.values() if m.count}
