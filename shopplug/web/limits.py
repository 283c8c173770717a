"""What every endpoint shares against abuse: body sizes, addresses and rates."""

import time
from functools import lru_cache
from ipaddress import ip_address, ip_network

from flask import request
from limits import RateLimitItem
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from werkzeug.exceptions import RequestEntityTooLarge, TooManyRequests

from shopplug.locks import fork_safe_lock

_counting = fork_safe_lock()
_OWN_NETWORKS = [
    *map(ip_network, ("127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")),
    *map(ip_network, ("::/64", "fc00::/7")),
]


def read_body(limit: int) -> bytes:
    # One byte more, since Werkzeug cuts a body of unstated length short in silence.
    request.max_content_length = limit + 1
    if (request.content_length or 0) > limit or len(body := request.get_data()) > limit:
        raise RequestEntityTooLarge(f"The body may have at most {limit:,} bytes.")
    return body


def client_address(proxies: int) -> str:
    """Who is calling, as the outermost of the `proxies` trusted proxies saw it.

    An IPv6 address gives its /64, which is what one household has. It is for
    limits and keyed hashes only, and is never stored.
    """
    address = request.environ.get("REMOTE_ADDR") or ""
    hops = request.environ.get("HTTP_X_FORWARDED_FOR", "").split(",")
    if 0 < proxies <= len(hops):
        address = hops[-proxies].strip()[:64] or address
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


class Limiter(FixedWindowRateLimiter):
    """Counts in this worker's memory."""

    def __init__(self) -> None:
        super().__init__(MemoryStorage())

    def hit(self, item: RateLimitItem, *identifiers: str, cost: int = 1) -> bool:
        with _counting:
            return super().hit(item, *identifiers, cost=cost)

    def check(self, limit: RateLimitItem, *keys: str, cost: int = 1) -> None:
        """Count a use; 429 if it is past the limit."""
        if not self.hit(limit, *keys, cost=cost):
            wait = int(self.get_window_stats(limit, *keys).reset_time - time.time()) + 1
            raise TooManyRequests("Too many requests. Slow down.", retry_after=wait)
