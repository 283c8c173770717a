"""Judging a table from no known platform by what reading it gives."""

import re
from collections import Counter

from shopplug.importers.headings import Columns
from shopplug.importers.numbers import is_positive
from shopplug.importers.reading import DoubtError, Options, Reading
from shopplug.importers.table import Table

EMAIL = re.compile(r"\w@[\w-]+\.[A-Za-z]{2}")
#: Headings, simplified, of columns that say who bought.
_BUYER = re.compile(
    "(customer|buyer|client|purchaser|recipient|member|kunden?|cliente|klant|billing"
    "|billto|shipto|soldto|acheteur|kaufer|comprador|acquirente|koper)"
    "(s?|.*(name|id|no|nr|number|nummer|mail|phone|address.*))"
    "|(shipping|ship|delivery)(name|address.*|street.*|zip.*|post.*)|(first|last|full"
    "|sur|vor|nach)name|prenom|apellidos?|e?mail(address)?|(tele|mobile)?phone(no|number)?"
    "|tel|street|strasse|post(al)?code|zipcode"
)
#: Attributes can reach shoppers, so people and the shop's own business stay out.
_PRIVATE = re.compile(
    "^cost|cost$|margin|supplier|wholesale|purchaseprice|internal|einkauf|customer|buyer"
    "|billing|contact|mail|phone(no|number)?$|telefon|add?ress|direccion|indirizzo|street"
    "|strasse|^zip|post(al)?code|^plz|^city|^town|birth|password|iban|^user|^owner|employee"
)
_PRICE = re.compile("price|preis|prix|pre[cz]+i?o|prijs|^pris|^cena|^mrp|^rrp|^amount")
_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{2,4}(?!\d)")
_PRODUCT = re.compile("item|product|article|artikel|produit|producto|prodotto")
_MEASURE = re.compile("weight|width|height|length|depth|size|rating|score|tax|vat|rate")


def buyer_columns(table: Table) -> list[str]:
    pairs = zip(table.header, table.keys, strict=True)
    return [heading for heading, key in pairs if _BUYER.fullmatch(key)]


def public_columns(table: Table, columns: Columns) -> list[int]:
    """The columns that no field took and that may be kept as attributes."""
    taken = columns.taken()
    return [
        index
        for index, key in enumerate(table.keys)
        if key
        and index not in taken
        and not (_PRIVATE.search(key) or _BUYER.fullmatch(key))
    ]


def about_kind(why: str) -> DoubtError:
    advice = (
        'If it lists sales, name its order number with --column order_id="HEADING". '
        "If it is a catalogue, pass --kind products."
    )
    return DoubtError(f"{why}.", advice, "expect")


def about_catalogue(
    table: Table, columns: Columns, options: Options, keys: list[str], reading: Reading
) -> None:
    """Raises the first doubt that the options do not answer."""
    chosen, many = columns.chosen, max(1, len(keys) / 25)

    def ask(name: str, doubtful: object, why: str) -> None:
        if doubtful and name not in chosen:
            taken = f"The column {columns.heading(name)!r} was taken for the {name}"
            raise columns.doubt(name, f"{taken}, but {why}")

    if (buyers := buyer_columns(table)) and not options.expect:
        raise about_kind(f"Its rows look like buyers, by the column {buyers[0]!r}")
    described = columns.every("description", "category", "brand", "image", "url")
    for index in public_columns(table, columns) if not described else ():
        dates, heading = table.sampled(index), table.header[index]
        if (
            dates
            and all(map(_DATE.match, dates))
            and "price" in columns
            and not options.expect
        ):
            raise about_kind(f"It describes no product, and {heading!r} dates each row")
    for index in (*public_columns(table, columns), *columns.every("name")[1:]):
        bare = table.keys[columns["name"]] == "name" and not described
        named = _PRODUCT.fullmatch(table.keys[index])
        ask("name", bare and named, f"{table.header[index]!r} names the products")
    for name in ("id", "name"):
        texts = table.sampled(columns[name])
        mail = sum(map(bool, map(EMAIL.search, texts))) > len(texts) / 2
        bare = table.keys[columns[name]] == "name" and "price" not in columns
        ask(name, mail or (buyers and bare), "it seems to list people")
    ids = Counter(keys)
    ask("id", ids.pop("", 0) > many, "it is often blank")
    repeats = ids.total() - len(ids) > many
    ask("id", repeats, "its values repeat")
    if repeats and not options.expect:
        raise about_kind(f"The ids in {columns.heading('id')!r} repeat")
    free = public_columns(table, columns)
    numbered = columns["id"] == columns["name"] and table.keys[0].endswith("id")
    ask("id", numbered and 0 in free, f"{table.header[0]!r} looks like one too")
    names = [one.name for one in reading.products if one.name and not one.parent]
    kinds = len(set(names))
    ask(
        "name",
        names and len(names) >= kinds * (3 if kinds <= 3 else 10),
        "its values are all alike",
    )
    prices = list(map(is_positive, table.sampled(columns["price"])))
    ask("price", prices.count(None) > max(2, len(prices) / 2), "it holds no amounts")
    if not (any(prices) or "price" in chosen or table.sampled(columns["sale_price"])):
        for index in free:
            if _is_money(table.keys[index], table.sampled(index)):
                why = f"It gives no prices, yet {table.header[index]!r} looks like them"
                raise columns.doubt("price", why)


def _is_money(key: str, texts: list[str]) -> bool:
    amounts = [text for text in texts if is_positive(text)]
    pence = all(re.search(r"[.,]\d\d$|[$£€]", text) for text in amounts)
    named = _PRICE.search(key) or (pence and not _MEASURE.search(key))
    return bool(named) and len(amounts) > len(texts) / 2
