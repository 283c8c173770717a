"""Check an installation, and say how to fix what is wrong."""

from collections.abc import Callable, Iterable

from shopplug.doctor import machinery, mail, traffic
from shopplug.doctor.finding import Finding
from shopplug.errors import ShopPlugError
from shopplug.shop import Shop

__all__ = ["Finding", "examine", "vital_signs"]

Check = Callable[[Shop], Iterable[Finding]]
_VITAL = (machinery.disk, machinery.spool, machinery.model, machinery.jobs)
_OTHERS = (
    machinery.failures,
    traffic.catalogue,
    traffic.orders,
    traffic.ids,
    mail.settings,
    mail.eligibility,
)


def vital_signs(shop: Shop) -> list[Finding]:
    """The checks that are cheap enough for a monitor to ask for every second."""
    return _run(shop, _VITAL)


def examine(shop: Shop, *, thorough: bool = False) -> list[Finding]:
    """Every finding, faults first. `thorough` also reads the whole file for damage."""
    found = _run(
        shop, (*_VITAL, *_OTHERS, *([machinery.integrity] if thorough else []))
    )
    return sorted(found, key=lambda one: ("fault", "warning", "ok").index(one.level))


def _run(shop: Shop, checks: Iterable[Check]) -> list[Finding]:
    found: list[Finding] = []
    for check in checks:
        try:
            found.extend(check(shop))
        except (ShopPlugError, OSError) as error:
            found.append(Finding("store", "fault", str(error)))
    return list(dict.fromkeys(found))
