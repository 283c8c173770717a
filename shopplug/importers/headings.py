"""Which column holds which field. The headings themselves are in headings.toml."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

from shopplug.errors import FileError

#: The index of a column that the file lacks; see Table.
ABSENT = -1


def simplified(text: str) -> str:
    """Letters and digits alone, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


@cache
def vocabularies() -> dict[str, dict[str, list[str]]]:
    """For each kind of table, each field's headings, best first."""
    text = files(__package__).joinpath("headings.toml").read_text("utf-8")
    return {
        kind: {
            name: [
                simplified(one) for one in [name, *headings.split(",")] if one.strip()
            ]
            for name, headings in fields.items()
        }
        for kind, fields in tomllib.loads(text).items()
    }


def known_headings(chosen: Mapping[str, str] | None) -> set[str]:
    known = {simplified(heading) for heading in (chosen or {}).values()}
    for fields in vocabularies().values():
        known.update(*fields.values())
    return known


def listed(header: Sequence[str]) -> str:
    names = [repr(name[:40]) for name in header if name]
    return ", ".join(names[:25] + ["..."] * (len(names) > 25))


class Columns:
    """The fields of one kind of table, found in a header. The user's choices win."""

    def __init__(
        self, kind: str, header: Sequence[str], chosen: Mapping[str, str] | None
    ) -> None:
        self.header = header
        self.fields = vocabularies()[kind]
        self.found: dict[str, list[int]] = {}
        keys = [simplified(name) for name in header]
        for name, heading in (chosen or {}).items():
            if simplified(heading) not in keys:
                raise FileError(
                    f"It has no column {heading!r} for --column {name}. "
                    f"Its columns are {listed(header)}."
                )
            if name in self.fields:
                exact = heading in header
                index = (
                    header.index(heading) if exact else keys.index(simplified(heading))
                )
                self.found[name] = [index]
        taken = self.taken()
        # "Price (EUR)" is a price, unless a plain "Price" stands beside it.
        bare = [simplified(re.sub(r"[(\[][^(\[]*$", "", name[:200])) for name in header]
        for spelling in (keys, bare):
            for name, headings in self.fields.items():
                if name not in self.found:
                    free = [i for i, key in enumerate(spelling) if key in headings]
                    free = [i for i in free if i not in taken]
                    if free:
                        free.sort(key=lambda i: headings.index(spelling[i]))
                        self.found[name] = free
                        taken.update(free)

    def __contains__(self, name: str) -> bool:
        return name in self.found

    def __getitem__(self, name: str) -> int:
        return self.found[name][0] if name in self.found else ABSENT

    def every(self, *names: str) -> list[int]:
        return [index for name in names for index in self.found.get(name, ())]

    def taken(self) -> set[int]:
        return set(self.every(*self.found))

    def need(self, what: str, *names: str) -> None:
        if not any(name in self for name in names):
            raise FileError(
                f"No column was recognised as {what}. Its columns are "
                f'{listed(self.header)}. Name it with --column {names[0]}="HEADING".'
            )
