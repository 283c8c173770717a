"""Delivery as signed JSON to the shop's own mail service."""

from typing import Any

import requests
from urllib3.exceptions import MaxRetryError

from shopplug import signing
from shopplug.product import Product
from shopplug.reminders.delivery import (
    BadRecipientError,
    CannotSendError,
    Carrier,
    DeliveryError,
    TryLaterError,
)
from shopplug.reminders.message import Email
from shopplug.settings import Settings
from shopplug.store.sql import dumps
from shopplug.widget.cards import CardMaker
from shopplug.widget.display import money

TIMEOUT = 60
#: What the signature says that the body is for.
TARGET = "reminder"


class Webhook(Carrier):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._session = requests.Session()

    def close(self) -> None:
        self._session.close()

    def transmit(self, email: Email) -> None:
        body = dumps(self._payload(email)).encode()
        headers = signing.sign(self._settings.secret, body, TARGET)
        try:
            status = self._session.post(
                self._settings.mail_webhook_url,
                body,
                headers={**headers, "Content-Type": "application/json"},
                timeout=TIMEOUT,
                allow_redirects=False,
            ).status_code
        except requests.RequestException as error:
            # The error's own text has the URL, which may hold a key.
            kind = type(error).__name__
            if error.args and isinstance(error.args[0], MaxRetryError):
                raise CannotSendError(
                    f"Cannot reach MAIL_WEBHOOK_URL: {kind}."
                ) from error
            raise DeliveryError(f"MAIL_WEBHOOK_URL gave no answer: {kind}.") from error
        if status >= 300:
            raise _failure(status)(f"MAIL_WEBHOOK_URL answered {status}.")

    def _payload(self, email: Email) -> dict[str, Any]:
        reminder = email.reminder
        maker = CardMaker(self._settings, reminder.locale, reminder.currency)

        def described(product: Product) -> dict[str, Any]:
            return maker.card(product).as_json() | {"product_id": product.id}

        lines = [
            described(item.chosen)
            | {
                "product_id": item.line.product_id,
                "variant": item.line.variant,
                "name": item.name,
                "price": item.price,
                "price_text": money(item.price, reminder.currency, reminder.locale),
                "options": item.options,
                "quantity": item.line.quantity,
                "available": item.available,
                "substitute": item.substitute and described(item.substitute),
            }
            for item in reminder.items
        ]
        return {
            "id": f"{reminder.basket}-{email.step}",
            **{
                name: value for name, value in vars(email).items() if name != "reminder"
            },
            "locale": reminder.locale,
            "currency": reminder.currency,
            "lines": lines,
            "recommendations": [described(c.product) for c in reminder.recommendations],
        }


def _failure(status: int) -> type[DeliveryError]:
    if status == 410:
        return BadRecipientError
    if status == 504:
        # A gateway gave up waiting, and the service may have gone on to send.
        return DeliveryError
    passing = status >= 500 or status in (400, 408, 413, 422, 429)
    return TryLaterError if passing else CannotSendError
