"""Rolling traffic up, so that reports are quick and the shop's file is bounded.

Each hour is counted once it is over, and again if news of it arrives late. After
RECOUNTABLE its day is sealed, and the log behind it goes.
"""

import math
import time
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby, pairwise
from operator import attrgetter
from zoneinfo import ZoneInfo

from shopplug.evaluation import experiments, sessions
from shopplug.evaluation.log import Log
from shopplug.experiment import Experiment
from shopplug.history import SESSION_GAP
from shopplug.records import AnyRecord, Counted, Noted
from shopplug.settings import DAY, HOUR
from shopplug.shop import Shop
from shopplug.store import controls, reports
from shopplug.store.database import Database
from shopplug.store.erased import UNLINKED
from shopplug.store.reports import CLICK, IMPRESSION, LATE, Figures, Step

RECOUNTABLE = 30 * DAY
#: A session counts in the hour of its last step, and is read from this long before.
_LONGEST_SESSION = 3 * HOUR
#: This long after an hour, it is known which of its sessions ended in it.
_SETTLED = SESSION_GAP + LATE
_HOURS_AT_ONCE = 24


def count_traffic(
    shop: Shop, *, settled_only: bool = False, seconds: float = math.inf
) -> bool:
    """Bring the tallies up to date; false if that needs more than so many `seconds`."""
    now, deadline = shop.clock(), time.monotonic() + seconds
    offset = datetime.fromtimestamp(now, ZoneInfo(shop.settings.timezone)).utcoffset()

    def hour(at: float) -> float:
        return at - (at + (offset.total_seconds() if offset else 0)) % HOUR

    end = hour(now - _SETTLED) if settled_only else hour(now) + HOUR
    with shop.store.read() as db:
        log, tests = Log(db, shop.settings.currency), controls.experiments(db)
        if log.begins is None:
            return True
        for since, until in list(_uncounted(db, hour(log.begins), end, now)):
            while since < until:
                if time.monotonic() > deadline:
                    return False
                # A stretch in which nothing happened is one tally, however long.
                busy = max(since, min(hour(reports.next_step(db, since) or end), until))
                later = (hour(busy) + n * HOUR for n in range(1, _HOURS_AT_ONCE + 1))
                edges = sorted({since, busy, *(min(at, until) for at in later)})
                shop.record(_count(db, log, tests, edges, now), wait=True)
                since = edges[-1]
    return True


def _uncounted(
    db: Database, since: float, until: float, now: float
) -> Iterator[tuple[float, float]]:
    """The stretches that have a log, but no tally that can be relied on."""
    for tally in reports.tallies(db):
        if tally.sealed and tally.until <= now:
            since = max(since, tally.until)
        elif tally.until + _SETTLED <= min(tally.counted_at, now):
            if since < tally.since:
                yield since, tally.since
            since = max(since, tally.until)
    if since < until:
        yield since, until


def _count(
    db: Database, log: Log, tests: list[Experiment], edges: list[float], now: float
) -> list[Counted]:
    counted: list[Figures] = [defaultdict(Counter) for _ in edges[1:]]

    def figures_at(at: float) -> Figures | None:
        return (
            counted[bisect_right(edges, at) - 1] if edges[0] <= at < edges[-1] else None
        )

    span = edges[0] - _LONGEST_SESSION, min(edges[-1] + SESSION_GAP, now)
    for visitor, found in groupby(reports.steps(db, *span), attrgetter("visitor")):
        steps = list(found)
        for step in steps:
            if step.kind in (IMPRESSION, CLICK) and (
                (figures := figures_at(step.at)) is not None
            ):
                figures["clicks" if step.kind == CLICK else "impressions"][
                    step.name
                ] += 1
        for session in sessions.split(steps) if visitor else ():
            if (figures := figures_at(session[-1].at)) is not None:
                _add_session(db, figures, log, tests, session)
    return [
        Counted(at=now, since=since, until=until, figures=figures)
        for (since, until), figures in zip(pairwise(edges), counted, strict=True)
    ]


def _add_session(
    db: Database,
    figures: Figures,
    log: Log,
    tests: list[Experiment],
    session: Sequence[Step],
) -> None:
    counts, visitor = sessions.count(log, session), session[0].visitor or ""
    figures["sessions"].update(counts)
    # An erased visitor's stand-in would hash into either arm.
    for test in () if visitor.startswith(UNLINKED) else tests:
        ends = test.stopped_at or math.inf
        inside = [step for step in session if test.started_at <= step.at <= ends]
        if inside and reports.was_active(db, visitor, test.started_at, inside[-1].at):
            own = counts if len(inside) == len(session) else sessions.count(log, inside)
            figures[experiments.section(test, test.arm(visitor))].update(own)


def retire(shop: Shop, now: float) -> int:
    """Seal what is too old to be counted again; give the rows of log that went."""
    count_traffic(shop, settled_only=True)
    zone, before = ZoneInfo(shop.settings.timezone), now - RECOUNTABLE
    midnight = datetime.fromtimestamp(before, zone).replace(
        hour=0, minute=0, second=0, microsecond=0
    )
    with shop.store.read() as db:
        log, kept = Log(db, shop.settings.currency), list[AnyRecord]()
        old = [one for one in reports.tallies(db) if one.since < midnight.timestamp()]
        ended = [
            test
            for test in controls.experiments(db)
            if test.stopped_at and test.stopped_at < before
        ]
        for test in ended:
            result = experiments.results(db, log, test, now)
            kept.append(Noted(at=now, name=experiments.final_note(test), value=result))
        hours = (one for one in old if not one.sealed and one.until <= before)
        for _, day in groupby(
            hours, lambda t: datetime.fromtimestamp(t.since, zone).date()
        ):
            first, last = (of_day := list(day))[0], of_day[-1]
            span = {"since": first.since, "until": last.until}
            if figures := reports.added_up(reports.figures(db, **span)):
                kept.append(Counted(at=now, figures=figures, sealed=True, **span))
        if old:
            kept.insert(0, Noted(at=now, name="first_visit", value=log.begins))
        shop.record(kept, wait=True)
        sealed = max(
            (one.until for one in reports.tallies(db) if one.sealed), default=0
        )
    return shop.drop_log(min(sealed, before), [test.id for test in ended])
