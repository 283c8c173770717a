"""Who is due a reminder, who is not, and why."""

from bisect import bisect_right
from collections.abc import Iterator
from datetime import datetime
from hashlib import blake2b
from typing import NamedTuple
from zoneinfo import ZoneInfo

from shopplug.reminders.content import can_be_bought
from shopplug.settings import DAY, HOUR, Settings
from shopplug.shop import Shop
from shopplug.store import addresses, baskets, orders, reminders
from shopplug.store.baskets import Basket
from shopplug.store.database import Database
from shopplug.store.reminders import Attempt

REASONS = {
    "no_address": "no email address",
    "unsubscribed": "unsubscribed",
    "rejected": "the address was rejected",
    "no_consent": "no consent",
    "too_old": "left too long ago",
    "finished": "has had every reminder",
    "not_yet": "not due yet",
    "retry_later": "waiting to be tried again",
    "ordered": "ordered",
    "just_ordered": "the same products were ordered just before",
    "newer_basket": "the address has a newer basket",
    "cooling_down": "lately reminded of another basket",
    "sold_out": "nothing in it can be bought",
    "quiet_hours": "quiet hours",
    "held_out": "in the holdout",
    "limit": "past the limit for one run",
}
#: A survey looks this far past the maximum age, to say what has just been missed.
_HINDSIGHT = 30 * DAY


class Decision(NamedTuple):
    basket: Basket
    email: str | None
    #: A key of REASONS, or nothing if a reminder is due.
    reason: str
    #: The step that is due, counted from 1, and the last one that it had.
    step: int = 0
    previous: int = 0

    @property
    def due(self) -> bool:
        return not self.reason

    @property
    def chosen(self) -> bool:
        """Due, or would be but for the holdout."""
        return self.reason in ("", "held_out")

    @property
    def why(self) -> str:
        if self.reason == "not_yet" and self.previous:
            return "reminded, and the next is not due yet"
        return REASONS.get(self.reason, "due")


def max_age(settings: Settings) -> float:
    """Unless it is set, it makes room for a late last step."""
    usual = max(3 * DAY, settings.remind_after[-1] + DAY)
    return usual if settings.remind_max_age is None else settings.remind_max_age


def survey(shop: Shop) -> Iterator[Decision]:
    """What a run would do now with each open basket, longest idle first."""
    settings, now, due = shop.settings, shop.clock(), 0
    with shop.store.read() as db:
        since = now - max_age(settings) - _HINDSIGHT
        for number in reminders.left_since(db, since, addressed=False):
            if decision := judge(shop, db, number):
                late = due >= settings.remind_limit and decision.chosen
                due += decision.due
                yield decision._replace(reason="limit") if late else decision


def judge(shop: Shop, db: Database, number: int) -> Decision | None:
    """The decision on one basket as things stand, or None if it is no more."""
    if (basket := baskets.get(db, number)) is None or basket.id != number:
        return None
    email, consent, suppressed = addresses.recipient(db, basket.address_key)
    if basket.declined or not (email and consent):
        unknown = basket.address_key is None or (consent and not basket.declined)
        reason = suppressed or ("no_address" if unknown else "no_consent")
        return Decision(basket, email, reason)
    settings, now = shop.settings, shop.clock()
    attempts = reminders.attempts(db, number)
    past = [attempt for attempt in attempts if attempt.state != "deferred"]
    # A job that was down sends the latest step alone, not each one that it missed.
    step = bisect_right(settings.remind_after, now - basket.updated_at)
    reason = _too_soon_or_late(settings, now, basket, step, attempts, past)
    reason = reason or _obstacle(shop, db, settings, now, basket)
    if not reason and _is_held_out(basket, past, settings.remind_holdout):
        reason = "held_out"
    return Decision(basket, email, reason, step, past[-1].step if past else 0)


def _too_soon_or_late(
    settings: Settings,
    now: float,
    basket: Basket,
    step: int,
    attempts: list[Attempt],
    past: list[Attempt],
) -> str:
    steps = settings.remind_after
    if past and past[-1].step >= len(steps):
        return "finished"
    if now - basket.updated_at > max_age(settings):
        return "too_old"
    if step <= (past[-1].step if past else 0):
        return "not_yet"
    # A step that went late is not followed at once by the next.
    if past and now - past[-1].at < (steps[step - 1] - steps[past[-1].step - 1]) / 2:
        return "not_yet"
    if attempts and (last := attempts[-1]).state == "deferred":
        pause = min(300 * (2 ** min(last.tries - 1, 8) - 1), HOUR)
        return "retry_later" if now < last.at + pause else ""
    return ""


def _obstacle(
    shop: Shop, db: Database, settings: Settings, now: float, basket: Basket
) -> str:
    if basket.closed_at is not None:
        return "ordered" if basket.closed_by else "newer_basket"
    who = (basket.visitor, basket.basket_id, basket.address_key)
    if orders.is_late(db, basket.started_at, now, *who):
        return "ordered"
    if orders.is_echo(db, basket, now):
        return "just_ordered"
    if reminders.has_newer(db, basket):
        return "newer_basket"
    if reminders.reminded_of_another(db, basket, now - settings.remind_cooldown):
        return "cooling_down"
    if not can_be_bought(shop, basket):
        return "sold_out"
    return "quiet_hours" if _is_quiet(settings, now) else ""


def _is_quiet(settings: Settings, now: float) -> bool:
    if settings.quiet_hours is None:
        return False
    start, end = settings.quiet_hours
    local = datetime.fromtimestamp(now, ZoneInfo(settings.timezone))
    minutes = DAY // 60
    return (local.hour * 60 + local.minute - start) % minutes < (end - start) % minutes


def _is_held_out(basket: Basket, past: list[Attempt], share: float) -> bool:
    """By address, so that a shopper is on one side whichever device they use."""
    if past:
        return past[0].state == "held"
    draw = blake2b(f"holdout:{basket.address_key}".encode(), digest_size=4).digest()
    return int.from_bytes(draw) < share * 2**32
