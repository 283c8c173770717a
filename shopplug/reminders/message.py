"""A reminder as an email."""

import binascii
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from email import policy
from email.header import Header
from email.utils import format_datetime, formataddr, parseaddr
from functools import lru_cache
from typing import Any

import css_inline
import idna

from shopplug.reminders.content import SHOWN_LINES, Reminder, reminder_of
from shopplug.reminders.display import basket_values, frame, render, shop_name
from shopplug.reminders.due import Decision, judge
from shopplug.reminders.links import Links
from shopplug.settings import Settings
from shopplug.shop import Shop

#: Gmail hides what comes after about 100 KB, and the unsubscribe link with it.
MAX_BYTES = 90_000
#: Refolding would turn a long unsubscribe URL into encoded words, which providers
#: ignore, and on some Pythons drops the quotes around a sender's name.
_POLICY = policy.SMTP.clone(refold_source="none")
_UTF8_POLICY = _POLICY.clone(utf8=True)
_INLINER = css_inline.CSSInliner()


@dataclass(frozen=True)
class Email:
    """One reminder, ready to go."""

    to: str
    sender: str
    subject: str
    text: str
    html: str
    #: Date, Message-ID and the unsubscribe headers. Pass them all on.
    headers: dict[str, str]
    reminder: Reminder
    step: int
    restore_url: str
    unsubscribe_url: str
    discount_code: str

    def as_bytes(self) -> bytes:
        """The message as SMTP carries it."""
        to, boundary = ascii_domain(self.to), secrets.token_hex(12)
        headers = {
            "From": self.sender,
            "To": to,
            "Subject": Header(self.subject, header_name="Subject").encode(),
            **self.headers,
            "MIME-Version": "1.0",
            "Content-Type": f'multipart/alternative; boundary="{boundary}"',
        }
        rules = _POLICY if to.isascii() else _UTF8_POLICY
        parts = [
            b"".join(rules.fold_binary(name, text) for name, text in headers.items()),
            _part("plain", self.text),
            _part("html", self.html),
        ]
        divider = f"\r\n--{boundary}".encode()
        return (divider + b"\r\n").join(parts) + divider + b"--\r\n"


def _part(kind: str, text: str) -> bytes:
    """EmailMessage would take longer over this than all the rest of a reminder."""
    head = (
        f'Content-Type: text/{kind}; charset="utf-8"\r\n'
        "Content-Transfer-Encoding: quoted-printable\r\n\r\n"
    )
    lines = text.encode().splitlines()
    return head.encode() + binascii.b2a_qp(b"\r\n".join([*lines, b""]))


def ascii_domain(address: str) -> str:
    mailbox, _, domain = address.rpartition("@")
    if domain.isascii():
        return address
    return f"{mailbox}@{idna.encode(domain, uts46=True).decode()}"


def preview(shop: Shop, basket: int) -> Email | None:
    """The next email for the basket of this number, whether it is due or not."""
    with shop.store.read() as db:
        decision = judge(shop, db, basket)
    if decision is None:
        return None
    step = min(
        max(decision.step, decision.previous + 1), len(shop.settings.remind_after)
    )
    decision = decision._replace(step=step, previous=min(decision.previous, step - 1))
    return compose(shop, Links(shop, live=False), decision)


def compose(shop: Shop, links: Links, decision: Decision) -> Email | None:
    """None if nothing in the basket can be bought."""
    settings, basket = shop.settings, decision.basket
    if (reminder := reminder_of(shop, basket)) is None:
        return None
    last = len(settings.remind_after)
    offered = (
        decision.previous < min(settings.discount_step or last, last) <= decision.step
    )
    words = frame(settings, reminder.locale)["words"]
    wording = "again" if decision.previous else "first"
    subject = "subject" if shop_name(settings) else "heading"
    values: dict[str, Any] = {
        "step": decision.step,
        "subject": " ".join(words[f"email.{subject}_{wording}"].split()),
        "heading": words[f"email.heading_{wording}"],
        "discount_code": settings.discount_code if offered else "",
        "restore_url": links.restore(basket.id),
        "unsubscribe_url": links.unsubscribe(basket.address_key or "", reminder.locale),
        "postal_address": settings.postal_address,
    }
    text, html = _bodies(settings, reminder, values)
    sender, domain = _sender(settings.mail_from, shop_name(settings))
    return Email(
        to=decision.email or "",
        sender=sender,
        subject=values["subject"],
        text=text,
        html=html,
        headers={
            "Date": format_datetime(datetime.fromtimestamp(shop.clock(), UTC)),
            "Message-ID": f"<{secrets.token_hex(16)}@{domain}>",
            "Auto-Submitted": "auto-generated",
            "List-Unsubscribe": f"<{values['unsubscribe_url']}>",
            "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
        },
        reminder=reminder,
        step=decision.step,
        restore_url=values["restore_url"],
        unsubscribe_url=values["unsubscribe_url"],
        discount_code=values["discount_code"],
    )


@lru_cache(maxsize=8)
def _sender(mail_from: str, shop: str) -> tuple[str, str]:
    """The From header, and its domain."""
    name, address = parseaddr(mail_from)
    header = formataddr((" ".join((name or shop).split()), address))
    return header, address.rpartition("@")[2]


def _bodies(
    settings: Settings, reminder: Reminder, values: dict[str, Any]
) -> tuple[str, str]:
    """Text and HTML, with fewer lines of the basket if all would be too large."""
    for shown in (SHOWN_LINES, SHOWN_LINES // 2, 1):
        values = values | basket_values(settings, reminder, shown)
        text = render(settings, "reminder.txt", values)
        html = _INLINER.inline(render(settings, "reminder.html", values))
        if len(binascii.b2a_qp(f"{text}{html}".encode())) < MAX_BYTES:
            break
    return text, html
