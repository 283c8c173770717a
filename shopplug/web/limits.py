"""What every endpoint shares against abuse: body sizes, addresses and rates."""

import time
from functools import lru_cache
from io import BytesIO
from ipaddress import ip_address, ip_network

from werkzeug import Request
from werkzeug.exceptions import RequestEntityTooLarge, TooManyRequests

#: A limiter forgets everyone once it knows this many, which bounds its memory.
MAX_KEYS = 50_000


def read_body(request: Request, limit: int) -> bytes:
    """The raw body, or 413 without reading more than `limit` bytes and one."""
    length = request.content_length or 0
    if 0 < length <= limit and "stream" not in vars(request):
        # The usual case, without Werkzeug's slow wrapper. Others may read it again.
        body = request.environ["wsgi.input"].read(length)
        request.stream = BytesIO(body)
        return body
    if length <= limit:
        request.max_content_length = limit + 1
        body = request.get_data()
        if len(body) <= limit:
            return body
    raise RequestEntityTooLarge(f"The body may have at most {limit:,} bytes.")


def client_address(request: Request, proxies: int) -> str:
    """Who is calling, as the outermost of the `proxies` trusted proxies saw it.

    An IPv6 address gives its /64, which is what one household has. It is for
    limits and keyed hashes only, and is never stored.
    """
    address = request.environ.get("REMOTE_ADDR") or ""
    if proxies:
        hops = request.environ.get("HTTP_X_FORWARDED_FOR", "").split(",")
        if len(hops) >= proxies:
            address = hops[-proxies].strip()[:64] or address
    return _household(address) if ":" in address else address


def _household(address: str) -> str:
    if "." in address:
        # IPv4, either inside IPv6 or followed by a port.
        return next(part for part in address.split(":") if "." in part)
    try:
        return str(ip_network(f"{address}/64", strict=False).network_address)
    except ValueError:
        return address


@lru_cache(maxsize=1024)
def is_shared(address: str) -> bool:
    """Whether an address is on the shop's own network, where a proxy hides many."""
    try:
        found = ip_address(address)
    except ValueError:
        return not address
    return any(found in network for network in _OWN_NETWORKS)


_OWN_NETWORKS = [
    ip_network(network)
    for network in ("127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")
] + [ip_network("::/64"), ip_network("fc00::/7")]


class RateLimit:
    """At most `limit` for each key in each `period` of seconds, in this worker."""

    def __init__(self, limit: int, period: float = 60) -> None:
        self.limit = limit
        self.period = period
        self._ends = 0.0
        self._counts: dict[str, int] = {}

    def allows(self, key: str, cost: int = 1) -> bool:
        """Count a use; false if it is past the limit."""
        now = time.monotonic()
        if now >= self._ends or len(self._counts) > MAX_KEYS:
            self._ends, self._counts = now + self.period, {}
        count = self._counts[key] = self._counts.get(key, 0) + cost
        return count <= self.limit

    def check(self, key: str, cost: int = 1) -> None:
        """Count a use; 429 if it is past the limit."""
        if not self.allows(key, cost):
            wait = int(self._ends - time.monotonic()) + 1
            raise TooManyRequests("Too many requests. Slow down.", retry_after=wait)


class Crowd:
    """At most `limit` visitors for each address in an hour, in this worker."""

    def __init__(self, limit: int) -> None:
        self._arrivals = RateLimit(limit, 3600)
        self._admitted: set[tuple[str, str]] = set()

    def admits(self, address: str, visitor: str) -> bool:
        if (address, visitor) not in self._admitted:
            if not self._arrivals.allows(address):
                return False
            if len(self._admitted) > MAX_KEYS:
                self._admitted.clear()
            self._admitted.add((address, visitor))
        return True
