"""The days that a report covers, in the shop's time zone."""

from bisect import bisect_right
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo


class Period:
    """The last so many days, today included."""

    def __init__(self, days: int, now: float, timezone: str) -> None:
        zone = ZoneInfo(timezone)
        today = datetime.fromtimestamp(now, zone).date()
        self.dates = [today - timedelta(back) for back in reversed(range(days))]
        self._starts = [
            datetime.combine(day, time(), zone).timestamp() for day in self.dates
        ]
        self.since, self.until = self._starts[0], now

    def day(self, at: float) -> int:
        """The place in `dates` of a moment within the period."""
        return bisect_right(self._starts, at) - 1


def ago(seconds: float) -> str:
    from babel.dates import format_timedelta

    if seconds < 60:
        return "just now"
    return (
        f"{format_timedelta(timedelta(seconds=seconds), threshold=1, locale='en')} ago"
    )
