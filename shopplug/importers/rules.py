"""A format's rules, which turn the cells of a row into the values of its fields."""

import re
from collections.abc import Callable
from html import unescape

from shopplug.importers.doubts import EMAIL, public_columns
from shopplug.importers.headings import Columns
from shopplug.importers.numbers import Ids
from shopplug.importers.table import Table
from shopplug.importers.words import flag
from shopplug.product import Fields

_Rule = Callable[[list[str]], list[str]]


class Values(dict[str, list[str]]):
    """What one row says. It has only the fields that the file has columns for."""

    line = 0
    attributes: dict[str, str] | None = None

    def __missing__(self, name: str) -> list[str]:
        return []

    def first(self, name: str) -> str:
        return values[0] if (values := self.get(name)) else ""

    def texts(self, *names: str) -> Fields:
        return {name: self.first(name) for name in names if name in self}

    def amend(self, other: "Values") -> None:
        self.update({name: values for name, values in other.items() if values})


class Rules:
    def __init__(self, table: Table, columns: Columns) -> None:
        self._escaped = not columns.format.like
        plain = {name: [name] for name in columns.found}
        self._rules = [
            (name, finder)
            for name, rules in (plain | columns.format.rules).items()
            for rule in rules
            if (finder := _rule(rule, columns))
        ]
        self._attributes = {
            named[1]: index
            for index in public_columns(table, columns)
            if (named := re.match(columns.format.attributes, table.header[index]))
        }
        # A spoilt alias is dropped, but a spoilt id costs its row.
        self._ids = {i: Ids(table, i).optional for i in columns.every("sku", "barcode")}
        for index in columns.every("id", "parent", "cart_id"):
            self._ids[index] = Ids(table, index)

    def apply(self, line: int, cells: list[str]) -> Values:
        if self._escaped:
            # Platforms put an apostrophe before what a spreadsheet would run.
            cells = [c[1:] if c[:2] in ("'=", "'+", "'-", "'@") else c for c in cells]
        for index, read in self._ids.items():
            cells[index] = read(cells[index])
        values = Values()
        for name, finder in self._rules:
            found = finder(cells)
            if self._escaped and name in ("name", "category", "keywords", "brand"):
                found = [unescape(one.replace("\\,", ",")) for one in found]
            elif self._escaped and name == "description":
                found = [one.replace("\\n", "\n") for one in found]
            values[name] = values[name] + found if name in values else found
        if self._attributes:
            texts = ((name, cells[i]) for name, i in self._attributes.items())
            values.attributes = {k: v for k, v in texts if v and not EMAIL.search(v)}
        values.line = line
        return values


def _rule(rule: str, columns: Columns) -> _Rule | None:
    names, _, rest = rule.partition(" ~ ")
    pattern, _, template = rest.partition(" -> ")
    *before, last = names.split(" + ")
    indexes, others = columns.every(last), [columns[name] for name in before]
    if not indexes:
        return None
    if not pattern:
        return lambda cells: [cells[i] for i in indexes if cells[i]]
    if pattern in ("yes", "no"):
        wanted = pattern == "yes"
        return lambda cells: [cells[i] for i in indexes if flag(cells[i]) is wanted]
    finder = re.compile(pattern, re.IGNORECASE | re.DOTALL)
    return lambda cells: [
        (found.expand(template) if template else found[finder.groups > 0] or "").strip()
        for index in indexes
        for found in finder.finditer(";".join([cells[i] for i in (*others, index)]))
    ]
