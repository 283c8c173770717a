"""Checks of the files, the model and the jobs."""

import os
import shutil
import time
from collections.abc import Iterator

from shopplug import reminders
from shopplug.doctor.finding import Finding, Level
from shopplug.evaluation.period import ago
from shopplug.jobs import last_runs
from shopplug.settings import DAY, HOUR
from shopplug.shop import Shop
from shopplug.store import checks, notes

_MB = 1_000_000
_TICK = "Run `shopplug tick` from cron every five minutes, or use `shopplug serve`."
#: Spooled writes are normally taken in within a second.
_SPOOL_PATIENCE = 300


def disk(shop: Shop) -> Iterator[Finding]:
    folder = shop.path.parent
    files = [path for path in (shop.path, shop.model_path) if path.exists()]
    free = shutil.disk_usage(folder).free
    said = f"{free / _MB:,.0f} MB are free beside the shop's file."
    if not shop.path.exists():
        yield Finding(
            "disk", "fault", f"{shop.path} is gone.", "Restore a backup and restart."
        )
    elif not (os.access(folder, os.W_OK) and os.access(shop.path, os.W_OK)):
        fix = "Give the server's user the right to write to the file and its folder."
        yield Finding("disk", "fault", f"{shop.path} cannot be written.", fix)
    elif free < 50 * _MB:
        yield Finding(
            "disk", "fault", said, "Free some space now, or orders will be lost."
        )
    elif free < max(500 * _MB, sum(path.stat().st_size for path in files)):
        yield Finding(
            "disk", "warning", said, "Free some space: training and backups need room."
        )
    else:
        yield Finding("disk", "ok", said)


def integrity(shop: Shop) -> Iterator[Finding]:
    with shop.store.read() as db:
        damage = checks.damage(db)
    if damage:
        yield Finding(
            "store",
            "fault",
            f"The shop's file is damaged: {damage}",
            "Restore a backup.",
        )
    else:
        yield Finding("store", "ok", "The shop's file is sound.")


def spool(shop: Shop) -> Iterator[Finding]:
    queues = shop.store.spool.ordered, shop.store.spool.traffic
    waiting = [path.name for path in queues[0].waiting()]
    unread = [path for queue in queues for path in queue.waiting(".failed")]
    if unread:
        said = f"Spooled writes that could not be understood: {len(unread):,}."
        fix = f"Look at the .failed files in {unread[0].parent}, then delete them."
        yield Finding("spool", "fault", said, fix)
    if waiting:
        # A spool file's name begins with the nanosecond at which it was written.
        stamp = waiting[0].partition("-")[0]
        stuck = (
            not stamp.isdecimal() or time.time() - int(stamp) / 1e9 > _SPOOL_PATIENCE
        )
        count = sum(".orders" in name.lower() for name in waiting)
        said = (
            f"Writes waiting in the spool: {len(waiting):,}. "
            f"Orders among them: {count:,}."
        )
        fix = "End whatever holds the shop's file locked, then run `shopplug tick`."
        yield Finding("spool", "fault" if stuck else "warning", said, fix)
    elif not unread:
        yield Finding("spool", "ok", "No order is waiting to be stored.")


def model(shop: Shop) -> Iterator[Finding]:
    fix, now = "Run `shopplug train`.", shop.clock()
    with shop.store.read() as db:
        trained = notes.get(db, "train")
        behind = trained and checks.changed_since(db, trained.at)
    if fault := shop.ranker.model_status():
        lost = trained or shop.model_path.exists()
        yield Finding("model", "fault" if lost else "warning", fault, fix)
    elif trained and behind and now - trained.at > 2 * shop.settings.train_every + DAY:
        said = f"The model is stale: it was trained {ago(now - trained.at)}."
        yield Finding(
            "model", "warning", said, f"{fix} `shopplug tick` keeps it fresh."
        )
    else:
        when = f" {ago(now - trained.at)}" if trained else ""
        yield Finding("model", "ok", f"The model was trained{when}.")


def jobs(shop: Shop) -> Iterator[Finding]:
    now = shop.clock()
    with shop.store.read() as db:
        tick = notes.get(db, "tick")
        by_hand = {name: notes.get(db, name) for name in ("remind", "sync", "train")}
    reminded = by_hand["remind"]
    mailing = not reminders.missing_settings(shop)
    if mailing and all(
        note is None or now - note.at > DAY + HOUR for note in (tick, reminded)
    ):
        said = "Reminders are set up, but no job has tried to send them for over a day."
        if not (tick or reminded):
            said = "Reminders are set up, but no job has run to send them."
        yield Finding("jobs", "fault", said, _TICK)
    elif tick is None:
        yield Finding("jobs", "warning", "The routine jobs have never run.", _TICK)
    elif (idle := now - tick.at) > 2 * HOUR:
        level: Level = "fault" if idle > DAY + HOUR else "warning"
        yield Finding("jobs", level, f"The jobs last ran {ago(idle)}.", _TICK)
    else:
        yield Finding("jobs", "ok", f"The jobs last ran {ago(idle)}.")
    for name, run in last_runs(shop).items():
        since = by_hand.get(name)
        if (
            not run["ok"]
            and now - run["at"] < DAY
            and not (since and since.at > run["at"])
        ):
            said = f"The {name} job failed {ago(now - run['at'])}: {run['message']}"
            yield Finding("jobs", "fault", said, "Mend that, then run `shopplug tick`.")


def failures(shop: Shop) -> Iterator[Finding]:
    now = shop.clock()
    with shop.store.read() as db:
        found = notes.failures(db, now - 7 * DAY)
    for kind, times, last_at, message in found:
        said = (
            f"{kind} failed {f'{times:,} times' if times > 1 else 'once'} this week, "
            f"last {ago(now - last_at)}: {message}"
        )
        fix = "The server's log has the details."
        serious = now - last_at < DAY and kind in ("on_order", "oscar order")
        yield Finding("failures", "fault" if serious else "warning", said, fix)
    if not found:
        yield Finding(
            "failures", "ok", "No hook has failed or dropped an event this week."
        )
