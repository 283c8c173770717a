"""The known formats of table, and which of a file's columns holds which field."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
from itertools import product
from typing import Any

from shopplug.errors import FileError
from shopplug.importers.reading import DoubtError

#: The index of a column that the file lacks; see Table.
ABSENT = -1


def simplified(text: str) -> str:
    """Letters and digits alone, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


@dataclass
class Format:
    """One table of headings.toml or platforms.toml, which explains most fields."""

    label: str
    columns: dict[str, list[str]]
    rules: dict[str, list[str]]
    #: "products" or "history", or "" for a platform's catalogue.
    like: str = ""
    marks: list[str] = field(default_factory=list)
    variants: str = ""
    #: What stands between the levels of a category.
    levels: str = ">"
    #: Finds an attribute's name in the heading of a column that no field took.
    attributes: str = "(?!)"
    #: Parents have no rows.
    groups: bool = False
    #: Ids are titles, which different products may share.
    namesakes: bool = False
    date_order: str = ""
    #: Finds each of an order's lines, where they all stand in one cell.
    packed: str = ""

    def is_in(self, keys: Sequence[str]) -> bool:
        def holds(mark: str) -> bool:
            return (simplified(mark) in keys) != mark.startswith("-")

        return any(all(map(holds, marks.split(", "))) for marks in self.marks)


@cache
def formats() -> dict[str, Format]:
    tables: dict[str, Any] = {}
    for name in ("headings.toml", "platforms.toml"):
        tables |= tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))
    like = {name: tables.get(one.get("like"), {}) for name, one in tables.items()}
    return {name: _format(like[name] | one) for name, one in tables.items()}


def _format(table: dict[str, Any]) -> Format:
    given = {f.name: table.pop(f.name) for f in fields(Format) if f.name in table}
    ruled, named = given.pop("rules", {}), table.pop("plain", "")
    format = Format(columns={}, rules={}, **given)
    for name, rules in ruled.items():
        format.rules[name] = [rules] if isinstance(rules, str) else rules
        named += "".join(f" {rule.partition('~')[0]}" for rule in format.rules[name])
    for name in dict.fromkeys([*table, *re.findall(r"\w+", named)]):
        parts = [h.split("*") for h in (name, *table.get(name, "").split(",")) if h]
        format.columns[name] = ["*".join(map(simplified, one)) for one in parts]
    return format


def listed(header: Sequence[str]) -> str:
    names = [repr(name[:40]) for name in header if name]
    return ", ".join(names[:25] + ["..."] * (len(names) > 25))


class Columns:
    """A format's columns, found in a header. Each goes to the first that lists it."""

    def __init__(
        self, format: Format, header: Sequence[str], chosen: Mapping[str, str]
    ) -> None:
        self.format, self.header, self.chosen = format, header, chosen
        self.found: dict[str, list[int]] = {}
        keys = [simplified(name) for name in header]
        for name, heading in chosen.items():
            if heading and simplified(heading) not in keys:
                raise FileError(
                    f"It has no column {heading!r} for --column {name}. "
                    f"Its columns are {listed(header)}."
                )
            if heading and name in format.columns:
                among = header if heading in header else keys
                wanted = heading if heading in header else simplified(heading)
                self.found[name] = [among.index(wanted)]
        # "Price (EUR)" is a price, unless a plain "Price" stands beside it.
        bare = [simplified(re.sub(r"[(\[][^(\[]*$", "", name[:200])) for name in header]
        taken = self.taken()
        for spelling, (name, headings) in product((keys, bare), format.columns.items()):
            free = [(i, key) for i, key in enumerate(spelling) if i not in taken]
            hits = [i for one in headings for i, key in free if fnmatchcase(key, one)]
            if hits and name not in chosen and name not in self:
                self.found[name] = list(dict.fromkeys(hits))
                taken.update(hits)

    def __contains__(self, name: str) -> bool:
        return name in self.found

    def __getitem__(self, name: str) -> int:
        return self.found[name][0] if name in self.found else ABSENT

    def every(self, *names: str) -> list[int]:
        return [index for name in names for index in self.found.get(name, ())]

    def taken(self) -> set[int]:
        return set(self.every(*self.found))

    def heading(self, name: str) -> str:
        return self.header[self[name]] if name in self else ""

    def headings(self) -> dict[str, str]:
        return {name: self.heading(name) for name in self.format.columns}

    def doubt(self, name: str, why: str) -> DoubtError:
        advice = f'Name the right one with --column {name}="HEADING", or "" for none.'
        advice = f"Its columns are {listed(self.header)}. {advice}"
        return DoubtError(f"{why}.", advice, column=name)

    def need(self, what: str, *names: str) -> None:
        if not any(name in self for name in names):
            raise self.doubt(names[0], f"No column was recognised as {what}")
