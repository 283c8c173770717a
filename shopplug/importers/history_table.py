"""Any table of events or order lines: events.csv, Shopify's orders, a till's export."""

import hashlib
import math
import re
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from operator import itemgetter
from zoneinfo import ZoneInfo

from shopplug.history import MAX_LINES, MAX_QUANTITY, Event, Line, Order
from shopplug.importers.dates import Dates
from shopplug.importers.headings import ABSENT, Columns
from shopplug.importers.numbers import Ids, Numbers, currency_of
from shopplug.importers.reading import BadValueError, Mention, Options, Reading
from shopplug.importers.table import Row, Table
from shopplug.importers.words import event_type, flag, order_state
from shopplug.values import MAX_AMOUNT, MAX_ID_LENGTH


def read(table: Table, columns: Columns, options: Options) -> Reading:
    if columns.format.packed:
        table = _unpacked(table, columns)
    columns.need("the product", "product_id", "sku", "name")
    if "type" in columns:
        columns.need("the time", "timestamp", "time", "order_id")
    else:
        columns.need("the order's number", "order_id", "session_id", "email")
    usual = _usual_type(table, columns)
    format = columns.format.label
    if not columns.format.marks and (usual == "view" or "type" in columns):
        format = "an event log" if "type" in columns else "a log of views"
    reader = _Rows(table, columns, options, Reading(format))
    reader.read(usual)
    return reader.reading


def _unpacked(table: Table, columns: Columns) -> Table:
    """A row for each line, where an order's lines all stand in one cell."""
    finder, width = re.compile(columns.format.packed), len(table.header)
    packed = table.keys.index("productdetails")
    columns.found |= {name: [width + n - 1] for name, n in finder.groupindex.items()}
    columns.header = [*table.header, *[table.header[packed]] * finder.groups]

    def source() -> Iterator[Row]:
        for line, cells in table.rows(Reading()):
            lines = [found.groups("") for found in finder.finditer(cells[packed])]
            yield from ((line, [*cells[:width], *one]) for one in lines or [()])

    return Table(source, (table.line, list(columns.header)))


def _usual_type(table: Table, columns: Columns) -> str:
    """Without a type column, rows are purchases unless nothing speaks of a sale."""
    sold = any(name in columns for name in ("order_id", "quantity", "status", "email"))
    visited = re.search("session|visit", table.keys[columns["session_id"]])
    return "view" if visited and not sold else "purchase"


