"""Dates and times as people and platforms spell them."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache, cached_property
from zoneinfo import ZoneInfo

from shopplug.errors import FileError
from shopplug.importers.headings import simplified
from shopplug.importers.reading import BadValueError, Options
from shopplug.importers.table import Table

_NUMERIC = re.compile(
    r"(\d{1,4})([-/.年]) ?(\d\d?)[-/.月] ?(\d{1,4})(?![\d:])[日.,T]?(.*)"
)
_COUNT = re.compile(r"\d+(?:[.,]\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_LATEST = datetime(2200, 1, 1, tzinfo=UTC).timestamp()
_ZONES = {
    "UTC": 0,
    "GMT": 0,
    "Z": 0,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
}
_ZONES |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6}
_ZONES |= {"PST": -8, "PDT": -7, "JST": 9, "AEST": 10, "AEDT": 11}


def iso_time(text: object, zone: tzinfo = UTC) -> float | None:
    """An ISO 8601 time from a platform, or None if it is not one."""
    try:
        return _seconds(datetime.fromisoformat(str(text)), zone)
    except (ValueError, OverflowError):
        return None


def _seconds(moment: datetime, zone: tzinfo) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()


class Dates:
    """Reads one column. The order of day and month is settled from all of it."""

    def __init__(self, table: Table, index: int, options: Options) -> None:
        self._table, self._index = table, index
        self._chosen = options.date_order
        self._zone = ZoneInfo(options.timezone)

    def read(self, text: str, line: int) -> float:
        try:
            seconds = _seconds(self._parse(text, line), self._zone)
        except FileError:
            raise
        except (ValueError, OverflowError, OSError):
            seconds = -1
        if not 0 <= seconds < _LATEST:
            reason = "the date cannot be read (write it as 2024-03-31 14:05)"
            raise BadValueError(reason if text else "no date", text)
        return seconds

    def _parse(self, text: str, line: int) -> datetime:
        if text[4:5] == "-":
            try:
                return datetime.fromisoformat(text)
            except ValueError:
                pass
        if len(text) > 80:
            raise ValueError(text)
        if _COUNT.fullmatch(text):
            return _counted(text)
        if parts := _NUMERIC.fullmatch(text):
            text = f"{self._day(parts, line)} {parts[5].strip()}".strip()
            try:
                return datetime.fromisoformat(re.sub(r" (?=\d:)", " 0", text, count=1))
            except ValueError:
                pass
        return _in_words(text, self._chosen)

    def _day(self, parts: re.Match[str], line: int) -> str:
        first, second, third = int(parts[1]), int(parts[3]), int(parts[4])
        if len(parts[1]) > 2 or (self._chosen == "ymd" and len(parts[4]) <= 2):
            year, month, day = first, second, third
        elif first == second or (self._chosen or self._order) == "dmy":
            year, month, day = third, second, first
        elif (self._chosen or self._order) == "mdy":
            year, month, day = third, first, second
        elif parts[2] == ".":
            # No country writes the month first with dots.
            year, month, day = third, second, first
        else:
            raise FileError(
                f"Line {line} has the date {parts[0]!r}, and no date in the column "
                "shows whether the day or the month comes first. "
                "Pass --date-order dmy or --date-order mdy."
            )
        if year < 100:
            year += 2000 if year < 70 else 1900
        return f"{year:04}-{month:02}-{day:02}"

    @cached_property
    def _order(self) -> str | None:
        proofs: dict[str, str] = {}
        for line, text in self._table.values([self._index]):
            if (parts := _NUMERIC.match(text)) and len(parts[1]) <= 2:
                first, second = int(parts[1]), int(parts[3])
                if min(first, second) <= 12 < max(first, second) <= 31:
                    order = "dmy" if first > 12 else "mdy"
                    proofs.setdefault(order, f"line {line} has {text!r}")
        if len(proofs) > 1:
            raise FileError(
                f"Its dates put the day first ({proofs['dmy']}) and the month first "
                f"({proofs['mdy']}). Correct them, or pass --date-order dmy or mdy."
            )
        return next(iter(proofs), None)


def _counted(text: str) -> datetime:
    """A spreadsheet's day number, 20240331, or a Unix time in any common unit."""
    number = float(text.replace(",", "."))
    if 25_569 <= number < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if text.isdigit() and len(text) in (8, 12, 14) and text[:2] in ("19", "20"):
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    if number < 1e8:
        raise ValueError(text)
    while number > 1e11:
        number /= 1000
    return datetime.fromtimestamp(number, UTC)


def _in_words(text: str, order: str | None) -> datetime:
    from dateutil import parser

    text = re.sub(r"[^\W\d]{2,}\.?", _english, text)
    # To dateutil, GMT+1 is an hour behind.
    text = re.sub(r"(?:GMT|UTC) ?(?=[-+]\d)| \(.*\)$", " ", text)
    moment = parser.parse(
        text, default=datetime(1, 1, 1), yearfirst=order == "ymd", tzinfos=_offset
    )
    if moment.year == 1 or not re.search(r"\d{4}-\d\d-|[A-Za-z]{3}", text):
        raise ValueError(text)
    return moment


def _offset(name: str | None, offset: int | None) -> int | None:
    if name and offset is None and name not in _ZONES:
        raise ValueError(name)
    return _ZONES[name] * 3600 if name and offset is None else offset


def _english(word: re.Match[str]) -> str:
    return _months().get(simplified(word[0]), word[0])


@cache
def _months() -> dict[str, str]:
    from babel.dates import get_month_names

    english = get_month_names("abbreviated", locale="en")
    words = dict.fromkeys(("de", "um", "uhr", "om", "alle"), "") | {"mrz": "Mar"}
    for language in ("de", "fr", "es", "it", "nl", "pt", "sv", "pl", "ru"):
        for width in ("wide", "abbreviated"):
            for number, name in get_month_names(width, locale=language).items():
                words[simplified(name)] = english[number]
    return words
