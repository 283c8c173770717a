"""Handing an email over, and what its failure means for the reminder."""

import re
import smtplib
import socket
import ssl
from collections.abc import Callable

from shopplug.errors import ShopPlugError
from shopplug.reminders.message import Email

Send = Callable[[Email], object]


class DeliveryError(ShopPlugError):
    """The email may or may not have gone, so it is never sent again."""

    state = "claimed"


class TryLaterError(DeliveryError):
    """The email did not go. A later run sends it."""

    state = "deferred"


class CannotSendError(TryLaterError):
    """No email can go, through no fault of the recipient. The run stops."""


class MailboxFullError(TryLaterError):
    """The fault is this recipient's alone, and may pass."""


class RefusedError(DeliveryError):
    """This email can never go."""

    state = "failed"


class BadRecipientError(RefusedError):
    """The address does not exist. It is never mailed again."""


class Carrier:
    """Delivers through a function of the shop's own. Other carriers override it."""

    def __init__(self, send: Send) -> None:
        self._send = send

    def open(self) -> None:
        """Get ready, so that no wait comes between the last check and the sending."""

    def close(self) -> None:
        """Let go of the connection, if there is one."""

    def send(self, email: Email) -> None:
        # Django's mail and Flask-Mail let smtplib's errors through.
        try:
            self._send(email)
        except DeliveryError:
            raise
        except Exception as error:
            raise explain(error) from error


def explain(error: Exception) -> DeliveryError:
    """What an error in the course of sending means."""
    if isinstance(error, smtplib.SMTPRecipientsRefused) and error.recipients:
        code, text = next(iter(error.recipients.values()))
        return _recipient_refused(code, _reply(code, text))
    if isinstance(error, smtplib.SMTPResponseException):
        reply = _reply(error.smtp_code, error.smtp_error)
        if isinstance(error, smtplib.SMTPAuthenticationError):
            return CannotSendError(f"The mail server refused the login: {reply}")
        if 400 <= error.smtp_code < 500:
            return TryLaterError(f"The mail server is not ready: {reply}")
        if not isinstance(error, smtplib.SMTPDataError):
            return CannotSendError(f"The mail server refused the sender: {reply}")
        # This is how many services report an unverified sender or a spent quota.
        return TryLaterError(f"The mail server refused the email: {reply}")
    if isinstance(
        error, ConnectionRefusedError | socket.gaierror | ssl.SSLCertVerificationError
    ):
        return CannotSendError(f"Cannot reach the mail server: {error}")
    if isinstance(error, ImportError):
        return CannotSendError(f"The mailer cannot be loaded: {error}")
    return DeliveryError(f"An email may not have gone: {type(error).__name__}: {error}")


def _recipient_refused(code: int, reply: str) -> DeliveryError:
    """Servers also refuse a recipient when the fault is the sender's.

    So an address is given up only where the reply says that it does not exist.
    """
    if code < 500:
        return TryLaterError(f"The mail server asks to try later: {reply}")
    status = (re.findall(r"^\d+ #?(5\.\d+\.\d+)", reply) or [""])[0]
    words = re.sub(r"\S+@\S+", "", reply).lower()
    unknown = status in _NO_SUCH_MAILBOX or _UNKNOWN.search(words)
    if unknown and not (status.startswith("5.7.") or re.search("sender|auth", words)):
        return BadRecipientError(f"The address was rejected: {reply}")
    if status.startswith("5.2."):
        return MailboxFullError(f"The mailbox takes no mail now: {reply}")
    return TryLaterError(f"The mail server refused the recipient: {reply}")


#: RFC 3463 and 7505: bad mailbox, domain or syntax; moved; takes no mail.
_NO_SUCH_MAILBOX = {"5.1.1", "5.1.2", "5.1.3", "5.1.6", "5.1.10"}
_UNKNOWN = re.compile(
    "(no such|unknown) (user|mailbox|recipient)"
    "|(user|mailbox|recipient|account) (unknown|not found|does ?n.t exist)"
)


def _reply(code: int, text: bytes | str) -> str:
    text = text.decode(errors="replace") if isinstance(text, bytes) else text
    return f"{code} {' '.join(text.split()):.200}"
