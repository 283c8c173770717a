"""What a panel is asked for, and how it should look: the same through every door."""

from typing import NamedTuple

from shopplug.errors import InputError
from shopplug.experiment import LAYOUTS
from shopplug.history import Line


class Ask(NamedTuple):
    product: str | None = None
    #: None on a page that is not about the basket.
    basket: tuple[Line, ...] | None = None
    #: The visit so far, oldest first.
    viewed: tuple[str, ...] = ()
    n: int = 8
    kind: str = "auto"
    method: str | None = None
    exclude: tuple[str, ...] = ()
    #: None follows from the rest; see `place`.
    placement: str | None = None
    total: str | None = None

    @property
    def place(self) -> str:
        if self.placement:
            return self.placement
        if self.kind == "replacement":
            return "replacement"
        if self.basket is not None:
            return "basket"
        return "product" if self.product else "home"


class Look(NamedTuple):
    #: None gives the shipped title, and "" none at all.
    title: str | None = None
    layout: str = "grid"
    locale: str | None = None

    def checked(self) -> "Look":
        if self.layout not in LAYOUTS:
            raise InputError(f"A layout is one of: {', '.join(LAYOUTS)}.")
        # Lazy translations become text here, so that they can key a cache.
        return Look(
            None if self.title is None else str(self.title),
            self.layout,
            str(self.locale) if self.locale else None,
        )
