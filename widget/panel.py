"""A lazy sequence of recommendations that renders itself as HTML."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import overload

from markupsafe import Markup

from shopplug.recommendation import Recommendation
from shopplug.widget.ask import Ask, Look
from shopplug.widget.page import current_page

#: Is told what failed, and how.
OnFailure = Callable[[str, Exception], None]


class Panel(Sequence[Recommendation]):
    """Cards are found on first use, and count as shown only when rendered.

    It never raises: a panel that fails is empty. This class itself is the empty panel.
    """

    def __init__(
        self,
        ask: Ask | None = None,
        visitor: str | None = None,
        on_failure: OnFailure = lambda kind, error: None,
    ) -> None:
        self.ask = ask or Ask(n=0)
        self.visitor = visitor
        self._on_failure = on_failure
        self._rendered: dict[tuple[Look, str | None], Markup] = {}

    def _find(self) -> list[Recommendation]:
        return []

    def _draw(self, look: Look, nonce: str | None, counts: bool) -> str:
        return ""

    @cached_property
    def _cards(self) -> list[Recommendation]:
        try:
            page = current_page()
            if page and self.visitor:
                page.make_private()
            return self._find()
        except Exception as error:
            self._on_failure("panel", error)
            return []

    def render(
        self,
        *,
        title: str | None = None,
        layout: str = "grid",
        locale: str | None = None,
        nonce: str | None = None,
        counted: bool = True,
    ) -> Markup:
        """The panel's HTML. `nonce` is for a Content-Security-Policy that needs one.

        The first rendering is an impression, unless `counted` is false.
        """
        try:
            key = (Look(title, layout, locale).checked(), nonce and str(nonce))
            if key not in self._rendered:
                page, cards = current_page(), self._cards
                counts = counted and not (self._rendered or (page and page.automated))
                self._rendered[key] = Markup(self._draw(*key, counts))
                if page:
                    page.shown += [card.product.id for card in cards]
            return self._rendered[key]
        except Exception as error:
            self._on_failure("render", error)
            return Markup()

    def __html__(self) -> Markup:
        return self.render()

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        return f"Panel({[card.product.id for card in self]})"

    def __len__(self) -> int:
        return len(self._cards)

    @overload
    def __getitem__(self, index: int) -> Recommendation: ...
    @overload
    def __getitem__(self, index: slice) -> list[Recommendation]: ...
    def __getitem__(self, index: int | slice) -> Recommendation | list[Recommendation]:
        return self._cards[index]
