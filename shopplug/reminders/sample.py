"""A real reminder of a made-up basket, to try the mail settings with."""

from contextlib import closing
from dataclasses import replace

from shopplug.errors import InputError
from shopplug.history import Line
from shopplug.reminders.delivery import BadRecipientError, DeliveryError, Send
from shopplug.reminders.due import Decision
from shopplug.reminders.links import Links
from shopplug.reminders.message import compose
from shopplug.reminders.run import carrier_for
from shopplug.shop import Shop
from shopplug.store.baskets import Basket
from shopplug.values import as_address


def send_test(shop: Shop, address: str, *, send: Send | None = None) -> str:
    """Gives what happened, or raises ShopPlugError with the cause. Records nothing."""
    if not (to := as_address(address)):
        raise InputError(f"{address!r:.80} is not an email address.")
    on_sale = (one for one in shop.products() if one.available and not one.hidden)
    chosen = sorted(on_sale, key=lambda one: (not one.price, not one.image))[:2]
    basket = Basket(0, [Line(product.id) for product in chosen])
    with closing(carrier_for(shop, send)) as carrier:
        email = compose(shop, Links(shop, live=False), Decision(basket, to, "", step=1))
        if email is None:
            raise InputError(
                "No product is for sale, so there is nothing to put in it."
            )
        try:
            carrier.open()
            carrier.send(replace(email, subject=f"[Test] {email.subject}"))
        except BadRecipientError as error:
            raise InputError(f"{error}. Try another address.") from error
        except DeliveryError as error:
            raise DeliveryError(
                f"{str(error).rstrip('.')}. Check that your mail service may send as "
                f"{shop.settings.mail_from}, and that its quota is not spent."
            ) from error
    return (
        f"The mail service took a test reminder for {to}. If it does not arrive, look "
        "in the spam folder, and check SPF and DKIM. Its signed links do nothing."
    )
