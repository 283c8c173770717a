"""A column of dates. dateparser reads each; the column says if the day comes first."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache, cached_property
from unicodedata import normalize
from zoneinfo import ZoneInfo

from shopplug.importers.reading import BadValueError, DoubtError, Options
from shopplug.importers.table import Table

_NUMERIC = re.compile(r"(\d{1,4})([-/.]) ?(\d\d?)[-/.] ?\d{1,4}(?![\d:])")
_CLOCK = re.compile(
    r"(?i)(?<![+\d])(\d\d?):([0-5]\d)(?::([0-5]\d)[.,]?\d*)?(?: ?([ap])\.?m\b\.?)?"
)
_DOTTED_CLOCK = re.compile(r"(?<=\d{4}) (\d\d?)[.h](\d\d)$")
_LANGUAGES = ["en", "de", "fr", "es", "it", "nl", "pt", "sv", "pl", "ru", "ja"]
#: dateparser tries every language before it gives up, which is slow.
_MOST_UNREAD = 200
_LATEST = datetime(2200, 1, 1, tzinfo=UTC).timestamp()


def iso_time(text: object, zone: tzinfo = UTC) -> float | None:
    """An ISO 8601 time from a platform, or None if it is not one."""
    try:
        return _seconds(datetime.fromisoformat(str(text)), zone)
    except (ValueError, OverflowError):
        return None


def _seconds(moment: datetime, zone: tzinfo) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()


class Dates:
    def __init__(
        self, table: Table, indexes: list[int], options: Options, usual: str = ""
    ) -> None:
        self._table, self._indexes, self._usual = table, indexes, usual
        self._chosen = options.date_order
        self._zone = ZoneInfo(options.timezone)
        self._day = cache(_day)
        self._unread: set[str] = set()

    def read(self, text: str, line: int) -> float:
        seconds = iso_time(text, self._zone) if text[4:5] == "-" else None
        if seconds is None and (moment := self._parse(text[:80], line)):
            seconds = _seconds(moment, self._zone)
        if seconds is None or not 0 <= seconds < _LATEST:
            self._unread.add(_CLOCK.sub("", text[:80]))
            if len(self._unread) > _MOST_UNREAD:
                why = f"Over {_MOST_UNREAD} dates cannot be read, such as {text!r:.60}."
                raise DoubtError(why, "Correct them, or pass --column.")
            reason = "the date cannot be read (write it as 2024-03-31 14:05)"
            raise BadValueError(reason if text else "no date", text)
        return seconds

    def _parse(self, text: str, line: int) -> datetime | None:
        text = _DOTTED_CLOCK.sub(r" \1:\2", normalize("NFKC", text))
        order = self._chosen or "dmy"
        if parts := _NUMERIC.match(text):
            if len(parts[1]) > 2:
                order = "ymd"
            elif int(parts[1]) != int(parts[3]):
                order = self._chosen or self._order or self._usual_order(parts, line)
            if int(parts[1 if order == "mdy" else 3]) > 12:
                return None  # dateparser would try the month in the day's place.
        if re.fullmatch(r"\d+([.,]\d+)?", text):
            return _counted(text)
        # dateparser takes a millisecond, so it sees each day once, without the clock.
        if not (clock := _CLOCK.search(text)):
            return self._day(text, order)
        hours, minutes, seconds = (int(part or 0) for part in clock.groups()[:3])
        if clock[4]:
            hours = hours % 12 + 12 * (clock[4] in "pP")
        day = self._day(text.replace(clock[0], "00:00", 1), order)
        since = timedelta(hours=hours, minutes=minutes, seconds=seconds)
        return day + since if day and hours <= 24 else None

    def _usual_order(self, parts: re.Match[str], line: int) -> str:
        if parts[2] == ".":
            return "dmy"  # No country writes the month first with dots.
        raise DoubtError(
            f"Line {line} has the date {parts.string!r}, and no date in the column "
            "shows whether the day or the month comes first.",
            "Pass --date-order dmy or --date-order mdy.",
            "date_order",
        )

    @cached_property
    def _order(self) -> str:
        proofs: dict[str, str] = {}
        for line, text in self._table.values(self._indexes):
            if parts := _NUMERIC.match(text):
                first, second = int(parts[1]), int(parts[3])
                if min(first, second) <= 12 < max(first, second) <= 31:
                    order = "dmy" if first > 12 else "mdy"
                    proofs.setdefault(order, f"line {line} has {text!r}")
        if len(proofs) > 1:
            raise DoubtError(
                f"Its dates put the day first ({proofs['dmy']}) and the month first "
                f"({proofs['mdy']}).",
                "Correct them, or pass --date-order dmy or mdy.",
                "date_order",
            )
        return next(iter(proofs), self._usual)


def _day(text: str, order: str) -> datetime | None:
    if counted := re.fullmatch(r"(\d+) 00:00", text):
        return _counted(counted[1])
    import dateparser

    rules = {"PARSERS": ["absolute-time"], "STRICT_PARSING": True, "TIMEZONE": "UTC"}
    with suppress(ValueError, OverflowError):
        if re.search(r"\d", text):
            settings = rules | {"DATE_ORDER": order.upper()}
            return dateparser.parse(text, languages=_LANGUAGES, settings=settings)
    return None


def _counted(text: str) -> datetime | None:
    """A spreadsheet's day number, 20240331, or a Unix time in any common unit."""
    number = float(text.replace(",", "."))
    if 25_569 <= number < 80_000:
        return datetime(1899, 12, 30) + timedelta(seconds=round(number * 86_400))
    if text.isdigit() and len(text) in (8, 12, 14) and text[:2] in ("19", "20"):
        with suppress(ValueError):
            return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
        return None
    while number > 1e11:
        number /= 1000
    return datetime.fromtimestamp(number, UTC) if number >= 1e8 else None
