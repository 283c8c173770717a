"""Checks that reminders can go out, and to somebody."""

from collections import Counter
from collections.abc import Iterator

from shopplug import reminders
from shopplug.doctor.finding import Finding
from shopplug.privacy.export import exports_folder
from shopplug.reminders.delivery import Send
from shopplug.reminders.due import judge
from shopplug.settings import DAY
from shopplug.shop import Shop
from shopplug.store import checks, notes

LATEST_BASKETS = 500
_FIXES = {
    "no_address": (
        "Call `on_checkout` with the address, or add the platform's checkout webhook."
    ),
    "no_consent": (
        "Ask for consent at the checkout, and pass `consent=True` when it is given."
    ),
    "too_old": "Run `shopplug tick` more often, or raise REMIND_MAX_AGE.",
    "sold_out": (
        "Check that baskets use the catalogue's ids, and that stock is up to date."
    ),
}
#: Reasons that show the reminders to be working.
_HEALTHY = {"", "finished", "not_yet", "quiet_hours", "held_out", "cooling_down"}


def latest_decisions(shop: Shop) -> list[reminders.Decision]:
    """What would happen to the baskets left most lately, newest first."""
    with shop.store.read() as db:
        numbers = checks.latest_open_baskets(
            db, shop.clock() - 30 * DAY, LATEST_BASKETS
        )
        return [decision for number in numbers if (decision := judge(shop, db, number))]


def _is_wanted(shop: Shop) -> bool:
    given = shop.settings
    return bool(given.smtp_url or given.mail_webhook_url or given.mail_from)


def settings(shop: Shop, send: Send | None) -> Iterator[Finding]:
    missing = reminders.missing_settings(shop, send=send)
    with shop.store.read() as db:
        last = notes.get(db, "remind")
    lately = last is not None and shop.clock() - last.at < 2 * DAY
    if last and lately and last.value.get("error"):
        said = f"The last reminder run went wrong: {last.value['error']}"
        # One bad address is not the installation's fault.
        partly = last.value["sent"] or last.value["failed"]
        fix = "Mend that, then run `shopplug remind`."
        yield Finding("mail", "warning" if partly else "fault", said, fix)
    elif not missing:
        yield Finding("mail", "ok", "Reminders have the settings that they need.")
    elif lately:
        # A shop that sends through its own mailer has no SMTP_URL to see from here.
        yield Finding("mail", "ok", "The last reminder run went well.")
    elif _is_wanted(shop):
        said = f"No reminder can be sent without {', '.join(missing)}."
        fix = (
            "Use `shopplug settings`, "
            "and SHOPPLUG_<NAME> in the environment for credentials."
        )
        yield Finding("mail", "fault", said, fix)
    else:
        yield Finding(
            "mail", "ok", f"Reminders are off. They need {', '.join(missing)}."
        )


def eligibility(shop: Shop) -> Iterator[Finding]:
    if not _is_wanted(shop):
        return
    reasons = Counter(decision.reason for decision in latest_decisions(shop))
    if not reasons:
        said = "Nobody can be reminded: no basket has been left in 30 days."
        yield Finding(
            "reminders", "warning", said, "Check that the shop calls `on_basket`."
        )
    elif reasons.keys() & _HEALTHY:
        yield Finding("reminders", "ok", "Baskets are qualifying for reminders.")
    else:
        why = "; ".join(
            f"{reminders.REASONS[r]} ({n:,})" for r, n in reasons.most_common()
        )
        fixes = [fix for reason, fix in _FIXES.items() if reason in reasons]
        fix = " ".join([*fixes, "`shopplug remind --dry-run` lists each basket."])
        yield Finding("reminders", "warning", f"Nobody can be reminded: {why}.", fix)


def data_requests(shop: Shop) -> Iterator[Finding]:
    folder = exports_folder(shop)
    if waiting := len(list(folder.glob("*"))):
        said = f"Shoppers who have asked for a copy of their data: {waiting:,}."
        fix = f"Send each their file from {folder}, then delete it."
        yield Finding("privacy", "warning", said, fix)


def troubles(shop: Shop) -> list[Finding]:
    """What went wrong when reminders were last due."""
    with shop.store.read() as db:
        run, tick = notes.get(db, "remind"), notes.get(db, "tick")
    job = tick.value.get("remind") if tick else None
    if job and not job["ok"] and not (run and run.at > job["at"]):
        return [Finding("mail", "fault", job["message"])]
    lately = run and shop.clock() - run.at < 2 * DAY and run.value.get("error")
    return [Finding("mail", "warning", lately)] if lately else []
