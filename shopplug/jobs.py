"""The shop's routine work, for one cron line or for `serve`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from shopplug import privacy, reminders
from shopplug.errors import SettingError, ShopPlugError, StoreError
from shopplug.evaluation.counting import count_traffic, retire
from shopplug.hooks.guard import log_failure
from shopplug.records import Noted
from shopplug.reminders.delivery import Send
from shopplug.settings import DAY, HOUR
from shopplug.shop import Shop
from shopplug.store import catalogue, controls, notes
from shopplug.store.files import is_as_sealed
from shopplug.store.leases import lease
from shopplug.values import has_passed

if TYPE_CHECKING:
    from shopplug.hooks.sync import Source

#: A sync, a training or a pruning that failed waits this many seconds at most.
RETRY = 15 * 60
#: Each has a lease and a note of its name. Nothing waits on training.
_LANES = {
    "tick": ("spool", "sync", "remind", "figures", "prune"),
    "training": ("train",),
}
_LATER = "It will be tried again, less and less often."
_KILLED = f"It was killed before it ended, most likely for want of memory. {_LATER}"
_NO_MEMORY = f"It ran out of memory. {_LATER}"

Runs = dict[str, dict[str, Any]]


@dataclass
class TickReport:
    #: Another tick holds the lease, so this one did nothing.
    busy: bool = False
    #: What each job that had work said, and the error of each that failed.
    done: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        if self.busy:
            return "Another tick is running."
        lines = [f"{job}: {said}" for job, said in self.done.items()]
        lines += [f"{job} failed: {error}" for job, error in self.failed.items()]
        return "\n".join(lines) or "Nothing is due."


def tick(
    shop: Shop, *, send: Send | None = None, source: Source | None = None
) -> TickReport:
    """Do whatever is due: sync, remind, count, prune, train.

    `send` is as for `remind`, and `source` as for `sync`. A job that fails is
    reported, and the others still run.
    """
    report = TickReport()
    for lane in _LANES:
        with lease(shop.store, lane) as held:
            if held:
                _Tick(shop, send, source, lane, report).run()
            elif lane == "tick":
                return TickReport(busy=True)
    return report


def last_runs(shop: Shop) -> Runs:
    """How each job last ended. One that began and holds no lease was killed."""
    found: Runs = {}
    for lane in _LANES:
        runs = _runs(shop, lane)
        if any("began" in run for run in runs.values()):
            with lease(shop.store, lane) as free:
                # Read again, because it may have ended since.
                runs = _with_kills(_runs(shop, lane)) if free else runs
        found |= {name: run for name, run in runs.items() if "at" in run}
    return found


def _runs(shop: Shop, lane: str) -> Runs:
    with shop.store.read() as db:
        note = notes.get(db, lane)
    return {k: v for k, v in note.value.items() if k in _LANES[lane]} if note else {}


def _with_kills(runs: Runs) -> Runs:
    return runs | {
        name: {"at": run["began"], "ok": False, "message": _KILLED} | _one_more(run)
        for name, run in runs.items()
        if "began" in run
    }


def _one_more(run: dict[str, Any]) -> dict[str, int]:
    """Each time in a row that memory ends a job, the wait for the next doubles."""
    return {"kills": run.get("kills", 0) + 1}


@dataclass
class _Tick:
    """Each job gives what it did, which may be nothing, or None if it was not due."""

    shop: Shop
    send: Send | None
    source: Source | None
    lane: str
    report: TickReport

    def run(self) -> None:
        noted = _runs(self.shop, self.lane)
        #: Each job's last real run, as kept in the note.
        self.last = _with_kills(noted)
        for name in _LANES[self.lane]:
            if "began" in noted.get(name, {}):
                log_failure(name, ShopPlugError(_KILLED))
                self.report.failed[name] = _KILLED
            self._attempt(getattr(self, name))
        try:
            self._keep(self.last)
        except StoreError as error:
            self.report.failed["tick"] = str(error)

    def _keep(self, runs: Runs) -> None:
        self.shop.record(Noted(at=self.shop.clock(), name=self.lane, value=runs))

    def _begin(self, name: str) -> None:
        """Leave word, so that the next tick knows if this job never ends."""
        run = self.last.get(name, {}) | {"began": self.shop.clock()}
        self._keep(self.last | {name: run})

    def _attempt(self, job: Callable[[], str | None]) -> None:
        name, kills = job.__name__, {}
        try:
            said, ok = job(), True
        except MemoryError:
            log_failure(name, ShopPlugError(_NO_MEMORY))
            said, ok, kills = _NO_MEMORY, False, _one_more(self.last.get(name, {}))
        except Exception as error:
            log_failure(name, error)
            said, ok = str(error) or type(error).__name__, False
        if said is not None:
            run = {"at": self.shop.clock(), "ok": ok, "message": said}
            self.last[name] = run | kills
            with suppress(StoreError):
                self._keep(self.last)
        if said:
            (self.report.done if ok else self.report.failed)[name] = said

    def _note(self, name: str) -> notes.Note | None:
        with self.shop.store.read() as db:
            return notes.get(db, name)

    def _is_due(self, name: str, every: float) -> bool:
        """A run by hand leaves a note of the job's name, and counts too."""
        last, note, now = self.last.get(name), self._note(name), self.shop.clock()
        if note and note.at <= now and not (last and note.at <= last["at"] <= now):
            return has_passed(every, note.at, now)
        if last and "kills" in last:
            every = min(RETRY * 2 ** min(last["kills"], 10), DAY / 2)
        elif last and not last["ok"]:
            every = min(every, RETRY)
        return not last or has_passed(every, last["at"], now)

    def spool(self) -> str:
        count = self.shop.store.spool.drain()
        return f"Took in {count:,} waiting writes." if count else ""

    def sync(self) -> str | None:
        settings = self.shop.settings
        wanted = settings.sync_url or self.source
        # One that failed before the plugin had made its key need not wait.
        plugin, last = self._note("plugin"), self.last.get("sync")
        is_new = (
            plugin and last and last["at"] < plugin.value["since"] <= self.shop.clock()
        )
        if not (wanted and (is_new or self._is_due("sync", settings.sync_every))):
            return None
        from shopplug.hooks.sync import sync

        self._begin("sync")
        return str(sync(self.shop, source=self.source))

    def train(self) -> str | None:
        shop, settings = self.shop, self.shop.settings
        # The settings that are built into a model, as the last tick found them.
        recipe = [
            settings.language,
            settings.brand_weight,
            settings.category_weight,
            settings.subcategory_weight,
            shop.ranker.controls().uses_lsh,
        ]
        known = self._note("recipe")
        changed = known is not None and known.value != recipe
        # A worker meets damage deep in the model only when it reads that part.
        sound = is_as_sealed(shop.model_path) and shop.ranker.model_status() is None
        urgent = changed or not sound
        said = None
        if self._must_train(urgent):
            self._begin("train")
            said = str(shop.train())
        if known is None or (said and changed):
            shop.record(Noted(at=shop.clock(), name="recipe", value=recipe))
        return said

    def _must_train(self, urgent: bool) -> bool:
        failing = not self.last.get("train", {"ok": True})["ok"]
        waits = failing or not urgent
        if waits and not self._is_due("train", self.shop.settings.train_every):
            return False
        with self.shop.store.read() as db:
            learnt = notes.get(db, "learnt")
            news = urgent or learnt is None or learnt.value != controls.learnable(db)
            return news and catalogue.count(db) > 0

    def remind(self) -> str | None:
        if "SMTP_URL" in reminders.missing_settings(self.shop, send=self.send):
            return self._without_a_mailer()
        report = reminders.remind(self.shop, send=self.send)
        return str(report) if report.sent or report.held_out or report.error else ""

    def _without_a_mailer(self) -> str | None:
        """The shop may send through a function of its own, which a command lacks."""
        last = self._note("remind")
        is_sent = last and not has_passed(2 * HOUR, last.at, self.shop.clock())
        if is_sent or not self.shop.settings.mail_from:
            return ""
        if due := sum(one.due for one in reminders.survey(self.shop)):
            raise SettingError(
                f"Reminders that are due: {due:,}, but there is no mailer here. Set "
                "SHOPPLUG_SMTP_URL, or call `tick(shop, send=your_mailer)` from Python."
            )
        return ""

    def prune(self) -> str | None:
        every = min(DAY, self.shop.settings.keep_personal_data)
        if not self._is_due("prune", every):
            return None
        # What is deleted is gone, so a jump of the clock must last to be believed.
        last = self.last.get("prune")
        now = last and min(self.shop.clock(), last["at"] + 2 * every)
        count = 0
        if now:
            self._begin("prune")
            count = retire(self.shop, now) + privacy.prune(self.shop, now)
        return f"Unlinked or removed {count:,} old records." if count else ""

    def figures(self) -> str:
        count_traffic(self.shop, settled_only=True)
        return ""
