"""Whether the shop's own mailer reached out of this process before it failed."""

import sys
from functools import cache

#: Python's audit events for a connection, a request, a database or another program.
_OUTWARD = (
    "socket.connect",
    "socket.send",
    "smtplib.",
    "http.client.",
    "sqlite3.connect",
    "subprocess.",
    "os.system",
    "os.fork",
    "_thread.start",
)


class _Watch:
    count = 0

    def __call__(self, event: str, arguments: object) -> None:
        if event.startswith(_OUTWARD):
            self.count += 1


@cache
def _watch() -> _Watch:
    sys.addaudithook(watch := _Watch())
    return watch


def outward_calls() -> int:
    """How many this process has made since it was first asked."""
    return _watch().count
