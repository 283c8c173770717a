"""What a reader is told, and what it hands over: a file's contents and an account."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from zoneinfo import ZoneInfo

from shopplug.errors import FileError, InputError
from shopplug.history import Event, Order
from shopplug.product import Product

#: How many line numbers a finding keeps.
EXAMPLES = 5
_CHOICES: dict[str, Sequence[str]] = {"expect": ("products", "events")}
_CHOICES |= {"date_order": ("dmy", "mdy", "ymd"), "decimal": ("point", "comma")}


@dataclass(frozen=True)
class Options:
    """What the file cannot say for itself."""

    #: "products" or "events". A file of the other kind is refused.
    expect: str | None = None
    #: Field name to the file's column heading, or to "" if no column holds it.
    columns: Mapping[str, str] | None = None
    #: For one of several files: a heading that it lacks is meant for another.
    shared_columns: bool = False
    date_order: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    #: For times that carry no offset.
    timezone: str = "UTC"
    now: float = field(default_factory=time.time)

    def __post_init__(self) -> None:
        for name, allowed in _CHOICES.items():
            if getattr(self, name) not in (None, *allowed):
                raise InputError(f"{name} must be one of: {', '.join(allowed)}.")
        try:
            ZoneInfo(self.timezone)
        except (LookupError, ValueError, OSError):
            raise FileError("The time zone must be like Europe/Paris.") from None


class DoubtError(FileError):
    """The file can be read in several ways. An `option` or a field's `column` tells."""

    header: Sequence[str] = ()
    columns: Mapping[str, str] | None = None

    def __init__(self, why: str, advice: str, option: str = "", column: str = ""):
        super().__init__(f"{why} {advice}")
        self.why, self.option, self.column = why, option, column

    def __reduce__(self) -> tuple[object, ...]:
        """So that it can be raised across processes, as by a job queue."""
        return type(self), ("", ""), vars(self) | {"args": self.args}


class BadValueError(InputError):
    """A cell cannot be read. It costs its row or its field, not the file."""

    def __init__(self, reason: str, value: str = "") -> None:
        super().__init__(f"{reason}: {value!r:.60}" if value else reason)
        self.reason, self.value = reason, value


@dataclass(slots=True)
class Finding:
    """How often one thing happened, and the first few (line, value) where it did."""

    count: int = 0
    examples: list[tuple[int, str]] = field(default_factory=list)

    def places(self, unit: str) -> str:
        shown = [
            f"{unit} {line}" + f" ({value!r})" * bool(value) if line else repr(value)
            for line, value in self.examples
        ]
        return ", ".join(shown + ["..."] * (self.count > len(shown)))


class Findings(dict[str, Finding]):
    """Findings by reason."""

    def add(self, reason: str, line: int, value: str = "", count: int = 1) -> None:
        finding = self.get(reason) or self.setdefault(reason, Finding())
        finding.count += count
        if len(finding.examples) < EXAMPLES:
            finding.examples.append((line, value[:60]))

    @property
    def count(self) -> int:
        return sum(finding.count for finding in self.values())


@dataclass(slots=True)
class Mention:
    """What orders and events say of a product, with the line that first names it."""

    id: str
    line: int
    count: int = 0
    name: str = ""
    sku: str = ""
    brand: str = ""
    category: str = ""
    price: Decimal | None = None
    currency: str = ""


@dataclass
class Reading:
    format: str = ""
    name: str = ""
    #: They stand for the file's contents, and for the choices made in reading it.
    digest: str = ""
    how: str = ""
    rows: int = 0
    products: list[Product] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)
    mentions: dict[str, Mention] = field(default_factory=dict)
    #: Variants whose parent is not in the file but must exist, each with its line.
    strays: list[tuple[int, Product]] = field(default_factory=list)
    #: What strays cost more than their parents.
    surcharges: dict[str, Decimal] = field(default_factory=dict)
    #: Rows left out: faulty ones, and those that are no purchase or product.
    skipped: Findings = field(default_factory=Findings)
    #: Rows that were kept in part, or not as they stand.
    warnings: Findings = field(default_factory=Findings)
    #: Its orders have no dates, and were given today's.
    undated: bool = False
    faulty: int = 0
    #: Rows of a type that the shop has no use for, such as a search.
    foreign: int = 0
    #: For a table: its headings, and the one taken for each field that it may have.
    header: Sequence[str] = ()
    columns: dict[str, str] = field(default_factory=dict)
    #: What the numbers in findings count: lines, or the items of a JSON list.
    unit: str = "line"
    #: A choice made for the whole file, which an option can change.
    remark: str = ""

    def reject(self, line: int, error: InputError) -> None:
        """Skip a faulty row. Too many of them and the file is not understood."""
        self.faulty += 1
        if isinstance(error, BadValueError):
            self.skipped.add(error.reason, line, error.value)
        else:
            self.skipped.add("a value is malformed", line, str(error))

    def mention(self, product_id: str, line: int, count: int = 1) -> Mention:
        found = self.mentions.setdefault(product_id, Mention(product_id, line))
        found.count += count
        return found
