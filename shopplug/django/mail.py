"""Reminders through Django's mail."""

from typing import Any

from django.core.mail import EmailMultiAlternatives

from shopplug.reminders import Email, TryLaterError
from shopplug.reminders.delivery import CannotSendError


class _Message(EmailMultiAlternatives):
    def message(self, **options: Any) -> Any:
        # Mailbox providers ignore an unsubscribe URL that has been folded.
        message = super().message(**options)
        message.policy = message.policy.clone(max_line_length=998)
        return message


def send(email: Email) -> None:
    """For `shopplug.reminders.remind(shop, send=send)`. It uses EMAIL_BACKEND."""
    message = _Message(
        email.subject, email.text, email.sender, [email.to], headers=email.headers
    )
    message.attach_alternative(email.html, "text/html")
    connection = message.get_connection()
    try:
        connection.open()
    except OSError as error:
        # Nothing has been handed over yet, so the reminder can safely wait.
        raise CannotSendError(
            f"Django cannot reach its mail server: {error}"
        ) from error
    try:
        if not message.send():
            raise TryLaterError("Django's mail backend did not take the email.")
    finally:
        connection.close()
