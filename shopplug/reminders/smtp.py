"""Delivery over SMTP, on one connection for the whole run."""

import smtplib
import ssl
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from shopplug.errors import SettingError
from shopplug.reminders.delivery import (
    BadRecipientError,
    CannotSendError,
    Carrier,
    DeliveryError,
    RefusedError,
    TryLaterError,
    explain,
)
from shopplug.reminders.message import Email, ascii_domain

TIMEOUT = 60
THIS_HOST = ("localhost", "127.0.0.1", "::1")


class Smtp(Carrier):
    def __init__(self, url: str, sender: str) -> None:
        try:
            parts = urlsplit(url)
            self._secure = {"smtp": False, "smtps": True}[parts.scheme]
            usual = 465 if self._secure else 587 if parts.username else 25
            self._host, self._port = parts.hostname or "", parts.port or usual
            understood = self._host and parts.query in ("", "starttls=no")
        except (ValueError, KeyError):
            understood = False
        # The URL holds a password, so no message repeats it.
        if not understood or parts.path.strip("/") or parts.fragment:
            raise SettingError(
                "Write SMTP_URL as smtp://user:password@host:587, or smtps:// for port "
                "465. Percent-encode any / ? # or % in the password."
            )
        self._user = unquote(parts.username or "")
        self._password = unquote(parts.password or "")
        self._starttls = not (self._secure or parts.query)
        self._sender = sender
        self._server: smtplib.SMTP | None = None

    def open(self) -> None:
        if self._server is not None:
            return
        try:
            self._connect()
        except smtplib.SMTPAuthenticationError as error:
            self.close()
            raise CannotSendError(f"{explain(error)}. Check SMTP_URL.") from error
        except (OSError, UnicodeError) as error:
            self.close()
            raise CannotSendError(
                f"Cannot use the mail server {self._host}:{self._port}: {error}. "
                "Check SMTP_URL."
            ) from error

    def _connect(self) -> None:
        server = self._server = (
            smtplib.SMTP_SSL(
                self._host,
                self._port,
                timeout=TIMEOUT,
                context=ssl.create_default_context(),
            )
            if self._secure
            else smtplib.SMTP(self._host, self._port, timeout=TIMEOUT)
        )
        server.ehlo_or_helo_if_needed()
        if self._starttls and server.has_extn("starttls"):
            server.starttls(context=ssl.create_default_context())
            server.ehlo()
        if self._user:
            if (
                not isinstance(server.sock, ssl.SSLSocket)
                and self._host not in THIS_HOST
            ):
                raise OSError("it is not encrypted, so the password was not sent")
            server.login(self._user, self._password)

    def close(self) -> None:
        server, self._server = self._server, None
        if server is not None:
            with suppress(OSError):
                server.quit()
            server.close()

    def transmit(self, email: Email) -> None:
        self.open()
        assert self._server is not None
        try:
            code, text = self._server.data(self._prepare(self._server, email))
            if code != 250:
                raise smtplib.SMTPDataError(code, text)
        except Exception:
            # A new connection is the one sure way back to a known state.
            self.close()
            raise

    def _prepare(self, server: smtplib.SMTP, email: Email) -> bytes:
        """Whatever goes wrong here, nothing has been handed over."""
        try:
            self._address(server, email.to)
            return email.as_bytes()
        except (
            DeliveryError,
            smtplib.SMTPResponseException,
            smtplib.SMTPRecipientsRefused,
        ):
            raise
        except Exception as error:
            raise TryLaterError(f"The email could not be begun: {error}") from error

    def _address(self, server: smtplib.SMTP, to: str) -> None:
        try:
            to = ascii_domain(to)
        except UnicodeError:
            raise BadRecipientError("The address has no valid domain.") from None
        if not (to.isascii() or server.has_extn("smtputf8")):
            raise RefusedError("The mail server takes only ASCII addresses.")
        code, text = server.mail(self._sender, [] if to.isascii() else ["SMTPUTF8"])
        if code != 250:
            raise smtplib.SMTPSenderRefused(code, text, self._sender)
        code, text = server.rcpt(to)
        if code not in (250, 251):
            raise smtplib.SMTPRecipientsRefused({to: (code, text)})
