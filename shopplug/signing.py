"""Signatures on request bodies, for the API and for the requests that shopplug sends.

The signature is HMAC-SHA256, in hex, over `TIMESTAMP.NONCE.TARGET.BODY`. The target
says what the body is for, such as `hooks/order`, so that it serves for nothing else.
"""

import hmac
import re
import secrets
import time
from typing import NamedTuple, Protocol

from shopplug.errors import ShopPlugError

TIMESTAMP = "X-Shopplug-Timestamp"
NONCE = "X-Shopplug-Nonce"
SIGNATURE = "X-Shopplug-Signature"
#: Seconds by which a signature's time may differ from the clock.
TOLERANCE = 300


class SignatureError(ShopPlugError):
    """A request is unsigned, wrongly signed or too old."""


class Headers(Protocol):
    def get(self, name: str, /) -> str | None: ...


class Signed(NamedTuple):
    """A good signature. Remember it for TOLERANCE seconds to refuse a replay."""

    at: int
    signature: str


def sign(secret: str, body: bytes, target: str = "") -> dict[str, str]:
    """The headers that vouch for a body."""
    timestamp, nonce = str(int(time.time())), secrets.token_hex(16)
    signature = _signature(secret, timestamp, nonce, target, body)
    return {TIMESTAMP: timestamp, NONCE: nonce, SIGNATURE: signature}


def check(secret: str, body: bytes, headers: Headers, target: str = "") -> Signed:
    """Raise SignatureError unless the headers vouch for the body."""
    if not secret:
        raise SignatureError("Signed requests are off. Set SHOPPLUG_SECRET.")
    timestamp, nonce = headers.get(TIMESTAMP) or "", headers.get(NONCE) or ""
    if not re.fullmatch(r"[0-9]{1,12}\.[\w-]{8,64}", f"{timestamp}.{nonce}", re.ASCII):
        raise SignatureError(f"Send {TIMESTAMP}, {NONCE} and {SIGNATURE}.")
    expected = _signature(secret, timestamp, nonce, target, body)
    given = (headers.get(SIGNATURE) or "").encode(errors="replace")
    if not hmac.compare_digest(given, expected.encode()):
        raise SignatureError("The signature is wrong. Check SHOPPLUG_SECRET.")
    if abs(time.time() - int(timestamp)) > TOLERANCE:
        raise SignatureError("The signature's time is off. Check both hosts' clocks.")
    return Signed(int(timestamp), expected)


def customer_token(secret: str, customer: object, lasts: float = 86_400) -> str:
    """Lets a browser ask for this customer's panels, for `lasts` seconds."""
    return _sealed(secret, f"{customer}.{int(time.time() + lasts)}")


def customer_of(secret: str, token: str) -> str | None:
    """None once the token has expired. Raises SignatureError if it is not ours."""
    claim = token.rpartition(".")[0]
    customer, _, expires = claim.rpartition(".")
    right = hmac.compare_digest(token.encode(), _sealed(secret, claim).encode())
    if not (right and expires.isdecimal()):
        raise SignatureError("The customer's token is wrong. Check SHOPPLUG_SECRET.")
    return customer if time.time() < float(expires) else None


def token_key(secret: str) -> str:
    """Signs customers' tokens and nothing else, so that a theme may hold it."""
    if not secret:
        raise SignatureError("Customers' tokens are off. Set SHOPPLUG_SECRET.")
    return hmac.digest(secret.encode(), b"customers", "sha256").hex()


def _sealed(secret: str, claim: str) -> str:
    digest = hmac.digest(token_key(secret).encode(), claim.encode(), "sha256")
    return f"{claim}.{digest.hex()}"


def _signature(
    secret: str, timestamp: str, nonce: str, target: str, body: bytes
) -> str:
    message = f"{timestamp}.{nonce}.{target}.".encode() + body
    return hmac.digest(secret.encode(), message, "sha256").hex()
