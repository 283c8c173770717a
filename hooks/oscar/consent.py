"""Consent to reminders, for which Oscar has no field."""

from django.http import HttpRequest
from oscar.core.loading import get_class

from shopplug.hooks import Hooks
from shopplug.shop import Shop
from shopplug.store import addresses

#: A browser sends nothing for an empty box, so a hidden field says that it was shown.
ASKED = "shopplug_asked"
ANSWER = "shopplug_consent"


def record(hooks: Hooks, request: HttpRequest, visitor: str | None) -> None:
    """Take the answer from a checkout form that has been accepted."""
    if ASKED not in request.POST:
        return
    if request.user.is_authenticated:
        email = request.user.email
        # They signed in with this form, whose box knew nothing of their earlier answer.
        is_untouched = ANSWER not in request.POST and not request.session.get(ANSWER)
        if is_untouched and request.resolver_match.view_name == "checkout:index":
            return
    else:
        email = get_class("checkout.utils", "CheckoutSessionData")(
            request
        ).get_guest_email()
    if email:
        agreed = request.session[ANSWER] = ANSWER in request.POST
        hooks.on_checkout(visitor, email, agreed, n=0, basket_id=request.basket.pk)


def is_given(shop: Shop, request: HttpRequest) -> bool:
    """A guest is shown only their own answer, never that of an address they typed."""
    if request.user.is_authenticated:
        return has_agreed(shop, request.user.email)
    return bool(request.session.get(ANSWER))


def has_agreed(shop: Shop, email: str) -> bool:
    with shop.store.read() as db:
        known = addresses.recipient(db, addresses.address_key(db, email))
    return bool(known.email and known.consent)
