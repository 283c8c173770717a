"""Panels as HTML, each kept until anything that it shows has changed."""

from collections.abc import Callable, Hashable
from operator import itemgetter
from typing import NamedTuple

from shopplug.cache import SharedCache
from shopplug.ranking.snapshot import Basis, Snapshot

#: Bytes for the panels of pages, which is enough for some 4,000 products.
ROOM = 20_000_000
#: Baskets and sessions seldom come again, so they may not push those out.
PASSING_ROOM = 2_000_000


class Drawn(NamedTuple):
    html: str
    basis: Basis
    #: It is for several products, as in one shopper's basket or session.
    is_passing: bool


class PanelCache:
    """For one version of the shop, and for later ones that differ only in prices."""

    def __init__(self, version: Snapshot) -> None:
        self._era = version.era
        self._pages, self._passing = (
            SharedCache[Hashable, tuple[int, Basis, bytes]](room, itemgetter(0))
            for room in (ROOM, PASSING_ROOM)
        )

    def suits(self, version: Snapshot) -> bool:
        return version.era is self._era

    def html(
        self, version: Snapshot, key: Hashable, draw: Callable[[], Drawn]
    ) -> bytes:
        """As UTF-8, since one € would double the size of a Python string."""
        for kept in (self._pages, self._passing):
            if (found := kept.get(key)) and version.holds(found[1]):
                return found[2]
        drawn = draw()
        html, kept = (
            drawn.html.encode(),
            self._passing if drawn.is_passing else self._pages,
        )
        kept.keep(key, (len(html) + 2 * len(repr(key)) + 700, drawn.basis, html))
        return html
