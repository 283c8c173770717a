"""Reminders through Django's mail."""

from contextlib import suppress
from typing import Any

from django.core import mail

from shopplug.django.site import get_app, get_shop
from shopplug.reminders import Email, TryLaterError
from shopplug.reminders.delivery import CannotSendError


class _Message(mail.EmailMultiAlternatives):
    def message(self, **options: Any) -> Any:
        # Mailbox providers ignore an unsubscribe URL that has been folded.
        message = super().message(**options)
        message.policy = message.policy.clone(max_line_length=998)
        return message


def send(email: Email) -> None:
    """For `shopplug.reminders.remind(shop, send=send)`. It uses the default mailer."""
    # Only now may the shop have learnt where the project includes the endpoints.
    get_app()
    if not email.restore_url.startswith(
        f"{get_shop().settings.endpoints_url}/restore/"
    ):
        raise CannotSendError(
            "The emails' links have changed. They go at the next run."
        )
    message = _Message(
        email.subject, email.text, email.sender, [email.to], headers=email.headers
    )
    message.attach_alternative(email.html, "text/html")
    try:
        # Django 6.1 replaced connections with mailers.
        mailer = (
            mail.mailers.default if hasattr(mail, "mailers") else mail.get_connection()
        )
        mailer.open()
        message.message()
    except Exception as error:
        # Nothing has been handed over yet, so the reminder can safely wait.
        raise CannotSendError(
            f"Django cannot reach its mail server, or send: {error}"
        ) from error
    try:
        if not mailer.send_messages([message]):
            raise TryLaterError("Django's mail backend did not take the email.")
    finally:
        with suppress(OSError):
            mailer.close()
