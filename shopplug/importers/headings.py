"""The known formats of table, and which of a file's columns holds which field."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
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
        return any(
            all(
                (simplified(one) in keys) != (one[0] == "-") for one in mark.split(", ")
            )
            for mark in self.marks
        )


@cache
def formats() -> dict[str, Format]:
    tables: dict[str, Any] = {}
    for name in ("headings.toml", "platforms.toml"):
        tables |= tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))
    return {
        name: _format(tables.get(one.get("like"), {}) | one)
        for name, one in tables.items()
    }


def _format(table: dict[str, Any]) -> Format:
    given = {
        one.name: table.pop(one.name) for one in fields(Format) if one.name in table
    }
    rules = {
        k: [v] if isinstance(v, str) else v for k, v in given.pop("rules", {}).items()
    }
    named = [rule.partition("~")[0] for several in rules.values() for rule in several]
    for name in re.findall(r"\w+", " ".join([table.pop("plain", ""), *named])):
        table.setdefault(name, "")
    columns = {
        name: [
            "*".join(map(simplified, one.split("*")))
            for one in [name, *listed.split(",")]
            if one
        ]
        for name, listed in table.items()
    }
    return Format(columns=columns, rules=rules, **given)


def known_headings(chosen: Mapping[str, str] | None) -> set[str]:
    known = {simplified(heading) for heading in (chosen or {}).values()}
    return known.union(*(one for f in formats().values() for one in f.columns.values()))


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
                exact = heading in header
                self.found[name] = [
                    header.index(heading) if exact else keys.index(simplified(heading))
                ]
        # "Price (EUR)" is a price, unless a plain "Price" stands beside it.
        bare = [simplified(re.sub(r"[(\[][^(\[]*$", "", name[:200])) for name in header]
        for spelling in (keys, bare):
            for name, headings in format.columns.items():
                if name not in chosen and name not in self:
                    taken = self.taken()
                    hits = (
                        i
                        for one in headings
                        for i, key in enumerate(spelling)
                        if fnmatchcase(key, one)
                    )
                    if found := [i for i in dict.fromkeys(hits) if i not in taken]:
                        self.found[name] = found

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

    def doubt(self, name: str, why: str) -> DoubtError:
        advice = f'Name the right one with --column {name}="HEADING", or "" for none.'
        message = f"{why}. Its columns are {listed(self.header)}. {advice}"
        return DoubtError(message, "columns", self.header, name)

    def need(self, what: str, *names: str) -> None:
        if not any(name in self for name in names):
            raise self.doubt(names[0], f"No column was recognised as {what}")
