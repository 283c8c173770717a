"""One run of the reminder job."""

import logging
import re
import signal
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from shopplug.errors import SettingError, ShopPlugError, StoreError
from shopplug.privacy.erasure import previews_folder
from shopplug.records import Noted, Reminded, Suppressed
from shopplug.reminders.delivery import (
    BadRecipientError,
    CannotSendError,
    Carrier,
    DeliveryError,
    MailboxFullError,
    OwnMailer,
    Send,
    TryLaterError,
)
from shopplug.reminders.due import REASONS, Decision, judge, max_age, survey
from shopplug.reminders.links import Links
from shopplug.reminders.message import Email, compose
from shopplug.reminders.smtp import Smtp
from shopplug.settings import sender_address
from shopplug.shop import Shop
from shopplug.store import files, reminders

log = logging.getLogger("shopplug")

#: So many failures in a row are the sender's problem, not the recipients'.
MAX_FAILURES = 5


@dataclass
class RemindReport:
    #: In a dry run, how many would be.
    sent: int = 0
    held_out: int = 0
    #: Not sent this time; a later run tries again.
    deferred: int = 0
    #: Cut off in the sending, or to an address that cannot be mailed.
    failed: int = 0
    #: By key of REASONS.
    skipped: Counter[str] = field(default_factory=Counter)
    #: The last thing that went wrong.
    error: str = ""
    #: After a dry run, the folder with a preview of each email.
    previews: Path | None = None

    def __str__(self) -> str:
        verb = "Sent" if self.previews is None else "Would send"
        lines = [f"{verb} {self.sent:,} reminder{'' if self.sent == 1 else 's'}."]
        counts = {
            "Held out": self.held_out,
            "To be tried again": self.deferred,
            "Failed": self.failed,
            **{f"Skipped, {REASONS[key]}": n for key, n in self.skipped.most_common()},
        }
        lines += [f"{label}: {count:,}" for label, count in counts.items() if count]
        return "\n".join([*lines, self.error] if self.error else lines)


def missing_settings(shop: Shop, *, send: Send | None = None) -> list[str]:
    """The names of the settings without which no reminder goes."""
    settings = shop.settings
    needed = {
        "SMTP_URL": send or settings.smtp_url or settings.mail_webhook_url,
        "MAIL_FROM": settings.mail_from,
        "POSTAL_ADDRESS": settings.postal_address,
        "PUBLIC_URL": settings.public_url,
        "SECRET": settings.secret,
    }
    return [name for name, value in needed.items() if not value]


def remind(
    shop: Shop,
    *,
    send: Send | None = None,
    dry_run: bool = False,
    previews: str | PathLike[str] | None = None,
) -> RemindReport:
    """Send each reminder that is due, at most once however many jobs run.

    `send` is given each Email, in place of SMTP_URL or MAIL_WEBHOOK_URL. A dry run
    writes the emails to the folder `previews`, by default beside the shop's file.
    Raises ShopPlugError if the run cannot start or has to stop.
    """
    if dry_run:
        return _rehearse(shop, Path(previews or previews_folder(shop)))
    report = RemindReport()
    try:
        with closing(carrier_for(shop, send)) as carrier:
            _Run(shop, carrier, report).go()
    except ShopPlugError as error:
        report.error = str(error)
        raise
    finally:
        value = {name: v for name, v in vars(report).items() if name != "previews"}
        shop.record(Noted(at=shop.clock(), name="remind", value=value))
    return report


def carrier_for(shop: Shop, send: Send | None) -> Carrier:
    settings = shop.settings
    if missing := missing_settings(shop, send=send):
        names = ", ".join(f"SHOPPLUG_{name}" for name in missing)
        raise SettingError(f"Nothing was sent. Reminders need these settings: {names}.")
    if settings.remind_after[0] >= max_age(settings):
        raise SettingError(
            "Nothing can be sent: raise REMIND_MAX_AGE above REMIND_AFTER."
        )
    sender = sender_address(settings.mail_from)
    if send:
        return OwnMailer(send)
    if settings.mail_webhook_url:
        from shopplug.reminders.webhook import Webhook

        return Webhook(settings)
    return Smtp(settings.smtp_url, sender)


def _rehearse(shop: Shop, folder: Path) -> RemindReport:
    report, links = RemindReport(previews=folder), Links(shop, live=False)
    shop.store.spool.drain()
    files.create(folder, shop.path, folder=True)
    folder.mkdir(parents=True, exist_ok=True)
    for earlier in previews_folder(shop).glob("*"):
        earlier.unlink()
    for decision in survey(shop):
        if decision.reason == "held_out":
            report.held_out += 1
        elif decision.due and (email := compose(shop, links, decision)):
            report.sent += 1
            for ending, text in (("html", email.html), ("txt", email.text)):
                path = folder / f"basket-{decision.basket.id}.{ending}"
                files.create(path, shop.path)
                path.write_text(text, "utf-8")
        else:
            report.skipped[decision.reason or "sold_out"] += 1
    return report


