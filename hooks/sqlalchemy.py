"""Keep shopplug in step with a shop's SQLAlchemy models."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, TypeVar

from sqlalchemy import event, inspect, select
from sqlalchemy.orm import Session, SessionTransaction

from shopplug.batches import in_batches, in_families
from shopplug.errors import InputError
from shopplug.history import Order
from shopplug.hooks.local import Hooks
from shopplug.hooks.source import Source
from shopplug.product import Product
from shopplug.records import OrdersSaved, ProductsSaved, ProductsWithdrawn

Describe = TypeVar("Describe", bound=Callable[[Any], Any])
_PAGE = 500


@dataclass(frozen=True, eq=False)
class _Table:
    model: Any
    describe: Callable[[Any], Any]
    #: For each model, the attribute that holds the key of the row it belongs to.
    keys: Mapping[Any, str]
    changed_at: Any = None

    @property
    def key(self) -> Any:
        return getattr(self.model, self.keys[self.model])


class Mirror(Source):
    """Reports products and orders after each commit, and gives `sync` all of them.

    `sessions` is Flask-SQLAlchemy's `db.session`, another scoped session, or a
    `sessionmaker`. Nothing here raises into a commit.
    """

    def __init__(self, sessions: Any) -> None:
        super().__init__()
        self._open: Callable[[], Session] = getattr(
            sessions, "session_factory", sessions
        )
        self._tables: dict[str, _Table] = {}
        self._hooks: Hooks | None = None
        event.listen(sessions, "after_flush", self._note)
        event.listen(sessions, "after_transaction_end", self._report)

    def follow(self, hooks: Hooks) -> None:
        self._hooks = hooks

    def product(
        self, model: Any, parts: Mapping[Any, str] | None = None
    ) -> Callable[[Describe], Describe]:
        """Decorates a function from a row to its Product, whose id is the row's key.

        `parts` are the other models that it reads, each with its attribute for that
        key, such as {Variant: "product_id"}.
        """
        return self._watch("product", model, parts)

    def order(
        self, model: Any, parts: Mapping[Any, str] | None = None, changed_at: Any = None
    ) -> Callable[[Describe], Describe]:
        """The same for an Order. Give None for a row that is no order yet.

        With `changed_at`, a column of times, a sync reads only the recent rows.
        """
        return self._watch("order", model, parts, changed_at)

    def _watch(
        self, kind: str, model: Any, parts: Any, changed_at: Any = None
    ) -> Callable[[Describe], Describe]:
        mapper = inspect(model)
        if len(mapper.primary_key) != 1:
            raise InputError(f"{model.__name__} needs a primary key of one column.")
        keys = {model: mapper.get_property_by_column(mapper.primary_key[0]).key}
        for part, name in (parts or {}).items():
            if not hasattr(part, name):
                raise InputError(f"{part.__name__} has no attribute {name!r}.")
            keys[part] = name

        def decorate(describe: Describe) -> Describe:
            self._tables[kind] = _Table(model, describe, keys, changed_at)
            return describe

        return decorate

    def products(self) -> Iterator[list[Product]]:
        self.faults.clear()
        return self._described("product")

    def orders(self, since: float | None) -> Iterator[list[Order]]:
        table = self._tables.get("order")
        if table and since and table.changed_at is not None:
            # `since` is a day early, which covers a column in any time zone.
            after = datetime.fromtimestamp(since, UTC).replace(tzinfo=None)
            return self._described("order", table.changed_at >= after)
        return self._described("order")

    def _described(self, kind: str, *where: Any) -> Iterator[list[Any]]:
        if table := self._tables.get(kind):
            for rows in self._pages(table, *where):
                yield [one for one in self.each(table.describe, rows) if one]

    def _pages(self, table: _Table, *where: Any) -> Iterator[list[Any]]:
        query = select(table.model).where(*where).order_by(table.key).limit(_PAGE)
        rest = query
        with self._open() as session:
            while rows := list(session.scalars(rest).unique()):
                rest = query.where(table.key > getattr(rows[-1], table.key.key))
                yield rows

    def _note(self, session: Session, _: Any) -> None:
        touched = session.info.setdefault(self, defaultdict(set))
        with self._guarded("noting changes"):
            for row in (*session.new, *session.dirty, *session.deleted):
                for kind, table in self._tables.items():
                    for model, name in table.keys.items():
                        if isinstance(row, model):
                            touched[kind].update(_values(row, name))

    def _report(self, session: Session, transaction: SessionTransaction) -> None:
        """The rows are read afresh, so whatever was rolled back changes nothing."""
        if transaction.parent is None and self._hooks:
            for kind, keys in session.info.pop(self, {}).items():
                for some in in_batches(keys - {None}, _PAGE):
                    with self._guarded(kind):
                        self._save(self._hooks, kind, some)

    def _save(self, hooks: Hooks, kind: str, keys: Any) -> None:
        table, now, found = self._tables[kind], hooks.clock(), []
        gone = {str(key) for key in keys}
        for rows in self._pages(table, table.key.in_(keys)):
            for row in rows:
                key = str(getattr(row, table.key.key))
                with self._guarded(kind):
                    gone.discard(key)
                    if described := table.describe(row):
                        found.append(described)
                    else:
                        gone.add(key)
        if kind == "order":
            for some in in_batches(found, 50):
                hooks.shop.record(OrdersSaved(at=now, orders=some, live=True))
            return
        # A copy that waits in the spool must not replace a later one.
        for some in in_families([one.revised(updated_at=now) for one in found]):
            hooks.shop.record(ProductsSaved(at=now, products=some))
        if gone:
            hooks.shop.record(ProductsWithdrawn(at=now, ids=[*gone], updated_at=now))

    @contextmanager
    def _guarded(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._hooks:
                self._hooks.failed(f"SQLAlchemy {what}", error)


def _values(row: Any, name: str) -> list[Any]:
    """With the value before the change, as when a variant moves to another product."""
    attributes = inspect(row).attrs
    former = attributes[name].history.deleted if name in attributes else ()
    return [getattr(row, name), *former]
