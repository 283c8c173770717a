"""Check an installation, and say how to fix what is wrong."""

from collections.abc import Callable, Iterable
from functools import partial

from shopplug.doctor import installation, mail, setup, traffic
from shopplug.doctor.finding import Finding
from shopplug.errors import ShopPlugError
from shopplug.reminders.delivery import Send
from shopplug.shop import Shop

__all__ = ["Finding", "examine", "vital_signs"]

Check = Callable[[Shop], Iterable[Finding]]
_VITAL = (installation.disk, installation.spool, installation.model, installation.jobs)


def vital_signs(shop: Shop) -> list[Finding]:
    """The checks that are cheap enough for a monitor to ask for every second."""
    return _run(shop, _VITAL)


def examine(
    shop: Shop, *, thorough: bool = False, send: Send | None = None
) -> list[Finding]:
    """Every finding, faults first.

    `thorough` also reads the whole file for damage. `send` is the shop's own mailer,
    if it has one; it is never called.
    """
    checks: list[Check] = [
        *_VITAL,
        installation.failures,
        traffic.catalogue,
        traffic.sync,
        setup.link,
        traffic.orders,
        traffic.ids,
        partial(mail.settings, send=send),
        mail.eligibility,
        mail.data_requests,
    ]
    found = _run(shop, [*checks, installation.integrity] if thorough else checks)
    return sorted(found, key=lambda one: ("fault", "warning", "ok").index(one.level))


def _run(shop: Shop, checks: Iterable[Check]) -> list[Finding]:
    found: list[Finding] = []
    for check in checks:
        try:
            found.extend(check(shop))
        except (ShopPlugError, OSError) as error:
            found.append(Finding("store", "fault", str(error)))
    return list(dict.fromkeys(found))
