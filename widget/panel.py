"""A lazy sequence of recommendations that renders itself as HTML."""

from collections.abc import Callable, Sequence
from typing import overload

from markupsafe import Markup

from shopplug.ranking import Query
from shopplug.recommendation import Recommendation
from shopplug.widget.markup import Presentation
from shopplug.widget.page import current_page

#: Is told what failed, and how.
OnFailure = Callable[[str, Exception], None]


class Panel(Sequence[Recommendation]):
    """Cards are found on first use, and count as shown only when rendered.

    It never raises: a panel that fails is empty. This class itself is the empty panel.
    """

    def __init__(
        self,
        query: Query | None = None,
        visitor: str | None = None,
        on_failure: OnFailure = lambda kind, error: None,
    ) -> None:
        self.query = query or Query((), n=0)
        self.visitor = visitor
        self._on_failure = on_failure
        self._found: list[Recommendation] | None = None
        self._rendered: dict[tuple[Presentation, str | None], Markup] = {}

    def _find(self) -> list[Recommendation]:
        return []

    def _draw(self, shown: Presentation, nonce: str | None, counts: bool) -> str:
        return ""

    @property
    def _cards(self) -> list[Recommendation]:
        if self._found is None:
            self._found = []
            try:
                page, query = current_page(), self.query
                # What was viewed or bought is a fact, whatever the other panels show.
                if (
                    page
                    and query.placement != "email"
                    and query.kind not in ("recently_viewed", "buy_again")
                ):
                    shown = (one for one in page.shown if one not in query.seeds)
                    self.query = query._replace(exclude=(*query.exclude, *shown))
                if page and (self.visitor or query.customer):
                    page.make_private()
                self._found = self._find()
            except Exception as error:
                self._on_failure("panel", error)
        return self._found

    def render(
        self,
        *,
        title: str | None = None,
        layout: str = "grid",
        locale: str | None = None,
        currency: str | None = None,
        nonce: str | None = None,
        counted: bool = True,
    ) -> Markup:
        """The panel's HTML. `nonce` is for a Content-Security-Policy that needs one.

        The first rendering is an impression, unless `counted` is false.
        """
        try:
            shown = Presentation(title, layout, locale, currency).checked()
            key = (shown, nonce and str(nonce))
            if key not in self._rendered:
                if (fitted := shown.fit(self.query)) != self.query:
                    self.query, self._found = fitted, None
                page, cards = current_page(), self._cards
                counts = counted and not (self._rendered or (page and page.automated))
                self._rendered[key] = Markup(self._draw(*key, counts) if cards else "")
                if page and layout != "email":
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
