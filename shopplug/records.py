"""What can happen in a shop. Adapters make records, and `Shop.record` applies them.

Records wait in spool and outbox files as the JSON of a `Batch`. So the names of their
classes and fields are part of the stored format, and a new field needs a default.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import msgspec

from shopplug.history import Event, Line, Order
from shopplug.product import Product


class Record(msgspec.Struct, tag=True, kw_only=True, omit_defaults=True):
    at: float
    #: Most records are traffic, which may be applied in any order.
    is_traffic: ClassVar[bool] = False

    @property
    def must_last(self) -> bool:
        """Whether nothing could bring it back, so that it must outlive a power cut."""
        return False


class Browser(msgspec.Struct, omit_defaults=True):
    """Marks what a browser reported, which is trusted less than the shop's server."""

    #: Stands for the visitor of a panel that the server rendered.
    ticket: str | None = None
    #: False where the shop's own hooks keep the basket.
    owns_basket: bool = False
    #: For each product, a few bits that tell apart those who report it.
    senders: dict[str, int | None] = {}
    #: The product on the page before.
    previous: str | None = None


class Step(Record, kw_only=True):
    """Something that a visitor did."""

    visitor: str | None = None
    browser: Browser | None = None


class Viewed(Step, kw_only=True):
    is_traffic = True
    product_id: str


class Shown(Step, kw_only=True):
    is_traffic = True
    placement: str
    #: Each card's product id and source.
    cards: list[tuple[str, str]]


class Clicked(Step, kw_only=True):
    is_traffic = True
    placement: str
    product_id: str
    source: str


class Added(Step, kw_only=True):
    line: Line


class Removed(Step, kw_only=True):
    product_id: str
    variant: str | None = None


class BasketChanged(Step, kw_only=True):
    """The whole basket or, without `lines`, a step of the checkout.

    None leaves a value as it is, and an empty `email` clears the address. An answer
    without an address is about the known one.
    """

    basket_id: str | None = None
    lines: list[Line] | None = None
    email: str | None = None
    consent: bool | None = None
    locale: str | None = None
    currency: str | None = None
    recovery_url: str | None = None

    @property
    def must_last(self) -> bool:
        return self.consent is not None


class SignedIn(Step, kw_only=True):
    """The visitor has signed in or, with no `customer`, out."""

    customer: str | None = None

    @property
    def must_last(self) -> bool:
        return self.customer is None


class OrdersSaved(Record, kw_only=True):
    orders: list[Order]
    #: The file that they were read from, or "" for a program's own list. None where
    #: the shop's server or platform gave them, which no file overrules.
    file: str | None = None
    #: They were reported as they happened, not fetched later.
    live: bool = False
    #: Numbers that the file gives to several orders, which only their times tell apart.
    reused: list[str] = []
    #: The file gave no dates, so their times tell nothing.
    undated: bool = False

    @property
    def must_last(self) -> bool:
        return self.live


class ProductsSaved(Record, kw_only=True):
    products: list[Product]
    #: An `update` may name only a few fields. A `catalogue` lists what is sold, and a
    #: `platform`'s also outranks all that was heard before it was asked for, at `at`.
    #: `order lines` give placeholders, which never replace anything.
    source: Literal["update", "catalogue", "platform", "order lines"] = "update"
    #: Ids are handles that the merchant can change. Each product's first alias is
    #: then the platform's number for it, which never changes.
    numbered: bool = False


class ProductsWithdrawn(Record, kw_only=True):
    #: Products' or variants' own ids or, if `numbered`, the platform's numbers.
    ids: list[str]
    updated_at: float | None = None
    numbered: bool = False


class ProductsMatched(Record, kw_only=True):
    #: An order line's own word for a product, and that product's id.
    pairs: list[tuple[str, str]]


class EventsImported(Record, kw_only=True):
    #: By time, and with every event of its last moment.
    events: list[Event]
    #: The imported file's id, by which they can be taken back.
    file: int | None = None


class Suppressed(Record, kw_only=True):
    """An address is never to be mailed again or, with no `why`, may consent again."""

    key: str
    why: Literal["unsubscribed", "rejected"] | None

    @property
    def must_last(self) -> bool:
        return True


class ConsentOnFile(Record, kw_only=True):
    """What the platform's own record of a customer says about marketing.

    While consent is withheld there, as before a double opt-in, no tick gives it.
    """

    email: str
    given: bool

    @property
    def must_last(self) -> bool:
        return True


class Reminded(Record, kw_only=True):
    """A reminder's step is taken as `claimed` or `held`. Other states follow that."""

    basket: int
    step: int
    state: Literal["claimed", "held", "sent", "deferred", "failed"]
    #: It was deferred by a fault that stopped all mail, so its tries do not count.
    blameless: bool = False
    #: REMIND_HOLDOUT at the time.
    holdout: float = 0


class Restored(Record, kw_only=True):
    """A reminder's link has put a basket into a browser, which may be another."""

    basket: int
    #: That browser's visitor, if the shop can say.
    visitor: str | None = None
    #: Otherwise it is told by these lines, which it was given at `began`.
    lines: list[Line] = []
    began: float = 0


class Noted(Record, kw_only=True):
    """A small document that a job leaves for other jobs and the dashboard."""

    name: str
    value: Any


class Counted(Record, kw_only=True):
    """What the traffic of a stretch of time adds up to, as it stood `at` a moment."""

    since: float
    until: float
    figures: Mapping[str, Mapping[str, float]]
    #: It will never be counted again, so its log may go.
    sealed: bool = False


class Failed(Record, kw_only=True):
    is_traffic = True
    kind: str
    message: str


#: What the hooks make, and so all that another host may send.
HookRecord = Viewed | Added | Removed | BasketChanged | SignedIn | OrdersSaved
AnyRecord = (
    HookRecord
    | Shown
    | Clicked
    | ProductsSaved
    | ProductsWithdrawn
    | ProductsMatched
    | EventsImported
    | Suppressed
    | ConsentOnFile
    | Reminded
    | Restored
    | Noted
    | Counted
    | Failed
)


class Batch(msgspec.Struct):
    """Records that are applied together, and only once if they have a receipt."""

    records: list[AnyRecord]
    receipt: str | None = None
    version: Literal[2] = 2

    @property
    def is_traffic(self) -> bool:
        return all(record.is_traffic for record in self.records)

    @property
    def must_last(self) -> bool:
        return any(record.must_last for record in self.records)