class _Run:
    def __init__(self, shop: Shop, carrier: Carrier, report: RemindReport) -> None:
        self.shop, self.store = shop, shop.store
        self.carrier, self.report = carrier, report
        self.links = Links(shop)
        self.room = shop.settings.remind_limit
        #: The failures since the last email that went.
        self.failures: list[tuple[Decision, DeliveryError]] = []

    def go(self) -> None:
        self._catch_up()
        since = self.shop.clock() - max_age(self.shop.settings)
        with self.store.read() as db:
            numbers = reminders.waiting(db, since)
        for number in numbers:
            with self.store.read() as db:
                decision = judge(self.shop, db, number)
            if decision and (reason := self._attend(decision)):
                self.report.skipped[reason] += 1

    def _attend(self, decision: Decision) -> str:
        """Gives the reason if the basket is skipped."""
        if not decision.chosen:
            return decision.reason
        if not self.room:
            return "limit"
        # The holdout waits for the mail server too, or the two sides would differ.
        self.carrier.open()
        if not decision.due:
            reason = self._claim(decision)
            self.report.held_out += not reason
            return reason
        if (email := compose(self.shop, self.links, decision)) is None:
            return "sold_out"
        with _uninterrupted():
            if not (reason := self._claim(decision)):
                self.room -= 1
                self._deliver(decision, email)
        return reason

    def _catch_up(self) -> None:
        """Take in spooled orders and opt-outs, or raise so that nothing is sent."""
        self.store.spool.drain()
        for path in self.store.spool.ordered.waiting(".failed"):
            raise StoreError(
                f"{path} cannot be read, and may hold an order or an opt-out. "
                "Mend or remove it, and reminders go again."
            )

    def _claim(self, decision: Decision) -> str:
        """Judge again under the write lock, and record the step before it goes."""
        self._catch_up()
        number = decision.basket.id
        with self.store.write(durable=True) as db:
            fresh = judge(self.shop, db, number)
            if fresh != decision:
                return (fresh.reason if fresh else "no_address") or "not_yet"
            self._note(decision, "claimed" if decision.due else "held")
        return ""

    def _deliver(self, decision: Decision, email: Email) -> None:
        try:
            self.carrier.send(email)
        except DeliveryError as error:
            if error.state != "claimed":
                self._note(decision, error.state)
            self._note_failure(decision, error)
        else:
            self.report.sent += 1
            self.failures.clear()
            self._note(decision, "sent")

    def _note(self, decision: Decision, state: Any, blameless: bool = False) -> None:
        said = Reminded(
            at=self.shop.clock(),
            basket=decision.basket.id,
            step=decision.step,
            state=state,
            blameless=blameless,
            holdout=self.shop.settings.remind_holdout,
        )
        # A claim must be on disk before its email goes.
        self.shop.record(said, wait=state in ("claimed", "held"))

    def _note_failure(self, decision: Decision, error: DeliveryError) -> None:
        # Servers repeat the address in their reply, and this goes to logs and notes.
        message = re.sub(r"\S+@\S+", "<address>", str(error) or type(error).__name__)
        self.report.error = message
        log.warning("Basket %d: %s", decision.basket.id, message)
        if error.state == "deferred":
            self.report.deferred += 1
        else:
            self.report.failed += 1
        if isinstance(error, BadRecipientError):
            key, now = decision.basket.address_key or "", self.shop.clock()
            self.shop.record(Suppressed(at=now, key=key, why="rejected"))
            return
        if not isinstance(error, MailboxFullError):
            self.failures.append((decision, error))
        # A bug in the shop's own mailer would use up one email after another.
        bug = error.state == "claimed" and not isinstance(
            error.__cause__, OSError | None
        )
        if (
            bug
            or isinstance(error, CannotSendError)
            or len(self.failures) >= MAX_FAILURES
        ):
            for failed, cause in self.failures:
                if isinstance(cause, TryLaterError):
                    self._note(failed, "deferred", blameless=True)
            raise CannotSendError(
                f"Stopped after sending {self.report.sent}. {message}"
            )


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """A request to stop waits for the email in flight, which could not go again."""
    names, asked = (signal.SIGTERM, signal.SIGINT), list[int]()
    is_main = threading.current_thread() is threading.main_thread()
    # None stands for a server's own handler, which Python could not put back.
    usual = {
        n: signal.getsignal(n)
        for n in names
        if is_main and signal.getsignal(n) is not None
    }
    for name in usual:
        signal.signal(name, lambda number, frame: asked.append(number))
    try:
        yield
    finally:
        for name, handler in usual.items():
            signal.signal(name, handler)
        for number in asked[:1]:
            signal.raise_signal(number)
