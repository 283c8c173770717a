"""An SMTP server on loopback, and shoppers who leave baskets."""

import re
import socket
from contextlib import contextmanager
from email import message_from_bytes, policy
from types import SimpleNamespace

from aiosmtpd.controller import Controller

from shopplug import Line
from shopplug.hooks import Hooks

MAIL_SETTINGS = {
    "MAIL_FROM": "Tea Shop <hello@shop.example>",
    "POSTAL_ADDRESS": "1 Example Street, Dublin",
    "PUBLIC_URL": "https://recs.shop.example",
    "SECRET": "a secret for tests only",
}


class Inbox:
    """Takes every message, unless given another reply for an address."""

    def __init__(self):
        self.envelopes = []
        self.sender_reply = None
        self.recipient_replies = {}
        #: Called once a message is stored; what it gives is the reply.
        self.on_message = lambda server, envelope: None

    async def handle_MAIL(self, server, session, envelope, address, options):
        envelope.mail_from = address
        return self.sender_reply or "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.recipient_replies:
            return self.recipient_replies[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.envelopes.append(envelope)
        return self.on_message(server, envelope) or "250 OK"

    @property
    def to(self):
        return [envelope.rcpt_tos[0] for envelope in self.envelopes]

    @property
    def last(self):
        return message_from_bytes(self.envelopes[-1].content, policy=policy.default)

    @property
    def text(self):
        return self.last.get_body("plain").get_content()

    @property
    def html(self):
        return self.last.get_body("html").get_content()

    def link(self, kind):
        """The path of the last message's `restore` or `unsubscribe` link."""
        return re.search(rf"/shopplug/{kind}/\S+", self.text)[0]


@contextmanager
def smtp_server(**options):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    inbox = Inbox()
    inbox.address = f"127.0.0.1:{port}"
    # aiosmtpd reads every attribute of its handler, so it is given the hooks alone.
    hooks = {name: getattr(inbox, name) for name in dir(Inbox) if "handle_" in name}
    handler = SimpleNamespace(inbox=inbox, **hooks)
    controller = Controller(handler, "127.0.0.1", port, ready_timeout=30, **options)
    controller.start()
    try:
        yield inbox
    finally:
        controller.stop()


def leave(shop, visitor="ann", lines=("mug",), email=None, consent=True, **details):
    """Fill a basket and go as far as the checkout."""
    hooks = Hooks(shop)
    lines = [one if isinstance(one, Line) else Line(one) for one in lines]
    hooks.on_basket(visitor, lines, **details)
    hooks.on_checkout(visitor, email=email or f"{visitor}@example.com", consent=consent)
    return hooks
