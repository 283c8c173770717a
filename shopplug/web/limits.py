"""What every endpoint shares against abuse: body sizes, addresses and rates."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address, ip_network
from typing import Any, NamedTuple

import orjson
from flask import request
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge, TooManyRequests
from werkzeug.wsgi import get_input_stream

from shopplug.cache import SharedCache
from shopplug.locks import fork_safe_lock
from shopplug.settings import HOUR
from shopplug.values import has_passed

MAX_UPLOAD = 200_000_000
#: Parsed JSON takes memory by its parts, not by its bytes.
MAX_VALUES, MAX_CONTAINERS = 1_000_000, 250_000
#: Counts that a worker keeps for each limit.
MAX_COUNTED = 5_000

_counting = fork_safe_lock()
_OWN_NETWORKS = [
    *map(ip_network, ("127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")),
    *map(ip_network, ("::/64", "fc00::/7")),
]


def limit_body(limit: int) -> None:
    """In place of the host's MAX_CONTENT_LENGTH, unless the host has begun to read."""
    if "stream" not in request.__dict__:
        request.stream = get_input_stream(request.environ, max_content_length=limit)


def read_body(limit: int) -> bytes:
    with suppress(RequestEntityTooLarge):
        # One byte more, since Werkzeug cuts a body of unstated length short in silence.
        limit_body(limit + 1)
        if len(body := request.get_data()) <= limit:
            return body
    raise RequestEntityTooLarge(f"The body may have at most {limit:,} bytes.")


def read_json(body: bytes) -> Any:
    containers = body.count(b"{") + body.count(b"[")
    if containers > MAX_CONTAINERS or containers + body.count(b",") > MAX_VALUES:
        raise RequestEntityTooLarge(
            f"The body may have at most {MAX_VALUES:,} values, "
            f"of which {MAX_CONTAINERS:,} objects and lists."
        )
    try:
        return orjson.loads(body)
    except ValueError as error:
        raise BadRequest(f"The body is not usable JSON: {error}") from None


def client_address(proxies: int | None) -> str:
    """Who is calling, as the outermost trusted proxy saw it.

    Without a number of `proxies`, those on the shop's own network are trusted.
    The address is for limits and keyed hashes only, and is never stored.
    """
    environ = request.environ
    address = _household(environ.get("REMOTE_ADDR") or "")
    hops = environ.get("HTTP_X_FORWARDED_FOR", "").split(",")
    for trusted, hop in enumerate(reversed(hops)):
        is_proxy = is_shared(address) if proxies is None else trusted < proxies
        if not (is_proxy and hop.strip()):
            break
        address = _household(hop.strip()[:64])
    return address


def _household(address: str) -> str:
    """An IPv6 address gives its /64, which is what one household has."""
    if "." in address:
        # IPv4, perhaps inside IPv6 or followed by a port.
        return next(part for part in address.split(":") if "." in part)
    try:
        return str(ip_network(f"{address}/64", strict=False).network_address)
    except ValueError:
        return address


@lru_cache(maxsize=1024)
def is_shared(address: str) -> bool:
    """Whether an address is on the shop's own network, where a proxy hides many."""
    try:
        return any(ip_address(address) in network for network in _OWN_NETWORKS)
    except ValueError:
        return not address


class Limit(NamedTuple):
    name: str
    most: int
    seconds: int


class Limiter:
    """Counts in fixed windows, in this worker's memory.

    Each limit has its own room, so that a flood of keys for one frees no other.
    """

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        #: When each key's window began, and its count since.
        self._windows: dict[Limit, SharedCache[int, list[float]]] = {}

    def allows(self, limit: Limit, key: Hashable, cost: int = 1) -> bool:
        """Count a use; false if it is past the limit."""
        now, key = self._clock(), hash(key)
        with _counting:
            if (windows := self._windows.get(limit)) is None:
                windows = self._windows[limit] = SharedCache(MAX_COUNTED)
            if (window := windows.get(key)) is None:
                windows.keep(key, window := [now, 0])
            elif has_passed(limit.seconds, window[0], now):
                window[:] = now, 0
            window[1] += cost
            return window[1] <= limit.most

    def admits(self, limits: Sequence[Limit], key: Hashable, member: Hashable) -> bool:
        """Whether `member` is among the few different ones that a key may bring."""
        lately = Limit(f"admitted as {limits[0].name}", 0, HOUR)
        if not self.allows(lately, (key, member), 0):
            return True
        fits = all(self.allows(limit, key) for limit in limits)
        return fits and not self.allows(lately, (key, member))

    def check(self, limit: Limit, key: Hashable, cost: int = 1) -> None:
        if not self.allows(limit, key, cost):
            said = f"Too many {limit.name}. Slow down."
            raise TooManyRequests(said, retry_after=limit.seconds)
