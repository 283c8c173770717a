"""Fetching from a store: timeouts, back-off, Retry-After and a limit on size."""

import time
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import orjson
import requests

from shopplug.errors import ShopPlugError

#: Seconds to connect, and to wait for each part of a reply.
TIMEOUT = (10, 60)
#: Seconds between tries, where the store does not say how long to wait.
BACK_OFF = (1.0, 2.0, 4.0, 8.0)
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
                "and that the store is not behind a password or a maintenance page."
            ) from None


class Fetcher(requests.Session):
    def __init__(self, progress: Callable[[str], None]) -> None:
        super().__init__()
        self.progress = progress
        self.headers["User-Agent"] = f"shopplug/{version('shopplug')}"

    def fetch(self, url: str, **params: Any) -> Reply:
        # Feed addresses often carry a key, which must stay out of messages and logs.
        parts = urlsplit(url)
        shown = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        for pause in (*BACK_OFF, None):
            status, asked = None, None
            try:
                with self.get(url, params=params, timeout=TIMEOUT, stream=True) as got:
                    if got.status_code == 200:
                        return Reply(shown, got.headers, _body(got, shown))
                    status, asked = got.status_code, _retry_after(got.headers)
                    trouble = f"{shown} answered {status}"
            except requests.exceptions.SSLError:
                raise SyncError(f"The certificate of {shown} is not valid.") from None
            except requests.RequestException as error:
                trouble = f"{shown} could not be read ({type(error).__name__})"
            if pause is None or (status and status not in _PASSING):
                break
            pause = pause if asked is None else asked
            if pause > MAX_WAIT:
                trouble += f" and asked for a wait of {pause:.0f} s"
                break
            self.progress(f"{trouble}. Trying again in {pause:g} s.")
            time.sleep(pause)
        lasting = status and status not in _PASSING
        advice = "Check SYNC_URL." if lasting else "Try again later."
        raise SyncError(f"{trouble}. {advice}", status)


def _body(response: requests.Response, shown: str) -> bytes:
    body, deadline = bytearray(), time.monotonic() + MAX_SECONDS
    for chunk in response.iter_content(2**16):
        body += chunk
        if len(body) > MAX_BYTES:
            raise SyncError(f"{shown} is over the limit of {MAX_BYTES >> 20} MB.")
        if time.monotonic() > deadline:
            raise SyncError(f"{shown} took over {MAX_SECONDS} s to send one reply.")
    return bytes(body)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds or a date. Shopify writes fractions, which urllib3's Retry refuses."""
    text = headers.get("Retry-After", "")
    try:
        if text.replace(".", "", 1).isdecimal():
            return float(text)
        return max(0.0, parsedate_to_datetime(text).timestamp() - time.time())
    except ValueError:
        return None