class _Rows:
    def __init__(
        self, table: Table, columns: Columns, options: Options, reading: Reading
    ) -> None:
        self.table, self.options, self.reading = table, options, reading
        self.at = {name: columns[name] for name in (*columns.format.columns, "returns")}
        if "timestamp" not in columns:
            self.at["timestamp"], self.at["time"] = columns["time"], ABSENT
        elif any(":" in text for text in table.sampled(columns["timestamp"])):
            self.at["time"] = ABSENT
        self.dates = Dates(
            table, [self.at["timestamp"]], options, columns.format.date_order
        )
        amounts = [
            columns[name] for name in ("price", "quantity", "total", "line_total")
        ]
        self.numbers = Numbers(table, amounts, options, not columns.format.marks)
        self.ids = {
            name: Ids(table, columns[name])
            for name in ("order_id", "session_id", "product_id", "sku")
        }
        self.statuses, self.flags = columns.every("status"), columns.every("cancelled")
        self.zone = ZoneInfo(options.timezone)
        self.orders: dict[str, Order] = {}
        self.latest: Order | None = None
        self.states: dict[str, str] = {}
        # Lines repeat a great deal and cannot change, so orders share them.
        self.lines: dict[tuple[str, ...], tuple[Line, Mention]] = {}
        named = (
            "product_id",
            "sku",
            "name",
            "quantity",
            "price",
            "line_total",
            "returned_quantity",
            "returns",
        )
        self.line_key = itemgetter(*(columns[name] for name in named))

    def read(self, usual: str) -> None:
        reading, at = self.reading, self.at
        type_at, date_at, time_at = at["type"], at["timestamp"], at["time"]
        session_at, session_ids = at["session_id"], self.ids["session_id"]
        stamp, moment, session, visitor = "", None, "", None
        # What a row says of its order, and that of the last row that made a line.
        shared = [type_at, date_at, time_at, session_at, at["order_id"]]
        order_key = itemgetter(*shared + self.statuses + self.flags)
        standing, bought = None, list[Line]()
        known, line_key = self.lines.get, self.line_key
        for line, cells in self.table.rows(reading):
            # Most rows add a line seen before to the order of the row above.
            key = order_key(cells)
            if (
                key == standing
                and (seen := known(line_key(cells)))
                and len(bought) < MAX_LINES
            ):
                bought.append(seen[0])
                seen[1].count += 1
                continue
            standing = None
            try:
                kind = usual if type_at == ABSENT else event_type(cells[type_at])
                if kind is None or kind == "refund":
                    reason = (
                        "a return" if kind else "not a view, add, remove or purchase"
                    )
                    reading.skipped.add(reason, line, cells[type_at])
                    reading.foreign += kind is None
                    continue
                text = cells[date_at]
                if cells[time_at] and text:
                    text = f"{text} {cells[time_at]}"
                if text != stamp:
                    moment = self.dates.read(text, line) if text else None
                    stamp = text
                if cells[session_at] != session:
                    visitor = session_ids(cells[session_at]) or None
                    session = cells[session_at]
                if kind == "purchase":
                    order = self._purchase(line, cells, moment, visitor)
                    if order and cells[at["order_id"]]:
                        standing, bought = key, order.lines
                elif moment is None:
                    raise BadValueError("no date")
                else:
                    product_id = self._mention(line, cells).id
                    event = Event(moment, visitor, kind, product_id)  # type: ignore[arg-type]
                    reading.events.append(event)
            except BadValueError as error:
                reading.reject(line, error)
        reading.orders = [order for order in self.orders.values() if order.lines]

    def _mention(self, line: int, cells: list[str]) -> Mention:
        at = self.at
        text = cells[at["product_id"]]
        mention = self.reading.mentions.get(text)
        if mention is None:
            product_id = self.ids["product_id"](text)
            sku = cells[at["sku"]]
            name = " ".join(cells[at["name"]].split())
            if not product_id:
                product_id = (
                    self.ids["sku"].optional(sku) if name else self.ids["sku"](sku)
                )
            if not (product_id or name):
                raise BadValueError("no product")
            mention = self.reading.mention(product_id or name[:MAX_ID_LENGTH], line)
        else:
            mention.count += 1
        if not mention.name and (cells[at["name"]] or mention.count == 1):
            mention.name = " ".join(cells[at["name"]].split())
            mention.sku = self.ids["sku"].optional(cells[at["sku"]])
            mention.brand, mention.category = cells[at["brand"]], cells[at["category"]]
        return mention

    def _purchase(
        self, line: int, cells: list[str], moment: float | None, visitor: str | None
    ) -> Order | None:
        """Gives the order, if the row became one of its lines."""
        at = self.at
        if event_type(cells[at["returns"]]) == "refund":
            self.reading.skipped.add("a return", line)
            return None
        order = self._order(line, cells, moment, visitor)
        state = self._state(cells) if self.statuses or self.flags else None
        # Later rows of an order often leave its status blank.
        if state is None:
            state = self.states.get(order.id, "placed")
        elif state != "placed" and not order.lines:
            self.states[order.id] = state
        if state == "unplaced":
            self.reading.skipped.add("the order was never paid", line, order.id)
            return None
        text = cells[at["quantity"]]
        quantity = self.numbers.read(text, line) if text else 1
        if quantity is None or quantity > MAX_QUANTITY:
            raise BadValueError("the quantity is not a number", text)
        if state != "cancelled":
            quantity -= self.numbers.read(cells[at["returned_quantity"]], line) or 0
        price = cells[at["price"]] or cells[at["line_total"]]
        if quantity <= 0 or (self.numbers.read(price, line) or 0) < 0:
            self.reading.skipped.add("a return, a discount or nothing bought", line)
            return None
        if len(order.lines) >= MAX_LINES:
            raise BadValueError(f"an order has over {MAX_LINES:,} lines", order.id)
        mention = self._mention(line, cells)
        if not order.lines:
            order.cancelled = state == "cancelled"
        elif order.cancelled != (state == "cancelled"):
            # Where single lines are cancelled, the order stands with the others.
            gone = len(order.lines) if order.cancelled else 1
            self.reading.skipped.add("a cancelled line", line, order.id, gone)
            if not order.cancelled:
                return None
            order.lines, order.cancelled = [], False
            del self.states[order.id]
        if seen := self.lines.get(key := self.line_key(cells)):
            order.lines.append(seen[0])
            return order
        each = self.numbers.price(price, line, self.reading)
        if each and not cells[at["price"]]:
            each = Decimal(str(round(float(each) / float(quantity), 4)))
        if each and each >= MAX_AMOUNT:
            raise BadValueError("the quantity is too small for its total", text)
        order.lines.append(Line(mention.id, math.ceil(quantity), price=each))
        if each is not None or not price:
            self.lines[key] = order.lines[-1], mention
        if each and not mention.price:
            mention.price, mention.currency = each, order.currency
        return order

    def _state(self, cells: list[str]) -> str | None:
        for text in filter(None, (cells[i] for i in self.flags)):
            # A yes, a date or a word cancels. An amount does if it is the whole.
            whole = (cells[self.at[name]] for name in ("total", "line_total", "price"))
            if (
                re.fullmatch(r"\D{0,4}[\d,]+[.,]\d\d?\D{0,4}", text)
                and text not in whole
            ):
                continue
            if flag(text) or (
                flag(text) is None
                and (re.search(r"\d", text) or order_state(text) == "cancelled")
            ):
                return "cancelled"
        states = {order_state(cells[i]) for i in self.statuses if cells[i]}
        return next(
            (s for s in ("cancelled", "unplaced", "placed") if s in states), None
        )

    def _order(
        self, line: int, cells: list[str], moment: float | None, visitor: str | None
    ) -> Order:
        at = self.at
        number, email = cells[at["order_id"]], cells[at["email"]]
        if number and (order := self.orders.get(number)):
            self.latest = order
            return order
        if number:
            number = self.ids["order_id"](number).removeprefix("#")
        elif (
            self.latest
            and not (moment or visitor or email)
            and at["order_id"] != ABSENT
        ):
            return self.latest
        elif at["order_id"] != ABSENT and not (
            cells[at["type"]] or cells[at["quantity"]]
        ):
            raise BadValueError("no order number, type or quantity")
        else:
            number = self._made_up_id(cells, moment, visitor or email.lower())
        self.latest = self.orders.get(number)
        if self.latest is None:
            if moment is None and at["timestamp"] != ABSENT:
                raise BadValueError("no date")
            if moment is None:
                self.reading.warnings.add("an order has no date, and got today's", line)
            currency = f"1 {cells[at['currency']].upper()}"
            self.latest = self.orders[number] = Order(
                number,
                [],
                self.options.now if moment is None else moment,
                visitor,
                self.numbers.price(cells[at["total"]], line, self.reading),
                currency_of(currency) or currency_of(cells[at["price"]]),
                email or None,
            )
        return self.latest

    def _made_up_id(self, cells: list[str], moment: float | None, buyer: str) -> str:
        """One order for each buyer and day; without a buyer, one for each row."""
        day = moment and datetime.fromtimestamp(moment, self.zone).date()
        facts = f"{buyer} {day}" if buyer else repr(cells)
        return f"import-{hashlib.blake2b(facts.encode(), digest_size=10).hexdigest()}"
