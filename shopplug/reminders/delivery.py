"""Handing an email over, and what its failure means for the reminder."""

import re
import smtplib
import socket
import ssl
from abc import ABC, abstractmethod
from collections.abc import Callable
from traceback import walk_tb

from shopplug.errors import ShopPlugError
from shopplug.reminders.message import Email
from shopplug.reminders.outward import outward_calls

Send = Callable[[Email], object]

_MISTAKES = (
    NameError,
    AttributeError,
    TypeError,
    ValueError,
    LookupError,
    ArithmeticError,
)
_FRAMEWORKS = "flask", "werkzeug", "jinja2", "django"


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


class Carrier(ABC):
    def open(self) -> None:  # noqa: B027
        """Get ready, so that no wait comes between the last check and the sending."""

    def close(self) -> None:  # noqa: B027
        """Let go of the connection, if there is one."""

    @abstractmethod
    def transmit(self, email: Email) -> None: ...

    def send(self, email: Email) -> None:
        """Raises only DeliveryError."""
        try:
            self.transmit(email)
        except DeliveryError:
            raise
        except Exception as error:
            raise explain(error) from error


class OwnMailer(Carrier):
    """A function of the shop's. Django's mail and Flask-Mail raise smtplib's errors."""

    def __init__(self, send: Send) -> None:
        self._send = send

    def transmit(self, email: Email) -> None:
        before = outward_calls()
        try:
            self._send(email)
        except (DeliveryError, OSError):
            raise
        except Exception as error:
            # A connection that was open already is not seen, so both must hold.
            if outward_calls() == before and _is_a_mistake(error):
                raise CannotSendError(
                    f"The mailer failed before it sent: {type(error).__name__}: {error}"
                ) from error
            raise


def _is_a_mistake(error: Exception) -> bool:
    """In the mailer's code, or in its use of a framework or a template."""
    *_, (frame, _) = walk_tb(error.__traceback__)
    raiser = frame.f_globals.get("__name__", "").partition(".")[0]
    return isinstance(error, _MISTAKES) or raiser in _FRAMEWORKS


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
    # A mail service's client, as of requests or httpx, raises with the answer in hand.
    status = getattr(getattr(error, "response", error), "status_code", None)
    if status in range(400, 500):
        return TryLaterError(f"The mail service refused the email: {error}")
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
