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
        return next(iter(self[name]), "")

    def texts(self, *names: str) -> Fields:
        return {name: self.first(name) for name in names if name in self}

    def amend(self, other: "Values") -> None:
        self.update({name: values for name, values in other.items() if values})


class Rules:
    def __init__(self, table: Table, columns: Columns) -> None:
        self._escaped = not columns.format.like
        self._rules = {
            name: found
            for name, rules in (
                {n: [n] for n in columns.found} | columns.format.rules
            ).items()
            if (found := [one for rule in rules if (one := _rule(rule, columns))])
        }
        self._attributes = {
            named[1]: index
            for index in public_columns(table, columns)
            if (named := re.match(columns.format.attributes, table.header[index]))
        }
        # A spoilt alias is dropped, but a spoilt id costs its row.
        self._ids = {i: Ids(table, i).optional for i in columns.every("sku", "barcode")}
        self._ids |= {
            i: Ids(table, i) for i in columns.every("id", "parent", "cart_id")
        }

    def apply(self, line: int, cells: list[str]) -> Values:
        if self._escaped:
            # Platforms put an apostrophe before what a spreadsheet would run.
            cells = [c[1:] if c[:2] in ("'=", "'+", "'-", "'@") else c for c in cells]
        for index, read in self._ids.items():
            cells[index] = read(cells[index])
        values = Values(
            {
                name: [v for rule in rules for v in rule(cells)]
                for name, rules in self._rules.items()
            }
        )
        if self._escaped:
            for name in values.keys() & {"name", "category", "keywords", "brand"}:
                values[name] = [unescape(v.replace("\\,", ",")) for v in values[name]]
            if "description" in values:
                values["description"] = [
                    v.replace("\\n", "\n") for v in values["description"]
                ]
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
