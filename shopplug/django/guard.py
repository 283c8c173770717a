"""The shop comes first, even when the shop's file cannot be opened at all."""

from collections.abc import Iterator
from contextlib import contextmanager

from shopplug.django.site import get_hooks
from shopplug.hooks.guard import log


@contextmanager
def guarded(kind: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        try:
            get_hooks().failed(kind, error)
        except Exception:
            log.error("%s failed: %s", kind, error)
