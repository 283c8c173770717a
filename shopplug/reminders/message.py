"""A reminder as an email."""

import binascii
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from email.header import Header
from email.utils import format_datetime, formataddr, parseaddr
from typing import Any

import css_inline
import idna

from shopplug.errors import SettingError
from shopplug.reminders.content import SHOWN_LINES, Reminder, reminder_of
from shopplug.reminders.display import basket_values, frame, render, shop_name
from shopplug.reminders.due import Verdict, judge
from shopplug.reminders.links import Links
from shopplug.settings import Settings
from shopplug.shop import Shop
from shopplug.values import as_address

#: Gmail hides what comes after about 100 KB, and the unsubscribe link with it.
MAX_BYTES = 90_000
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
        """The message as SMTP carries it.

        `EmailMessage` would fold a long unsubscribe URL into encoded words, which
        mailbox providers ignore, and takes several times as long.
        """
        # Quoted-printable text never holds "=_".
        boundary = f"=_{secrets.token_hex(12)}"
        headers = {
            "From": self.sender,
            "To": ascii_domain(self.to),
            "Subject": Header(self.subject, header_name="Subject").encode(),
            **self.headers,
            "MIME-Version": "1.0",
            "Content-Type": f'multipart/alternative; boundary="{boundary}"',
        }
        lines = [f"{name}: {value}".encode() for name, value in headers.items()]
        for kind, body in (("plain", self.text), ("html", self.html)):
            lines += [
                f"\n--{boundary}\nContent-Type: text/{kind}; charset=utf-8".encode(),
                b"Content-Transfer-Encoding: quoted-printable\n",
                binascii.b2a_qp(body.replace("\r", "").encode()),
            ]
        lines.append(f"--{boundary}--\n".encode())
        return b"\n".join(lines).replace(b"\n", b"\r\n")


def ascii_domain(address: str) -> str:
    mailbox, _, domain = address.rpartition("@")
    if domain.isascii():
        return address
    return f"{mailbox}@{idna.encode(domain, uts46=True).decode()}"


def sender_address(mail_from: str) -> str:
    address = parseaddr(mail_from)[1]
    if not (mail_from.isprintable() and as_address(address) and address.isascii()):
        raise SettingError(
            f"MAIL_FROM cannot be {mail_from!r:.80}: "
            "write an address such as Tea Shop <hello@shop.example>."
        )
    return address


def preview(shop: Shop, basket: int) -> Email | None:
    """The next email for the basket of this number, whether it is due or not."""
    with shop.store.read() as db:
        verdict = judge(shop, db, basket)
    if verdict is None:
        return None
    step = min(max(verdict.step, verdict.previous + 1), len(shop.settings.remind_after))
    verdict = verdict._replace(step=step, previous=min(verdict.previous, step - 1))
    return compose(shop, Links(shop), verdict)


def compose(shop: Shop, links: Links, verdict: Verdict) -> Email | None:
    """None if nothing in the basket can be bought."""
    settings, basket = shop.settings, verdict.basket
    if (reminder := reminder_of(shop, basket)) is None:
        return None
    last = len(settings.remind_after)
    offered = (
        verdict.previous < min(settings.discount_step or last, last) <= verdict.step
    )
    words = frame(settings, reminder.locale)["words"]
    wording = "again" if verdict.previous else "first"
    values: dict[str, Any] = {
        "step": verdict.step,
        "subject": " ".join(words[f"email.subject_{wording}"].split()),
        "heading": words[f"email.heading_{wording}"],
        "discount_code": settings.discount_code if offered else "",
        "restore_url": links.restore(basket.id),
        "unsubscribe_url": links.unsubscribe(basket.address_key or "", reminder.locale),
        "postal_address": settings.postal_address,
    }
    text, html = _bodies(settings, reminder, values)
    name, address = parseaddr(settings.mail_from)
    domain = address.rpartition("@")[2]
    return Email(
        to=verdict.email or "",
        sender=formataddr((" ".join((name or shop_name(settings)).split()), address)),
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
        step=verdict.step,
        restore_url=values["restore_url"],
        unsubscribe_url=values["unsubscribe_url"],
        discount_code=values["discount_code"],
    )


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
