"""Fetching from a store: timeouts, back-off, Retry-After and a limit on size."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib.metadata import version
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import orjson
import requests
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from shopplug.errors import ShopPlugError

#: Seconds to connect, and to wait for each part of a reply.
TIMEOUT = (10, 60)
#: The longest wait that a store may ask for, in seconds.
MAX_WAIT = 120
MAX_BYTES = 500 * 2**20
MAX_SECONDS = 600
_PASSING = frozenset({408, 429, 430, 500, 502, 503, 504})


class SyncError(ShopPlugError):
    """The store could not be read to the end."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Reply(NamedTuple):
    url: str
    headers: Mapping[str, str]
    body: bytes

    def json(self) -> Any:
        try:
            return orjson.loads(self.body)
        except orjson.JSONDecodeError:
            raise SyncError(
                f"{self.url} did not answer with JSON. Check SYNC_URL and PLATFORM, "
                "and that the store is not behind a password or a maintenance page.",
                200,
            ) from None


class _Retry(Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        # Shopify writes fractions, which HTTP does not allow.
        wait = float(retry_after) if retry_after.replace(".", "", 1).isdecimal() else 0
        with suppress(InvalidHeader):
            wait = super().parse_retry_after(retry_after)
        if wait > MAX_WAIT:
            raise SyncError(
                f"The store asked for a wait of {wait:.0f} s. Try again later."
            )
        return wait


class Fetcher(requests.Session):
    def __init__(self, progress: Callable[[str], None], retries: int = 4) -> None:
        super().__init__()
        self.progress, self.retries = progress, retries
        self.headers["User-Agent"] = f"shopplug/{version('shopplug')}"

    def fetch(self, url: str, **params: Any) -> Reply:
        return self._exchange("GET", url, params=params)

    def submit(self, url: str, **request: Any) -> Reply:
        """It carries credentials, so it follows no redirect."""
        return self._exchange("POST", url, allow_redirects=False, **request)

    def _exchange(self, method: str, url: str, **request: Any) -> Reply:
        # Feed addresses often carry a key, which must stay out of messages and logs.
        parts = urlsplit(url)
        shown = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        # Mounted on the session, it would log that key and repeat an OAuth nonce.
        retry = _Retry(self.retries, backoff_factor=1)
        while True:
            status, answer = None, None
            try:
                with self.request(
                    method, url, timeout=TIMEOUT, stream=True, **request
                ) as got:
                    if (status := got.status_code) == 200:
                        return Reply(shown, got.headers, _body(got, shown))
                    trouble, answer = f"{shown} answered {status}", got.raw
            except requests.exceptions.SSLError:
                raise SyncError(f"The certificate of {shown} is not valid.") from None
            except requests.RequestException as error:
                trouble = f"{shown} could not be read ({type(error).__name__})"
            if answer and status not in _PASSING:
                raise SyncError(f"{trouble}. Check SYNC_URL.", status)
            if not retry.total:
                raise SyncError(f"{trouble}. Try again later.", status)
            self.progress(f"{trouble}. Trying again.")
            retry = retry.increment()
            retry.sleep(answer)


def _body(response: requests.Response, shown: str) -> bytes:
    body, deadline = bytearray(), time.monotonic() + MAX_SECONDS
    for chunk in response.iter_content(2**16):
        body += chunk
        if len(body) > MAX_BYTES:
            raise SyncError(f"{shown} is over the limit of {MAX_BYTES >> 20} MB.")
        if time.monotonic() > deadline:
            raise SyncError(f"{shown} took over {MAX_SECONDS} s to send one reply.")
    return bytes(body)
